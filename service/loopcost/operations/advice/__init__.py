"""Try each way to cut a scenario's cost, and rank them by money saved."""

from collections import defaultdict
from decimal import Decimal

from msgspec.structs import replace

from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact, saving_percent
from loopcost.core.warnings import CostWarning, distinct
from loopcost.costing.planned.range import Range, check_range, range_of
from loopcost.costing.planned.streams import StreamCosting
from loopcost.costing.planned.volume import at_volume, check_volume
from loopcost.costing.planned.workload import Workload
from loopcost.operations.advice.agents import AdvisedAgent, agents_of, with_agents
from loopcost.operations.advice.moves import TRADE_OFFS, Move
from loopcost.operations.advice.schema import Advice, AdviceRequest, Assumptions, Change, Option
from loopcost.operations.advice.search import AgentSearch, Trial, moved
from loopcost.operations.answers import PricesUsed
from loopcost.prices.catalog import PriceSnapshot
from loopcost.prices.charges import total
from loopcost.prices.tariff import Tariff

# The scenario and each of its options are priced whole, checked for warnings, and given a range.
_PASSES_OF_THE_ANSWER = 24
_RANGES = 12
_LISTED_SENTENCES = 8
_LISTED_AGENTS = 4


@exact
def advise(request: AdviceRequest, prices: PriceSnapshot, limits: Limits = LOCAL_LIMITS) -> Advice:
    costing = StreamCosting(prices, request)
    tariff = costing.rates.tariff(request.model)
    base = Workload(request, costing, tariff)
    base.check_work(limits, _PASSES_OF_THE_ANSWER, range_passes=_RANGES)
    assume = request.assume or Assumptions()
    if assume.notes_model is not None:
        costing.rates.tariff(assume.notes_model, "assume.notes_model")
    searches = [AgentSearch(agent, costing, tariff, assume) for agent in agents_of(base.scenario)]
    search_passes = -(-sum(search.work for search in searches) // base.work)
    base.check_work(limits, _PASSES_OF_THE_ANSWER + search_passes, range_passes=_RANGES)

    cost = base.cost(tariff)
    untraced = replace(base.scenario, include_steps=False)
    options = []
    for change, trials in _choose(searches).items():
        by_agent = _moves_by_agent(trials)
        changed = Workload(with_agents(untraced, [moved(*pair) for pair in by_agent.items()]), costing, tariff)
        moves = [move for trial in trials for move in trial.moves]
        kinds = list(dict.fromkeys(move.change for move in moves))
        new_cost = changed.cost(tariff)
        option = Option(
            change=change,
            combines=kinds,
            summary=_summary(by_agent, len(searches)),
            trade_off=" ".join(TRADE_OFFS[kind] for kind in (kinds if change == "combination" else [change])),
            cost=new_cost,
            per_month=at_volume(new_cost, request)[1],
            range=_range(changed, costing, tariff),
            saving=cost - new_cost,
            saving_percent=saving_percent(cost, new_cost),
            costs_more=new_cost > cost,
            scenario=changed.scenario,
            warnings=distinct([*_warnings(changed, costing, tariff), *(m.warning for m in moves if m.warning)]),
        )
        options.append(option)
    notes_model = next((search.notes_model for search in searches if search.notes_model), assume.notes_model)
    return Advice(
        currency=costing.rates.currency,
        cost=cost,
        list_cost=base.list_cost(tariff),
        per_month=at_volume(cost, request)[1],
        range=_range(base, costing, tariff),
        options=sorted(options, key=lambda option: option.cost),
        assume=replace(assume, notes_model=notes_model),
        prices=PricesUsed.by(costing.rates, base.tariffs(tariff)),
        warnings=_warnings(base, costing, tariff),
    )


def _choose(searches: list[AgentSearch]) -> dict[Change, list[Trial]]:
    """For each kind of change, the trials that make up its option."""
    singles = {search: search.single_moves() for search in searches}
    tried: defaultdict[Change, dict[tuple[AgentSearch, bool], list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for search, trials in singles.items():
        for trial in trials:
            (move,) = trial.moves
            tried[move.change][search, move.on_line is None].append(trial)  # A status line has a cache of its own.

    chosen: dict[Change, list[Trial]] = {}
    for change, by_part in tried.items():
        best = [max(trials, key=lambda trial: trial.saving) for trials in by_part.values()]
        # An agent that would pay more is left alone. Where all of them would, the option shows by how much.
        chosen[change] = [trial for trial in best if trial.saving > 0] or best
    # Masking on every step is the usual advice. Where batches do better and it backfires, say so.
    usual = [trials[0] for trials in tried.get("mask", {}).values()]
    if _saving(usual) < min(_saving(chosen.get("mask", [])), ZERO):
        chosen["mask_every_step"] = usual
    if _saving(chosen.get("no_cache", [])) < 0:
        del chosen["no_cache"]
    if _saving(chosen.get("status_small_model", [])) == _saving(chosen.get("status_notes", [])):
        chosen.pop("status_small_model", None)

    together = [search.best_combination(trials) for search, trials in singles.items()]
    if _saving(together) > max([ZERO, *map(_saving, chosen.values())]):
        chosen["combination"] = together
    return chosen


def _saving(trials: list[Trial]) -> Decimal:
    return sum((trial.saving for trial in trials), ZERO)


def _moves_by_agent(trials: list[Trial]) -> dict[AdvisedAgent, tuple[Move, ...]]:
    by_agent: defaultdict[AdvisedAgent, tuple[Move, ...]] = defaultdict(tuple)
    for trial in trials:
        by_agent[trial.agent] += trial.moves
    return by_agent


def _summary(by_agent: dict[AdvisedAgent, tuple[Move, ...]], agents: int) -> str:
    """A sentence names its agents, unless it is for all of them."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for agent, moves in by_agent.items():
        for move in moves:
            names[move.summary].append(agent.name)
    sentences = [
        sentence if len(own) == agents else f"For {_listed(own)}, {sentence[0].lower()}{sentence[1:]}"
        for sentence, own in names.items()
    ]
    if len(sentences) > _LISTED_SENTENCES:
        sentences[_LISTED_SENTENCES:] = ["The option's scenario has the other agents' settings."]
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    if len(names) > _LISTED_AGENTS:
        names = [*names[: _LISTED_AGENTS - 1], f"{len(names) - _LISTED_AGENTS + 1} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _range(workload: Workload, costing: StreamCosting, tariff: Tariff) -> Range | None:
    return range_of(workload, lambda stream: total(costing.charges(stream, stream.tariff or tariff)))


def _warnings(workload: Workload, costing: StreamCosting, tariff: Tariff) -> list[CostWarning]:
    return [
        *costing.warnings(workload.streams, tariff),
        *check_volume(workload.scenario),
        *check_range(workload, costing, tariff),
    ]
