"""API replies as sellers, gateways and SDKs really write them. Rates a million: gpt-5.4 is 2.5, 0.25 and 15."""

import pytest

from tests.support.records import NOON, WHEN, chat, claude
from tests.support.scenarios import codes

SONNET = "claude-sonnet-4-6"  # 3 for input, 3.75 and 6 for writes, 0.3 for reads, and 15 for output.


def message(model=SONNET, usage=None, **more):
    usage = {"input_tokens": 1000, "output_tokens": 0} | (usage or {})
    return {"type": "message", "timestamp": WHEN, "model": model, "stop_reason": "end_turn", "usage": usage, **more}


def response(*output, **usage):
    usage = {"input_tokens": 1000, "output_tokens": 100, **usage}
    return {"object": "response", "created_at": NOON, "model": "gpt-5.4", "output": list(output), "usage": usage}


def gemini(candidate=None, **usage):
    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 100, **usage}
    return {
        "createTime": WHEN,
        "modelVersion": "gpt-5.4",
        "candidates": [{"finishReason": "STOP"} | (candidate or {})],
        "usageMetadata": usage,
    }


@pytest.mark.parametrize(
    "usage_fields",
    [
        {"prompt_tokens_details": {"cached_tokens": 800}},
        {"prompt_cache_hit_tokens": 800, "prompt_cache_miss_tokens": 200},
        {"num_cached_tokens": 800},
        {"cached_tokens": 800},
        {"cache_read_input_tokens": 800},
        {"cache_read_input_tokens": 800, "prompt_tokens": 200, "total_tokens": 1100},
    ],
)
def test_each_servers_name_for_cache_reads_is_read(usage, usage_fields):
    report = usage(chat(**usage_fields))
    assert (report["cost"], report["warnings"]) == ("0.0022", [])


@pytest.mark.parametrize(
    ("replies", "calls"),
    [
        ([chat("chatcmpl-57"), chat("chatcmpl-57")], 1),
        ([chat("chatcmpl-57"), chat("chatcmpl-57", created=NOON + 5)], 2),
        ([chat("chatcmpl-57"), chat("chatcmpl-57", prompt_tokens=2000)], 2),
        ([chat("c" * 30), chat("c" * 30, created=NOON + 5, completion_tokens=200)], 1),
        ([chat("c" * 30), chat("d"), chat("c" * 30, created=NOON + 3600, prompt_tokens=2000), chat("c" * 30)], 3),
        ([claude("7", input_tokens=5), claude("7", "s2", when=NOON + 3600, input_tokens=9)], 2),
    ],
)
def test_an_id_that_is_used_again_is_no_copy(usage, replies, calls):
    assert usage(*replies)["calls"] == calls


