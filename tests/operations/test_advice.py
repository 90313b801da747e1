import json
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.simulation.naive import MODELS
from tests.support.scenarios import CACHED, PRICES, SESSION, SONNET, ask, codes
from tests.support.strategies import workloads

models = st.sampled_from(list(MODELS))


def options(model=SONNET, **request):
    return {option["change"]: option for option in ask("advice", model=model, **request)["options"]}


@settings(max_examples=60)
@given(models, workloads)
def test_every_option_equals_the_estimate_on_its_scenario(model, workload):
    answer = ask("advice", model=model, **workload)
    assert answer["cost"] == ask("estimate", model=model, **workload)["cost"]
    for option in answer["options"]:
        assert ask("estimate", **option["scenario"])["cost"] == option["cost"]
        assert Fraction(option["saving"]) == Fraction(answer["cost"]) - Fraction(option["cost"])
        assert option["costs_more"] == option["saving"].startswith("-")
        assert option["summary"] and option["trade_off"]
    savings = [Fraction(option["saving"]) for option in answer["options"]]
    assert savings == sorted(savings, reverse=True)


def test_the_usual_advice_is_shown_to_backfire_with_a_cache():
    found = options(session=CACHED)
    backfiring = {change: option["cost"] for change, option in found.items() if option["costs_more"]}
    assert backfiring == {"cache_lifetime": "1.6971", "window": "3.45735", "mask_every_step": "3.55575"}


def test_the_combination_is_priced_as_a_whole():
    found = options(session=SESSION, status_line={})
    together = found.pop("combination")
    assert {"cache", "trim_tool_output", "status_small_model"} < set(together["combines"])
    parts = sum(Fraction(found[change]["saving"]) for change in together["combines"])
    assert max(Fraction(option["saving"]) for option in found.values()) < Fraction(together["saving"]) < parts


def test_a_cache_that_always_expires_should_last_longer_or_go():
    found = options(session={**CACHED, "seconds_per_step": 400})
    assert (found["cache_lifetime"]["cost"], found["no_cache"]["cost"]) == ("1.6971", "8.4")


def test_pinned_assumptions_are_kept():
    found = options(session=SESSION, assume={"notes_tokens": 200, "max_tool_output_tokens": 300})
    assert (found["restart"]["cost"], found["trim_tool_output"]["cost"]) == ("2.7138", "3.4275")


def test_a_status_line_gets_notes_and_a_small_model():
    found = options(status_line={"updates": 120, "history_tokens": 60_000})
    assert (found["status_notes"]["cost"], found["status_small_model"]["cost"]) == ("0.234", "0.0078")


@pytest.mark.parametrize(
    ("model", "small"),
    [
        ("aws:us.anthropic.claude-sonnet-4-6", "aws:regional.anthropic.claude-haiku-5-5"),
        ("openrouter:anthropic/claude-opus-4.6", "openrouter:anthropic/claude-haiku-5.5"),
        ("o3", "openai:gpt-6-luna"),
        ("claude-haiku-5-5", None),
    ],
)
def test_the_small_model_is_of_the_same_seller_and_family(model, small):
    assert (
        ask("advice", model=model, status_line={"updates": 9, "history_tokens": 9000})["assume"]["notes_model"] == small
    )


PAUSING = CACHED | {"pauses": [{"before_step": step, "seconds": 900} for step in range(6, 51, 5)]}
SHORT = CACHED | {"steps": 2}
LINE = {"updates": 9, "history_tokens": 9000}


def test_a_cache_without_a_setting_gets_no_longer_lifetime():
    found = options("gemini-2.5-flash", session=PAUSING, subagents=[{"model": "claude-haiku-4-5", "session": SHORT}])
    assert found["cache_lifetime"]["costs_more"]  # Only Haiku has the setting, and its two steps never pause.
    assert found["cache_lifetime"]["summary"] == "For the subagent, keep the cache for 60 minutes."
    assert {option["scenario"]["session"]["cache"]["ttl_seconds"] for option in found.values()} == {300}


@pytest.mark.parametrize("model", ["gpt-5.4", SONNET])
def test_each_agent_gets_its_own_lifetime(model):
    """With no pause lost, the session costs the $1.6971 of a one-hour cache. The subagent stays as it is."""
    subagents = [{"model": model, "session": SHORT}]
    longer = options(session=PAUSING, subagents=subagents)["cache_lifetime"]
    subagent = ask("estimate", model=SONNET, subagents=subagents)["cost"]
    assert Fraction(longer["cost"]) == Fraction("1.6971") + Fraction(subagent)
    assert float(longer["saving_percent"]) > 40


