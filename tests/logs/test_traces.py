"""Spans and observations. A call of `call_span` costs (1,000 × 2.5 + 100 × 15) / 1M = 0.004."""

import gc
import io
import json
from decimal import Decimal

import pytest
from google.protobuf.json_format import MessageToJson
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai

from tests.support.records import NOON, call_span, lines, observation, otlp, span
from tests.support.scenarios import codes


@pytest.fixture(scope="module")
def sdk_spans():
    spans = traced_agent()
    gc.collect()  # A provider that is still alive can deadlock the workers that a later test forks.
    return spans


def traced_agent():
    """An agent that repeats its two calls, with a step in between that has no counts."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "support-bot"}), shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def started(name, **attributes):
        return provider.get_tracer("agent").start_as_current_span(name, attributes=attributes, start_time=NOON * 10**9)

    def counts(times):
        return {
            gen_ai.GEN_AI_REQUEST_MODEL: "claude-sonnet-4-6",
            gen_ai.GEN_AI_PROVIDER_NAME: "anthropic",
            gen_ai.GEN_AI_USAGE_INPUT_TOKENS: 10_000 * times,
            gen_ai.GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS: 7000 * times,
            gen_ai.GEN_AI_USAGE_CACHE_CREATION_INPUT_TOKENS: 2000 * times,
            gen_ai.GEN_AI_USAGE_OUTPUT_TOKENS: 100 * times,
        }

    agent = {gen_ai.GEN_AI_OPERATION_NAME: "invoke_agent", gen_ai.GEN_AI_CONVERSATION_ID: "conversation-1"}
    with started("agent", **agent, **counts(2)), started("step"):
        for _ in range(2):
            with started("chat", **counts(1), **{"gen_ai.input.messages": "the secret"}):
                pass
    return exporter.get_finished_spans()


def as_protobuf_json(spans):
    return MessageToJson(encode_spans(spans)) + "\n"


def as_console_prints(spans):
    out = io.StringIO()
    ConsoleSpanExporter(out=out).export(spans)
    return out.getvalue()


@pytest.mark.parametrize("first", [as_protobuf_json, as_console_prints])
@pytest.mark.parametrize("second", [as_protobuf_json, as_console_prints])
def test_the_sdks_own_spans_count_once_across_files(cli, tmp_path, sdk_spans, first, second):
    """Each call is (1,000 × 3 + 7,000 × 0.3 + 2,000 × 3.75 + 100 × 15) / 1M = 0.0141."""
    (tmp_path / "calls.json").write_text(first(sdk_spans[:2]))
    (tmp_path / "above.json").write_text(second(sdk_spans[1:]))
    printed = cli("usage", tmp_path, "--by", "project", "--json").stdout
    report = json.loads(printed)
    assert (report["cost"], report["calls"], report["warnings"]) == ("0.0282", 2, [])
    assert (report["by_session"][0]["session"], report["groups"][0]["key"]) == ("conversation-1", "support-bot")
    assert "secret" not in printed


@given(st.data(), st.integers(1, 25))
def test_any_tree_of_sums_costs_what_its_leaves_do(usage, data, size):
    parents = [None, *(data.draw(st.integers(0, number)) for number in range(size - 1))]
    leaves = [int(number not in parents) for number in range(size)]
    for number in range(size - 1, 0, -1):
        leaves[parents[number]] += leaves[number]
    spans = [
        call_span(f"s{number}", f"s{parent}", 1000 * leaves[number], 100 * leaves[number])
        if number not in parents or data.draw(st.booleans())
        else span(f"s{number}", f"s{parent}")
        for number, parent in enumerate(parents)
    ]
    report = usage(*map(otlp, data.draw(st.permutations([*spans, spans[0]]))))
    assert (Decimal(report["cost"]), report["warnings"]) == (leaves[0] * Decimal("0.004"), [])


def test_a_trace_or_a_conversation_is_a_session(usage):
    spans = [call_span("1", trace=trace, gen_ai__conversation__id=name) for trace, name in ("ac", "bc", ("d", ""))]
    assert [(each["session"], each["calls"]) for each in usage(otlp(*spans))["by_session"]] == [("c", 2), ("d", 1)]


def test_two_libraries_that_log_one_reply_count_once(usage):
    assert usage(otlp(*(call_span(own, "root", gen_ai__response__id="r" * 30) for own in "12")))["calls"] == 1


@pytest.mark.parametrize(
    ("spans", "cost", "warnings"),
    [
        ([call_span("p", sent=2000, made=200), call_span("c", "p")], "0.004", ["missing_counts"]),
        (
            [call_span("p", gen_ai__operation__name="invoke_agent"), call_span("c", "lost")],
            "0.008",
            ["may_count_twice"],
        ),
        ([call_span("p", sent=10**6, made=0, gen_ai__operation__name="invoke_agent")], "2.5", ["summed_calls"]),
        ([call_span("a"), span("b", gen_ai__operation__name="chat")], "0.004", ["missing_counts"]),
        ([call_span("a"), span("b", input_tokens=5)], "0.004", ["missing_counts"]),
        ([call_span("a"), span("b", "a", gen_ai__operation__name="chat")], "0.004", []),
        ([call_span("a"), span("b", gen_ai__operation__name="chat") | {"status": {"code": 2}}], "0.004", []),
        ([call_span("a"), call_span("b", "c"), call_span("c", "b")], "0.004", ["missing_counts"]),
        ([call_span("a"), call_span("b", sent=-1)], "0.004", ["unreadable_lines"]),
        ([call_span("a", gen_ai__usage__audio__input_tokens=5)], "0.004", ["media_tokens"]),
        ([call_span("a", gen_ai__request__max_tokens=5, openai__response__service_tier="flex")], "0.002", []),
        ([call_span("a", gen_ai__usage__cache_read__input_tokens=8000)], "0.006", []),  # Its input cannot hold them.
    ],
    ids=range(12),
)
def test_a_trace_with_something_missing_says_so(usage, spans, cost, warnings):
    report = usage(otlp(*spans))
    assert (report["cost"], codes(report)) == (cost, warnings)


def test_a_chain_of_many_spans_needs_no_recursion(usage):
    assert usage(lines(*(otlp(call_span(f"s{n + 1}", f"s{n}")) for n in range(3000))).encode())["calls"] == 1


@pytest.mark.parametrize(
    "details",
    [
        {"input": 200, "input_cached_tokens": 800, "output": 100, "total": 1100},
        {"input": 200, "input_cache_read": 800, "output": 60, "output_reasoning": 40},
        {"input": 200, "cache_read_input_tokens": 800, "output": 100},
        {"input": 1000, "input_cached_tokens": 800, "output": 100, "output_reasoning_tokens": 40, "total": 1100},
        {"input": 1000, "prompt_details.cache_read": 800, "output": 100, "completion_details.reasoning": 40},
    ],
)
def test_langfuse_buckets_do_not_overlap_unless_their_total_or_their_names_say_so(usage, details):
    report = usage(observation("g", **details))
    assert (report["cost"], report["warnings"]) == ("0.0022", [])


def test_a_langfuse_parent_is_not_counted_and_its_session_is_the_traces(usage):
    child = observation("g", "agent", input=1000, output=100) | {"costDetails": {"total": 0.001}}
    steps = [observation("agent", kind="AGENT", input=44, output=180), child]
    report = usage({"trace": {"id": "t1", "sessionId": "chat-7", "observations": steps}, "observations": steps})
    assert (report["cost"], report["reported_cost"], report["warnings"]) == ("0.004", "0.001", [])
    assert report["by_session"][0]["session"] == "chat-7"


def test_a_step_with_a_cost_and_no_counts_makes_a_floor(usage):
    tool = observation("t", kind="TOOL") | {"providedCostDetails": {"total": 0.5}}
    assert codes(usage(observation("g", input=1000, output=100), tool)) == ["missing_counts"]
    assert codes(usage(otlp(call_span("a"), span("b", llm__cost__total=0.5)))) == ["missing_counts"]


def test_a_bedrock_name_is_priced_at_bedrock_whatever_sdk_called_it(usage):
    bedrock = call_span("a", made=0, model="us.anthropic.claude-sonnet-4-6", gen_ai__system="anthropic")
    assert usage(otlp(bedrock))["cost"] == "0.0033"


SONNET = "claude-sonnet-4-6"
TOOL = {"gen_ai__operation__name": "execute_tool"}


@pytest.mark.parametrize(
    ("spans", "calls", "warnings"),
    [
        ([call_span("p"), span("t", "p", **TOOL), call_span("c", "t", sent=5000)], 2, []),
        (
            [call_span("p", gen_ai__response__id="a" * 30), call_span("c", "p", 5000, gen_ai__response__id="b" * 30)],
            2,
            [],
        ),
        ([call_span("p", model=SONNET), call_span("c", "p", sent=5000)], 2, ["may_count_twice"]),
        ([call_span("p", model="prod-chat"), call_span("c", "p")], 1, []),
        ([call_span("w"), call_span("p", "w"), span("t", "p", **TOOL), call_span("c", "t", sent=5000)], 2, []),
        (
            [call_span("p"), span("t", "p", **TOOL), span("c", "t", gen_ai__operation__name="chat")],
            1,
            ["missing_counts"],
        ),
    ],
    ids=["by a tool", "another reply", "another model", "the same counts", "under a wrapper", "with no counts"],
)
def test_a_call_with_another_call_below_it_counts_too(usage, spans, calls, warnings):
    report = usage(otlp(*spans))
    assert (report["calls"], codes(report)) == (calls, warnings)


def test_a_langfuse_generation_whose_tool_calls_a_model_counts_too(usage):
    steps = [
        observation("p", input=1000, output=100),
        observation("t", "p", "TOOL"),
        observation("c", "t", input=2000, output=0),
    ]
    assert usage(*steps)["cost"] == "0.009"


@pytest.mark.parametrize(
    ("attributes", "metadata", "tokens"),
    [
        ({}, {"anthropic": {"usage": {"input_tokens": 1000, "cache_read_input_tokens": 500}}}, [1000, 500, 0, 100]),
        ({"ai__usage__cachedInputTokens": 500}, {"anthropic": {"cacheCreationInputTokens": 40}}, [1000, 500, 40, 100]),
        (
            {"ai__usage__inputTokenDetails__noCacheTokens": 960},
            {"gateway": {}, "bedrock": {"usage": {"cacheWriteInputTokens": 40}}},
            [960, 0, 40, 100],
        ),
        ({}, {"google": {"usageMetadata": {"candidatesTokenCount": 100, "thoughtsTokenCount": 50}}}, [1000, 0, 0, 150]),
        ({}, {"openai": {"cachedPromptTokens": 900, "logprobs": [[]] * 1000}}, [100, 900, 0, 100]),
    ],
)
def test_vercels_counts_in_the_sellers_metadata_are_read(usage, attributes, metadata, tokens):
    report = usage(
        otlp(call_span("a", model=SONNET, ai__response__providerMetadata=json.dumps(metadata), **attributes))
    )
    assert (list(report["tokens"].values()), report["warnings"]) == (tokens, [])


def test_counts_in_json_text_are_missed_aloud_unless_they_are_a_steps_result(usage):
    text = json.dumps({"usage": {"prompt_tokens": 5}})
    assert codes(usage(otlp(call_span("a"), span("b", response_data=text)))) == ["missing_counts"]
    assert codes(usage(otlp(call_span("a", "b"), span("b", response_data=text)))) == []
    assert codes(usage(otlp(call_span("a"), span("b", output__value=text, **TOOL)))) == []


@pytest.mark.parametrize(
    ("attributes", "cost"),
    [
        ({"openai__request__service_tier": "flex"}, "0.002"),
        ({"openai__request__service_tier": "flex", "openai__response__service_tier": "default"}, "0.004"),
        ({"llm__invocation_parameters": '{"service_tier": "priority"}'}, "0.008"),
        ({"gen_ai__system": "strands-agents"}, "0.004"),
        ({"gen_ai__system": "Langchain"}, "0.004"),
        (
            {"model": f"global.anthropic.{SONNET}", "gen_ai__response__model": SONNET, "gen_ai__system": "aws.bedrock"},
            "0.0045",
        ),
    ],
)
def test_what_a_request_states_counts_where_its_reply_is_silent(usage, attributes, cost):
    report = usage(otlp(call_span("a", **attributes)))
    assert (report["cost"], report["warnings"]) == (cost, [])


@pytest.mark.parametrize(
    "metas", [[{"page": 1, "totalPages": 2}, {"page": 2, "totalPages": 2}], [{"cursor": "abc"}, {"cursor": None}]]
)
def test_a_page_without_the_others_is_a_floor(usage, metas):
    pages = [{"data": [observation(f"g{n}", input=1, output=1)], "meta": meta} for n, meta in enumerate(metas)]
    assert (codes(usage(pages[0])), codes(usage(*pages))) == (["missing_counts"], [])


def test_a_call_that_lost_its_counts_or_used_a_hosted_tool_is_a_floor(usage):
    crowded = span("b", llm__input_messages__0__message__role="user") | {"droppedAttributesCount": 40}
    searched = call_span("b", gen_ai__output__messages='[{"parts": [{"type": "server_tool_call"}]}]')
    only_unknown = observation("g", input=0, output=0, input_priority=1000)
    for record, code in (
        (otlp(crowded), "missing_counts"),
        (otlp(searched), "tool_fees"),
        (only_unknown, "missing_counts"),
    ):
        assert codes(usage(otlp(call_span("a")), record)) == [code]


def of_library(name, own, start, end, trace="t", **more):
    times = {"startTimeUnixNano": (NOON + start) * 10**9, "endTimeUnixNano": (NOON + end) * 10**9}
    spans = [call_span(own, "root", trace=trace, **more) | times | {"name": own}]
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": name}, "spans": spans}]}]}


@pytest.mark.parametrize(
    ("spans", "cost"),
    [
        ([of_library("sdk", "b", 1, 8, trace="another")], "0.004"),
        ([of_library("sdk", "b", 1, 8, gen_ai__usage__cache_read__input_tokens=800)], "0.0022"),
        ([of_library("sdk", "b", 1, 8), of_library("sdk", "c", 2, 7)], "0.008"),
        ([of_library("framework", "b", 1, 8)], "0.008"),
        ([of_library("sdk", "b", 1, 10)], "0.008"),
        ([of_library("sdk", "b", 1, 8, sent=960, made=140)], "0.0085"),
    ],
    ids=["in two traces", "the fuller wins", "one twin each", "one library", "not within", "other counts"],
)
def test_a_call_that_two_libraries_log_counts_once(usage, spans, cost):
    for records in ([of_library("framework", "a", 0, 9), *spans], [*spans, of_library("framework", "a", 0, 9)]):
        assert (usage(*records)["cost"], usage(*records)["warnings"]) == (cost, [])


def test_twins_that_name_no_library_are_put_in_doubt(usage):
    assert codes(usage(of_library("", "a", 0, 9), of_library("", "b", 1, 8))) == ["may_count_twice"]


def test_a_count_outside_the_conventions_is_named_unless_it_repeats_one(usage):
    assert codes(usage(otlp(call_span("a", vendor__cached_tokens=700)))) == ["unknown_counts"]
    assert codes(usage(otlp(call_span("a", vendor__prompt_tokens=1000)))) == []


def test_a_traces_user_is_that_of_its_calls(usage):
    spans = otlp(span("root", user__id="ada"), call_span("a", "root"))
    trace = {"id": "t1", "userId": "bob", "observations": [observation("g", input=1, output=1)]}
    assert [group["key"] for group in usage(spans, trace, by="user")["groups"]] == ["ada", "bob"]
