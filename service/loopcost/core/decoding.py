"""Turn what a caller sent into a request, or into a refusal that names the field and the fix."""

import codecs
import difflib
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from loopcost.core.fields import FieldError
from loopcost.core.refusals import Invalid, quoted

_T = TypeVar("_T")
_TYPE_NAMES = {
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "decimal": "a decimal number",
    "object": "an object",
    "array": "a list",
}
# What sellers' APIs and other tools call our fields. These names look like no field, or like the wrong one.
_OTHER_NAMES = {
    "input_tokens": ("prompt_tokens", "prompt_token_count", "tokens_in"),
    "output_tokens": ("completion_tokens", "candidates_token_count", "response_tokens", "max_tokens", "tokens_out"),
    "cache_read_tokens": ("cached_tokens", "cached_input_tokens", "cache_read_input_tokens"),
    "cache_write_tokens": ("cache_creation_tokens", "cache_creation_input_tokens"),
    "initial_tokens": ("prompt_tokens", "input_tokens", "system_tokens", "system_prompt_tokens"),
    "output_tokens_per_step": ("completion_tokens", "response_tokens", "max_tokens"),
    "input_per_mtok": ("input_price", "input_cost", "prompt_price"),
    "output_per_mtok": ("output_price", "output_cost", "completion_price"),
    "steps": ("turns", "iterations"),
    "count": ("n", "calls", "requests"),
    "at": ("date", "day"),
}
_MOST_SUGGESTIONS = 3


def parse_number(literal: str) -> int | Decimal:
    """Read a number with a point or an exponent without a float, so that 50.0 counts as 50."""
    try:
        number = Decimal(literal)
    except InvalidOperation:
        return Decimal("Infinity")  # An exponent too long for Decimal: out of range in any field.
    is_whole = number.is_finite() and number.adjusted() < 30 and number == number.to_integral_value()
    return int(number) if is_whole else number


_parse_json = msgspec.json.Decoder(float_hook=parse_number).decode


