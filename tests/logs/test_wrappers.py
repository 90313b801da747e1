"""A seller's usage costs the same in every log that wraps it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.records import WHEN, call_span, claude, observation, otlp
from tests.support.scenarios import codes

OPUS = "claude-opus-4-8"  # 5 for input, 6.25 and 10 for writes, 0.5 for reads, and 25 for output.
BASE = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 0}  # It costs 0.0075.
HOUR = {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}}


def reply(usage):
    return {"type": "message", "timestamp": WHEN, "model": OPUS, "stop_reason": "end_turn", "usage": usage}


def invocation(body):
    counts = {"input": {"inputTokenCount": 1000}, "output": {"outputTokenCount": 100, "outputBodyJson": body}}
    return {"schemaType": "ModelInvocationLog", "timestamp": WHEN, "modelId": OPUS, **counts}


def streamed(usage):
    start = {"type": "message_start", "message": reply(BASE | {"output_tokens": 1}) | {"stop_reason": None}}
    return [start, {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}]


def vercel(seller, metadata, model=OPUS, **counts):
    return otlp(call_span("a", model=model, ai__response__providerMetadata=json.dumps({seller: metadata}), **counts))


WRAPPERS = {
    "a reply": reply,
    "a transcript": lambda usage: claude("m", model=OPUS, **usage),
    "Vercel's span": lambda usage: vercel("anthropic", {"usage": usage}),
    "Bedrock's log": lambda usage: invocation(reply(usage)),
    "Bedrock's log of a stream": lambda usage: invocation(streamed(usage)),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    ("more", "cost", "warnings"),
    [
        (HOUR, "0.03", []),
        ({"speed": "fast"}, "0.015", []),
        ({"service_tier": "batch"}, "0.00375", []),
        ({"inference_geo": "us"}, "0.00825", []),
        ({"server_tool_use": {"web_search_requests": 2, "web_fetch_requests": 9}}, "0.0275", []),
        ({"iterations": [{"type": "compaction", "input_tokens": 2000, "output_tokens": 0}]}, "0.0175", []),
        ({"cache_creation": {"ephemeral_24h_input_tokens": 5}}, "0.0075", ["unknown_counts"]),
    ],
    ids=["lifetimes", "speed", "tier", "region", "searches", "compaction", "unknown"],
)
def test_anthropics_usage_is_read_whole_in_every_wrapper(usage, wrapper, more, cost, warnings):
    report = usage(WRAPPERS[wrapper](BASE | more), provider="anthropic")
    assert (report["cost"], codes(report)) == (cost, warnings)


@given(*[st.integers(0, 5000)] * 6, st.sampled_from(["end_turn", None]))
def test_the_quick_reading_of_a_transcript_is_the_full_one(usage, sent, read, written, short, hour, made, stop):
    """A field that is new sends a usage the long way."""
    lifetimes = {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": hour}
    counts = {"input_tokens": sent, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    counts |= {"cache_creation": lifetimes, "output_tokens": made}
    assert usage(claude("m", stop=stop, **counts)) == usage(claude("m", stop=stop, **counts, new_field=None))


def test_other_sellers_usage_is_read_by_their_own_rules(usage):
    """gpt-5.4 costs 2.5, 0.25 and 15: (2,200 × 2.5 + 800 × 0.25 + 100 × 15) / 1M."""
    gemini = {"promptTokenCount": 1000, "cachedContentTokenCount": 800, "toolUsePromptTokenCount": 2000}
    gemini |= {"candidatesTokenCount": 40, "thoughtsTokenCount": 60}
    openai = {"prompt_tokens": 3000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}
    for record in (vercel("google", {"usageMetadata": gemini}), invocation({"usage": openai})):
        assert usage(record, model="gpt-5.4")["cost"] == "0.0072"


def test_a_stream_whose_log_is_cut_takes_bedrocks_own_counts(usage):
    assert usage(invocation(streamed(BASE)[:1]), provider="anthropic")["cost"] == "0.0075"


def test_what_a_request_asked_for_is_read_from_langfuse_and_from_spans(usage):
    asked = json.dumps({"speed": "fast"})
    generation = observation("g", model=OPUS, input=1000, output=100) | {"modelParameters": asked}
    for record in (generation, otlp(call_span("a", model=OPUS, llm__invocation_parameters=asked))):
        assert usage(record)["cost"] == "0.015"


@pytest.mark.parametrize(
    ("record", "code"),
    [
        (vercel("openai", {"usage": {"storageTokens": 5}}), "unknown_counts"),
        (vercel("google", {"groundingMetadata": {"webSearchQueries": ["q"]}}), "tool_fees"),
        (vercel("bedrock", {"trace": {"guardrail": {}}}), "tool_fees"),
        (observation("g", input=1000, output=100, input_cache_storage=5), "unknown_counts"),
        (otlp(call_span("a", model=OPUS, made=0, anthropic__message__stop_reason="refusal")), "refusal_may_be_free"),
    ],
    ids=range(5),
)
def test_what_a_wrapper_holds_and_is_not_priced_is_named(usage, record, code):
    assert codes(usage(record)) == [code]
