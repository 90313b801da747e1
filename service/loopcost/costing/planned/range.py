"""What a session may cost, where its size is a guess."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Annotated

from loopcost.core.fields import Answer, Money, doc
from loopcost.core.money import ZERO
from loopcost.core.warnings import CostWarning
from loopcost.costing.checks import fits
from loopcost.costing.planned.spread import Spread, spread_of
from loopcost.costing.planned.streams import Stream, StreamCosting
from loopcost.costing.planned.volume import at_volume, sessions_in_a_run, share
from loopcost.costing.planned.workload import Workload
from loopcost.prices.tariff import Tariff

RANGE_OVERFLOW = "range_exceeds_window"

CostOnce = Callable[[Stream], Decimal]  # What a stream costs when it is made once.


class Range(Answer, frozen=True, kw_only=True):
    """What one session may cost, with its status line, subagents and requests."""

    p10: Annotated[Money, doc("One session in ten costs less.", "0.41")]
    p50: Annotated[Money, doc("The median.", "1.42")]
    p90: Annotated[Money, doc("One session in ten costs more.", "5.6")]
    mean: Annotated[Money, doc("The mean. Many sessions cost this much each, so budget with it.", "2.46")]
    mean_per_month: Annotated[Money | None, doc("A month of sessions at the mean, with a `volume`.", "738")] = None


def range_of(workload: Workload, cost_once: CostOnce) -> Range | None:
    """None where the scenario states every size."""
    if not (workload.guesses or workload.mix):
        return None
    spreads: dict[Stream, Spread] = {}
    mean_run = ZERO
    for stream in workload.streams:
        spreads[stream], mean = _spread_and_mean(stream, workload, cost_once)
        mean_run += mean * stream.times
    sessions = sessions_in_a_run(workload.scenario)

    def together(streams: list[Stream], among: int) -> Spread:
        """The parts of a session are taken to be long together and short together, so their percentiles add up."""
        parts = [(spreads[stream], stream.times) for stream in streams]
        return Spread(
            p10=share(sum((spread.p10 * times for spread, times in parts), ZERO), among),
            p50=share(sum((spread.p50 * times for spread, times in parts), ZERO), among),
            p90=share(sum((spread.p90 * times for spread, times in parts), ZERO), among),
        )

    beside = together([stream for stream in workload.streams if stream.part != "mix"], sessions)
    p10, p50, p90 = beside.p10, beside.p50, beside.p90
    if kinds := [(together(streams, streams[0].times), streams[0].times) for streams in workload.mix]:
        drawn = spread_of((cost, weight * count) for kind, count in kinds for cost, weight in kind.slices())
        p10, p50, p90 = p10 + drawn.p10, p50 + drawn.p50, p90 + drawn.p90
    return Range(
        p10=p10,
        p50=p50,
        p90=p90,
        mean=share(mean_run, sessions),
        mean_per_month=at_volume(mean_run, workload.scenario)[1],
    )


def _spread_and_mean(stream: Stream, workload: Workload, cost_once: CostOnce) -> tuple[Spread, Decimal]:
    """The mean comes from the steps alone, so that doubt about the sizes does not raise a budget."""
    median = cost_once(stream)
    if (guess := workload.guesses.get(stream)) is None:
        return Spread(p10=median, p50=median, p90=median), median
    of_steps = Spread.between(few=cost_once(guess.few), median=median, many=cost_once(guess.many))
    return of_steps.widened(guess.size_spread), of_steps.mean


def check_range(workload: Workload, costing: StreamCosting, tariff: Tariff) -> Iterator[CostWarning]:
    """Warn where the median session fits the model, and a long one does not."""
    for stream, guess in workload.guesses.items():
        own = stream.tariff or tariff
        largest = costing.footprint(guess.many).largest_prompt
        if fits(own, largest) is False and fits(own, costing.footprint(stream).largest_prompt):
            message = (
                f"At the top of its range, {stream.field} sends {largest:,} tokens, which is more than {own.id} takes. "
                "The range prices it as if it fitted. A real agent would cut its history first."
            )
            yield CostWarning(code=RANGE_OVERFLOW, message=message, model=own.id)
            return
