"""How widely a session and a month may vary around their expected cost."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate
from typing import Annotated

from msgspec import UNSET

from loopcost.core.fields import Answer, Money, Percent, doc
from loopcost.core.money import ZERO, percent
from loopcost.costing.planned.lengths import TOP_DECILE
from loopcost.costing.planned.priced import PricedStream, log_spread, scaled
from loopcost.costing.planned.volume import at_volume, share
from loopcost.scenario.presets import presets
from loopcost.scenario.schema import Scenario

_DECILES = (0.1, 0.5, 0.9)
_EVEN_SHARES = tuple((index + 0.5) / 25 for index in range(25))  # The deciles are among them.

Parts = Sequence[PricedStream]  # Of one session. They are taken to be long together and short together.


class Range(Answer, frozen=True, kw_only=True):
    """What one session may cost, with its status line, subagents and requests."""

    p10: Annotated[Money, doc("One session in ten costs less.", "0.41")]
    p50: Annotated[Money, doc("The median.", "1.42")]
    p90: Annotated[Money, doc("One session in ten costs more.", "5.6")]
    mean: Annotated[Money, doc("`expected_cost`, shared among the sessions of any `mix`.", "2.46")]
    mean_per_month: Annotated[Money | None, doc("The same as `per_month`.", "738")] = None
    month_p10: Annotated[Money | None, doc("With a `volume`: one month in ten costs less.", "650")] = None
    month_p90: Annotated[Money | None, doc("With a `volume`: one month in ten costs more.", "830")] = None
    capped_percent: Annotated[Percent | None, doc("With a cap: the share of sessions that it stops.", "8.5")] = None
    uncapped_per_month: Annotated[Money | None, doc("With a cap and a `volume`: the month without it.", "910")] = None


def session_deciles(beside: Parts, mix: Sequence[Parts]) -> list[Decimal]:
    """The 10th, 50th and 90th percentile of a session drawn from the mix, with its share of what is beside it."""
    costs = [share(_cost_at(beside, decile), _sessions(mix)) for decile in _DECILES]
    if not mix:
        return costs
    drawn: list[tuple[Decimal, int]] = []
    for kind in mix:
        count = kind[0].stream.times
        shares = _EVEN_SHARES if any(part.stream.lengths for part in kind) else _EVEN_SHARES[:1]
        drawn += [(share(_cost_at(kind, at), count), count * len(_EVEN_SHARES) // len(shares)) for at in shares]
    drawn.sort()
    ranks = list(accumulate(weight for _, weight in drawn))
    # A percentile is the lowest cost that so large a share comes to no more than.
    rows = (bisect_left(ranks, -(-tenths * ranks[-1] // 10)) for tenths in (1, 5, 9))
    return [cost + drawn[row][0] for cost, row in zip(costs, rows, strict=True)]


def capped_percent(beside: Parts, mix: Sequence[Parts]) -> str:
    least = max((part.capped_per_thousand for part in beside), default=0)
    capped = sum(kind[0].stream.times * max(least, *(part.capped_per_thousand for part in kind)) for kind in mix)
    return percent(capped if mix else least, 1000 * _sessions(mix))


def month_range(beside: Parts, mix: Sequence[Parts], month: Decimal, scenario: Scenario) -> tuple[Decimal, Decimal]:
    """Sessions' luck averages out over the runs, people's habits only over the users, and a preset's error never."""
    costs = {part: part.expected_cost * part.stream.times for parts in (beside, *mix) for part in parts}
    if not (month and (volume := scenario.volume)) or not (run := sum(costs.values(), ZERO)):
        return month, month
    shares = {part: float(cost / run) for part, cost in costs.items()}

    def deviation(parts: Parts) -> float:
        return sum(shares[part] * part.deviation() / math.sqrt(part.stream.times) for part in parts)

    # The variance of one run's cost, over the square of its mean.
    luck = sum(deviation(parts) ** 2 for parts in (beside, *mix))
    if volume.sessions_per_day is not UNSET and mix:  # Which kinds of session come up is luck too.
        kinds = [(sum(shares[part] for part in kind), kind[0].stream.times) for kind in mix]
        mean = sum(whole for whole, _ in kinds) / _sessions(mix)
        luck += sum(count * (whole / count - mean) ** 2 for whole, count in kinds)
    measured = [
        (shares[part] * _uncapped_share(part), presets()[name])
        for part in shares
        if (name := part.stream.leader.preset)
    ]
    habits = sum(weight * log_spread(preset.people_spread) for weight, preset in measured)
    doubt = sum(weight * log_spread(preset.doubt) for weight, preset in measured)

    # Each of the three is taken to be log-normal. These are the variances of their logarithms.
    of_luck = math.log1p(luck / max(float(month / run), 1 / _sessions(mix)))
    of_habits = math.log1p(math.expm1(habits**2) / volume.users)
    width = TOP_DECILE * math.sqrt(of_luck + of_habits + doubt**2)
    middle = -of_luck / 2  # A few costly runs lift the mean above the typical month.
    high = scaled(month, math.exp(max(middle + width, 0)))
    if all(part.stream.max_cost is not None for part in costs):
        most = sum(((part.stream.max_cost or ZERO) * part.stream.times for part in costs), ZERO)
        high = min(high, at_volume(most, scenario)[1] or ZERO)
    return scaled(month, math.exp(middle - width)), high


def _uncapped_share(part: PricedStream) -> float:
    """The share of its cost that a misjudged preset can move. Sessions that reach `max_cost` cost that anyway."""
    if part.stream.max_cost is None or not (cost := part.expected_cost):
        return 1
    return max(1 - float(part.stream.max_cost / cost) * part.capped_per_thousand / 1000, 0)


def _cost_at(parts: Parts, at: float) -> Decimal:
    return sum((part.cost_at(at) * part.stream.times for part in parts), ZERO)


def _sessions(mix: Sequence[Parts]) -> int:
    return sum(kind[0].stream.times for kind in mix) or 1