def parse_json(data: bytes, field: str = "body", *, name: str | None = None) -> Any:
    """`name` is that of the file that the data came from, if it did."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return _parse_json(data.decode())
    except (ValueError, RecursionError) as error:
        detail = f"{name or f'The {field}'} must be one JSON object, in UTF-8. {_syntax_error(error, data)}"
        raise Invalid("invalid_json", detail, field) from None


def _syntax_error(error: Exception, data: bytes) -> str:
    """msgspec counts bytes, and an editor shows lines and columns."""
    if isinstance(error, UnicodeDecodeError):
        fault, offset = "it is not UTF-8", error.start
    elif malformed := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error)):
        fault, offset = malformed[1], int(malformed[2])
    elif not data.strip():
        return "It is empty."
    elif "truncated" in str(error):
        fault, offset = "it ends before every bracket and quote is closed", len(data.rstrip())
    else:
        return "It nests too deeply." if isinstance(error, RecursionError) else f"{error}."
    lines = data[:offset].decode(errors="replace").split("\n")
    return f"At line {len(lines)}, column {len(lines[-1]) + 1}: {fault}."


def convert(document: Any, request_type: type[_T], *, from_text: bool = False) -> _T:
    """`from_text` is for a query, where every value is a string."""
    try:
        return msgspec.convert(document, request_type, strict=not from_text)
    except msgspec.ValidationError as error:
        raise _explain(error, document, request_type) from None


def _explain(error: msgspec.ValidationError, document: Any, request_type: type) -> Invalid:
    located = re.fullmatch(r"(.*) - at `\$\.?([\w.\[\]]*)`", str(error), re.DOTALL)
    message, path = located.groups() if located else (str(error), "")
    if isinstance(error.__cause__, FieldError):
        return Invalid("invalid_field", str(error.__cause__), _join_path(path, error.__cause__.field))
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", message, re.DOTALL):
        name = unknown[1][:80]
        meant, fix = _meant_fields(name, path, document, request_type)
        return Invalid("unknown_field", f"There is no field {quoted(name)}. {fix}", _join_path(path, name), meant)
    if missing := re.fullmatch("Object missing required field `(.*)`", message):
        field = _join_path(path, missing[1])
        return Invalid("missing_field", f"Add {field}.{_value_hint(field, document, request_type)}", field)
    message = message.replace("Invalid RFC3339 encoded date", "Write the day like 2027-01-31")
    message = re.sub(r"`([a-z |]+)`", _plain_type, message[:200])
    detail = f"{path or 'The request'}: {message}.{_value_hint(path, document, request_type)}"
    return Invalid("invalid_field", detail, path or "body")


def _plain_type(match: re.Match[str]) -> str:
    names = [name for name in match[1].split(" | ") if name != "null"] or ["null"]
    return " or ".join(_TYPE_NAMES.get(name, name) for name in names)


def _join_path(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _meant_fields(name: str, path: str, document: Any, request_type: type) -> tuple[list[str], str]:
    """The fields that an unknown `name` in the object at `path` may stand for, and a sentence that offers them."""
    valid = [field.name for struct in _structs(_at(path, document, request_type)[0]) for field in struct.fields]
    wanted = re.sub(r"(?<=[a-z])(?=[A-Z])|[-\s]", "_", name.strip()).lower()
    meant = (
        [field for field in valid if _is_name_of(wanted, field)]
        or [field for field in valid if field.startswith(f"{wanted}_")]
        or _misplaced(wanted, path, document, request_type)
        or _misspelt(wanted, valid)
    )[:_MOST_SUGGESTIONS]
    if meant:
        return meant, f"Did you mean {' or '.join(map(repr, meant))}?"
    return meant, f"Use one of: {', '.join(valid)}." if valid else "Leave it out."


def _is_name_of(wanted: str, field: str) -> bool:
    return wanted == field or wanted in _OTHER_NAMES.get(field, ())


def _misplaced(wanted: str, path: str, document: Any, request_type: type) -> list[str]:
    """The paths of the nearest fields of that name: inside this object, or else inside those around it."""
    while True:
        expected, given = _at(path, document, request_type)
        found = [
            (not is_given, place.count("."), field != wanted, place)
            for place, field, is_given in _fields_within(path, expected, given)
            if _is_name_of(wanted, field) or place.removeprefix(f"{path}.") == wanted
        ]
        if found:
            best = min(found)[:3]
            return [candidate[3] for candidate in found if candidate[:3] == best]
        if not path:
            return []
        path = path.rpartition(".")[0]


def _fields_within(path: str, expected: inspect.Type, given: Any) -> Iterator[tuple[str, str, bool]]:
    """The path and name of each field at any depth, and whether the caller sent the object that holds it."""
    fields = {field.name: field.type for struct in _structs(expected) for field in struct.fields}
    for name, field_type in fields.items():
        place, value = _join_path(path, name), given.get(name) if isinstance(given, dict) else None
        yield place, name, given is not None
        if item_type := _item_type(field_type):
            place, field_type, value = f"{place}[0]", item_type, None
        yield from _fields_within(place, field_type, value)


def _misspelt(wanted: str, valid: list[str]) -> list[str]:
    """Most names hold "tokens", which would make any two of them look alike."""
    stems = {field.replace("_tokens", ""): field for field in valid}
    return [stems[stem] for stem in difflib.get_close_matches(re.sub("_tokens?", "", wanted), stems, n=1)]


def _value_hint(path: str, document: Any, request_type: type) -> str:
    """A sentence, with a space before it, that shows what the field at `path` takes. Empty if there is none."""
    parent, _, name = path.rpartition(".")
    tags = [struct.tag for struct in _structs(_at(parent, document, request_type)[0]) if struct.tag]
    expected, given = _at(path, document, request_type)
    literals = [value for t in _members(expected) if isinstance(t, inspect.LiteralType) for value in t.values]
    if choices := (tags if name == "type" else literals):
        return f" Use one of: {', '.join(map(str, choices))}."
    if (example := _example(expected)) is not None:
        return f" For example: {msgspec.json.encode(example).decode()}."
    if _item_type(expected):
        return " Put each entry inside [ ]."
    structs = _structs(expected)
    return _object_hint(structs, given) if structs and path else ""


def _object_hint(structs: list[inspect.StructType], given: Any) -> str:
    if given is False:
        return " Write null to turn it off."
    struct = next((struct for struct in structs if struct.tag == given), structs[0])
    least: dict[str, Any] = {"type": struct.tag} if struct.tag else {}
    least |= {field.name: _example(field.type) or {} for field in struct.fields if field.required}
    if least:
        return f" For example: {msgspec.json.encode(least).decode()}."
    start = " Write {} to turn it on with its defaults." if given is True else ""
    return f"{start} Its fields are: {', '.join(field.name for field in struct.fields)}."


def _example(expected: inspect.Type) -> Any:
    schema = expected.extra_json_schema if isinstance(expected, inspect.Metadata) else None
    return schema["examples"][0] if schema and "examples" in schema else None


def _at(path: str, document: Any, request_type: type) -> tuple[inspect.Type, Any]:
    """The type that is expected at a path, and the value that was given there."""
    expected = inspect.type_info(request_type)
    for name, index in re.findall(r"(\w+)|\[(\d+)\]", path):
        if index:
            expected = _item_type(expected) or inspect.AnyType()
            document = document[int(index)] if isinstance(document, list | tuple) else None
            continue
        found = [field.type for struct in _structs(expected) for field in struct.fields if field.name == name]
        expected = found[0] if found else inspect.AnyType()
        document = document.get(name) if isinstance(document, dict) else None
        if isinstance(document, dict):
            tagged = [s for s in _structs(expected) if s.tag and s.tag == document.get("type")]
            expected = tagged[0] if tagged else expected
    return expected, document


def _item_type(expected: inspect.Type) -> inspect.Type | None:
    return next((t.item_type for t in _members(expected) if isinstance(t, inspect.CollectionType)), None)


def _members(expected: inspect.Type) -> list[inspect.Type]:
    if isinstance(expected, inspect.Metadata):
        return _members(expected.type)
    if isinstance(expected, inspect.UnionType):
        return [member for option in expected.types for member in _members(option)]
    return [expected]


def _structs(expected: inspect.Type) -> list[inspect.StructType]:
    return [member for member in _members(expected) if isinstance(member, inspect.StructType)]
