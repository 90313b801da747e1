"""Fit the presets: `python -m tests.tools.accuracy.fit_presets LOGS SESSIONS` rewrites presets.json."""

import functools
import sys
from collections import defaultdict
from decimal import Decimal
from math import exp, hypot, log, sqrt
from operator import attrgetter
from pathlib import Path
from statistics import NormalDist, fmean, geometric_mean, linear_regression, median, median_low, quantiles
from typing import get_args

import msgspec
from msgspec.structs import replace

from loopcost.core.money import rounded, to_json
from loopcost.operations.estimate import estimate
from loopcost.scenario.model_kinds import FAMILIES, MAKERS, OTHER, SELLERS
from loopcost.scenario.presets import PRESETS_FILE, Preset, growth_at, with_preset
from loopcost.scenario.schema import Cache, PresetName, Scenario, Session
from tests.tools.accuracy.leaderboard import DAY, LEADERBOARD
from tests.tools.accuracy.people import new_person
from tests.tools.accuracy.runs import all_runs, model_kind
from tests.tools.accuracy.samples import PRICES

PRESET_NAMES = get_args(PresetName)
_FEWEST_RUNS = 5  # An agent's own figure for a family of models needs this many.
PEOPLES_PRESETS = ("claude-code", "codex", "opencode")
_PEOPLES_AGENTS = (*PEOPLES_PRESETS, "gemini-cli", "pi")  # The other agents' runs are benchmarks.
_DECILE = NormalDist().inv_cdf(0.9)  # In standard deviations.


def grouped(runs, *fields):
    groups = defaultdict(list)
    key = attrgetter(*fields)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def is_typical(run):
    """ProgramBench's tasks are far longer than mini-swe-agent's usual ones, so they give no steps and no sizes."""
    return run.source != "programbench"


def of_agent(runs, name):
    return [run for run in runs if run.agent == name and is_typical(run)]


def forecast(run, preset, told):
    """The estimate of a run from a preset, when the caller states `told`."""
    return _estimate(run.model, run.day, with_preset(told, preset.on(run.kind)))


def told_steps(run):
    return Session(steps=run.steps, cache=Cache(ttl_seconds=run.ttl_seconds))


def guessed(run, preset):
    """The range of a run, told nothing of its size."""
    return forecast(run, preset, Session(cache=Cache(ttl_seconds=run.ttl_seconds))).range


def on_entry(entry, preset, told):
    """The estimate of a task on a model of the leaderboard."""
    return _estimate(entry.model, DAY, with_preset(told, preset.on(model_kind(entry.model))))


def over_forecast(run, preset):
    """A run's bill over its forecast, told the steps."""
    return run.bill / forecast(run, preset, told_steps(run)).cost


@functools.cache
def _estimate(model, day, session):
    return estimate(Scenario(model=model, session=session, at=day), PRICES)


def fit(name, runs):
    """One preset, with a range for a person or a model that its runs do not include."""
    if name in PEOPLES_PRESETS:
        return _for_a_new_person(name, runs)
    preset = _as_sampled(name, runs)
    return _for_untried_models(preset, of_agent(runs, name)) if name == "mini-swe-agent" else preset


def _for_a_new_person(name, runs):
    steps = _logs_by_person(runs, _PEOPLES_AGENTS, lambda run: run.steps)
    presets = {
        agent: _with_steps(_as_sampled(agent, runs), new_person(agent, steps, shrunk=True)) for agent in PEOPLES_PRESETS
    }
    sizes = _logs_by_person(runs, PEOPLES_PRESETS, lambda run: over_forecast(run, presets[run.agent]))
    costs = _logs_by_person(runs, PEOPLES_PRESETS, lambda run: run.bill / guessed(run, presets[run.agent]).p50)
    of_sizes, of_costs = (_DECILE * sqrt(new_person(name, logs, shrunk=False).variance) for logs in (sizes, costs))
    # People with longer sessions may have larger ones too, so the sizes take what the steps leave of the cost's width.
    preset = presets[name]
    ranges = [guessed(run, preset) for run in of_agent(runs, name)]
    of_steps = fmean(log(each.p90 / each.p10) / 2 for each in ranges)
    rest = sqrt(max(of_costs**2 - of_steps**2, 0))
    agent = replace(preset.agent, size_spread=_decimal(exp(rest), 1))
    return replace(preset, agent=agent, size_spread_with_stated_range=_decimal(exp(of_sizes), 1))


def _logs_by_person(runs, agents, measure):
    people = {agent: grouped(of_agent(runs, agent), "person").values() for agent in agents}
    return {agent: [[log(measure(run)) for run in own] for own in people[agent]] for agent in agents if people[agent]}


