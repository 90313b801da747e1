"""How the cost of a session of unknown size is spread. Nothing is drawn at random, and no float is used.

Each half of the spread is log-normal: the lower one passes through the 10th percentile, the upper through the 90th.
"""

from bisect import bisect_left
from collections.abc import Iterable
from decimal import Context, Decimal
from itertools import accumulate
from operator import mul

from msgspec import Struct

# The spread is cut into 17 slices: the median's, and 8 on each side. The 4th on each side is at the 10th or 90th
# percentile, and the last takes all that lies beyond it. These are the normal curve's weights, out of WHOLE_WEIGHT.
WHOLE_WEIGHT = 10_000
_MIDDLE_WEIGHT = 1272
_SIDE_WEIGHTS = (1210, 1038, 805, 564, 357, 204, 105, 81)
_SLICES_TO_DECILE = 4

_FACTORS = Context(prec=9)  # For ratios of costs. Money is only ever multiplied by them.
_SHOWN_FACTORS = Context(prec=4)
_ONE = Decimal(1)

Weighted = tuple[Decimal, int]  # A cost, and how often it comes.


class Spread(Struct, frozen=True, kw_only=True):
    p10: Decimal
    p50: Decimal
    p90: Decimal

    @classmethod
    def between(cls, *, few: Decimal, median: Decimal, many: Decimal) -> "Spread":
        """From the costs at the 10th, 50th and 90th percentile of the steps."""
        # More steps can cost less: a summary may shorten a prompt.
        return cls(p10=min(few, median), p50=median, p90=max(many, median))

    def widened(self, size_spread: Decimal | None) -> "Spread":
        """With sizes that vary apart from the steps."""
        if not (size_spread and size_spread > 1 and self.p10):
            return self
        of_sizes = _FACTORS.ln(size_spread)
        return Spread(
            p10=self.p50 * _SHOWN_FACTORS.exp(-_width(self.p10, self.p50, of_sizes)),
            p50=self.p50,
            p90=self.p50 * _SHOWN_FACTORS.exp(_width(self.p90, self.p50, of_sizes)),
        )

    @property
    def mean(self) -> Decimal:
        if self.p10 == self.p90:
            return self.p50
        sides = sum(sum(map(mul, self._factors(decile), _SIDE_WEIGHTS)) for decile in (self.p10, self.p90))
        return self.p50 * _SHOWN_FACTORS.divide(sides + _MIDDLE_WEIGHT, WHOLE_WEIGHT)

    def slices(self) -> list[Weighted]:
        if self.p10 == self.p90:
            return [(self.p50, WHOLE_WEIGHT)]
        slices = [(self.p50, _MIDDLE_WEIGHT)]
        for decile in (self.p10, self.p90):
            costs = [self.p50 * _SHOWN_FACTORS.plus(factor) for factor in self._factors(decile)]
            costs[_SLICES_TO_DECILE - 1] = decile
            slices += zip(costs, _SIDE_WEIGHTS, strict=True)
        return slices

    def _factors(self, decile: Decimal) -> Iterable[Decimal]:
        """Each slice of one side, as a multiple of the median."""
        step = _FACTORS.sqrt(_FACTORS.sqrt(_FACTORS.divide(decile, self.p50))) if self.p50 else _ONE
        return accumulate([step] * len(_SIDE_WEIGHTS), _FACTORS.multiply)


def _width(decile: Decimal, median: Decimal, of_sizes: Decimal) -> Decimal:
    """On a logarithmic scale, the widths of two independent spreads add in squares."""
    of_steps = _FACTORS.ln(_FACTORS.divide(decile, median))
    return _FACTORS.sqrt(of_steps * of_steps + of_sizes * of_sizes)


def spread_of(costs: Iterable[Weighted]) -> Spread:
    """A percentile is the lowest cost that so large a share comes to no more than."""
    ordered = sorted(costs)
    ranks = list(accumulate(weight for _, weight in ordered))
    p10, p50, p90 = (ordered[bisect_left(ranks, -(-percent * ranks[-1] // 100))][0] for percent in (10, 50, 90))
    return Spread(p10=p10, p50=p50, p90=p90)
