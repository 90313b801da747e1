from decimal import Decimal
from typing import get_args

import pytest

from loopcost.scenario.schema import PresetName
from tests.support.scenarios import CACHED, SONNET, ask, codes


def estimate(model=SONNET, **request):
    return ask("estimate", model=model, **request)


def amounts(answer):
    return {name: Decimal(amount) for name, amount in answer["range"].items()}


def filled(model, **session):
    return estimate(model, session={"preset": "claude-code"} | session)["scenario"]["session"]


def test_a_preset_keeps_the_agents_sizes_and_takes_the_models_habits():
    claude, gpt = filled(SONNET), filled("gpt-5.4")
    assert all(claude[name] == gpt[name] for name in ("steps", "initial_tokens", "added_tokens_per_step"))
    assert claude["cache"]["hit_rate"] > gpt["cache"]["hit_rate"]
    assert gpt["reasoning_tokens_per_step"] > filled("gpt-4.1")["reasoning_tokens_per_step"] == 0


def test_what_the_caller_states_wins():
    session = filled("gpt-5.4", output_tokens_per_step=400, added_tokens_per_step=2000, cache={"hit_rate": 1})
    assert (session["output_tokens_per_step"], session["cache"]["hit_rate"]) == (400, "1")
    assert not session.keys() & {"reasoning_tokens_per_step", "growth_taper", "size_spread"}
    assert estimate("gpt-5.4", session=CACHED)["scenario"]["session"]["cache"]["hit_rate"] == "1"


def test_a_preset_says_where_it_was_not_measured():
    assert "preset_not_measured" not in codes(estimate(session={"preset": "claude-code"}))
    assert "preset_not_measured" in codes(estimate("deepseek-v4-pro", session={"preset": "claude-code"}))


@pytest.mark.parametrize("model", [SONNET, "gpt-5.4", "deepseek-v4-pro"])
def test_inferred_steps_get_a_wider_range_and_a_warning(model):
    measured, inferred = (estimate(each, session={"preset": "mini-swe-agent"}) for each in ("gemini-3.5-flash", model))
    assert "preset_not_measured" in set(codes(inferred)) - set(codes(measured))
    assert amounts(inferred)["p90"] / amounts(inferred)["p10"] > amounts(measured)["p90"] / amounts(measured)["p10"]


def test_a_caller_who_knows_their_steps_gets_less_spread_in_the_sizes():
    unknown, known = filled("gpt-5.4", preset="codex"), filled("gpt-5.4", preset="codex", steps_range=[10, 90])
    assert Decimal(unknown["size_spread"]) > Decimal(known["size_spread"]) > 1
    assert filled("gpt-5.4", preset="codex", steps_range=[10, 90], size_spread=5)["size_spread"] == "5"


def test_an_echo_takes_other_steps():
    answer = estimate(session=filled(SONNET) | {"steps": 400})
    assert answer["scenario"]["session"]["steps"] == 400
    assert "range" not in answer


MODELS = [SONNET, "claude-opus-5", "gpt-5.4", "gpt-5.4-mini", "gpt-4.1", "gemini-3.5-flash", "deepseek-v4-pro"]
GIVEN = [{}, {"steps": 30}, {"steps_range": [10, 90]}, {"output_tokens_per_step": 99}, {"added_tokens_per_step": 900}]


@pytest.mark.parametrize("preset", get_args(PresetName))
@pytest.mark.parametrize("given", [*GIVEN, {"cache": None}], ids=str)
def test_every_echo_gives_the_same_answer_and_each_row_equals_its_estimate(preset, given):
    session = {"preset": preset} | given
    request = {
        "session": session,
        "status_line": {},
        "subagents": [{"session": session}, {"session": session, "model": "claude-haiku-4-5"}],
        "volume": {"per_day": 0.5},
    }
    comparison = ask("compare", models=MODELS, **request)
    assert ask("compare", models=MODELS, **comparison["scenario"]) == comparison
    assert len(comparison["results"]) == len(MODELS)
    for row in comparison["results"]:
        answer = estimate(row["model"], **request)
        assert ask("estimate", **answer["scenario"]) == answer
        assert all(row.get(name) == answer.get(name) for name in ("cost", "per_month", "range"))


@pytest.mark.parametrize("model", [SONNET, "gpt-5.4"])
def test_advice_keeps_what_the_preset_assumed(model):
    advice = ask("advice", model=model, session={"preset": "claude-code"})
    assert advice["options"]
    for option in advice["options"]:
        answer = ask("estimate", **option["scenario"])
        assert (answer["cost"], answer["scenario"]) == (option["cost"], option["scenario"])
        for name in ("output_tokens_per_step", "reasoning_tokens_per_step", "steps_range"):
            assert option["scenario"]["session"][name] == filled(model)[name]
