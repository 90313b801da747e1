from decimal import Decimal

import pytest

from loopcost.scenario.model_kinds import UNKNOWN_MODEL
from tests.tools.accuracy.people import Sample, mean_over_people, variances
from tests.tools.accuracy.runs import Run


def runs_of(person, *steps):
    same = {"source": "made up", "agent": "agent", "model": "model", "kind": UNKNOWN_MODEL, "output": None}
    return [Run(person=person, steps=count, prompt=0, cache_read=0, bill=Decimal(0), **same) for count in steps]


def steps(run):
    return run.steps


def test_a_person_with_many_sessions_counts_as_five():
    sample = Sample(runs_of("busy", *[100] * 500) + runs_of("one", *[10] * 5) + runs_of("other", *[40] * 5))
    assert sample.mean(steps) == pytest.approx(50)
    assert sample.quantiles(steps, 0.1, 0.5, 0.9) == [10, 40, 100]


def test_the_dearest_person_counts_as_the_next_dearest():
    runs = [run for person, count in enumerate((1, 10, 20, 5000)) for run in runs_of(person, count)]
    assert mean_over_people(runs, steps) == 15


def test_a_balanced_sample_gives_the_textbook_variances():
    # Mean squares are 2 within and 16 between. So people vary by (16 - 2) / 2, and the centre by 16 / 4.
    people = [[0, 2], [4, 6]]
    found = variances([people])
    assert (found.luck, found.habit, found.of_centre(people)) == pytest.approx((2, 7, 4))
