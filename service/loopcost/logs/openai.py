"""OpenAI's chat completions and Responses. Their input count includes the cached tokens."""

from loopcost.logs.calls import NO_OUTPUT, Call, Unreadable, seconds, uncached
from loopcost.logs.records import Counts, InputDetails, Record

_NO_DETAILS = InputDetails()


def chat_call(record: Record, usage: Counts, session: str) -> Call:
    details = usage.prompt_tokens_details or _NO_DETAILS
    read = details.cached_tokens or usage.prompt_cache_hit_tokens or usage.cache_read_input_tokens or 0
    written = details.cache_write_tokens or usage.cache_creation_input_tokens or 0
    output = usage.completion_tokens
    reasoning = usage.completion_tokens_details.reasoning_tokens if usage.completion_tokens_details else None
    if output is not None and reasoning and usage.total_tokens == (usage.prompt_tokens or 0) + output + reasoning:
        output += reasoning  # OpenAI counts reasoning inside output. This record's own total shows that it does not.
    return _call(record, session, usage.prompt_tokens, read, written, output)


def responses_call(record: Record, usage: Counts, session: str) -> Call:
    details = usage.input_tokens_details or _NO_DETAILS
    read, written = details.cached_tokens or 0, details.cache_write_tokens or 0
    return _call(record, session, usage.input_tokens, read, written, usage.output_tokens)


def _call(record: Record, session: str, prompt: int | None, read: int, written: int, output: int | None) -> Call:
    if prompt is None:
        raise Unreadable("it has no input count")
    at = seconds(record.created or record.created_at or record.timestamp)
    tokens = (
        uncached(prompt, read, written),
        read,
        written,
        0,
        output or 0,
        0,
    )
    flags = NO_OUTPUT if output is None else 0
    return Call(session, "", record.id, "", at, record.model or "", record.service_tier or "standard", flags, *tokens)
