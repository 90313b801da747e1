"""Hold the presets to the figures in docs/accuracy.md."""

from statistics import median, quantiles

import pytest

from loopcost.costing.checks import EQUAL_TOKENS
from loopcost.scenario.presets import PRESETS_FILE, presets
from tests.tools.accuracy import backtest
from tests.tools.accuracy.backtest import median_error, told_nothing, told_the_size, told_the_steps, total_error
from tests.tools.accuracy.fit_presets import PEOPLES_PRESETS, fitted_file, is_typical, of_agent
from tests.tools.accuracy.runs import all_runs


@pytest.fixture(scope="module")
def runs(real_logs, real_sessions):
    return all_runs(real_logs, real_sessions)


def test_the_presets_are_what_make_presets_writes(real_logs, real_sessions):
    assert fitted_file(real_logs, real_sessions) == PRESETS_FILE.read_bytes()


@pytest.mark.parametrize(("name", "most"), [("mini-swe-agent", 0.07), ("claude-code", 0.14), ("codex", 0.10)])
def test_sessions_left_out_of_the_fit(runs, name, most):
    held = backtest.by_session(runs, of_agent(runs, name))
    billed = told_the_size([(run, preset) for run, preset in held if run.source == "logs"])
    assert median_error(billed) <= most
    assert abs(total_error(billed)) <= 0.05
    assert median_error(told_the_steps(held)) <= 0.35
    assert 0.7 <= told_nothing(held)[0] <= (0.95 if name == "codex" else 0.9)  # Its two people are much alike.


def test_people_left_out_of_the_fit(runs):
    held = {name: backtest.by_person(runs, of_agent(runs, name)) for name in PEOPLES_PRESETS}
    assert 0.7 <= told_nothing([pair for own in held.values() for pair in own])[0] <= 0.9
    for name, own in held.items():
        assert told_nothing(own)[0] >= 0.6, name
        assert 0.7 <= backtest.within_size_spread(own) <= 0.9, name
    assert all(median_error(told_the_size(held[name])) <= 0.15 for name in ("opencode", "codex"))


@pytest.mark.parametrize("name", PEOPLES_PRESETS)
def test_a_wide_range_does_not_inflate_the_mean(runs, name):
    by_session, _ = backtest.mean_errors(of_agent(runs, name), presets()[name])
    assert abs(by_session) <= 0.25


def test_published_costs_on_other_models_told_their_steps():
    _, told_their_steps = backtest.on_the_leaderboard(presets()["mini-swe-agent"])
    assert median_error(told_their_steps) <= 0.4  # The aim of 35% is missed, as docs/accuracy.md says.


def test_models_left_out_of_the_fit(runs):
    assert median_error(told_the_steps(backtest.by_model(runs, of_agent(runs, "tool-agent")))) <= 0.35


def test_models_left_out_on_tasks_unlike_the_presets(runs):
    assert median_error(told_the_steps(backtest.by_model(runs, [run for run in runs if not is_typical(run)]))) <= 0.55


def test_the_warning_about_equal_tokens_gives_the_measured_figures(real_sessions):
    ratios = backtest.token_ratios(real_sessions)
    assert f"{median(ratios):.1f} times" in EQUAL_TOKENS.message
    assert f"{quantiles(ratios, n=10)[-1]:.0f} times" in EQUAL_TOKENS.message
