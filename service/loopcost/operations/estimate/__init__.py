"""What a scenario costs, itemised."""

from msgspec.structs import replace

from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact, mean, ratio, saving_percent
from loopcost.costing.bill import TokensByMeter
from loopcost.costing.planned.outcomes import simulated_calls
from loopcost.costing.planned.quote import Quote, quote
from loopcost.costing.planned.range import session_deciles
from loopcost.costing.planned.streams import Stream, StreamCosting
from loopcost.costing.planned.volume import sessions_in_a_run
from loopcost.costing.planned.workload import Agent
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
from loopcost.prices.charges import price_tiers, total
from loopcost.scenario.schema import Requests, Scenario
from loopcost.simulation.session import Plan
from loopcost.simulation.status_line import Updates

# Many long sessions do not all stay in memory, so their percentiles and their month simulate them again.
_MORE_PASSES_OF_A_RANGE = 6


@exact
def estimate(scenario: Scenario, prices: PriceSnapshot, limits: Limits = LOCAL_LIMITS) -> Estimate:
    costing = StreamCosting(prices, scenario)
    quoted = quote(scenario, costing, costing.rates.tariff(scenario.model))
    workload, main = quoted.workload, quoted.workload.main
    ranges = sum(simulated_calls(stream) for stream in workload.streams if stream.lengths)
    workload.check_work(limits, workload.work_of_an_answer + _MORE_PASSES_OF_A_RANGE * ranges)

    unpaid = [side for side in (main.history, main.notes) if side and side is not main.status_line]
    return Estimate(
        currency=costing.rates.currency,
        cost=quoted.cost,
        expected_cost=quoted.expected_cost,
        list_cost=quoted.list_cost,
        per_day=quoted.per_day,
        per_month=quoted.per_month,
        range=quoted.range,
        session=_session(main.session, quoted, limits if scenario.include_steps else None),
        status_line=_status_line(main, quoted),
        requests=_requests(workload.requests, quoted),
        subagents=[_subagent(agent, quoted) for agent in workload.subagents] or None,
        mix=_mix(quoted) if workload.mix else None,
        lines=quoted.lines(),
        prices=PricesUsed.by(costing.rates, quoted.tariffs),
        scenario=workload.scenario,
        warnings=quoted.warnings(*unpaid),
    )


def _session(stream: Stream | None, quoted: Quote, trace_limits: Limits | None) -> SessionCost | None:
    if stream is None:
        return None
    priced, costing, tariff = quoted.priced(stream), quoted.workload.costing, quoted.tariff
    if not isinstance(plan := priced.work, Plan):
        return None
    prompts, model = costing.prompts(plan), tariff.model
    sent = sum(prompts.tokens)
    final = prompts.tokens[-1] if prompts.tokens else plan.so_far.prompt_tokens if plan.so_far else 0
    uncached = steps = None
    if trace_limits:
        steps = trace(prompts, costing.calls(stream, plan, tariff), tariff, priced.charges, trace_limits)
    if stream.cache:
        calls = costing.calls(replace(stream, cache=None), plan, tariff)
        uncached = total(price_tiers(calls.by_tier(tariff.thresholds), tariff))
    return SessionCost(
        cost=priced.cost,
        uncached_cost=uncached,
        input_tokens=sent,
        output_tokens=sum(prompts.output),
        final_prompt_tokens=final,
        transcript_tokens=plan.transcript_tokens,
        reread_factor=ratio(sent, final),
        context_window=model.context_window if model else None,
        context_fits=ratio(tariff.window, final) if tariff.window and final else None,
        steps=steps,
    )


def _status_line(agent: Agent, quoted: Quote) -> StatusLineCost | None:
    paid = quoted.priced(agent.status_line) if agent.status_line else None
    if paid is None or not isinstance(updates := paid.work, Updates):
        return None

    def source_cost(stream: Stream) -> SourceCost:
        priced = quoted.priced(stream)
        tokens = TokensByMeter.of(priced.charges)
        return SourceCost(
            model=priced.tariff.id, cost=priced.cost, input_tokens=tokens.prompt, output_tokens=tokens.output
        )

    saving = None
    if agent.history and agent.notes:
        saving = saving_percent(quoted.priced(agent.history).expected_cost, quoted.priced(agent.notes).expected_cost)
    return StatusLineCost(
        cost=paid.cost,
        source="history" if paid.stream is agent.history else "notes",
        updates=updates.count,
        history=source_cost(agent.history) if agent.history else None,
        notes=source_cost(agent.notes) if agent.notes else None,
        saving_percent=saving,
    )


def _requests(stream: Stream | None, quoted: Quote) -> RequestsCost | None:
    if stream is None or not isinstance(stream.work, Requests):
        return None
    cost = quoted.priced(stream).cost
    return RequestsCost(cost=cost, cost_per_request=cost / stream.work.count)  # The calls are alike, so this is exact.


def _subagent(agent: Agent, quoted: Quote) -> SubagentCost:
    streams = [stream for stream in (agent.session, agent.status_line) if stream]
    each = sum((quoted.priced(stream).cost for stream in streams), ZERO)
    return SubagentCost(cost=each * streams[0].times, cost_per_subagent=each)


def _mix(quoted: Quote) -> MixCost:
    kinds, sessions = quoted.mix, sessions_in_a_run(quoted.workload.scenario)
    parts = [part for kind in kinds for part in kind]
    expected = sum((part.expected_cost * part.stream.times for part in parts), ZERO)
    p10, p50, p90 = session_deciles([], kinds)
    return MixCost(
        cost=sum((part.cost * part.stream.times for part in parts), ZERO),
        sessions=sessions,
        per_session=PerSession(mean=mean(expected, sessions), p10=p10, p50=p50, p90=p90),
    )
