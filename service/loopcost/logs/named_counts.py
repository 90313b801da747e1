"""Counts that go by whatever name a tracing library chose, as in OpenTelemetry's attributes and Langfuse's usage."""

import functools
import re
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from loopcost.logs.calls import MEDIA, NO_COUNTS, TOOL_FEE, UNKNOWN_COUNTS, Call
from loopcost.logs.counts import Counts, search_fee
from loopcost.logs.findings import Findings

# What a name means, in lower case and without its separators. The first match wins.
_MEANINGS = {
    "media": "audio|image|video",
    "part": "(?<!con)text|prediction|^details(input|output)tokens$",
    "uncached": "nocache|uncached|cachemiss",
    "long_write": "cache.*12h|12h.*tokens",
    "hour_write": "(cache|ephemeral).*1h",
    "short_write": "(cache|ephemeral).*(5m|30m)",
    "write": "cache.*(writ|creat)",
    "read": "cache",
    "reasoning": "reasoning|thought|thinking",
    "searches": "websearch",
    "tool": "codeexecution|codeinterpreter|filesearch",
    "input": "^(input|prompt)(tokens|tokencount)?$|^tokens$",
    "output": "^(output|completion|candidates)(tokens|tokencount)?$",
    "total": "^total(tokens|tokencount)?$",
}
_DOUBTS = {"media": MEDIA, "tool": TOOL_FEE}


@functools.lru_cache(1000)
def _meaning(name: str) -> str | None:
    plain = re.sub("[^a-z0-9]", "", name.lower())
    return next((meaning for meaning, pattern in _MEANINGS.items() if re.search(pattern, plain)), None)


def with_named_counts(
    call: Call,
    named: Mapping[str, int],
    findings: Findings,
    *,
    parts_are_apart: bool,
    amend: Callable[[dict[str, int]], None] | None = None,
) -> Call:
    """`parts_are_apart` is the format's own rule: whether input and output leave out the cache and the reasoning.

    `amend` may change the counts once they are sorted by meaning.
    """
    counts: dict[str, int] = {}
    flags = call.flags | search_fee(call.model)
    for name, count in named.items():
        if meaning := _meaning(name):
            counts[meaning] = max(count, counts.get(meaning, 0))  # A library may give one count under two names.
        elif count:
            flags |= UNKNOWN_COUNTS
            findings.note_unknown_count(name)
    if amend:
        amend(counts)
    flags |= sum(flag for meaning, flag in _DOUBTS.items() if counts.get(meaning))
    if "input" not in counts or not any(counts.get(meaning) for meaning in ("input", "read", "write", "output")):
        return replace(call, flags=call.flags | NO_COUNTS)
    read, hour, longer = (counts.get(meaning, 0) for meaning in ("read", "hour_write", "long_write"))
    written = max(counts.get("write", 0), hour + longer + counts.get("short_write", 0))
    stated = Counts(
        input=counts["input"],
        output=counts.get("output"),
        total=counts.get("total"),
        cache_read=read,
        cache_write=written,
        cache_write_1h=hour,
        cache_write_12h=longer,
        reasoning=counts.get("reasoning", 0),
        # Some libraries pass Anthropic's input count on as it is, though their convention says otherwise.
        cache_is_in_input=not parts_are_apart and read + written <= counts["input"],
        reasoning_is_in_output=not parts_are_apart,
        rest_is_reasoning="gemini" in call.model.lower(),
    )
    if stated.output is None and "embed" in call.model.lower():
        stated.output = 0
    return stated.onto(replace(call, flags=flags, web_searches=counts.get("searches", 0)))