def _with_steps(preset, log_steps):
    """The preset with these steps, and as yet no spread of sizes."""
    width = _DECILE * sqrt(log_steps.variance)
    few, steps, many = (max(round(exp(log_steps.centre + distance)), 1) for distance in (-width, 0, width))

    def moved(session):
        """Growth moves along its taper to the new median, so a forecast that is told the steps stays as it was."""
        added = growth_at(steps, replace(preset.agent, added_tokens_per_step=session.added_tokens_per_step))
        return replace(session, added_tokens_per_step=added)

    agent = replace(moved(preset.agent), steps=steps, steps_range=(few, many), size_spread=None)
    return replace(preset, agent=agent, families={family: moved(own) for family, own in preset.families.items()})


def _for_untried_models(preset, typical):
    """A family that never ran the usual tasks gets a wider range, by how far the mean misses the leaderboard."""
    tried = {run.kind.family for run in typical}
    miss = sqrt(fmean(log(on_entry(entry, preset, Session()).range.mean / entry.cost) ** 2 for entry in LEADERBOARD))
    wider = _decimal(exp(hypot(log(preset.agent.size_spread), _DECILE * miss)), 1)
    families = {
        family: own if family in tried else replace(own, size_spread=wider) for family, own in preset.families.items()
    }
    measured_on = tuple(family for family in preset.measured_on if family in tried)
    return _shared_once(replace(preset, families=families, measured_on=measured_on))


def _as_sampled(name, runs):
    """One preset, from its own agent's runs. Other agents' runs fill in the models that it was not seen on."""
    own = [run for run in runs if run.agent == name]
    typical = [run for run in own if is_typical(run)]
    by_family = grouped(own, "kind.family")
    rates, outputs = _hit_rates_by_agent(runs), _inferred_outputs(name, runs)
    preset = Preset(
        agent=_sizes(typical),
        families={family: _writing(output, family, runs) for family, output in outputs.items()},
        hit_rates={cache: _hit_rate(name, cache, rates) for cache in (*MAKERS, *SELLERS, OTHER)},
        measured_on=tuple(family for family in FAMILIES if len(by_family[family]) >= _FEWEST_RUNS),
    )
    # "Other" is many makers' models, so what one of them did says little about the rest.
    evidence = [seen for family in FAMILIES if (seen := _best_evidence(by_family[family]))]
    preset = _with_families(preset, [seen for seen in evidence if is_typical(seen[0])], runs)
    preset = _with_taper(replace(preset, hit_rates=preset.hit_rates | _own_hit_rates(typical, preset)), typical)
    preset = _shared_once(_with_families(preset, [seen for seen in evidence if not is_typical(seen[0])], runs))
    low, high = _deciles([float(over_forecast(run, preset)) for run in typical])
    return replace(preset, agent=replace(preset.agent, size_spread=_decimal(sqrt(high / low), 1)))


def _with_families(preset, evidence, runs):
    measured = {seen[0].kind.family: _measured(seen, runs) for seen in evidence}
    return replace(preset, families=preset.families | measured)


def _with_taper(preset, typical):
    """The taper that errs least, told the steps. It stands in for the compaction of long sessions too."""
    if not any(run.detail for run in typical):
        return preset
    tapers = [Decimal(tenths) / 10 or None for tenths in range(10)]
    return min(
        (replace(preset, agent=replace(preset.agent, growth_taper=taper)) for taper in tapers),
        key=lambda tried: sum(abs(log(over_forecast(run, tried))) for run in typical),
    )


def _best_evidence(runs):
    seen = [run for run in runs if run.output]
    typical = [run for run in seen if is_typical(run)]
    return next((runs for runs in (typical, seen) if len(runs) >= _FEWEST_RUNS), None)


def _measured(seen, runs):
    """What a family did under this agent. Its growth differs from the agent's only if it ran on other makers' too."""
    family, cache = seen[0].kind.family, seen[0].kind.cache
    session = _writing(_output(seen), family, runs)
    details = [run.detail for run in seen if run.detail]
    on_others = [run for run in runs if run.agent == seen[0].agent and run.detail and run.kind.cache != cache]
    if details and len(on_others) >= _FEWEST_RUNS:
        return replace(session, added_tokens_per_step=median_low(d.size.added_tokens_per_step for d in details))
    return session


def _shared_once(preset):
    """A field is the agent's, or else every family's own. A comparison then knows what to leave open."""
    fields = ("added_tokens_per_step", "size_spread")
    varying = [name for name in fields if any(getattr(session, name) for session in preset.families.values())]
    # A stated growth switches the spread off, so an echo that leaves the spread open must leave the growth open too.
    varying = list(fields) if "size_spread" in varying else varying
    families = {
        family: replace(session, **{name: getattr(session, name) or getattr(preset.agent, name) for name in varying})
        for family, session in preset.families.items()
    }
    return replace(preset, agent=replace(preset.agent, **dict.fromkeys(varying)), families=families)


