"""What coding agents write. gpt-5.4 costs 2.5 for input, and claude-sonnet-4-6 costs 3."""

import json

import pytest

from tests.support.records import NOON, WHEN, claude, codex_count, codex_record, codex_start, pi_reply, pi_session
from tests.support.scenarios import codes

CALLS = [claude("a", input_tokens=70_000), claude("b", input_tokens=70_000)]  # Worth 0.42.
BY_MODEL = {"claude-sonnet-4-6": {"inputTokens": 140_000, "outputTokens": 0}}


def cost_state(cost, session="s1", **more):
    return {"type": "cost-state", "sessionId": session, "totalCostUSD": cost, **more}


def spawned(session, parent):
    return codex_start(session, source={"subagent": {"thread_spawn": {"parent_thread_id": parent}}})


def event(kind, record_type="event_msg", **payload):
    return {"timestamp": WHEN, "type": record_type, "payload": {"type": kind, **payload}}


def turn(sent, cached=0, made=0):
    return {
        "type": "turn.completed",
        "usage": {"input_tokens": sent, "cached_input_tokens": cached, "output_tokens": made},
    }


@pytest.mark.parametrize(
    ("stated", "warnings"), [(0.5, ["reported_cost_higher"]), (0.42, []), (0.3, ["reported_cost_lower"])]
)
def test_claude_codes_last_cost_state_is_shown_beside_ours(usage, stated, warnings):
    report = usage(CALLS[0], cost_state(0.2), CALLS[1], cost_state(stated, modelUsage=BY_MODEL))
    assert (report["cost"], report["reported_cost"], codes(report)) == ("0.42", str(stated), warnings)
    assert report["is_floor"] == report["by_session"][0]["is_floor"] == (stated == 0.5)


def test_a_cost_with_no_calls_makes_a_floor(usage):
    report = usage(*CALLS, cost_state(0.5, "lost"))
    assert (report["cost"], report["reported_cost"], report["is_floor"]) == ("0.42", "0.5", True)


def test_the_result_of_a_printed_run_counts_only_where_its_calls_are_not_logged(usage):
    result = {"type": "result", "session_id": "s1", "total_cost_usd": 0.42, "modelUsage": BY_MODEL}
    for report in (usage(result), usage(result, result), usage(*CALLS, result), usage(result, *CALLS)):
        assert (report["cost"], report["reported_cost"], report["is_floor"]) == ("0.42", "0.42", False)


def test_it_is_said_once_that_claude_code_bills_calls_that_it_does_not_log(usage):
    report = usage(*CALLS, claude("c", "s2", input_tokens=1))
    assert (len(report["notes"]), report["warnings"], report["is_floor"]) == (1, [], False)
    assert report["notes"][0].startswith("Claude Code bills some calls that it does not log")


def test_a_subagent_whose_log_is_not_given_makes_a_floor(usage):
    result = {"type": "user", "sessionId": "s1", "toolUseResult": {"agentId": "a1", "totalTokens": 900}}
    own_log = claude("c", input_tokens=900) | {"isSidechain": True, "agentId": "a1"}
    assert codes(usage(*CALLS, result)) == ["missing_counts"]
    assert codes(usage(own_log, *CALLS, result)) == []


def test_one_unfinished_count_among_many_is_a_floor(usage):
    finished = [claude(f"m{n}", input_tokens=1000, output_tokens=5) for n in range(20)]
    unfinished = claude("m", stop=None, input_tokens=1000, output_tokens=5)
    report = usage(*finished, unfinished)
    assert (codes(report), report["is_floor"]) == (["unfinished_counts"], True)
    assert codes(usage(unfinished, *finished, claude("m", input_tokens=1000, output_tokens=5))) == []


@pytest.mark.parametrize(
    ("sessions", "calls"),
    [
        # Two subagents replay their parent, whether or not its own log is given.
        (
            [[*spawned(name, "p"), codex_count(9, 9), codex_count(9 + own, own)] for name, own in (("k", 1), ("l", 2))],
            3,
        ),
        # Two that do not replay it happen to have equal counts.
        ([[*codex_start("p"), codex_count(5, 5)], *([*spawned(name, "p"), codex_count(9, 9)] for name in "kl")], 3),
        ([[*start, codex_count(9, 9)] for start in (spawned("m", "k"), spawned("k", "p"), codex_start("p"))], 1),
    ],
)
def test_codex_subagents_pay_for_their_own_calls_only(usage, sessions, calls):
    assert usage(*(record for session in sessions for record in session))["calls"] == calls


