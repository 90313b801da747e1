"""The one place where the API is wired together."""

from collections.abc import Sequence
from typing import Any

from litestar import Litestar, Response, route
from litestar.config.compression import CompressionConfig
from litestar.handlers import HTTPRouteHandler

from loopcost.api.edge import Edge
from loopcost.api.endpoints import ENDPOINTS, HTTP_LIMITS, MAX_LOG_BYTES, Endpoint, Incoming
from loopcost.api.pages import pages_handler
from loopcost.api.queries import parse_query
from loopcost.api.responses import CACHE_SECONDS, MEDIA_TYPES, AnyRequest, accepted_format, cacheable, problem_response
from loopcost.core.money import to_json
from loopcost.core.refusals import Invalid, TooLarge
from loopcost.core.warnings import STALE_PRICES
from loopcost.store.serving import PriceServer

_STALE_CACHE_SECONDS = 10


def create_app(server: PriceServer, origins: Sequence[str] = ("*",)) -> Edge:
    app = Litestar(
        [*(_handler(endpoint, server) for endpoint in ENDPOINTS), pages_handler(server)],
        exception_handlers={Exception: problem_response},
        compression_config=CompressionConfig("gzip", minimum_size=4096, gzip_compress_level=5),
        request_max_body_size=None,  # Each route has its own limit, and a message that gives it.
        openapi_config=None,
        logging_config=None,
        debug=False,
    )
    return Edge(app, origins)


def _handler(endpoint: Endpoint, server: PriceServer) -> HTTPRouteHandler:
    async def handle(request: AnyRequest) -> Response[bytes]:
        types = endpoint.types()
        query = parse_query(request.scope["query_string"], types.query)
        body = await _body(request, is_log=types.body is bytes) if types.body else b""
        answer = endpoint.answer(
            Incoming(server=server, query=query, body=body, model_id=request.path_params.get("id", "").lstrip("/"))
        )
        if endpoint.is_table:
            media_type, content, headers = _written_table(answer, query, request)
        else:
            media_type, content, headers = MEDIA_TYPES["json"], to_json(answer), {}
        if endpoint.cacheable:
            stale = STALE_PRICES in getattr(answer, "warnings", ())
            return cacheable(request, content, media_type, headers, _STALE_CACHE_SECONDS if stale else CACHE_SECONDS)
        return Response(
            content, status_code=200, media_type=media_type, headers={**headers, "cache-control": "no-store"}
        )

    # Model ids contain slashes.
    return route(endpoint.path.replace("{id}", "{id:path}"), http_method=endpoint.method)(handle)


def _written_table(comparison: Any, query: Any, request: AnyRequest) -> tuple[str, bytes, dict[str, str]]:
    """Its writers load when asked for, so that no cold start waits for them."""
    table_format, headers = query.format or accepted_format(request), {"vary": "Accept"}
    if table_format == "csv":
        from loopcost.reports.compare_csv import comparison_csv

        content = comparison_csv(comparison).encode()
        headers["content-disposition"] = 'attachment; filename="loopcost-comparison.csv"'
    elif table_format == "html":
        from loopcost.reports.compare_html import comparison_html

        content = comparison_html(comparison, query.lang).encode()
        headers["content-security-policy"] = "default-src 'none'"
    else:
        content = to_json(comparison)
    return MEDIA_TYPES[table_format], content, headers


async def _body(request: AnyRequest, is_log: bool) -> bytes:
    body = bytearray()
    more = True
    while more:
        message = await request.receive()
        if message["type"] != "http.request":
            raise Invalid("incomplete_body", "The connection closed before the body ended.", "body")
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if not is_log:
            HTTP_LIMITS.check_scenario_size(len(body))
        elif len(body) > MAX_LOG_BYTES:
            detail = f"A log may be at most 4 MB ({MAX_LOG_BYTES} bytes). `loopcost usage` has no limit."
            raise TooLarge("too_large", detail, "body")
    return bytes(body)