def _sizes(own):
    few, many = _deciles([run.steps for run in own])
    steps = Session(steps=median_low(run.steps for run in own), steps_range=(max(round(few), 1), round(many)))
    details = [run.detail for run in own if run.detail]
    if not details:
        return _sizes_from_totals(own, steps)
    return replace(
        steps,
        initial_tokens=median_low(d.size.initial_tokens for d in details),
        added_tokens_per_step=median_low(d.size.added_tokens_per_step for d in details),
        cache=Cache(warm_tokens=median_low(d.first_cache_read for d in details)),
        seconds_per_step=median_low(d.seconds_per_step for d in details),
        front_load=rounded(median(d.front_load for d in details), 2),
    )


def _sizes_from_totals(own, steps):
    """A run's mean prompt is `initial + added × (steps + 1) / 2`. Runs of a benchmark share their initial prompt."""
    few, many = steps.steps_range
    usual = {count: runs for count, runs in grouped(own, "steps").items() if few <= count <= many}
    mean_prompts = [median(run.prompt / count for run in runs) for count, runs in usual.items()]
    added, initial = map(round, linear_regression([(count + 1) / 2 for count in usual], mean_prompts))
    return replace(steps, initial_tokens=initial, added_tokens_per_step=added, cache=Cache(warm_tokens=initial))


def _hit_rates_by_agent(runs):
    """For each agent and kind of cache: the tokens read, over those that a cache with no misses would read."""
    cells = grouped((run for run in runs if run.could_read), "agent", "kind.cache")
    return {
        cell: _over_models(seen, lambda rs: sum(r.cache_read for r in rs) / sum(r.could_read for r in rs), median)
        for cell, seen in cells.items()
        if len(seen) >= _FEWEST_RUNS
    }


def _hit_rate(name, cache, rates):
    """The agent's own on this cache, or else other agents' on it, or else that of every cache but Claude's."""
    others = [rate for (_, kind), rate in rates.items() if kind == cache]
    implicit = [rate for (_, kind), rate in rates.items() if kind != "claude"]
    return _decimal(min(rates.get((name, cache)) or median(others or implicit), 1), 3)


def _own_hit_rates(typical, preset):
    """Where an agent's logs have bills: the rate at which the forecasts, told the size, add up to them."""
    rates = {}
    for cache, runs in grouped((run for run in typical if run.detail and run.source == "logs"), "kind.cache").items():
        if len(runs) >= _FEWEST_RUNS:
            every_hit, half = (replace(preset, hit_rates={cache: rate}) for rate in (Decimal(1), Decimal("0.5")))
            least, most = (sum(forecast(run, p, run.detail.size).cost for run in runs) for p in (every_hit, half))
            misses = (sum(run.detail.bill for run in runs) - least) / (most - least) / 2  # Cost is linear in the rate.
            rates[cache] = _decimal(1 - max(misses, 0), 3)
    return rates


def _inferred_outputs(name, runs):
    """Each family's output under this agent, as the agent's level times the family's.

    The levels are least squares on logarithms, found by turns.
    """
    cells = grouped((run for run in runs if run.output), "agent", "kind.family")
    outputs = {cell: _output(seen) for cell, seen in cells.items() if len(seen) >= _FEWEST_RUNS or cell[0] == name}
    families = {family: 1 for _, family in outputs}
    for _ in range(20):
        agents = {a: geometric_mean(v / families[f] for (b, f), v in outputs.items() if b == a) for a, _ in outputs}
        families = {f: geometric_mean(v / agents[a] for (a, g), v in outputs.items() if g == f) for f in families}
    return {family: agents[name] * families[family] for family in (*FAMILIES, OTHER)}


def _output(runs):
    return _over_models(runs, lambda runs: median(run.output for run in runs))


def _writing(output, family, runs):
    """Split a step's output by the share of reasoning that the family's calls report, or else that all calls do.

    Claude's API counts thinking inside its output, and sends it again with the history, so it stays in the reply.
    """
    reported = [run for run in runs if run.source == "calls" and run.detail and run.detail.reasoning]
    own = [run for run in reported if run.kind.family == family]
    share = median(run.detail.reasoning / run.output for run in (own if len(own) >= _FEWEST_RUNS else reported))
    reasoning = 0 if family.startswith("claude") else round(output * share)
    return Session(output_tokens_per_step=round(output) - reasoning, reasoning_tokens_per_step=reasoning)


def _over_models(runs, measure, middle=geometric_mean):
    """Each model has one vote, however many runs it has."""
    return middle([measure(own) for own in grouped(runs, "model").values()])


def _deciles(values):
    cuts = quantiles(values, n=10)
    return cuts[0], cuts[-1]


def _decimal(value, places):
    return rounded(Decimal(value), places)


def fitted_file(logs, sessions):
    presets = {name: fit(name, all_runs(logs, sessions)) for name in PRESET_NAMES}
    return msgspec.json.format(to_json(presets)) + b"\n"


if __name__ == "__main__":
    PRESETS_FILE.write_bytes(fitted_file(*map(Path, sys.argv[1:])))