def test_a_codex_tier_holds_until_it_changes(usage):
    def settings(**fields):
        return event("thread_settings_applied", thread_settings=fields)

    start, context = codex_start("p")
    records = [
        start,
        context,
        settings(service_tier="fast"),
        codex_count(1000, 1000),
        context,
        settings(model="gpt-5.4"),
    ]
    records += [codex_count(2000, 1000), settings(service_tier=None), codex_count(3000, 1000)]
    assert usage(*records)["cost"] == "0.0125"  # Two calls at 5, and one at 2.5.


def test_a_codex_search_is_billed_once_however_its_call_is_written(usage):
    search = event("web_search_call", "response_item", action={"type": "search"})
    count, record = codex_count(1000, 1000), codex_record("r", 1000)
    for written in ([count], [count, record], [record, count]):
        assert usage(*codex_start("p"), search, *written)["cost"] == "0.0125"


def test_a_failed_codex_search_is_free(usage):
    search = event("web_search_call", "response_item", status="failed", action={"type": "search"})
    assert usage(*codex_start("p"), search, codex_count(1000, 1000))["cost"] == "0.0025"


@pytest.mark.parametrize("told", [{"provider": "openai"}, {"map": {"gateway:gpt-5.4": "gpt-5.4"}}])
def test_codex_through_a_gateway_is_priced_at_the_seller_that_is_given(usage, told):
    records = [*codex_start("p", model_provider="gateway"), codex_count(1000, 1000)]
    assert (usage(*records, **told)["cost"], usage(*records, **told)["warnings"]) == ("0.0025", [])
    assert codes(usage(*records)) == ["seller_price_assumed"]


def test_a_gap_in_codexs_running_total_is_a_floor(usage):
    assert codes(usage(*codex_start("p"), codex_count(9, 9), codex_count(50, 9))) == ["missing_counts"]


def test_codex_on_a_local_model_has_no_price(usage):
    assert usage(*codex_start("p", model_provider="ollama"), codex_count(9, 9))["unpriced"][0]["calls"] == 1


@pytest.mark.parametrize("told", [None, "codex", "openai-responses", "anthropic"])
def test_a_printed_codex_turn_has_its_cached_tokens(usage, told):
    report = usage(turn(100_000, 90_000, 1000), model="gpt-5.4", format=told)
    assert (report["cost"], report["is_floor"]) == ("0.0625", False)


def test_a_sum_of_calls_picks_no_tier(usage):
    report = usage(turn(1_000_000), model="gpt-5.4")
    assert (report["cost"], "summed_calls" in codes(report), report["is_floor"]) == ("2.5", True, True)


def test_printed_turns_are_the_running_total_of_their_thread(usage):
    thread = {"type": "thread.started", "thread_id": "p"}
    report = usage(thread, turn(1000), thread, turn(3000), model="gpt-5.4")
    assert (report["cost"], "summed_calls" in codes(report)) == ("0.0075", True)
    assert usage(thread, turn(3000), turn(1000), model="gpt-5.4")["cost"] == "0.01"
    assert usage(*codex_start("p"), codex_count(3000, 3000), thread, turn(3000))["cost"] == "0.0075"


def opencode(version, *parts, session=None, **tokens):
    session = session or {"id": "ses_1"}
    info = {"id": f"msg_{session['id']}", "sessionID": session["id"], "role": "assistant", "modelID": "gpt-5.4"}
    info |= {"time": {"created": NOON * 1000}, "tokens": {"input": 1000, "output": 100, "reasoning": 40} | tokens}
    return {"info": session | {"version": version}, "messages": [{"info": info, "parts": list(parts)}]}


@pytest.mark.parametrize(
    ("version", "total", "output"),
    [("1.3.9", None, 100), ("1.14.0", None, 140), ("1.14.0", 1100, 100), ("1.2.0", 1140, 140)],
)
def test_opencodes_total_tells_where_its_reasoning_is_and_else_its_version(usage, version, total, output):
    assert usage(opencode(version, total=total))["tokens"]["output"] == output


def test_an_opencode_message_of_many_steps_counts_them_all(usage):
    steps = [{"id": f"prt_{n}", "type": "step-finish", "tokens": {"input": 1000, "output": 0}} for n in range(3)]
    assert usage(opencode("0.3.0", *steps))["cost"] == "0.0075"


