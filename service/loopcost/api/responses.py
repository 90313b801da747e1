"""Turn answers and refusals into HTTP responses."""

import hashlib
import re
import traceback
from typing import Any, Literal

from litestar import Request, Response
from litestar.exceptions import HTTPException
from litestar.types import ASGIApp, Receive, Scope, Send

from loopcost.core.money import to_json
from loopcost.core.problem_document import ProblemDocument
from loopcost.core.refusals import NotFound, Refusal, Unavailable

AnyRequest = Request[Any, Any, Any]
TRACEBACK = "loopcost.traceback"
CACHE_SECONDS = 300

TableFormat = Literal["json", "csv", "html"]
MEDIA_TYPES: dict[TableFormat, str] = {"json": "application/json", "csv": "text/csv", "html": "text/html"}
_WEIGHT = re.compile(r";\s*q\s*=\s*([01]?\.\d+|[01]\.?)\s*(?:;|$)")


def accepted_format(request: AnyRequest) -> TableFormat:
    """CSV if `Accept` prefers it, and otherwise JSON.

    HTML needs `format=html`: browsers and some HTTP libraries accept it unasked, and have always been given JSON.
    """
    ranges: dict[str, tuple[float, int]] = {}
    for place, entry in enumerate(request.headers.get("accept", "").lower().split(",")):
        weight = _WEIGHT.search(entry)  # One that is no number from 0 to 1 counts as left out.
        ranges.setdefault(entry.partition(";")[0].strip(), (min(float(weight[1]), 1) if weight else 1, -place))

    def preference(table_format: TableFormat) -> tuple[float, int, int]:
        """The narrowest range that matches gives the weight. Among equal weights the narrowest wins, then the first."""
        media_type = MEDIA_TYPES[table_format]
        for width, name in enumerate((media_type, f"{media_type.partition('/')[0]}/*", "*/*")):
            if name in ranges:
                return ranges[name][0], -width, ranges[name][1]
        return 0, 0, 0

    return "csv" if preference("csv") > preference("json") and preference("csv")[0] > 0 else "json"


def cacheable(
    request: AnyRequest, body: bytes, media_type: str, headers: dict[str, str], seconds: int = CACHE_SECONDS
) -> Response[bytes]:
    tag = f'"{hashlib.sha256(body).hexdigest()[:24]}"'
    # Weak, because the same tag is sent with the compressed body.
    headers = {**headers, "etag": f"W/{tag}", "cache-control": f"public, max-age={seconds}"}
    known = request.headers.get("if-none-match", "")
    if tag in known or known == "*":
        # Mangum calls a response with no type JSON, and a cache would put that type on its own copy.
        return Response(b"", status_code=304, headers={**headers, "content-type": _content_type(media_type)})
    return Response(body, status_code=200, media_type=media_type, headers=headers)


def uncacheable(body: bytes, media_type: str, headers: dict[str, str]) -> ASGIApp:
    """Building Litestar's own response would take a tenth of a plain estimate's time."""
    sent = {
        **headers,
        "cache-control": "no-store",
        "content-type": _content_type(media_type),
        "content-length": str(len(body)),
    }

    async def reply(scope: Scope, receive: Receive, send: Send) -> None:
        encoded = [(name.encode(), value.encode()) for name, value in sent.items()]
        await send({"type": "http.response.start", "status": 200, "headers": encoded})
        await send({"type": "http.response.body", "body": body, "more_body": False})

    return reply


def _content_type(media_type: str) -> str:
    return f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type


def problem_response(request: AnyRequest, error: Exception) -> Response[bytes]:
    """The one place where errors become responses."""
    headers = {"cache-control": "no-store"}
    if isinstance(error, Refusal):
        refusal = error
    elif isinstance(error, HTTPException) and error.status_code == 404:
        refusal = NotFound("not_found", "There is no such route. GET /docs lists them.")
    elif isinstance(error, HTTPException) and error.status_code == 405:
        refusal = Refusal("method_not_allowed", "This route does not take that method. GET /docs lists those it does.")
        refusal.status = 405
        headers["allow"] = _allowed(request)
    else:
        request.scope["state"][TRACEBACK] = "".join(traceback.format_exception(error))
        refusal = Refusal("internal_error", "The service failed. Report it with the x-request-id of this response.")
    if isinstance(refusal, Unavailable):
        headers["retry-after"] = "10"
    body = to_json(ProblemDocument.of(refusal))
    return Response(body, status_code=refusal.status, media_type="application/problem+json", headers=headers)


def _allowed(request: AnyRequest) -> str:
    path = request.scope["path"].rstrip("/")
    methods = next((route.methods for route in request.app.routes if route.path == path), {"GET", "OPTIONS"})
    return ", ".join(sorted(methods))
