"""What a route takes after the `?` of its address."""

from typing import Annotated, Literal
from urllib.parse import parse_qs

from msgspec import Meta

from loopcost.core.decoding import convert
from loopcost.core.fields import Request, doc
from loopcost.core.refusals import Invalid

_REPEATABLE = ("map", "discount")  # Of /usage.


class NoQuery(Request, frozen=True):
    pass


_NO_QUERY = NoQuery()


class TableQuery(Request, frozen=True):
    format: Annotated[
        Literal["json", "csv", "html"] | None,
        doc("`csv` for a spreadsheet, as is `Accept: text/csv`. `html` for a plain table with no script.", "json"),
    ] = None
    lang: Annotated[
        str, Meta(max_length=35), doc("The language of the HTML table: `en` or `tr`. Any other gives English.", "tr")
    ] = "en"


_SCENARIO = doc(
    "The JSON that `POST` takes. Keep the encoded address under 8,192 bytes, which is CloudFront's limit. "
    "An HTTP API allows 10,240 bytes for the address and the headers together. Use `POST` for more.",
    '{"model":"claude-sonnet-4-6","requests":{"count":50,"input_tokens":54000,"output_tokens":400}}',
)


class ScenarioQuery(Request, frozen=True):
    scenario: Annotated[str, _SCENARIO]


class ScenarioTableQuery(TableQuery, frozen=True, kw_only=True):
    scenario: Annotated[str, _SCENARIO]


def parse_query(text: bytes, query_type: type) -> object:
    """As with a command's flags, a repeatable name keeps all its values, and any other keeps its last."""
    if not text and query_type is NoQuery:
        return _NO_QUERY
    try:
        given = parse_qs(text.decode(), errors="strict")
    except UnicodeDecodeError:
        raise Invalid("invalid_field", "Percent-encode the query from UTF-8.", "query") from None
    fields = {name: values if name in _REPEATABLE else values[-1] for name, values in given.items()}
    return convert(fields, query_type, from_text=True)
