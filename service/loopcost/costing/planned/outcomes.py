"""The ways in which one stream may turn out on a model: a short list of simulated sessions, each with a weight."""

import functools
from bisect import bisect_right
from collections.abc import Sequence
from decimal import Decimal
from itertools import compress

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.meters import RunningTotals, Usage, summed
from loopcost.costing.planned.lengths import WHOLE_WEIGHT, Lengths, weighted_lengths
from loopcost.costing.planned.streams import Stream, StreamCosting, Work
from loopcost.prices.charges import price_tiers, total
from loopcost.prices.tariff import Tariff
from loopcost.scenario.presets import growth_at
from loopcost.scenario.schema import MAX_STEPS, Compact, Restart, Session
from loopcost.simulation.session import Plan
from loopcost.simulation.status_line import Updates, plan_status_line

# Work is counted in simulated calls. Setting up a simulation, or pricing it once, takes about as long as this many.
WORK_OF_A_SIMULATION, WORK_OF_A_PRICE = 100, 10
_steps_at = functools.lru_cache(maxsize=1024)(Lengths.at)


class Outcomes:
    """A stream that always turns out as it is stated.

    It holds tokens and no money, so it serves every model that bills alike. An outcome goes by its `length`: the
    steps that its task needs, whether or not the session gets to run them all.
    """

    lengths: Sequence[int] = (0,)
    weights: Sequence[int] = (WHOLE_WEIGHT,)

    def __init__(self, stream: Stream, costing: StreamCosting, tariff: Tariff) -> None:
        self.stream, self._costing, self._tariff = stream, costing, tariff
        self._usages: dict[int, Sequence[Usage]] = {}

    def length_at(self, share: float) -> int:
        """The length that this share of the outcomes do not pass."""
        return 0

    def work(self, length: int) -> Work:
        return self.stream.work

    def usage(self, length: int) -> Sequence[Usage]:
        """By tier."""
        if (usage := self._usages.get(length)) is None:
            usage = self._usages[length] = self._sum(length)
        return usage

    def weighted_usage(self) -> Sequence[Usage]:
        """That of `WHOLE_WEIGHT` outcomes."""
        weighted = zip(self.lengths, self.weights, strict=True)
        return summed([tier * weight for tier in self.usage(length)] for length, weight in weighted)

    def _sum(self, length: int) -> Sequence[Usage]:
        return self._costing.calls(self.stream, self.work(length), self._tariff).by_tier(self._tariff.thresholds)


class _Course(Struct, frozen=True, kw_only=True):
    """One simulation, and the last step that each limit lets it reach."""

    plan: Plan
    last_that_fits: int
    last_within_caps: int

    def last_step(self, length: int) -> int:
        return min(length, self.last_that_fits, self.last_within_caps)


class SessionOutcomes(Outcomes):
    """A session with a range of steps or a cap. Where a short session is the start of a long one, it is cut from it."""

    def __init__(self, stream: Stream, costing: StreamCosting, tariff: Tariff, window: int | None) -> None:
        super().__init__(stream, costing, tariff)
        self._plan, self._session = _described(stream)
        self._window = window if stream.lengths else None  # Steps that are stated are priced as if they fitted.
        self.lengths, self.weights = _weighted(stream)
        self._courses: dict[int, _Course] = {}
        self._shares_one_course = _starts_alike(stream)

    def length_at(self, share: float) -> int:
        return min(_steps_at(self.stream.lengths, share), self.lengths[-1]) if self.stream.lengths else self._plan.steps

    def work(self, length: int) -> Plan:
        course = self._course(length)
        return replace(course.plan, steps=course.last_step(length))

    def is_capped(self, length: int) -> bool:
        course = self._course(length)
        return course.last_within_caps < min(length, course.last_that_fits)

    def outgrows_window(self, length: int) -> bool:
        course = self._course(length)
        return course.last_that_fits < length and course.last_that_fits <= course.last_within_caps

    def unstated_last_step(self) -> int | None:
        """The step after which the window or `max_cost` ends all longer sessions, if those are more than a few."""
        length = self.length_at(0.98)
        last = self.work(length).steps
        return last if self._shares_one_course and 0 < last < min(length, self._session.max_steps or length) else None

    def stops_before(self, other: "SessionOutcomes") -> bool:
        """Whether a cap or the window stops its longest session where the other's goes on."""
        last = self.work(self.lengths[-1]).steps
        return last < min(self.lengths[-1], other.work(other.lengths[-1]).steps)

    def weighted_steps(self) -> int:
        return sum(
            weight * (self._course(length).last_step(length) - self._plan.steps_done)
            for length, weight in zip(self.lengths, self.weights, strict=True)
        )

    def weighted_usage(self) -> Sequence[Usage]:
        if not self._shares_one_course:
            return super().weighted_usage()
        course = self._course(self.lengths[-1])
        end = course.last_step(MAX_STEPS)
        return self._up_to(course.plan, [length if length < end else end for length in self.lengths], self.weights)

    def cost_without_max_cost(self, length: int) -> Decimal:
        course = self._course(length)
        return self._cost_up_to(course.plan, min(length, course.last_that_fits))

    def _cost_up_to(self, plan: Plan, step: int) -> Decimal:
        return total(price_tiers(self._up_to(plan, [step]), self._tariff))

    def _sum(self, length: int) -> Sequence[Usage]:
        course = self._course(length)
        return self._up_to(course.plan, [course.last_step(length)])

    def _up_to(self, plan: Plan, last_steps: Sequence[int], weights: Sequence[int] = (1,)) -> Sequence[Usage]:
        steps = self._costing.prompts(plan).steps
        ends = [bisect_right(steps, step) for step in last_steps]
        return self._costing.totals(self.stream, plan, self._tariff).by_tier(ends, weights)

    def _course(self, length: int) -> _Course:
        if self._shares_one_course:
            length = self.lengths[-1]
        if (course := self._courses.get(length)) is None:
            plan = replace(self._plan, steps=min(length, self._session.max_steps or length))
            if not self._shares_one_course:
                plan = replace(plan, sized_for=length, added=growth_at(length, self._session))
            course = _Course(
                plan=plan, last_that_fits=self._last_that_fits(plan), last_within_caps=self._last_within_caps(plan)
            )
            self._courses[length] = course
        return course

    def _last_that_fits(self, plan: Plan) -> int:
        """A session that cannot take even one step is priced for one, and never as free."""
        prompts = self._costing.prompts(plan)
        if self._window is None or max(prompts.tokens, default=0) <= self._window:
            return MAX_STEPS
        last = next(compress(prompts.steps, map(self._window.__lt__, prompts.tokens))) - 1
        return max(last, plan.steps_done + 1)

    def _last_within_caps(self, plan: Plan) -> int:
        most = self._session.max_cost
        if most is None or self._cost_up_to(plan, plan.steps) <= most:
            return self._session.max_steps or MAX_STEPS
        to_come = range(plan.steps_done + 1, plan.steps + 1)
        return plan.steps_done + bisect_right(to_come, most, key=lambda step: self._cost_up_to(plan, step))


