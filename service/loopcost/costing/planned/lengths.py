"""How many steps the sessions of a range take. Nothing is drawn at random.

The steps are log-normal on each side of their median: through the 10th percentile below it, and the 90th above.
"""

import functools
import math
from statistics import NormalDist

from msgspec import Struct

from loopcost.scenario.schema import MAX_STEPS

WHOLE_WEIGHT = 10**6
normal_score = NormalDist().inv_cdf
TOP_DECILE = normal_score(0.9)

# One session stands for all the lengths of a slice. Its width is a share of the steps, and larger where each session
# needs a simulation of its own.
_FINE_WIDTH, _COARSE_WIDTH = 0.22, 0.45
_SLICE_WIDTH_IN_SPREADS = 0.5
_SHORTEST_SLICE = 0.002  # The shortest sessions, as a share of all, make one slice.
# The longest make one too. It holds at most these shares of the sessions, and of their cost by the power of the steps.
_LONGEST_SESSIONS, _LONGEST_COST = 0.03, {1: 0.2, 2: 0.12}


class Lengths(Struct, frozen=True, kw_only=True, cache_hash=True):
    few: int
    median: int
    many: int
    done: int = 0  # Only sessions that outlast this many steps count.

    @property
    def is_possible(self) -> bool:
        return self.done < MAX_STEPS and self._outlasting(self.done) > 1e-100

    def share_above(self, steps: int) -> float:
        return self._outlasting(steps) / self._outlasting(self.done)

    def at(self, share: float) -> int:
        """The steps that this share of sessions do not pass."""
        score = -normal_score((1 - share) * self._outlasting(self.done))
        return self._within_bounds(self.median * math.exp(min(score * self.spread(score > 0), 20)))

    def spread(self, is_above_median: bool) -> float:
        return math.log(self.many / self.median if is_above_median else self.median / self.few) / TOP_DECILE

    def share_of_cost_above(self, steps: int, power: int) -> float:
        """Roughly, if a session's cost is its steps to this power. `steps` is above the median."""
        return self._outlasting(steps, power) / self._outlasting(self.done, power)

    def mean_above(self, steps: int, power: int) -> int:
        """The session whose cost is the mean of all that are longer than `steps`, which is above the median."""
        scale = math.exp((power * self.spread(True)) ** 2 / 2) * self.median**power
        within = scale * (self._outlasting(steps, power) - self._outlasting(MAX_STEPS, power))
        at_the_limit = MAX_STEPS**power * self._outlasting(MAX_STEPS)
        return self._within_bounds(((within + at_the_limit) / self._outlasting(steps)) ** (1 / power))

    def _outlasting(self, steps: int, power: int = 0) -> float:
        """The share of all sessions that take more steps. With a `power`, each counts as its steps to that power."""
        if not steps:
            return 1
        distance = math.log((steps + 0.5) / self.median)
        if not (spread := self.spread(distance > 0)):
            return float(distance < 0)
        return math.erfc((distance / spread - power * spread) / math.sqrt(2)) / 2

    def _within_bounds(self, steps: float) -> int:
        return min(max(round(steps), self.done + 1), MAX_STEPS)


@functools.lru_cache(maxsize=256)
def weighted_lengths(lengths: Lengths, steps_between_cuts: int | None, is_fine: bool) -> tuple[list[int], list[int]]:
    """A short list of steps, shortest first, and how many of `WHOLE_WEIGHT` sessions each stands for.

    Cost grows with the square of the steps, or with the steps once a strategy holds the history back.
    """
    weights: dict[int, int] = {}
    last, above = lengths.at(_SHORTEST_SLICE), 1.0
    while above:
        rest = lengths.share_above(last) if last < MAX_STEPS else 0
        if weight := round(above * WHOLE_WEIGHT) - round(rest * WHOLE_WEIGHT):
            steps = lengths.at(1 - (above + rest) / 2)
            weights[steps] = weights.get(steps, 0) + weight
        if not (left := round(rest * WHOLE_WEIGHT)):
            break
        power = 1 if steps_between_cuts is not None and last - lengths.done > steps_between_cuts else 2
        if rest < _LONGEST_SESSIONS and lengths.share_of_cost_above(last, power) < _LONGEST_COST[power]:
            steps = lengths.mean_above(last, power)
            weights[steps] = weights.get(steps, 0) + left
            break
        width = min(
            (_FINE_WIDTH if is_fine else _COARSE_WIDTH) * (last - lengths.done),
            _SLICE_WIDTH_IN_SPREADS * lengths.spread(last >= lengths.median) * last,
        )
        last, above = last + 1 + 2 * int(width / 2), rest  # An odd number of lengths has a middle one.
    return list(weights), list(weights.values())
