"""The one place where the API is wired together, and what every request gets, matched by a route or not."""

import random
import sys
import time
from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from typing import Any

from litestar import Litestar, route
from litestar.config.compression import CompressionConfig
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp

from loopcost.api.endpoints import ENDPOINTS, HTTP_LIMITS, MAX_LOG_BYTES, Endpoint, Incoming, parse_query
from loopcost.api.pages import pages_handler
from loopcost.api.responses import (
    CACHE_SECONDS,
    MEDIA_TYPES,
    TRACEBACK,
    AnyRequest,
    accepted_format,
    cacheable,
    problem_response,
    uncacheable,
)
from loopcost.core.money import to_json
from loopcost.core.refusals import Invalid, TooLarge
from loopcost.core.warnings import STALE_PRICES
from loopcost.store.serving import PriceServer

_STALE_CACHE_SECONDS = 10


def create_app(server: PriceServer, origins: Sequence[str] = ("*",)) -> "Edge":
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
    async def handle(request: AnyRequest) -> ASGIApp:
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
            seconds = _STALE_CACHE_SECONDS if stale else CACHE_SECONDS
            return cacheable(request, content, media_type, headers, seconds).to_asgi_response(None, request)
        return uncacheable(content, media_type, headers)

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


Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Send = Callable[[Message], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]

_ALWAYS = [
    (b"x-content-type-options", b"nosniff"),
    (b"access-control-expose-headers", b"content-disposition, etag, retry-after, x-request-id"),
]
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, HEAD, OPTIONS"),
    (b"access-control-allow-headers", b"*, authorization, content-type"),
    (b"access-control-max-age", b"7200"),
]


class Edge:
    """Adds CORS, a request id, HEAD and one log line.

    Litestar's own CORS sends its header only to requests with `Origin`, so a CDN could keep a copy without it.
    """

    def __init__(self, app: Callable[..., Awaitable[None]], origins: Sequence[str]) -> None:
        self._app = app
        self._origins = {origin.lower().encode() for origin in origins}

    async def __call__(self, scope: Scope, receive: Callable[[], Awaitable[Message]], send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, method = time.perf_counter(), scope["method"]
        request_id = str(getattr(scope.get("aws.context"), "aws_request_id", None) or random.randbytes(12).hex())
        extra = [*_ALWAYS, *self._cors(scope), (b"x-request-id", request_id.encode())]
        if method == "OPTIONS":
            extra += _PREFLIGHT
        state: dict[str, str] = {}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = _merged(message["headers"], extra)
                _log(scope, request_id, message["status"], started, state.get(TRACEBACK))
            elif method == "HEAD":
                message["body"] = b""
            await send(message)

        inner = {**scope, "method": "GET" if method == "HEAD" else method, "state": state}
        return await self._app(inner, receive, send_with_headers)

    def _cors(self, scope: Scope) -> Headers:
        if b"*" in self._origins:
            return [(b"access-control-allow-origin", b"*")]
        origin = next((value for name, value in scope["headers"] if name == b"origin"), b"")
        allowed = [(b"access-control-allow-origin", origin)] if origin.lower() in self._origins else []
        return [(b"vary", b"Origin"), *allowed]


def _log(scope: Scope, request_id: str, status: int, started: float, traceback: str | None) -> None:
    """Neither the body nor the query is logged: both hold the caller's scenario."""
    line = {
        "level": "ERROR" if status >= 500 else "INFO",
        "request_id": request_id,
        "method": scope["method"],
        "path": _in_ascii(scope["path"][:200]),
        "status": status,
        "duration_ms": round((time.perf_counter() - started) * 1000, 2),
    }
    if traceback:
        line["traceback"] = _in_ascii(traceback)
    sys.stdout.write(to_json(line).decode() + "\n")
    sys.stdout.flush()


def _in_ascii(text: str) -> str:
    """So that it can be written whatever the locale."""
    return text.encode("ascii", "backslashreplace").decode()


def _merged(own: Headers, extra: Headers) -> Headers:
    """One value a name: a gateway may keep only the last of a repeated header."""
    merged = dict(own)
    for name, value in extra:
        merged[name] = merged[name] + b", " + value if name in merged else value
    return list(merged.items())
