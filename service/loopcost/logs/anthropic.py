"""Anthropic's replies. Their input count leaves out the cached tokens."""

from loopcost.logs.calls import NO_OUTPUT, PLACEHOLDER, REGIONAL, Call, Unreadable
from loopcost.logs.records import Counts, Message

_EXTRA_CALLS = ("compaction", "advisor_message")
_LARGEST_PLACEHOLDER = 10
_ANYWHERE = (None, "", "global", "not_available")


def anthropic_calls(message: Message, usage: Counts, session: str, thread: str, at: int | None) -> list[Call]:
    tier = "fast" if usage.speed == "fast" else usage.service_tier or "standard"
    flags = 0 if usage.inference_geo in _ANYWHERE else REGIONAL
    model = message.model or ""
    calls = []
    for index, extra in enumerate(usage.iterations or ()):
        if extra.type in _EXTRA_CALLS:
            # Their tokens are not in the reply's own counts, nor are they part of the agent's history.
            key = message.id and f"{message.id}/{index}"
            counts = _counts(extra)
            calls.append(Call(session, f"{thread}/{key}", key, "", at, extra.model or model, tier, flags, *counts))
    counts = _counts(usage)
    if usage.output_tokens is None:
        flags |= NO_OUTPUT
    elif message.stop_reason is None and counts[4] <= _LARGEST_PLACEHOLDER:
        flags |= PLACEHOLDER
    calls.append(Call(session, thread, message.id, "", at, model, tier, flags, *counts))
    return calls


def _counts(usage: Counts) -> tuple[int, int, int, int, int, int]:
    if usage.input_tokens is None:
        raise Unreadable("it has no input count")
    written, hour = usage.cache_creation_input_tokens or 0, 0
    if split := usage.cache_creation:
        hour = split.ephemeral_1h_input_tokens or 0
        written = max(written - hour, split.ephemeral_5m_input_tokens or 0)
    searches = usage.server_tool_use.web_search_requests or 0 if usage.server_tool_use else 0
    return (
        usage.input_tokens,
        usage.cache_read_input_tokens or 0,
        written,
        hour,
        usage.output_tokens or 0,
        searches,
    )