def test_a_status_line_keeps_the_short_cache_that_suits_it():
    longer = options(session=PAUSING, status_line={"cache": {}})["cache_lifetime"]["scenario"]
    assert [longer[part]["cache"]["ttl_seconds"] for part in ("session", "status_line")] == [3600, 300]


def test_each_agent_gets_its_own_trigger():
    main = CACHED | {"steps": 60, "initial_tokens": 110_000}
    subagent = CACHED | {"steps": 130, "added_tokens_per_step": 1500}
    compact = options(session=main, subagents=[{"session": subagent}])["compact"]
    alone = [options(session=session)["compact"] for session in (main, subagent)]
    assert Fraction(compact["saving"]) == sum(Fraction(option["saving"]) for option in alone)
    sessions = compact["scenario"]["session"], compact["scenario"]["subagents"][0]["session"]
    assert [session["context"]["trigger_tokens"] for session in sessions] == [
        110_000 + 2000 + 15 * 2000,
        3000 + 2000 + 15 * 1500,
    ]
    assert float(compact["saving_percent"]) > 25


def test_the_sessions_of_a_mix_share_a_setting_since_nobody_knows_which_will_pause():
    mix = [{"session": PAUSING}, {"session": CACHED, "count": 20}]
    longer = options(mix=mix)["cache_lifetime"]
    assert (longer["costs_more"], Fraction(longer["cost"])) == (True, 21 * Fraction("1.6971"))
    mix[1]["model"] = "gpt-5.4"
    assert not options(mix=mix)["cache_lifetime"]["costs_more"]


def test_a_mixs_trigger_stands_above_each_initial_prompt():
    compact = options(mix=[{"session": CACHED | {"initial_tokens": 110_000}}, {"session": CACHED}])["compact"]
    assert [entry["session"]["context"]["trigger_tokens"] for entry in compact["scenario"]["mix"]] == [132_000, 25_000]
    assert "compacts_every_step" not in codes(compact)


def test_a_cache_that_is_turned_on_says_what_it_assumes():
    assert "cache_hits_assumed" in codes(options(session=SESSION)["cache"])
    pinned = options(session=SESSION, assume={"hit_rate": "0.9"})["cache"]
    assert (pinned["cost"], "cache_hits_assumed" in codes(pinned)) == ("2.361315", False)
    measured = options("gpt-5.4", session={"preset": "codex", "cache": None})["cache"]
    assert Fraction(measured["scenario"]["session"]["cache"]["hit_rate"]) < 1


def test_each_status_line_moves_to_its_own_sellers_small_model():
    moved = options(status_line=LINE, subagents=[{"model": "gpt-5.4", "status_line": LINE}])["status_small_model"]
    lines = moved["scenario"]["status_line"], moved["scenario"]["subagents"][0]["status_line"]
    assert [line["notes_model"].partition(":")[0] for line in lines] == ["anthropic", "openai"]


def test_a_deployment_advises_only_its_own_sellers_models():
    answer = ask(
        "advice", replace(PRICES, catalog=PRICES.catalog.offering(("openai",))), model=SONNET, status_line=LINE
    )
    assert "haiku" not in json.dumps(answer)


def test_an_option_has_the_range_of_its_scenario():
    found = options(session=CACHED | {"steps_range": [20, 120]}, volume={"per_day": 4})
    assert all(option["range"] == ask("estimate", **option["scenario"])["range"] for option in found.values())


def test_the_terminal_prints_an_options_own_warnings(cli):
    printed = cli("advice", "-", input=json.dumps({"model": SONNET, "session": SESSION})).stdout
    assert printed.count("(cache_hits_assumed)") == 1
    assert printed.count("(cache_not_modelled)") == 1


def test_the_command_takes_a_mix_that_is_too_much_for_http(cli, api):
    mix = [{"session": CACHED | {"steps": 300, "initial_tokens": 3000 + n}} for n in range(50)]
    scenario = json.dumps({"model": SONNET, "mix": mix})
    assert api.post("/advice", content=scenario).json()["code"] == "too_much_work"
    assert json.loads(cli("advice", "-", "--json", input=scenario).stdout)["options"][0]["change"] == "combination"
