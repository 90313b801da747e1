"""Context strategies: how much of the history each step sends, and how much of that is unchanged."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, islice
from operator import sub

from msgspec import Struct

from loopcost.scenario.schema import Compact, Context, Mask, Restart, Window
from loopcost.simulation.prompts import Prompts


class Progress(Struct, frozen=True):
    """Where a session under way stands."""

    steps: int
    prompt: int


class History(Struct, frozen=True):
    initial: int
    grown: Sequence[int]  # grown[n] is the size of the first n steps' blocks.
    outputs: Sequence[int]  # Each reply with its reasoning. Both stay in the history.
    gaps: Sequence[int]
    warm: int  # The first call's reusable prefix.
    never_shrinks: bool = False  # A logged prompt may.

    @property
    def steps(self) -> range:
        return range(1, len(self.grown))

    def one_call_a_step(self, tokens: list[int], reusable: list[int]) -> Prompts:
        return Prompts(tokens=tokens, reusable=reusable, gaps=self.gaps, output=self.outputs, steps=self.steps)


def send(history: History, context: Context | None, so_far: Progress | None = None) -> Prompts:
    """The calls of every step, or of those after `so_far`."""
    grown = history.grown
    match context:
        case None:
            return _resumed(_window(history, len(history.steps)), history, so_far)
        case Window():
            return _resumed(_window(history, context.keep_steps), history, so_far)
        case Mask():
            return _resumed(_mask(history, context.keep_steps, context.every_steps), history, so_far)
        case Compact(trigger_tokens=trigger):

            def too_large(step: int, base: int) -> int:
                room = trigger - base
                if history.never_shrinks:
                    return bisect_right(grown, room, step)
                for later, size in enumerate(islice(grown, step, None), step):
                    if size > room:
                        return later
                return len(grown)

            return _summarise(history, context.summary_tokens, too_large, so_far)
        case Restart(every_steps=every):
            return _summarise(history, context.notes_tokens, lambda step, _: step + (1 - step) % every, so_far)


def send_after_summary(history: History, context: Context | None, so_far: Progress, summary: int) -> Prompts:
    """As `send`, with one more call at once, which replaces the history so far with a summary."""
    rest = send(history, context, Progress(steps=so_far.steps, prompt=history.initial + summary))
    return Prompts(
        tokens=[so_far.prompt, *rest.tokens],
        reusable=[so_far.prompt, history.initial, *rest.reusable[1:]],
        gaps=[rest.gaps[0], 0, *rest.gaps[1:]],
        output=[summary, *rest.output],
        steps=[rest.steps[0], *rest.steps],
    )


def _resumed(whole: Prompts, history: History, so_far: Progress | None) -> Prompts:
    """The real prompt may differ from the simulated one. It grows from where it is until the history is next cut.

    That cut drops whatever it held beyond the simulated prompt, and no cut makes a prompt larger.
    """
    if so_far is None:
        return whole
    done, previous = so_far.steps, so_far.prompt
    base, excess = previous - history.grown[done], previous - whole.tokens[done - 1]
    tokens, reusable = [], []
    is_cut = False
    for row in range(done, len(whole.tokens)):
        prefix, uncut = previous, base + history.grown[row + 1]
        if whole.reusable[row] < whole.tokens[row - 1]:
            prefix = history.initial if excess > 0 and not is_cut else min(whole.reusable[row], previous)
            is_cut = True
        previous = min(whole.tokens[row], uncut) if is_cut else uncut
        tokens.append(previous)
        reusable.append(prefix)
    return Prompts(
        tokens=tokens, reusable=reusable, gaps=whole.gaps[done:], output=whole.output[done:], steps=whole.steps[done:]
    )


def _window(history: History, keep: int) -> Prompts:
    initial, grown = history.initial, history.grown
    whole = [initial + size for size in grown[1 : keep + 1]]
    sliding = [initial + size - dropped for size, dropped in zip(grown[keep + 1 :], grown[1:], strict=False)]
    return history.one_call_a_step(whole + sliding, [history.warm, *whole[:-1], *[initial] * len(sliding)])


def _mask(history: History, keep: int, every: int) -> Prompts:
    initial, grown, outputs = history.initial, history.grown, history.outputs
    blocks = map(sub, grown[1:], grown)
    replies = list(accumulate(map(min, blocks, [outputs[0], *outputs]), initial=0))  # Each starts its block.
    tokens, reusable = [], []
    masked = removed = 0
    prefix = history.warm
    for step in history.steps:
        if step - keep - masked >= every:
            for block in range(masked + 1, masked + every + 1):
                # The prompt first differs after the reply of the first block that had tool output to lose.
                if grown[block] - replies[block] > removed:
                    prefix = initial + replies[block]
                    break
            masked += every
            removed = grown[masked] - replies[masked]
        reusable.append(prefix)
        prefix = initial + grown[step] - removed
        tokens.append(prefix)
    return history.one_call_a_step(tokens, reusable)


def _summarise(history: History, summary: int, next_due: Callable[[int, int], int], so_far: Progress | None) -> Prompts:
    """Step n sends `base + grown[n]`. `next_due(step, base)` is the first step from `step` on that needs a summary."""
    initial, grown, end = history.initial, history.grown, len(history.grown)
    step, base, previous = 1, initial, history.warm
    if so_far:
        step, base, previous = so_far.steps + 1, so_far.prompt - grown[so_far.steps], so_far.prompt
    tokens: list[int] = []
    reusable: list[int] = []
    gaps: list[int] = []
    outputs: list[int] = []
    steps: list[int] = []
    due = next_due(max(step, 2), base)
    while step < end:
        waits = [history.gaps[step - 1]]
        if step == due:
            for column, value in ((tokens, previous), (reusable, previous), (outputs, summary), (steps, step)):
                column.append(value)
            base, previous, waits = initial + summary - grown[step - 1], initial, [*waits, 0]
            due = next_due(step + 1, base)
        stop = min(due, end)
        sent = [base + size for size in grown[step:stop]]
        tokens += sent
        reusable += [previous, *sent[:-1]]
        gaps += [*waits, *history.gaps[step : stop - 1]]
        outputs += history.outputs[step - 1 : stop - 1]
        steps += range(step, stop)
        step, previous = stop, sent[-1]
    return Prompts(tokens=tokens, reusable=reusable, gaps=gaps, output=outputs, steps=steps)
