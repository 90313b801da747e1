"""Import the data that the installed genai-prices package carries. The zips have neither it nor this module."""

import dataclasses
from importlib.metadata import version
from typing import Any

from loopcost.core.money import to_json
from loopcost.core.refusals import Invalid
from loopcost.feeds.genai_feed import import_genai_feed
from loopcost.feeds.price_list import Imported


def import_genai_package() -> Imported:
    return import_genai_feed(package_as_feed(), f"genai-prices {version('genai-prices')}")


def package_as_feed() -> bytes:
    try:
        from genai_prices.data import providers
    except ImportError:
        detail = "The genai-prices package is not installed. Install it, or give the address of its feed."
        raise Invalid("missing_package", detail) from None
    return to_json([_as_feed(dataclasses.replace(provider, extractors=None)) for provider in providers])


def _as_feed(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_feed(item) for item in value]
    if hasattr(value, "__dict__"):
        # The package writes `or` and `and` with a trailing underscore.
        return {name.rstrip("_"): _as_feed(item) for name, item in vars(value).items() if name[0] != "_"}
    return value
