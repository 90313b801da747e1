"""The API on AWS Lambda, behind an HTTP API, a REST API or a Function URL."""

import functools
import gc
from typing import Any

from mangum import Mangum
from mangum.adapter import DEFAULT_TEXT_MIME_TYPES

from loopcost.api.app import create_app
from loopcost.settings import Settings


@functools.cache
def _adapter() -> Mangum:
    settings = Settings.from_environment()
    app = create_app(settings.price_server(), settings.origins)
    gc.freeze()  # The imported modules live as long as the process. No collection need walk them again.
    # Mangum would run the lifespan on every invoke, and base64-encode problem documents.
    text_types = [*DEFAULT_TEXT_MIME_TYPES, "application/problem+json", "image/svg+xml"]
    return Mangum(app, lifespan="off", text_mime_types=text_types)


def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return _adapter()(event, context)
