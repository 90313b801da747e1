"""How far a total may lie from its forecast. Nothing is drawn at random, and no float is used.

Two doubts add up: the sample's mean may be off, and so may the mean of what is to come. Costs have a long upper tail,
so each mean is taken to be log-normal. tests/tools/accuracy/forecast_backtest.py measures how often the range holds.
"""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext

from loopcost.core.money import ZERO

_WORKING_DIGITS = Context(prec=20)
_SHOWN_DIGITS = Context(prec=4)
_ONE = Decimal(1)
_NORMAL_P90 = Decimal("1.2815516")
# A small sample usually misses the rare costly session, and so looks steadier than it is. One imagined observation
# with this variance, as a multiple of the squared mean, is added to it. A large sample outweighs it.
_PRIOR_VARIANCE = 2


def range_factors(sample: Sequence[Decimal], to_come: Decimal) -> tuple[Decimal, Decimal]:
    """The 10th and 90th percentile of the sum of `to_come` more costs like these, as multiples of its forecast."""
    with localcontext(_WORKING_DIGITS):
        count, mean = len(sample), sum(sample, ZERO) / len(sample)
        squares = [(cost / mean - 1) ** 2 for cost in sample] if mean else []
        variance = (sum(squares, ZERO) + _PRIOR_VARIANCE) / count
        of_sample, of_future = (1 + variance / count).ln(), (1 + variance / to_come).ln()
        width = _student_p90(_degrees_of_freedom(squares, count)) * (of_sample + of_future).sqrt()
        # A sample's mean is more often too low than too high, and its variance is then too low as well.
        centre = of_sample - of_future / 2
        low, high = _SHOWN_DIGITS.exp(centre - width), _SHOWN_DIGITS.exp(centre + width)
    return min(low, _ONE), max(high, _ONE)


def _degrees_of_freedom(squares: list[Decimal], count: int) -> Decimal:
    """Where a few outliers make up the variance, it is known only as well as from those few (Satterthwaite)."""
    fourths = sum((square * square for square in squares), ZERO)
    observed = Decimal(count - 1)
    return 1 + (min(observed, sum(squares, ZERO) ** 2 / fourths) if fourths else observed)


def _student_p90(degrees: Decimal) -> Decimal:
    """The 90th percentile of Student's t, by the first terms of its series around the normal one."""
    z = _NORMAL_P90
    return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
