"""`make accuracy`: forecast each run from a preset that was fitted without it, its person or its model."""

import csv
import random
import sys
from collections import defaultdict
from decimal import Decimal
from itertools import combinations
from pathlib import Path
from statistics import mean, median, quantiles

from msgspec.structs import replace

from loopcost.operations.calibrate import CalibrateRequest, calibrate
from loopcost.operations.estimate import estimate
from loopcost.scenario.schema import Scenario, Session
from tests.tools.accuracy.fit_presets import (
    PRESET_NAMES,
    fit,
    forecast,
    grouped,
    guessed,
    is_typical,
    of_agent,
    on_entry,
    over_forecast,
    told_steps,
)
from tests.tools.accuracy.leaderboard import LEADERBOARD
from tests.tools.accuracy.plot import plot
from tests.tools.accuracy.runs import all_runs
from tests.tools.accuracy.samples import FOLDERS, PRICES, expected_rows, model_of, read


def by_session(runs, tested):
    """Each tested run, with a preset fitted without it: one at a time, or in five folds where there are many."""
    folds = 5 if len(tested) > 50 else len(tested)
    return _held_out(runs, [(tested[fold::folds], tested[fold::folds]) for fold in range(folds)])


def by_person(runs, tested):
    everyone = grouped(runs, "person")
    return _held_out(runs, [(own, everyone[person]) for person, own in grouped(tested, "person").items()])


def by_model(runs, tested):
    """A model is left out at every effort, and under every agent."""
    everywhere = grouped(runs, "model")
    return _held_out(runs, [(own, everywhere[model]) for model, own in grouped(tested, "model").items()])


def _held_out(runs, folds):
    pairs = []
    for tested, left_out in folds:
        left_out = set(left_out)
        preset = fit(tested[0].agent, [run for run in runs if run not in left_out])
        pairs += [(run, preset) for run in tested]
    return pairs


def told_the_size(held):
    """(forecast, bill) for the main agent of each session that was never compacted."""
    return [(forecast(run, preset, run.detail.size).cost, run.detail.bill) for run, preset in held if run.detail]


def told_the_steps(held):
    return [(forecast(run, preset, told_steps(run)).cost, run.bill) for run, preset in held]


def without_a_preset(runs, **fields):
    """(forecast, bill) from the size alone, with straight-line growth."""
    told = [(run, replace(run.detail.size, **fields)) for run in runs if run.detail and run.source == "logs"]
    return [(estimate(Scenario(model=r.model, session=size, at=r.day), PRICES).cost, r.detail.bill) for r, size in told]


def told_nothing(held):
    """The share of bills within the range, the median p90 over p10, and the error of a total taken from the mean."""
    spreads = [(guessed(run, preset), run.bill) for run, preset in held]
    return (
        mean(spread.p10 <= bill <= spread.p90 for spread, bill in spreads),
        median(spread.p90 / spread.p10 for spread, _ in spreads),
        total_error([(spread.mean, bill) for spread, bill in spreads]),
    )


def within_size_spread(held):
    """The share of bills within the `size_spread` that a caller's own `steps_range` gets, told the steps."""
    spreads = [p.size_spread_with_stated_range or p.on(run.kind).size_spread for run, p in held]
    return mean(1 / spread <= over_forecast(*pair) <= spread for pair, spread in zip(held, spreads, strict=True))


def mean_errors(runs, preset):
    """The error of the preset's mean where each session has one vote, and where each person has."""
    people = [[(guessed(run, preset).mean, run.bill) for run in own] for own in grouped(runs, "person").values()]
    means = [(mean(cost for cost, _ in pairs), mean(bill for _, bill in pairs)) for pairs in people]
    return total_error([pair for pairs in people for pair in pairs]), total_error(means)


def on_the_leaderboard(preset):
    """(forecast, published cost) for each model: the preset's mean, and then its cost told the mean steps."""
    return (
        [(on_entry(entry, preset, Session()).range.mean, entry.cost) for entry in LEADERBOARD],
        [(on_entry(entry, preset, Session(steps=round(entry.steps))).cost, entry.cost) for entry in LEADERBOARD],
    )


