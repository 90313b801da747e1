"""Anthropic's replies, whole or as the events of a stream. Their input count leaves out the cached tokens."""

from collections.abc import Sequence
from decimal import Decimal

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from loopcost.logs.calls import (
    IN_REGION,
    MAYBE_FREE,
    NO_OUTPUT,
    OTHER_REGION,
    PLACEHOLDER,
    SUPERSEDED,
    UNKNOWN_COUNTS,
    UNLINKED,
    Call,
)
from loopcost.logs.counts import UsageDecoder
from loopcost.logs.fields import (
    ABSENT,
    Count,
    Fields,
    Name,
    Timestamp,
    Unreadable,
    decoder,
    dollars,
    reply_key,
    seconds,
)
from loopcost.logs.findings import Findings
from loopcost.logs.reader import FormatReader, LogFile, uncounted_call

_EXTRA_CALLS = ("compaction", "advisor_message")
_ATTEMPTS = ("message", "fallback_message")
_LARGEST_PLACEHOLDER = 10
REGIONS = {None: 0, "": 0, "global": 0, "not_available": 0, "us": IN_REGION}
# Whether a refusal before any output is billed, from
# platform.claude.com/docs/en/build-with-claude/refusals-and-fallback/pricing
_REFUSALS: dict[str | None, int] = {
    **dict.fromkeys(("bio", "frontier_llm", "reasoning_extraction"), 0),
    **dict.fromkeys(("cyber", "cryptanalysis", "general_harms"), SUPERSEDED),
    None: SUPERSEDED,
}
_EVENTS_WITHOUT_COUNTS = {"content_block_start", "content_block_delta", "content_block_stop", "message_stop", "ping"}


class CacheCreation(Fields):
    ephemeral_5m_input_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class _ToolUse(Fields):
    web_search_requests: Count | None = None


class _OutputDetails(Fields):
    thinking_tokens: Count | None = None


class _Usage(Fields):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    service_tier: Name | None = None
    server_tool_use: _ToolUse | None = None
    inference_geo: Name | None = None
    iterations: "list[_Usage] | None" = None
    speed: Name | None = None
    output_tokens_details: _OutputDetails | None = None
    cost: Decimal | None = None  # OpenRouter adds it.
    type: Name | None = None  # Of an iteration, as is `model`.
    model: Name | None = None


class _Category(Fields):
    category: Name | None = None


class _Block(Fields):
    type: str | None = None
    trigger: _Category | None = None


class Message(Fields):
    id: Name | None = None
    model: Name | None = None
    stop_reason: str | None = None
    usage: Raw = ABSENT
    content: Raw = ABSENT
    stop_details: _Category | None = None


class _Record(Message):
    type: str | None = None
    timestamp: Timestamp = None
    message: Message | str | None = None
    delta: Message | str | None = None


_decode = decoder(_Record).decode
_decode_blocks = msgspec.json.Decoder(list[_Block]).decode
_USAGE = UsageDecoder(_Usage, harmless="web_fetch_requests tool_search_requests total_tokens")


