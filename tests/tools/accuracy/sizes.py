"""What a sample of runs says about a session: its steps, sizes, cache hits, waits and compactions."""

import functools
from decimal import Decimal
from itertools import accumulate, pairwise
from math import dist
from operator import itemgetter
from statistics import linear_regression, median, median_low

from msgspec import Struct

from loopcost.prices.cache_rules import HOUR
from loopcost.scenario.schema import Compact, Pause, PauseEvery
from tests.tools.accuracy.people import Sample, has_enough_people
from tests.tools.accuracy.runs import grouped

_LONG_WAIT = 300
_FEWEST_RUNS = 5  # That reach a step, for its growth to count.
_HOUR_PAUSES = 4  # Few sessions outlast them.


class Growth(Struct, frozen=True, kw_only=True):
    """The tool output of the first n steps is `scale × n ** (1 − taper)`."""

    first_step: float  # The part of the first prompt that is not initial.
    scale: float
    taper: Decimal

    def tool_output(self, steps):
        """A step's, as a mean over this many."""
        return self.scale * steps ** -float(self.taper)


def steps(sample):
    few, usual, many = sample.quantiles(lambda run: run.steps, 0.1, 0.5, 0.9)
    return {"steps": usual, "steps_range": (few, many)}


def output(sample):
    """A step's mean output, with its reasoning."""
    return sample.ratio(lambda run: run.output and run.output * run.steps, lambda run: run.output and run.steps)


def first_prompt(sample):
    return sample.mean(lambda run: run.calls[0].prompt)


def mean_growth(run):
    return round((run.calls[-1].prompt - run.calls[0].prompt) / (run.steps - 1))


def growth(sample):
    """The curve that comes closest, in relative terms, to the mean prompt at steps 1, 2, 4, 8 and so on."""
    spans = [span for span in range(16) if sum(len(_growth(run)) > span for run in sample.runs) >= _FEWEST_RUNS]
    added = [2**span * _growth_in(sample, span) for span in spans]
    first_step = added[0]  # No log shows how much of the first prompt the first step added. It is taken as the second.
    initial, written = first_prompt(sample) - first_step, output(sample)
    prompts = {2**index: initial + grown for index, grown in enumerate(accumulate(added, initial=first_step))}

    def fitted(taper):
        shape = [step ** (1 - float(taper)) / prompt for step, prompt in prompts.items()]
        tools = [(prompt - initial - written * step) / prompt for step, prompt in prompts.items()]
        scale = max(linear_regression(shape, tools, proportional=True).slope, 0)
        return dist([scale * each for each in shape], tools), Growth(first_step=first_step, scale=scale, taper=taper)

    return min((fitted(Decimal(hundredths) / 100) for hundredths in range(100)), key=itemgetter(0))[1]


def _growth_in(sample, span):
    def part(index):
        return lambda run: _growth(run)[span][index] if span < len(_growth(run)) else None

    return sample.ratio(part(0), part(1))


@functools.cache
def _growth(run):
    """For step 2, steps 3 and 4, steps 5 to 8 and so on: the tokens that they added, and how many they are."""
    added = [None if call.after_compaction else call.prompt - before.prompt for before, call in pairwise(run.calls)]
    spans = (added[2**span - 1 : 2 ** (span + 1) - 1] for span in range(len(added).bit_length()))
    return [(sum(filter(None, span)), len(span) - span.count(None)) for span in spans]


def from_totals(runs, few, many):
    """(initial tokens, growth). A run's mean prompt is `initial + growth × (steps + 1) / 2`."""
    usual = {count: own for count, own in grouped(runs, "steps").items() if few <= count <= many}
    mean_prompts = [median(run.prompt / count for run in own) for count, own in usual.items()]
    added, initial = linear_regression([(count + 1) / 2 for count in usual], mean_prompts)
    return round(initial), round(added)


def hit_rate(sample):
    return sample.ratio(lambda run: run.cache_read, lambda run: run.could_read)


def seconds_per_step(sample):
    return sample.median(lambda run: _waits(run)[0])


def pauses(sample):
    """Waits of over five minutes and of over an hour, each as often as in the sample, and of their median length."""

    def every(kind):
        return round(sample.ratio(lambda run: run.steps - 1, lambda run: len(_waits(run)[kind])))

    def seconds(kind):
        return round(sample.median(lambda run: median_low(_waits(run)[kind] or [None])), -1)

    hours_apart, hours = every(2), seconds(2)
    return {
        "pause_every": PauseEvery(steps=every(1), seconds=seconds(1)),
        # Each stands in the middle of the steps that it is the pause of.
        "pauses": tuple(
            Pause(before_step=hours_apart // 2 + count * hours_apart, seconds=hours) for count in range(_HOUR_PAUSES)
        ),
    }


@functools.cache
def _waits(run):
    """The median wait, those of five minutes to an hour, and the longer ones."""
    waits = [call.at - before.at for before, call in pairwise(run.calls)]
    return (
        median_low(waits or [None]),
        [wait for wait in waits if _LONG_WAIT < wait <= HOUR],
        [wait for wait in waits if wait > HOUR],
    )


def compaction(runs, everyone, at_the_latest):
    """The median compaction. Where few people met one, the agent waits for the window, and summarises as others do."""
    compacted = [run for run in runs if _compaction(run)]
    is_usual = has_enough_people(compacted)
    sample = Sample(compacted if is_usual else [run for run in everyone if _compaction(run)])
    trigger, summary = (round(sample.median(lambda run, part=part: _compaction(run)[part]), -3) for part in (0, 1))
    return Compact(trigger_tokens=trigger if is_usual else at_the_latest, summary_tokens=summary)


@functools.cache
def _compaction(run):
    """The prompt before the run's first compaction, and what the prompt after it had beyond the run's first."""
    for before, call in pairwise(run.calls):
        if call.after_compaction:
            return before.prompt, call.prompt - run.calls[0].prompt
    return None
