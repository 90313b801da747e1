"""What a scenario costs, itemised."""

from decimal import Decimal

from msgspec.structs import replace

from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact, mean, ratio, saving_percent
from loopcost.costing.bill import Bill, TokensByMeter
from loopcost.costing.planned.range import check_range, range_of
from loopcost.costing.planned.spread import spread_of
from loopcost.costing.planned.streams import Stream, StreamCosting
from loopcost.costing.planned.volume import at_volume, check_volume, share
from loopcost.costing.planned.workload import Agent, Workload
from loopcost.operations.answers import PricesUsed
from loopcost.operations.estimate.schema import (
    Estimate,
    MixCost,
    PerSession,
    RequestsCost,
    SessionCost,
    SourceCost,
    StatusLineCost,
    SubagentCost,
)
from loopcost.operations.estimate.trace import trace
from loopcost.prices.catalog import PriceSnapshot
from loopcost.prices.charges import Charge, total
from loopcost.prices.tariff import Tariff
from loopcost.scenario.schema import Requests, Scenario
from loopcost.simulation.session import Plan
from loopcost.simulation.status_line import Updates

# Simulating, pricing and checking the limits each go over every call.
_PASSES = 4

Charges = dict[Stream, list[Charge]]


@exact
def estimate(scenario: Scenario, prices: PriceSnapshot, limits: Limits = LOCAL_LIMITS) -> Estimate:
    costing = StreamCosting(prices, scenario)
    tariff = costing.rates.tariff(scenario.model)
    workload = Workload(scenario, costing, tariff)
    workload.check_work(limits, _PASSES, range_passes=_PASSES)

    main = workload.main
    unpaid = [side for side in (main.history, main.notes) if side and side is not main.status_line]
    charges = {stream: costing.charges(stream, stream.tariff or tariff) for stream in workload.streams + unpaid}
    bill = Bill()
    for stream in workload.streams:
        bill.add(stream.part, (stream.tariff or tariff).id, charges[stream], stream.times)
    cost = bill.cost
    per_day, per_month = at_volume(cost, scenario)

    def cost_once(stream: Stream) -> Decimal:
        return total(charges[stream] if stream in charges else costing.charges(stream, stream.tariff or tariff))

    return Estimate(
        currency=costing.rates.currency,
        cost=cost,
        list_cost=bill.list_cost,
        per_day=per_day,
        per_month=per_month,
        range=range_of(workload, cost_once),
        session=_session(main.session, charges, costing, tariff, limits if scenario.include_steps else None),
        status_line=_status_line(main, charges, tariff),
        requests=_requests(workload.requests, charges),
        subagents=[_subagent(agent, charges) for agent in workload.subagents] or None,
        mix=_mix(workload.mix, charges) if workload.mix else None,
        lines=bill.lines(),
        prices=PricesUsed.by(costing.rates, workload.tariffs(tariff)),
        scenario=workload.scenario,
        warnings=[*check_volume(scenario), *costing.warnings(charges, tariff), *check_range(workload, costing, tariff)],
    )


def _session(
    stream: Stream | None, charges: Charges, costing: StreamCosting, tariff: Tariff, trace_limits: Limits | None
) -> SessionCost | None:
    if stream is None or not isinstance(stream.work, Plan):
        return None
    prompts = costing.prompts(stream.work)
    sent, final = sum(prompts.tokens), prompts.tokens[-1]
    model = tariff.model
    uncached = replace(stream, cache=None), replace(tariff, list_rates=None)  # Its list cost is not shown.
    return SessionCost(
        cost=total(charges[stream]),
        uncached_cost=total(costing.charges(*uncached)) if stream.cache else None,
        input_tokens=sent,
        output_tokens=sum(prompts.output),
        final_prompt_tokens=final,
        transcript_tokens=stream.work.transcript_tokens,
        reread_factor=ratio(sent, final),
        context_window=model.context_window if model else None,
        context_fits=ratio(model.input_limit, final) if model and model.input_limit and final else None,
        steps=trace(prompts, costing.calls(stream, tariff), tariff, charges[stream], trace_limits)
        if trace_limits
        else None,
    )


def _status_line(agent: Agent, charges: Charges, tariff: Tariff) -> StatusLineCost | None:
    paid = agent.status_line
    if paid is None or not isinstance(paid.work, Updates):
        return None

    def source_cost(stream: Stream | None) -> SourceCost | None:
        if stream is None:
            return None
        tokens = TokensByMeter.of(charges[stream])
        return SourceCost(
            model=(stream.tariff or tariff).id,
            cost=total(charges[stream]),
            input_tokens=tokens.prompt,
            output_tokens=tokens.output,
        )

    history, notes = source_cost(agent.history), source_cost(agent.notes)
    return StatusLineCost(
        cost=total(charges[paid]),
        source="history" if paid is agent.history else "notes",
        updates=paid.work.count,
        history=history,
        notes=notes,
        saving_percent=saving_percent(history.cost, notes.cost) if history and notes else None,
    )


def _requests(stream: Stream | None, charges: Charges) -> RequestsCost | None:
    if stream is None or not isinstance(stream.work, Requests):
        return None
    cost = total(charges[stream])
    return RequestsCost(
        cost=cost, cost_per_request=cost / stream.work.count
    )  # The calls are alike, so the division is exact.


def _subagent(agent: Agent, charges: Charges) -> SubagentCost:
    streams = [stream for stream in (agent.session, agent.status_line) if stream]
    each = sum((total(charges[stream]) for stream in streams), ZERO)
    return SubagentCost(cost=each * streams[0].times, cost_per_subagent=each)


def _mix(kinds: list[list[Stream]], charges: Charges) -> MixCost:
    costs = [(sum((total(charges[s]) * s.times for s in streams), ZERO), streams[0].times) for streams in kinds]
    cost, sessions = sum((cost for cost, _ in costs), ZERO), sum(count for _, count in costs)
    spread = spread_of((share(cost, count), count) for cost, count in costs)
    return MixCost(
        cost=cost,
        sessions=sessions,
        per_session=PerSession(mean=mean(cost, sessions), p10=spread.p10, p50=spread.p50, p90=spread.p90),
    )