class StatusLineOutcomes(Outcomes):
    """A status line that lasts as long as its session."""

    def __init__(self, stream: Stream, costing: StreamCosting, tariff: Tariff, session: SessionOutcomes) -> None:
        super().__init__(stream, costing, tariff)
        self._session = session
        self.lengths, self.weights = session.lengths, session.weights

    def length_at(self, share: float) -> int:
        return self._session.length_at(share)

    def work(self, length: int) -> Updates:
        stream = self.stream
        assert stream.follows and isinstance(stream.work, Updates)
        plan = plan_status_line(stream.follows[1], self._session.work(length), stream.field)
        return (plan.notes if stream.work.reads_notes else plan.history) or stream.work

    def weighted_usage(self) -> Sequence[Usage]:
        if not _starts_alike(self.stream):
            return super().weighted_usage()
        return self._totals().by_tier([self.work(length).count for length in self.lengths], self.weights)

    def _sum(self, length: int) -> Sequence[Usage]:
        return self._totals().by_tier([self.work(length).count]) if _starts_alike(self.stream) else super()._sum(length)

    def _totals(self) -> RunningTotals:
        return self._costing.totals(self.stream, self.work(self.lengths[-1]), self._tariff)


def simulated_calls(stream: Stream) -> int:
    """The work of simulating every outcome of a stream once, known before any of it is done."""
    work, session = stream.work, stream.leader
    plan = work.reads if isinstance(work, Updates) else work
    if not isinstance(plan, Plan):
        return WORK_OF_A_SIMULATION + WORK_OF_A_PRICE * (outcome_count(stream) - 1)
    summarises = isinstance(plan.context, Compact | Restart)
    if session.lengths is None:
        return WORK_OF_A_SIMULATION + plan.steps * (3 if plan is not work else 2 if summarises else 1)
    # A range's long sessions are only summed, which is half the work, unless they summarise every few steps.
    half_calls = (2 if plan is not work else 1) + (10 // ((plan.steps_between_cuts or 0) + 1) if summarises else 0)
    lengths = _weighted(session)[0]
    simulated = lengths[-1:] if _starts_alike(stream) else lengths
    return WORK_OF_A_SIMULATION * len(simulated) + half_calls * sum(simulated) // 2 + WORK_OF_A_PRICE * len(lengths)


def longest_plan(stream: Stream) -> Plan | None:
    return replace(stream.work, steps=_weighted(stream)[0][-1]) if isinstance(stream.work, Plan) else None


def outcome_count(stream: Stream) -> int:
    return len(_weighted(stream.leader)[0])


def _weighted(stream: Stream) -> tuple[Sequence[int], Sequence[int]]:
    if not isinstance(plan := stream.work, Plan):
        return Outcomes.lengths, Outcomes.weights
    if stream.lengths is None:
        return [plan.steps], Outcomes.weights
    return weighted_lengths(stream.lengths, plan.steps_between_cuts, _starts_alike(stream))


def _starts_alike(stream: Stream) -> bool:
    """Whether a stream's early calls are the same however long its session turns out to be."""
    if stream.follows:
        session, line = stream.follows
        return _starts_alike(session) and line.updates is None and line.duration_seconds is None
    described = stream.session
    return not (described and described.steps_range and (described.front_load or described.growth_taper))


def _described(stream: Stream) -> tuple[Plan, Session]:
    assert stream.session and isinstance(stream.work, Plan)
    return stream.work, stream.session
