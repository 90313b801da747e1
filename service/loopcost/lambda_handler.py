"""The API on AWS Lambda, behind an HTTP API, a REST API or a Function URL."""

import functools
import gc
from typing import Any

gc.disable()  # Importing makes no garbage, and looking for some takes a tenth of the cold start.
try:
    from mangum import Mangum
    from mangum.adapter import DEFAULT_TEXT_MIME_TYPES

    from loopcost.api.app import create_app
    from loopcost.settings import Settings
finally:
    gc.freeze()  # What was imported lives as long as the process, so no later collection need walk it.
    gc.enable()


@functools.cache
def _adapter() -> Mangum:
    settings = Settings.from_environment()
    app = create_app(settings.price_server(), settings.origins)
    # Mangum would run the lifespan on every invoke, and base64-encode problem documents.
    text_types = [*DEFAULT_TEXT_MIME_TYPES, "application/problem+json", "image/svg+xml"]
    return Mangum(app, lifespan="off", text_mime_types=text_types)


def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return _adapter()(event, context)
