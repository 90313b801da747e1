import random
from decimal import Decimal

import pytest

from tests.tools.accuracy.forecast_backtest import (
    benchmark_costs,
    coverage,
    made_calendars,
    outcome,
    people,
    pilots,
    real_calendar,
    session_costs,
)
from tests.tools.accuracy.forecast_calibration import errors
from tests.tools.accuracy.forecast_samples import FOLDERS, read_sessions


@pytest.mark.parametrize("spread", [0.7, 1, 1.2])
@pytest.mark.parametrize(("seen", "unseen"), [(20, 500), (20, 20), (100, 500)])
def test_the_range_holds_about_8_in_10_made_totals(spread, seen, unseen):
    chance = random.Random(14)
    pool = [Decimal(round(1000 * chance.lognormvariate(0, spread))) for _ in range(20_000)]
    outcomes = [outcome(chance.choices(pool, k=seen), chance.choices(pool, k=unseen)) for _ in range(300)]
    assert 0.7 <= coverage(outcomes) <= 0.9


@pytest.mark.parametrize("folders", [["openai-chat"], ["claude-code", "codex"]])
def test_a_pilot_of_20_holds_about_8_in_10_of_the_other_sessions(real_logs, folders):
    costs = session_costs(read_sessions(*(real_logs / folder for folder in folders)))
    assert 0.7 <= coverage(pilots(costs, 20, 300)) <= 0.9


def test_pilots_of_two_benchmarks_hold_about_8_in_10_between_them(real_sessions):
    agents = ("mini-swe-agent@programbench", "apiflow")
    groups = [costs for agent in agents for costs in benchmark_costs(real_sessions, agent)]
    assert 0.7 <= coverage([each for seed, costs in enumerate(groups) for each in pilots(costs, 20, 20, seed)]) <= 0.9


def test_a_period_holds_about_8_in_10(real_logs, real_sessions):
    costs = session_costs(read_sessions(real_logs / "claude-code", real_logs / "codex"))
    assert 0.7 <= coverage(made_calendars(costs, 300)) <= 0.95  # Their weekends count as chance.
    real = [each for sessions in people(real_logs, real_sessions) for each in real_calendar(sessions)]
    assert 0.65 <= coverage(real) <= 0.9


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_calibrated_scenario_is_within_10_percent_of_a_replay(real_logs, folder):
    sessions = read_sessions(real_logs / folder)
    for some in (sessions, *([session] for session in sessions)):
        assert max(map(abs, errors(some))) <= 0.1, some[0].name
