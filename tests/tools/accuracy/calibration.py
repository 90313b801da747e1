"""`python -m tests.tools.accuracy.calibration LOGS SESSIONS`: calibrated scenarios against `replay` and bills."""

import random
import sys
from decimal import Decimal
from pathlib import Path
from statistics import mean, median

from msgspec.structs import replace

from loopcost.operations.calibrate import CalibrateRequest, calibrate
from loopcost.operations.estimate import estimate
from loopcost.operations.replay import ReplayRequest, replay
from tests.tools.accuracy.forecast_samples import LOGGED_NAMES, InMemoryLedger, logged_sessions, tabled_sessions
from tests.tools.accuracy.samples import FOLDERS, PRICES, expected_rows, model_of, read

# Between them they have every lifetime, minimum, block and long-context threshold of the large sellers.
MODELS = (
    "claude-sonnet-4-6",
    "claude-sonnet-4-5",
    "claude-haiku-4-5",
    "claude-haiku-5-5",
    "gpt-5.4",
    "gpt-6-luna",
    "gemini-2.5-flash",
    "gemini-3.1-pro-preview",
    "deepseek-chat",
)
AT = f"{PRICES.today}T12:00:00Z"  # An instant, because a scenario has no hours of the day.


def errors(sessions):
    """For each model, how far the scenario's cost is from the replay's."""
    ledger = InMemoryLedger(sessions)
    scenario = calibrate(CalibrateRequest(map=LOGGED_NAMES), PRICES, ledger).scenario
    moved = replace(scenario, mix=tuple(replace(entry, model=None) for entry in scenario.mix))
    return [
        estimate(replace(moved, model=model, at=AT), PRICES).cost
        / replay(ReplayRequest(model=model, at=AT, map=LOGGED_NAMES), PRICES, ledger).cost
        - 1
        for model in MODELS
    ]


def calibration(logs, rows, others=()):
    """The scenario's mean against the bills' mean, and the share of `others` within its p10 to p90."""
    with read(*(logs / row["path"] for row in rows)) as ledger:
        spread = estimate(
            calibrate(CalibrateRequest(model=model_of(rows[0])), PRICES, ledger).scenario, PRICES
        ).mix.per_session
    inside = [spread.p10 <= Decimal(row["cost_usd"]) <= spread.p90 for row in others]
    return spread.mean / mean(Decimal(row["cost_usd"]) for row in rows) - 1, mean(inside or [0])


def coverages(logs, preset, splits):
    """Calibrate on a random half, and count how much of the other half is held."""
    rows = expected_rows(logs, FOLDERS[preset])
    halves = [random.Random(seed).sample(rows, len(rows)) for seed in range(splits)]
    return [calibration(logs, order[::2], order[1::2])[1] for order in halves]


def main(logs, tables):
    print("| Sample | Sessions | All together: worst | One session: median | Worst | Within 10% |")
    for name, sessions in (logged_sessions(logs) | tabled_sessions(tables)).items():
        each = [abs(error) for session in sessions for error in errors([session])]
        together, within = max(map(abs, errors(sessions))), sum(error <= 0.1 for error in each) / len(each)
        print(f"| {name} | {len(sessions)} | {together:.1%} | {median(each):.1%} | {max(each):.1%} | {within:.1%} |")
    for name in FOLDERS:
        shares = coverages(logs, name, 20)
        print(f"{name}, calibrated: p10 to p90 holds {mean(shares):.0%} ({min(shares):.0%} to {max(shares):.0%}).")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
