"""OpenAI's Responses. Their input count includes the cached tokens."""

from collections.abc import Sequence

from msgspec import Raw

from loopcost.logs.calls import TOOL_FEE, UNLINKED, Call
from loopcost.logs.counts import Counts, UsageDecoder
from loopcost.logs.fields import ABSENT, Count, Fields, Name, Timestamp, decoder, reply_key, seconds
from loopcost.logs.formats.openai_chat import HARMLESS, NO_DETAILS, Details, Usage, doubts, long_writes, reported_cost
from loopcost.logs.reader import FormatReader, uncounted_call

_TOOLS_WITH_FEES = {"file_search_call", "code_interpreter_call", "image_generation_call", "x_search_call"}
_ENDED = ("completed", "incomplete")


class _Usage(Usage):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    input_tokens_details: Details | None = None
    output_tokens_details: Details | None = None
    input_token_details: Details | None = None  # The Realtime API's spelling, as is the next.
    output_token_details: Details | None = None


class _Typed(Fields):
    type: str | None = None


class _Item(Fields):
    type: str | None = None
    status: str | None = None
    action: _Typed | str | None = None
    environment: _Typed | None = None


class _Record(Fields):
    id: Name | None = None
    object: str | None = None
    created_at: Timestamp = None
    status: str | int | None = None
    model: Name | None = None
    output: list[_Item | str] | _Typed | str | None = None
    service_tier: Name | None = None
    usage: Raw = ABSENT
    created: Timestamp = None
    timestamp: Timestamp = None


_decode = decoder(_Record).decode
_USAGE = UsageDecoder(_Usage, harmless=HARMLESS)


class Reader(FormatReader):
    usage_marks = ("input_tokens_details", "input_token_details")

    def read(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        if record.usage == ABSENT:
            if record.object != "response":
                return None
            return [uncounted_call(self.file, record.id, _time(record))] if record.status in _ENDED else ()
        told = self.file.format_of(record.usage) or ("openai-responses" if record.object == "response" else None)
        return [self._call(record)] if told == "openai-responses" else None

    def read_unmarked(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        return None if record.usage == ABSENT else [self._call(record)]

    def _call(self, record: _Record) -> Call:
        usage, at = _USAGE.decode(record.usage), _time(record)
        sent = usage.input_tokens_details or usage.input_token_details or NO_DETAILS
        made = usage.output_tokens_details or usage.output_token_details or NO_DETAILS
        items = [item for item in record.output if isinstance(item, _Item)] if isinstance(record.output, list) else []
        flags = UNLINKED | doubts(sent, made) | (TOOL_FEE if any(map(_has_fee, items)) else 0)
        call = Call(
            session=self.file.name,
            key=reply_key(record.id, usage.input_tokens or 0, at),
            at=at,
            model=record.model or "",
            service_tier=record.service_tier or "standard",
            flags=flags | _USAGE.doubts(record.usage, self.file.findings),
            web_searches=sum(map(_is_search, items)),
            project=self.file.project,
            reported_cost=reported_cost(usage),
        )
        return Counts(
            input=usage.input_tokens,
            output=usage.output_tokens,
            total=usage.total_tokens,
            cache_read=sent.cached_tokens or 0,
            cache_write=sent.cache_write_tokens or 0,
            cache_write_12h=long_writes(sent),
            reasoning=made.reasoning_tokens or 0,
        ).onto(call)


def _time(record: _Record) -> int | None:
    return seconds(record.created or record.created_at or record.timestamp)


def _is_search(item: _Item) -> bool:
    """Opening a page that a search found is not billed."""
    action = item.action.type if isinstance(item.action, _Typed) else None
    return item.type == "web_search_call" and item.status != "failed" and action in (None, "search")


def _has_fee(item: _Item) -> bool:
    is_hosted_shell = item.type == "shell_call" and item.environment is not None and item.environment.type != "local"
    return item.type in _TOOLS_WITH_FEES or is_hosted_shell
