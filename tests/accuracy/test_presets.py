"""Hold the presets to the figures in docs/accuracy.md."""

from statistics import median, quantiles

import pytest

from loopcost.costing.checks import EQUAL_TOKENS
from loopcost.scenario.presets import PRESETS_FILE, presets
from tests.tools.accuracy import backtest, leaderboard
from tests.tools.accuracy.backtest import (
    CURRENT_CLAUDE,
    OLD_CLAUDE,
    in_the_range,
    median_bias,
    median_error,
    persons_totals,
    told_nothing,
    told_the_size,
    told_the_steps,
    total_error,
)
from tests.tools.accuracy.estimator import Estimator
from tests.tools.accuracy.fit_presets import fitted_file
from tests.tools.accuracy.runs import all_runs


@pytest.fixture(scope="module")
def runs(real_logs, real_sessions):
    return all_runs(real_logs, real_sessions)


@pytest.fixture(scope="module")
def people(runs):
    return backtest.by_person(runs)


def test_the_presets_are_what_make_presets_writes(real_logs, real_sessions):
    assert fitted_file(real_logs, real_sessions) == PRESETS_FILE.read_bytes()


@pytest.mark.parametrize(
    ("group", "most"), [(OLD_CLAUDE, 0.125), (CURRENT_CLAUDE, 0.12), ("codex", 0.175), ("opencode", 0.24)]
)
def test_sessions_of_people_left_out_of_the_fit(people, group, most):
    assert median_error(told_the_size(people[group])) <= most
    assert median_error(told_the_steps(people[group])) <= 0.35
    assert 0.7 <= in_the_range(people[group]) <= 0.9


@pytest.mark.parametrize(("group", "most"), [(OLD_CLAUDE, 0.5), (CURRENT_CLAUDE, 0.55), ("codex", 0.5)])
def test_the_typical_persons_total(people, group, most):
    assert abs(median_bias(persons_totals(people[group], told_the_steps))) <= 0.25
    assert abs(median_bias(persons_totals(people[group], told_nothing))) <= most


def test_the_range_of_a_month_holds_most_people(people):
    sides = [side for held in people.values() for side in backtest.months(held)]
    assert 0.7 <= sides.count(0) / len(sides) <= 0.9


def test_sessions_under_way(people):
    everyone = [pair for held in people.values() for pair in held]
    assert median_error(backtest.next_steps(everyone)) <= 0.25
    assert 0.7 <= backtest.rest_in_the_range(everyone) <= 0.9


def test_billed_runs_left_out_of_the_fit(runs):
    held = backtest.by_fifths(runs, "mini-swe-agent", "task")
    assert median_error(told_the_size(held)) <= 0.07
    assert abs(total_error(told_the_size(held))) <= 0.01
    assert median_error(told_the_steps(held)) <= 0.17
    assert 0.7 <= in_the_range(held) <= 0.9


def test_published_costs_on_other_models_told_their_steps():
    shipped = Estimator("mini-swe-agent", presets()["mini-swe-agent"])
    assert median_error(leaderboard.told_the_steps(shipped)) <= 0.45


def test_support_tasks_left_out_of_the_fit(runs):
    held = backtest.by_fifths(runs, "support-agent", "task")
    assert median_error(backtest.tokens_told_the_steps(held)) <= 0.2
    assert 0.7 <= in_the_range(held) <= 0.9


def test_models_left_out_of_the_fit(runs):
    assert median_error(told_the_steps(backtest.by_fifths(runs, "tool-agent", "model"))) <= 0.35


def test_the_warning_about_equal_tokens_gives_the_measured_figures(real_sessions):
    ratios = backtest.token_ratios(real_sessions)
    assert f"{median(ratios):.1f} times" in EQUAL_TOKENS.message
    assert f"{quantiles(ratios, n=10)[-1]:.0f} times" in EQUAL_TOKENS.message