class Reader(FormatReader):
    usage_marks = ("cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation")

    def __init__(self, file: LogFile) -> None:
        super().__init__(file)
        self._stream: tuple[Message, list[Call]] | None = None  # The message so far, and its calls.

    def read(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        if record.type in _EVENTS_WITHOUT_COUNTS:
            return ()
        if record.type == "message_start" and isinstance(record.message, Message):
            return self._start_stream(record.message, seconds(record.timestamp))
        if record.type == "message_delta":
            return self._read_delta(record)
        if record.usage == ABSENT:
            is_reply = record.type == "message" and record.model and record.stop_reason
            return [uncounted_call(self.file, record.id, seconds(record.timestamp))] if is_reply else None
        told = self.file.format_of(record.usage) or ("anthropic" if record.type == "message" else None)
        # Claude Code's `result` sums the calls that came before.
        return self.read_unmarked(data) if told == "anthropic" and record.type != "result" else None

    def read_unmarked(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        return None if record.usage == ABSENT else self._calls(record, seconds(record.timestamp))

    def finish(self) -> Sequence[Call]:
        stream, self._stream = self._stream, None
        if stream is None:
            return ()
        message, (*extra, call) = stream
        return [*extra, replace(call, flags=call.flags | PLACEHOLDER) if message.stop_reason is None else call]

    def _start_stream(self, message: Message, at: int | None) -> Sequence[Call]:
        started, ended = self._calls(message, at), self.finish()
        self._stream = message, started
        return ended

    def _read_delta(self, record: _Record) -> Sequence[Call]:
        """Its counts are running totals. Older streams give only the output."""
        if self._stream is None:
            raise Unreadable("it ends a stream whose start is missing")
        message, calls = self._stream
        earlier, later = _USAGE.fields(message.usage), _USAGE.fields(record.usage)
        if later.get("output_tokens") is None:
            raise Unreadable("it has no output count")
        usage = earlier | {name: value for name, value in later.items() if value or name not in earlier}
        ended = record.delta if isinstance(record.delta, Message) else message
        message = replace(
            message,
            usage=Raw(msgspec.json.encode(usage)),
            stop_reason=ended.stop_reason,
            stop_details=ended.stop_details,
        )
        self._stream = message, self._calls(message, calls[-1].at)
        return ()

    def _calls(self, message: Message, at: int | None) -> list[Call]:
        file = self.file
        calls = calls_of(message, file.name, "", at, file.project, file.findings)
        return [replace(c, key=reply_key(c.key, c.prompt, at), flags=c.flags | UNLINKED) for c in calls]


def calls_of(
    message: Message, session: str, thread: str, at: int | None, project: str, findings: Findings
) -> list[Call]:
    """The reply's own call comes last."""
    usage = _USAGE.decode(message.usage)
    flags = REGIONS.get(usage.inference_geo, OTHER_REGION) | _USAGE.doubts(message.usage, findings)
    if usage.output_tokens is None:
        flags |= NO_OUTPUT
    elif message.stop_reason is None:
        flags |= PLACEHOLDER if usage.output_tokens <= _LARGEST_PLACEHOLDER else 0
    elif message.stop_reason == "refusal":
        flags |= _refusal_flags(usage, message.stop_details)
    tier = "fast" if usage.speed == "fast" else usage.service_tier or "standard"
    call = _counted(usage, session, thread, message.id, at, message.model or "", tier, flags, project)
    return _with_iterations(call, message, usage.iterations, findings) if usage.iterations else [call]


def _counted(
    usage: _Usage,
    session: str,
    thread: str,
    key: str | None,
    at: int | None,
    model: str,
    tier: str,
    flags: int,
    project: str,
) -> Call:
    """It runs for every call of a log of gigabytes, so it builds the call in one step."""
    if usage.input_tokens is None:
        raise Unreadable("it has no input count")
    written, hour = usage.cache_creation_input_tokens or 0, 0
    if split := usage.cache_creation:
        hour = split.ephemeral_1h_input_tokens or 0
        written = max(written - hour, split.ephemeral_5m_input_tokens or 0)
    tools, details = usage.server_tool_use, usage.output_tokens_details
    return Call(
        session=session,
        thread=thread,
        key=key,
        at=at,
        model=model,
        service_tier=tier,
        flags=flags,
        input=usage.input_tokens,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=written,
        cache_write_1h=hour,
        output=usage.output_tokens or 0,
        web_searches=tools.web_search_requests or 0 if tools else 0,
        project=project,
        reasoning=min(details.thinking_tokens or 0, usage.output_tokens or 0) if details else 0,
        reported_cost=dollars(usage.cost) if usage.cost else None,
    )


def _with_iterations(call: Call, message: Message, iterations: list[_Usage], findings: Findings) -> list[Call]:
    """A compaction, an advisor's call and an attempt that another model declined are not in the reply's own counts."""
    answered_by = next((each.model for each in reversed(iterations) if each.type == "fallback_message"), None)
    extra, declined = [], 0
    for index, each in enumerate(iterations):
        flags = call.flags & (IN_REGION | OTHER_REGION)
        if each.type in _ATTEMPTS:
            if answered_by is None or each.model in (None, answered_by):
                continue
            flags |= _refusal_flags(each, _trigger(message, declined))
            declined += 1
        elif each.type not in _EXTRA_CALLS:
            findings.note_unknown_count(f"iterations.{each.type}")
            call = replace(call, flags=call.flags | UNKNOWN_COUNTS)
            continue
        key = call.key and f"{call.key}/{index}"
        thread, model = f"{call.thread}/{key}", each.model or call.model  # It is no part of the agent's history.
        extra.append(_counted(each, call.session, thread, key, call.at, model, call.service_tier, flags, call.project))
    return [*extra, call]


def _refusal_flags(usage: _Usage, details: _Category | None) -> int:
    if (usage.output_tokens or 0) > 1:  # On Bedrock, a refusal with no content counts one token.
        return 0
    return MAYBE_FREE if details is None else _REFUSALS.get(details.category, MAYBE_FREE)


def _trigger(message: Message, declined: int) -> _Category | None:
    """Each declined attempt leaves a `fallback` block, which says why."""
    try:
        return [block.trigger for block in _decode_blocks(message.content) if block.type == "fallback"][declined]
    except (msgspec.ValidationError, IndexError):
        return None
