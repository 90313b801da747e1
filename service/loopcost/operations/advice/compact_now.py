"""When compacting a session that is under way has paid for itself, and what waiting would add."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate, count

from msgspec.structs import replace

from loopcost.core.currencies import for_people
from loopcost.costing.planned.quote import Quote
from loopcost.costing.planned.streams import Stream, charges_by_step
from loopcost.operations.advice.schema import Option
from loopcost.prices.charges import price_call, total
from loopcost.scenario.schema import MAX_SECONDS, MAX_STEPS
from loopcost.simulation.session import Plan

_MOST_STEPS = 500  # A summary that has not paid by then is taken never to.


def with_payback(option: Option, base: Quote, changed: Quote) -> Option:
    """Of several sessions under way, it speaks of the first."""
    for before, after in zip(base.workload.streams, changed.workload.streams, strict=True):
        if before.work != after.work and isinstance(before.work, Plan) and isinstance(after.work, Plan):
            # The task may end sooner, but the question is how long it must go on.
            last = min(after.work.steps_done + _MOST_STEPS, MAX_STEPS)
            kept = accumulate(_step_costs(base, before, replace(before.work, steps=last)))
            compacted = accumulate(_step_costs(changed, after, replace(after.work, steps=last)))
            steps = next((n for n, old, new in zip(count(1), kept, compacted) if new <= old), None)
            summary = option.summary + _timing(changed, after, replace(after.work, steps=last))
            return replace(option, pays_after_steps=steps, summary=summary)
    return option


def _timing(quoted: Quote, stream: Stream, plan: Plan) -> str:
    def summary_cost(idle_seconds: int) -> Decimal:
        waited = replace(plan, so_far=plan.so_far and replace(plan.so_far, idle_seconds=idle_seconds))
        tariff = stream.tariff or quoted.tariff
        return total(price_call(quoted.workload.costing.calls(stream, waited, tariff).row(0), tariff))

    warm, cold, now = map(summary_cost, (0, MAX_SECONDS, plan.idle_seconds))
    if warm >= cold:
        return ""
    cached, expired = (for_people(cost, quoted.workload.costing.rates.currency) for cost in (warm, cold))
    if now < cold:
        return f" Do it before the cache expires: the summary costs {cached} until then, and {expired} after."
    return f" The cache has expired, so the summary costs {expired}. Before it expired, it would have cost {cached}."


def _step_costs(quoted: Quote, stream: Stream, plan: Plan) -> Iterator[Decimal]:
    costing, tariff = quoted.workload.costing, stream.tariff or quoted.tariff
    steps = charges_by_step(costing.prompts(plan), costing.calls(stream, plan, tariff), tariff)
    return (total(charges) for _, charges in steps)
