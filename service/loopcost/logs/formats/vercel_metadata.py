"""Vercel's AI SDK keeps the seller's own usage, or the part that it has no name for, in `providerMetadata`."""

from typing import Any

import msgspec
from msgspec import Raw

from loopcost.logs.calls import Call
from loopcost.logs.counts import BEDROCK, GEMINI, Counts, counted, counted_loosely, sorted_counts, usage_in
from loopcost.logs.fields import ABSENT, Unreadable
from loopcost.logs.findings import Findings
from loopcost.logs.formats.anthropic import Message, with_usage

_ABOUT_USAGE = ("Tokens", "usage", "usageMetadata", "serviceTier", "performanceConfig")
_decode = msgspec.json.Decoder(dict[str, dict[str, Raw] | None]).decode


def calls_with_metadata(call: Call, counts: Counts, metadata: str, findings: Findings) -> list[Call]:
    """`counts` are the span's own. The seller's win, and are read by the seller's rules."""
    seller, usage = _sellers_usage(metadata)
    if seller == "anthropic" and usage.get("iterations"):  # The span's own counts mix some of these, and lack others.
        return with_usage(call, usage, findings, Message(stop_reason="end_turn"))
    own = {meaning: count for meaning, count in sorted_counts(usage).items() if count or meaning == "input"}
    if seller in ("anthropic", "bedrock") and "input" in counts:
        # Before version 6, which also states the uncached part, the SDK passed these input counts on as they are.
        # It kept the usage of a stream's start, whose output count is too low.
        merged = counts | {"input": counts.get("uncached", counts["input"])} | own | {"total": 0}
        if "output" in own:
            merged["output"] = max(own["output"], counts.get("output", 0))
        return [counted(call, merged, BEDROCK, findings)]
    if "promptTokenCount" in usage or "thoughtsTokenCount" in usage:
        return [counted(call, counts | {"output": 0, "total": 0} | own, GEMINI, findings)]
    return [counted_loosely(call, counts | own, findings)]


def _sellers_usage(metadata: str) -> tuple[str, dict[str, Any]]:
    """A gateway adds an entry of its own, with no usage, beside the seller's."""
    try:
        by_seller = _decode(metadata)
    except msgspec.DecodeError:
        raise Unreadable("a span's providerMetadata is cut or malformed") from None
    for seller, entry in by_seller.items():
        fields = entry or {}
        usage = usage_in(msgspec.json.encode({name: fields[name] for name in fields if name.endswith(_ABOUT_USAGE)}))
        for name in ("usage", "usageMetadata"):
            if isinstance(usage.get(name), dict):
                usage |= usage.pop(name)
        if fields.get("groundingMetadata", ABSENT) != ABSENT or b'"guardrail"' in bytes(fields.get("trace", ABSENT)):
            usage["grounding"] = 1  # Each has a fee that no count shows.
        if any(value is not None for value in usage.values()):
            return seller, usage
    return "", {}
