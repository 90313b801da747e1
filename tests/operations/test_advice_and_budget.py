from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulation.naive import MODELS
from tests.support.scenarios import CACHED, SESSION, SONNET, ask, codes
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


@settings(max_examples=60)
@given(
    models, workloads, st.sampled_from(["steps", "per_day", "users"]), st.sampled_from(["0.01", "3", "200", "90000"])
)
def test_a_budget_gives_the_largest_value_that_fits(model, workload, solve_for, budget):
    def cost_at(value):
        part = "session" if solve_for == "steps" else "volume"
        answer = ask("estimate", model=model, **workload | {part: workload[part] | {solve_for: value}})
        return answer["cost" if solve_for == "steps" else "per_month"]

    answer = ask("budget", model=model, budget=budget, solve_for=solve_for, **workload)
    if answer["value"]:
        assert answer["cost"] == cost_at(answer["value"])
        assert Fraction(answer["cost"]) <= Fraction(budget)
    if "limit_reached" not in codes(answer):
        assert answer["next_cost"] == cost_at(answer["value"] + 1)
        assert Fraction(answer["next_cost"]) > Fraction(budget)


@pytest.mark.parametrize(
    ("solve_for", "budget", "value"),
    [("steps", "8.4", 50), ("steps", "8.39", 49), ("per_day", 2520, 10), ("users", 600, 2)],
)
def test_a_budget_may_be_spent_to_the_last_digit(solve_for, budget, value):
    assert ask("budget", model=SONNET, session=SESSION, budget=budget, solve_for=solve_for)["value"] == value


def test_a_budget_too_small_for_one_says_so():
    session = {name: size for name, size in SESSION.items() if name != "steps"}
    answer = ask("budget", model=SONNET, session=session, budget="0.02", solve_for="steps")
    assert (answer["value"], answer["cost"], answer["next_cost"]) == (0, "0", "0.021")
    assert "budget_too_small" in codes(answer)


def test_a_status_line_can_reach_its_own_limit_first():
    session = {**SESSION, "seconds_per_step": 1000}
    request = {"session": session, "status_line": {"interval_seconds": 1}, "budget": 10**9, "solve_for": "steps"}
    answer = ask("budget", model=SONNET, **request)
    assert answer["value"] == 100
    assert "limit_reached" in codes(answer)


@pytest.mark.parametrize(
    ("parts", "budget"),
    [
        (
            {
                "session": {**SESSION, "context": {"type": "restart", "every_steps": 10, "notes_tokens": 200}},
                "status_line": {"updates": 120},
            },
            "5.41",
        ),
        (
            {
                "session": {
                    "preset": "claude-code",
                    "context": {"type": "compact", "trigger_tokens": 160_000, "summary_tokens": 8000},
                }
            },
            "6.24",
        ),
    ],
)
def test_the_largest_is_found_where_more_steps_can_cost_less(parts, budget):
    def fits(steps):
        return Fraction(
            ask("estimate", model=SONNET, **parts | {"session": parts["session"] | {"steps": steps}})["cost"]
        ) <= Fraction(budget)

    assert ask("budget", model=SONNET, budget=budget, solve_for="steps", **parts)["value"] == max(
        filter(fits, range(1, 300))
    )


@pytest.mark.parametrize(
    ("model", "small"),
    [
        ("aws:us.anthropic.claude-sonnet-4-6", "aws:global.anthropic.claude-haiku-5-5"),
        ("openrouter:anthropic/claude-opus-4.6", "openrouter:anthropic/claude-haiku-5.5"),
        ("o3", "openai:gpt-6-luna"),
        ("claude-haiku-5-5", None),
    ],
)
def test_the_small_model_is_of_the_same_seller_and_family(model, small):
    assert (
        ask("advice", model=model, status_line={"updates": 9, "history_tokens": 9000})["assume"]["notes_model"] == small
    )
