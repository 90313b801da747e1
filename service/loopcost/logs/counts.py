"""What formats share about counts: which are inside which, and how to notice one that no reader knows."""

import re
from collections.abc import Iterator
from typing import Any, Generic, TypeVar, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from loopcost.logs.calls import NO_OUTPUT, TOOL_FEE, UNKNOWN_COUNTS, Call
from loopcost.logs.fields import Unreadable, decoder
from loopcost.logs.findings import Findings

_S = TypeVar("_S", bound=Struct)
MAX_USAGE_BYTES = 1 << 16
_REMEMBERED_SHAPES = 200
_NUMBER_FIELD = re.compile(rb'"([^"\\]{1,60})"\s*:\s*"?\d')
_BILLED = re.compile(rb"(?i)token|cache|requests|quer(y|ies)|search|calls|count|units|sources|images|invocation")

# The end of a key about tokens or money, before a number, an object or an attribute's value. Each pattern starts with
# plain letters, which makes the search fast.
_KEY_ENDS = (rb"oken", rb"OKEN", rb"sage(?<=[uU]sage)", rb"eval_count", rb"cost", rb"Cost")
_VALUE = rb'[\w.]{0,40}+(\\*+)"\s*+(?::\s*+\\*"?[0.]*+[1-9]|:\s*+\{\s*+\\*"|,\s*+"(?:value|type|sum|histogram|unit)")'
_COUNT_KEYS = [re.compile(end + _VALUE) for end in _KEY_ENDS]
_MOST_LOOKALIKES = 50_000  # Past this, a record is taken to hold counts, so that no search is long.
_KEY = re.compile(rb'"([\w. -]*)\\*"')
_ABOUT_USAGE = re.compile(rb"(?i)token|usage|eval_count|cost")
_NO_USAGE = re.compile(
    rb"(?i)max|limit|budget|remaining|window|expir|_ids?$|per_|price|^(pre|post)tokens"
    rb"|(^|access|auth|refresh|session|page|next|continuation)_?token$"
)


class UsageDecoder(Generic[_S]):
    """Decodes a record's `usage`, and finds the counts in it that the type has no field for."""

    def __init__(self, usage_type: type[_S], harmless: str = "") -> None:
        """`harmless` names the counts that are parts of others, or are not billed."""
        self._decode = decoder(usage_type).decode
        self._known = {name.encode() for name in (*_field_names(usage_type, set()), *harmless.split())}
        self._unknown_by_shape: dict[bytes, list[bytes]] = {}

    def decode(self, usage: Raw) -> _S:
        if len(usage) > MAX_USAGE_BYTES:
            raise Unreadable("its counts are too long")
        try:
            return self._decode(usage)
        except msgspec.ValidationError as error:
            raise Unreadable(f"its counts are malformed ({error})") from None

    def fields(self, usage: Raw) -> dict[str, Any]:
        """Its fields as they are written, once they are known to be sound."""
        self.decode(usage)
        return msgspec.json.decode(usage, type=dict[str, Any])

    def doubts(self, usage: Raw, findings: Findings) -> int:
        """The flag for an unknown count that is not zero, or 0."""
        text = bytes(usage)
        shape = text.translate(None, b"0123456789")  # A log has few shapes, so each is searched only once.
        if (names := self._unknown_by_shape.get(shape)) is None:
            if len(self._unknown_by_shape) > _REMEMBERED_SHAPES:
                self._unknown_by_shape.clear()
            names = [name for name in _NUMBER_FIELD.findall(text) if name not in self._known and _BILLED.search(name)]
            names = self._unknown_by_shape[shape] = names[:20]
        for name in names:
            if re.search(rb'"%b"\s*:\s*"?[0.]*[1-9]' % re.escape(name), text):
                findings.note_unknown_count(name.decode(errors="replace"))
                return UNKNOWN_COUNTS
        return 0


def _field_names(annotation: Any, seen: set[type]) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, Struct) and annotation not in seen:
        seen.add(annotation)
        for field in msgspec.structs.fields(annotation):
            yield field.encode_name
            yield from _field_names(field.type, seen)
    for inner in get_args(annotation):
        yield from _field_names(inner, seen)


def holds_counts(data: bytes, *, in_strings: bool = True) -> bool:
    """Whether bytes of any shape have token counts or a cost. `in_strings` also finds JSON that is quoted in JSON."""
    for pattern in _COUNT_KEYS:
        for seen, found in enumerate(pattern.finditer(data)):
            if seen > _MOST_LOOKALIKES:
                return True
            key = _KEY.match(data, max(data.rfind(b'"', max(found.start() - 80, 0), found.start()), 0))
            if key and (in_strings or not found[1]) and _ABOUT_USAGE.search(key[1]) and not _NO_USAGE.search(key[1]):
                return True
    return False


def search_fee(model: str) -> int:
    """The flag for a model that searches the web on every call, for a fee that its counts do not show."""
    return TOOL_FEE if "-search-" in model or model.endswith(":online") else 0


class Counts(Struct, kw_only=True, gc=False):
    """A call's counts as a tool states them. Tools differ on which are inside which, and a stated total tells."""

    input: int | None = None
    output: int | None = None
    total: int | None = None
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # The parts of `cache_write` with a longer lifetime.
    cache_write_12h: int = 0
    reasoning: int = 0
    cache_is_in_input: bool = True  # What is assumed where the counts themselves do not tell.
    reasoning_is_in_output: bool = True
    rest_is_reasoning: bool = False  # Whether tokens that show only in the total are reasoning.

    def onto(self, call: Call) -> Call:
        """Put each token on one meter."""
        if self.input is None:
            raise Unreadable("it has no input count")
        longer = self.cache_write_1h + self.cache_write_12h
        written = max(self.cache_write, longer)
        cached, output, reasoning = self.cache_read + written, self.output or 0, self.reasoning
        cache_apart, reasoning_apart, rest = self._layout(self.input, output, cached)
        if cached > self.input and not cache_apart:
            raise Unreadable("it caches more tokens than it sends")
        flags = call.flags | (NO_OUTPUT if self.output is None else 0)
        if reasoning_apart:
            output += reasoning
        if rest and self.rest_is_reasoning and not flags & (UNKNOWN_COUNTS | NO_OUTPUT):
            output, reasoning = output + rest, reasoning + rest
        elif rest and not flags & NO_OUTPUT:
            flags |= UNKNOWN_COUNTS
        return replace(
            call,
            flags=flags,
            input=self.input if cache_apart else self.input - cached,
            cache_read=self.cache_read,
            cache_write=written - longer,
            cache_write_12h=self.cache_write_12h,
            cache_write_1h=self.cache_write_1h,
            output=output,
            reasoning=min(reasoning, output),
        )

    def _layout(self, sent: int, output: int, cached: int) -> tuple[bool, bool, int]:
        """Whether the cache and the reasoning are counted apart, and how much of the total is then unexplained."""
        cache_apart = not self.cache_is_in_input
        reasoning_apart = not self.reasoning_is_in_output or self.reasoning > output
        if not self.total:
            return cache_apart, reasoning_apart, 0
        beyond = self.total - sent - output
        for cache in (cache_apart, not cache_apart):
            for reasoning in (reasoning_apart, not reasoning_apart):
                if beyond == cache * cached + reasoning * self.reasoning:
                    return cache or cached > sent, reasoning or self.reasoning > output, 0
        return cache_apart, reasoning_apart, max(beyond - cache_apart * cached - reasoning_apart * self.reasoning, 0)