@pytest.mark.parametrize(
    ("record", "code"),
    [
        (chat(prompt_tokens_details={"audio_tokens": 10}), "media_tokens"),
        (chat(completion_tokens_details={"image_tokens": 10}), "media_tokens"),
        (response(input_token_details={"audio_tokens": 10}), "media_tokens"),
        (gemini(promptTokensDetails=[{"modality": "AUDIO", "tokenCount": 10}]), "media_tokens"),
        (response({"type": "file_search_call"}), "tool_fees"),
        (response({"type": "code_interpreter_call"}), "tool_fees"),
        (response({"type": "image_generation_call"}), "tool_fees"),
        (gemini({"groundingMetadata": {"webSearchQueries": ["q"]}}), "tool_fees"),
        (message(usage={"server_tool_use": {"code_execution_requests": 1}}), "unknown_counts"),
        (message(usage={"iterations": [{"type": "review", "input_tokens": 5}]}), "unknown_counts"),
        (chat(num_sources_used=4), "unknown_counts"),
        (chat(prompt_tokens_details={"cache_write_tokens_details": {"ttl_24h_tokens": 4}}), "unknown_counts"),
        (chat(cache_storage_tokens=4), "unknown_counts"),
        (
            {"usage": {"total_input_tokens": 9, "grounding_tool_count": [{"type": "google_search", "count": 1}]}},
            "tool_fees",
        ),
        (
            {"usage": {"total_input_tokens": 9, "input_tokens_by_modality": [{"modality": "audio", "tokens": 9}]}},
            "media_tokens",
        ),
        ({"event_type": "interaction.created", "interaction": {"id": "v1_cut"}}, "missing_counts"),
        ({"outputs": [{"type": "google_search_call"}], "usage": {"total_input_tokens": 9}}, "tool_fees"),
        (message(usage={"speed": "turbo"}), "unpriced_model"),
        (response(total_tokens=5000), "unknown_counts"),
        (
            response(
                input_tokens_details={"cache_write_tokens": 900, "cache_write_tokens_details": {"ttl_12h_tokens": 900}}
            ),
            "long_cache_writes",
        ),
        (chat() | {"service_tier": "scale"}, "unpriced_model"),
        (gemini(trafficType="PROVISIONED_THROUGHPUT"), "unpriced_model"),
        (chat("whole") | {"usage": None}, "missing_counts"),
        (chat("stream") | {"object": "chat.completion.chunk", "usage": None}, "missing_counts"),
        ({"type": "message_start", "timestamp": WHEN, "message": message(stop_reason=None)}, "placeholder_output"),
        (chat(model="gpt-6-astra-law", prompt_tokens_details={"cache_write_tokens": 900}), "no_cache_write_price"),
        (chat(model="gpt-5-search-api"), "tool_fees"),
        (chat(model=SONNET, inference_geo="eu"), "regional_pricing"),
        (gemini({"finishReason": None}), "placeholder_output"),
        (chat(model="sonar-pro", search_context_size="high"), "tool_fees"),
        (chat(cost=0.5), "reported_cost_higher"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_priced_makes_the_total_a_floor(usage, record, code):
    report = usage(chat("good"), record)
    assert (code in codes(report), report["is_floor"]) == (True, True)


@pytest.mark.parametrize(
    ("record", "code"),
    [
        (chat(cost=0.001), "reported_cost_lower"),
        (chat(model="gpt-3.5-turbo", prompt_tokens_details={"cached_tokens": 800}), "no_cache_price"),
        (message(stop_reason="refusal", stop_details={"category": "new_kind"}), "refusal_may_be_free"),
    ],
)
def test_a_total_that_may_be_too_high_says_so(usage, record, code):
    report = usage(record)
    assert (code in codes(report), report["may_be_high"], report["is_floor"]) == (True, True, False)


def test_numbers_that_are_no_counts_earn_no_warning(usage):
    timings = {"queue_time": 0.02, "total_time": 1.5, "completion_tokens_per_sec": 90, "estimated_cost": 0.004}
    assert usage(chat(**timings, prompt_tokens_details={"text_tokens": 1000, "audio_tokens": 0}))["warnings"] == []


@pytest.mark.parametrize(("key", "model"), [("msg_bdrk_01a", "aws:regional."), ("msg_vrtx_01a", "google:")])
def test_a_replys_id_shows_the_cloud_that_sold_it(usage, key, model):
    report = usage(claude(key, input_tokens=1000))
    assert (report["by_model"][0]["model"].startswith(model), codes(report)) == (True, ["seller_price_assumed"])


def test_only_searches_are_billed_and_not_the_pages_that_they_open(usage):
    actions = [
        {"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page", "find_in_page")
    ]
    assert usage(response(*actions))["cost"] == "0.014"


def test_a_failed_search_is_free(usage):
    searches = [{"type": "web_search_call", "status": status} for status in ("completed", "failed")]
    assert usage(response(*searches))["cost"] == "0.014"


def test_geminis_tool_use_tokens_are_input(usage):
    interaction = {"total_input_tokens": 1000, "total_output_tokens": 100, "total_tool_use_tokens": 2000}
    for record in (gemini(toolUsePromptTokenCount=2000), {"model": "gpt-5.4", "created": WHEN, "usage": interaction}):
        report = usage(record)
        assert (report["cost"], report["warnings"]) == ("0.009", [])


def test_a_search_with_no_price_leaves_its_call_priced(usage):
    report = usage(chat(model="gpt-3.5-turbo", server_tool_use={"web_search_requests": 1}))
    assert (report["cost"], report["is_floor"], report["unpriced"]) == ("0.00065", True, [])


@pytest.mark.parametrize(
    ("category", "output", "cost"),
    [("cyber", 0, "0.003"), (None, 0, "0.003"), ("bio", 0, "0.013"), ("cyber", 20, "0.014")],
)
def test_a_refusal_is_free_before_any_output_in_some_categories(usage, category, output, cost):
    """claude-fable-5 costs 10 and 50."""
    counts = {"input_tokens": 1000, "output_tokens": output}
    refusal = message("claude-fable-5", counts, stop_reason="refusal", stop_details={"category": category})
    attempts = [
        {"type": "message", "model": "claude-fable-5", **counts},
        {"type": "fallback_message", "model": SONNET, "input_tokens": 1000, "output_tokens": 0},
    ]
    blocks = [{"type": "fallback", "trigger": {"category": category}}]
    for report in (usage(refusal, message()), usage(message(usage={"iterations": attempts}, content=blocks))):
        assert (report["cost"], report["warnings"]) == (cost, [])


def test_a_stream_is_read_as_it_came_over_the_wire(usage):
    start = b'{"type":"message_start","message":{"model":"%b","usage":{"input_tokens":1000,"output_tokens":1}}}'
    delta = (
        b'{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":3000,"output_tokens":100}}'
    )
    stream = b"event: message_start\r\ndata: %b\r\n\r\nevent: message_delta\ndata: %b\n\n" % (
        start % SONNET.encode(),
        delta,
    )
    report = usage(stream * 2 + b"data: [DONE]\n")
    assert (report["cost"], report["calls"], codes(report)) == ("0.021", 2, ["undated_calls"])


def test_inference_in_the_us_costs_a_tenth_more(usage):
    report = usage(message(usage={"inference_geo": "us"}))
    assert (report["cost"], report["list_cost"], report["warnings"]) == ("0.0033", "0.0033", [])
    assert usage(message(usage={"inference_geo": "us"}), terms={"regional": True})["cost"] == "0.0033"


@pytest.mark.parametrize(("tier", "cost"), [("auto", "0.004"), ("Default", "0.004"), ("Batch", "0.002")])
def test_a_service_tier_goes_by_the_names_that_an_estimate_takes(usage, tier, cost):
    assert usage(chat() | {"service_tier": tier})["cost"] == cost


def test_bedrock_splits_its_writes_by_lifetime(usage):
    details = [{"ttl": "1h", "inputTokens": 1000}, {"ttl": "5m", "inputTokens": 2000}]
    counts = {"inputTokens": 0, "outputTokens": 0, "cacheWriteInputTokens": 3000, "cacheDetails": details}
    reply = {"usage": counts, "ResponseMetadata": {"HTTPHeaders": {"date": "Mon, 02 Nov 2026 12:00:00 GMT"}}}
    report = usage(reply, model=SONNET)
    assert (report["cost"], report["by_session"][0]["started_at"]) == ("0.0135", WHEN)
    assert "--model" in usage(reply)["warnings"][0]["message"]


@pytest.mark.parametrize("told", [None, "anthropic", "openai-responses"])
def test_pydantic_ai_is_known_by_its_counts_whatever_format_is_given(usage, told):
    counts = {"input_tokens": 100_000, "cache_read_tokens": 90_000, "cache_write_tokens": 8000, "output_tokens": 0}
    report = usage({"model": SONNET, "usage": counts | {"details": {"cache_read_input_tokens": 90_000}}}, format=told)
    assert report["cost"] == "0.063"


def test_a_logs_own_cost_stays_in_us_dollars_under_any_terms(usage):
    terms = {"discount_percent": 50, "currency": {"code": "TRY", "per_usd": 40}}
    report = usage(chat(cost=0.004), chat("other"), terms=terms)
    assert (report["cost"], report["list_cost"], report["reported_cost"]) == ("0.16", "0.008", "0.004")
    assert report["warnings"] == []


def test_a_logs_own_cost_is_not_held_against_another_model(usage):
    assert usage(chat(cost=0.004), model="gpt-5-mini")["warnings"] == []


def test_a_model_that_the_calls_did_not_run_on_may_not_fit_them(usage):
    long = claude("m", input_tokens=500_000)
    assert "context_window_exceeded" in codes(usage(long, model="claude-haiku-4-5"))
    assert "context_window_exceeded" not in codes(usage(claude("m", model="claude-haiku-4-5", input_tokens=500_000)))


def test_a_seller_that_is_assumed_is_named(usage):
    reply = chat(model="gpt-oss-120b", prompt_tokens=10**6, completion_tokens=0)
    assumed, marked = usage(reply), usage(reply | {"time_info": {"queue_time": 0.1}})
    assert ("seller_price_assumed" in codes(assumed), assumed["is_floor"]) == (True, True)
    assert [spend["model"] for spend in marked["by_model"]] == ["cerebras:gpt-oss-120b"]
    assert usage(reply, provider="cerebras")["cost"] == marked["cost"] == "0.35"


def test_unrelated_replies_are_said_to_be_taken_as_one_history(usage):
    assert "assume that each call starts with the prompt" in usage(chat("a"), chat("b"))["notes"][0]
    assert usage(chat("a"))["notes"] == []


def test_an_open_model_that_its_maker_sells_is_noted_and_earns_no_warning(usage):
    report = usage(chat(model="kimi-k2.6"))
    assert (report["warnings"], "--provider" in report["notes"][0]) == ([], True)


def test_a_12_hour_write_takes_its_listed_rate(usage):
    """gpt-5.6-terra costs 2 for input, and LiteLLM lists 2.5 times that for this write."""
    details = {"cache_write_tokens": 1000, "cache_write_tokens_details": {"ttl_12h_tokens": 1000}}
    report = usage(response(input_tokens_details=details, output_tokens=0) | {"model": "gpt-5.6-terra"})
    assert (report["cost"], codes(report), report["may_be_high"]) == ("0.005", ["cache_price_disputed"], True)


@pytest.mark.parametrize(
    ("location", "model", "cost"),
    [
        ("global", "anthropic/models/claude-sonnet-4-6", "0.003"),
        ("europe-west1", "anthropic/models/claude-sonnet-4-6", "0.0033"),
        ("europe-west1", "google/models/gemini-3-flash-preview", "0.0005"),
    ],
)
def test_a_vertex_path_with_a_fixed_region_takes_a_known_surcharge(usage, location, model, cost):
    report = usage(message(f"projects/p/locations/{location}/publishers/{model}"))
    assert (report["cost"], report["is_floor"]) == (cost, False)


def test_a_gateway_passes_on_anthropics_speed_and_region(usage):
    """claude-opus-4-8 costs 10 for input in fast mode."""
    assert usage(chat(model="claude-opus-4-8", completion_tokens=0, speed="fast"))["cost"] == "0.01"
    assert usage(chat(model=SONNET, completion_tokens=0, inference_geo="us"))["cost"] == "0.0033"


def test_geminis_chunks_are_one_call_even_with_no_id(usage):
    report = usage(*[gemini({"finishReason": None}, candidatesTokenCount=20), gemini()] * 2)
    assert (report["cost"], report["calls"], report["warnings"]) == ("0.008", 2, [])


@pytest.mark.parametrize(
    ("name", "is_suggested"), [("text-embedding-3-small", False), ("prod-claude-sonnet-4-6", True)]
)
def test_only_a_close_model_is_suggested_for_an_unknown_name(usage, name, is_suggested):
    assert ("If it is" in usage(chat(model=name))["warnings"][0]["message"]) == is_suggested


def test_a_provider_also_sells_the_model_that_is_given_or_mapped(usage):
    for named in ({"model": SONNET}, {"map": {"gpt-5.4": SONNET}}):
        assert usage(chat(), provider="aws", **named)["by_model"][0]["model"].startswith("aws:")