def test_an_opencode_subagent_belongs_to_its_parent_and_is_missed_aloud(usage):
    parent = opencode("1.4.0", {"type": "tool", "tool": "task", "state": {"metadata": {"sessionId": "ses_2"}}})
    report = usage(opencode("1.4.0", session={"id": "ses_2", "parentID": "ses_1"}), parent)
    assert (report["calls"], report["sessions"], report["warnings"]) == (2, 1, [])
    assert codes(usage(parent)) == ["missing_counts"]


def test_an_opencode_forks_copies_are_its_parents_or_count_once_without_it(usage):
    parent, *forks = (
        opencode("1.4.0", session={"id": name, "time": {"created": (NOON + later) * 1000}})
        for name, later in (("ses_p", -5), ("ses_a", 5), ("ses_b", 9))
    )
    assert [each["session"] for each in usage(*forks, parent)["by_session"]] == ["ses_p"]
    assert usage(*forks)["calls"] == 1


def test_a_pi_forks_copies_are_its_parents(usage):
    reply = pi_reply("0a1b2c3d", input=1000)
    report = usage(*pi_session("fork", reply, when="2026-11-03T00:00:00Z"), *pi_session("parent", reply))
    assert [(each["session"], each["cost"]) for each in report["by_session"]] == [("parent", "0.003")]


@pytest.mark.parametrize(
    ("entry", "cost", "warnings"),
    [
        (pi_reply("b", cacheWrite=3000, cacheWrite1h=1000), "0.0165", []),
        (pi_reply("b", stop="error"), "0.003", []),
        (pi_reply("b", stop="aborted"), "0.003", ["missing_counts"]),
        (pi_reply("b", input=1000, cost={"input": 0.003, "total": 0.5}), "0.006", ["reported_cost_higher"]),
        ({"type": "compaction", "id": "b", "timestamp": WHEN, "tokensBefore": 9}, "0.003", ["compaction_not_logged"]),
        (
            {
                "type": "compaction",
                "id": "b",
                "timestamp": WHEN,
                "tokensBefore": 9,
                "usage": {"input": 9000, "output": 0},
            },
            "0.03",
            [],
        ),
        ({"type": "model_change", "id": "b", "timestamp": WHEN, "modelId": "gpt-5.4"}, "0.003", []),
    ],
    ids=range(7),
)
def test_each_of_pis_entries_is_priced_or_named(usage, entry, cost, warnings):
    report = usage(*pi_session("p", pi_reply("a", input=1000), entry))
    assert (report["cost"], codes(report)) == (cost, warnings)


def test_gemini_cli_sessions_with_the_same_short_ids_both_count(usage):
    reply = {"id": "1", "timestamp": WHEN, "type": "gemini", "model": "gpt-5.4", "tokens": {"input": 1000, "tool": 200}}
    searched = reply | {"toolCalls": [{"name": "google_web_search"}]}
    report = usage(
        {"sessionId": "a", "projectHash": "0f"}, reply, {"sessionId": "b", "projectHash": "0f"}, reply, searched
    )
    assert (report["cost"], report["sessions"], codes(report)) == ("0.006", 2, ["tool_fees"])


def test_a_long_result_of_a_tool_hides_nothing(usage):
    def compact(record):
        return json.dumps(record, separators=(",", ":"))

    result = {"isSidechain": False, "type": "user", "uuid": "u", "message": {"content": '{"input_tokens": 5}' * 300}}
    subagent = {"agentId": "a1", "totalTokens": 9, "usage": {"input_tokens": 9}}
    assert codes(usage(CALLS[0], compact(result))) == []
    assert codes(usage(CALLS[0], compact(result | {"toolUseResult": subagent}))) == ["missing_counts"]
    assert codes(usage(CALLS[0], compact(result)[:3000] + compact(CALLS[1]))) == ["unreadable_lines"]


def test_claude_codes_web_search_makes_a_floor(usage):
    result = {"type": "user", "sessionId": "s1", "toolUseResult": {"query": "q", "results": [], "durationSeconds": 2}}
    report = usage(*CALLS, result)
    assert (report["calls"], codes(report), report["by_session"][0]["is_floor"]) == (2, ["tool_fees"], True)


def test_a_period_that_cuts_a_session_keeps_the_floor_of_its_own_cost(usage):
    earlier = claude("c", when="2026-11-01T12:00:00Z", input_tokens=10_000)
    for stated, warnings in ((0.45, []), (2, ["reported_cost_higher"])):
        report = usage(earlier, *CALLS, cost_state(stated), since="2026-11-02")
        assert (report["cost"], report["reported_cost"], codes(report)) == ("0.42", None, warnings)
