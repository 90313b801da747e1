import random
from statistics import NormalDist, mean

import pytest

from tests.tools.accuracy.people import new_person


def test_a_balanced_sample_gives_the_textbook_variances():
    # Mean squares are 2 within and 16 between. So people vary by (16 - 2) / 2, and the centre by 16 / 4.
    expected = new_person("agent", {"agent": [[0, 2], [4, 6]]}, shrunk=False)
    assert (expected.centre, expected.variance) == pytest.approx((3, 2 + 7 + 4))


def test_an_agent_with_fewer_people_is_drawn_further_to_the_others():
    values = {"one": [[3, 5]], "four": [[2, 4], [4, 6], [2, 4], [4, 6]], "low": [[-1, 1], [0, 2]]}
    one, four = (new_person(agent, values, shrunk=True).centre for agent in ("one", "four"))
    assert 0.5 < one < four < 4


@pytest.mark.parametrize("shrunk", [False, True])
def test_the_deciles_hold_about_8_in_10_sessions_of_made_people(shrunk):
    chance = random.Random(14)

    def person(centre):
        habit = chance.gauss(centre, 1)
        return [chance.gauss(habit, 1) for _ in range(chance.randint(2, 20))]

    held = []
    for _ in range(500):
        centres = [chance.gauss(0, 1) for _ in range(3)]
        values = {agent: [person(centre) for _ in range(agent + 2)] for agent, centre in enumerate(centres)}
        expected = new_person(0, values, shrunk=shrunk)
        spread = NormalDist(expected.centre, expected.variance**0.5)
        held.append(mean(0.1 <= spread.cdf(value) <= 0.9 for value in person(centres[0])))
    assert 0.75 <= mean(held) <= 0.85
