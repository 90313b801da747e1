"""A session with nothing left out, and the prompts that it sends."""

import functools
from decimal import Decimal
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.money import ZERO
from loopcost.core.refusals import Invalid
from loopcost.scenario.schema import (
    MAX_STEPS,
    Cache,
    Compact,
    Context,
    Pause,
    PauseEvery,
    Restart,
    Session,
    SoFar,
    Window,
)
from loopcost.simulation.context import History, Progress, send, send_after_summary
from loopcost.simulation.prompts import Prompts

DEFAULT_SECONDS_PER_STEP = 15


class Plan(Struct, frozen=True, cache_hash=True):
    """All that decides a session's prompts. The model and its cache play no part.

    A plan with fewer `steps`, and all else the same, is the start of this one.
    """

    steps: int
    sized_for: int  # Over this many steps, a step adds `added` on average.
    initial: int
    added: int
    output: int  # A reply with its reasoning.
    seconds_per_step: int
    pauses: tuple[Pause, ...]
    pause_every: PauseEvery | None
    context: Context | None
    max_tool_output: int | None
    front_load: Decimal
    taper: Decimal
    warm: int
    so_far: SoFar | None

    @property
    def steps_done(self) -> int:
        return self.so_far.steps if self.so_far else 0

    def gaps(self) -> list[int]:
        """The seconds before each step."""
        gaps = [self.seconds_per_step] * self.steps
        for pause in self.pauses:
            if pause.before_step <= self.steps:
                gaps[pause.before_step - 1] += pause.seconds
        if every := self.pause_every:
            for index in range(every.steps, self.steps, every.steps):
                gaps[index] += every.seconds
        return gaps

    @property
    def idle_seconds(self) -> int:
        """The wait before the next step of a session under way."""
        if self.so_far and self.so_far.idle_seconds is not None:
            return self.so_far.idle_seconds
        return replace(self, steps=self.steps_done + 1).gaps()[-1]

    @property
    def duration(self) -> int:
        return sum(self.gaps()[self.steps_done :])

    @property
    def transcript_tokens(self) -> int:
        grown, so_far = self.grown(), self.so_far
        return grown[-1] + (so_far.prompt_tokens - grown[so_far.steps] if so_far else self.initial)

    @property
    def steps_between_cuts(self) -> int | None:
        """About how long the prompt grows before a strategy holds it back. None if it grows for ever."""
        match self.context:
            case Window(keep_steps=steps) | Restart(every_steps=steps):
                return steps
            case Compact(trigger_tokens=trigger):
                added = self.added if self.max_tool_output is None else self.output + self.max_tool_output
                return max(trigger - self.initial, 0) // max(min(added, self.added), 1)
        return None

    def grown(self) -> list[int]:
        """What the first n steps add to the history, for each n from 0."""
        added, steps, length = self.added, self.steps, self.sized_for
        if self.taper and added > self.output:
            grown = _tapered(self.output, added - self.output, length, self.taper, steps.bit_length())[: steps + 1]
        else:
            grown = list(range(0, added * steps + 1, added)) if added else [0] * (steps + 1)
        if self.front_load and length > 2:
            # A parabola through the first and last prompts, in whole tokens.
            bend, whole = self.front_load.as_integer_ratio()
            for n in range(1, min(steps, length) + 1):
                grown[n] += bend * added * (n - 1) * (length - n) // (whole * (length - 1))
        if self.max_tool_output is not None:
            cap = self.output + self.max_tool_output
            grown = list(accumulate([min(after - before, cap) for before, after in pairwise(grown)], initial=0))
        return grown

    def prompts(self) -> Prompts:
        gaps, so_far = self.gaps(), self.so_far
        if self.steps == self.steps_done:
            return Prompts(tokens=(), reusable=(), gaps=(), output=())
        gaps[0] = 0  # Whatever is warm is warm when the session starts.
        if so_far and so_far.idle_seconds is not None:
            gaps[so_far.steps] = so_far.idle_seconds
        history = History(
            initial=self.initial,
            grown=self.grown(),
            outputs=[self.output] * self.steps,
            gaps=gaps,
            warm=min(self.warm, self.initial),
            never_shrinks=not self.front_load,
        )
        if so_far is None:
            return send(history, self.context)
        progress = Progress(steps=so_far.steps, prompt=so_far.prompt_tokens)
        if so_far.compact_to_tokens is None:
            return send(history, self.context, progress)
        return send_after_summary(history, self.context, progress, so_far.compact_to_tokens)


@functools.lru_cache(maxsize=64)
def _tapered(reply: int, tool_output: int, sized_for: int, taper: Decimal, bits: int) -> list[int]:
    """What the first n steps add, for each n of so many `bits`. A preset's growth comes up again and again."""
    scale, power = tool_output * sized_for ** float(taper), 1 - float(taper)
    return [0, *(reply * n + round(scale * n**power) for n in range(1, min(2**bits, MAX_STEPS + 1)))]


def plan_of(session: Session, field: str) -> Plan:
    """`session` has been through `filled_in`."""

    def required(value: int | None, name: str) -> int:
        if value is None:
            raise Invalid("missing_field", f"Add {field}.{name}, or a preset that gives it.", f"{field}.{name}")
        return value

    steps = required(session.steps, "steps")
    plan = Plan(
        steps=steps,
        sized_for=steps,
        initial=required(session.initial_tokens, "initial_tokens"),
        added=required(session.added_tokens_per_step, "added_tokens_per_step"),
        output=required(session.output_tokens_per_step, "output_tokens_per_step")
        + (session.reasoning_tokens_per_step or 0),
        seconds_per_step=DEFAULT_SECONDS_PER_STEP if session.seconds_per_step is None else session.seconds_per_step,
        pauses=session.pauses,
        pause_every=session.pause_every,
        context=session.context,
        max_tool_output=session.max_tool_output_tokens,
        front_load=session.front_load or ZERO,
        taper=session.tool_output_taper or ZERO,
        warm=session.cache.warm_tokens or 0 if isinstance(session.cache, Cache) else 0,
        so_far=session.so_far,
    )
    if plan.front_load and plan.taper:
        detail = "front_load and tool_output_taper both shape the growth. Give one of them, or 0 for the other."
        raise Invalid("invalid_field", detail, f"{field}.front_load")
    if session.so_far:
        _check_progress(session.so_far, session, f"{field}.so_far")
    return plan


def _check_progress(so_far: SoFar, session: Session, field: str) -> None:
    for name, most in (("steps", None if session.steps_range else session.steps), ("max_steps", session.max_steps)):
        if most is not None and so_far.steps > most:
            detail = f"{so_far.steps:,} steps have run, and {name} is {most:,}. It counts from the session's start."
            raise Invalid("invalid_field", detail, f"{field}.steps")
    if so_far.prompt_tokens < (session.initial_tokens or 0):
        detail = f"Every prompt holds the {session.initial_tokens:,} initial tokens, so it cannot be smaller."
        raise Invalid("invalid_field", detail, f"{field}.prompt_tokens")