def median_error(pairs):
    return median(abs(cost / bill - 1) for cost, bill in pairs)


def total_error(pairs):
    return sum(cost for cost, _ in pairs) / sum(bill for _, bill in pairs) - 1


def token_ratios(sessions):
    """For each two models under one agent: the median, over their shared tasks, of one's tokens over the other's."""
    tokens = defaultdict(dict)
    with (sessions / "totals.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if prompt := int(row["prompt_tokens"] or 0):
                tokens[row["agent"], row["model"]][row["task"]] = prompt + int(row["output"] or 0)
    ratios = []
    for ((agent, _), ours), ((other, _), theirs) in combinations(tokens.items(), 2):
        if agent == other and (shared := ours.keys() & theirs.keys()):
            ratio = median(ours[task] / theirs[task] for task in shared)
            ratios.append(max(ratio, 1 / ratio))
    return ratios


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


def _report(title, held):
    said = [f"{title}: {len(held):,} runs."]
    for told, pairs in (("the size", told_the_size(held)), ("the steps", told_the_steps(held))):
        if pairs:
            said.append(f"Told {told} ({len(pairs):,}): {median_error(pairs):.1%}, total {total_error(pairs):+.1%}.")
    said.append(f"size_spread holds {within_size_spread(held):.0%}.")
    print(*said, "Range: holds {:.0%}, width {:.1f}, total {:+.0%}.".format(*told_nothing(held)), flush=True)


def main(logs, sessions, picture):
    runs, plotted, new_people = all_runs(logs, sessions), {}, []
    for name in PRESET_NAMES:
        own = of_agent(runs, name)
        held = by_session(runs, own)
        _report(f"{name}, by session", held)
        if name in FOLDERS:
            plotted[name] = billed = told_the_size([(run, preset) for run, preset in held if run.source == "logs"])
            print(f"  Its {len(billed)} logs, told the size: {median_error(billed):.1%}, {total_error(billed):+.1%}.")
            perfect, uncached = median_error(without_a_preset(own)), median_error(without_a_preset(own, cache=None))
            print(f"  With no preset: {perfect:.1%} with a perfect cache, and {uncached:.0%} with none.")
        if name == "tool-agent":
            _report(f"{name}, by model", by_model(runs, own))
        elif len(grouped(own, "person")) > 1:
            held = by_person(runs, own)
            _report(f"{name}, by person", held)
            for person, theirs in grouped(own, "person").items():
                share = told_nothing([(run, preset) for run, preset in held if run.person == person])[0]
                print(f"  The range holds {share:.0%} of the {len(theirs)} of {person}.")
            new_people += held
            print(
                "  Its shipped mean errs by {:+.0%}, or {:+.0%} by person.".format(*mean_errors(own, fit(name, runs)))
            )

    _report("All three, by person", new_people)
    held = by_model(runs, [run for run in runs if not is_typical(run)])
    _report("ProgramBench, by model", held)
    shipped = fit("mini-swe-agent", runs)
    _report("ProgramBench, nothing left out", [(run, shipped) for run, _ in held])
    ratios = defaultdict(list)
    for (run, _), (cost, bill) in zip(held, told_the_steps(held), strict=True):
        ratios[run.person].append(cost / bill)
    print("  Forecast over cost, by model:", ", ".join(f"{name} {median(r):.2f}" for name, r in sorted(ratios.items())))

    for told, pairs in zip(("nothing", "the steps"), on_the_leaderboard(shipped), strict=True):
        each = " ".join(f"{cost / published:.2f}" for cost, published in pairs)
        print(f"SWE-bench's leaderboard, told {told}: {median_error(pairs):.0%}. Forecast over cost: {each}")

    pairs = token_ratios(sessions)
    print(f"Tokens of {len(pairs)} pairs of models: median {median(pairs):.1f}, p90 {quantiles(pairs, n=10)[-1]:.1f}.")
    for name in FOLDERS:
        shares = coverages(logs, name, 20)
        print(f"{name}, calibrated: p10 to p90 holds {mean(shares):.0%} ({min(shares):.0%} to {max(shares):.0%}).")
    picture.write_text(plot(plotted), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
