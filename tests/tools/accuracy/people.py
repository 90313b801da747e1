"""What to expect of a person who was never seen: a random-effects model, fitted by the method of moments.

A value is its agent's centre, plus its person's habit, plus its session's luck. Each agent has few people, so the
variances of habit and luck are pooled over all agents. Values come as `{agent: [one person's values, ...]}`.
"""

from statistics import fmean, variance

from msgspec import Struct


class Normal(Struct, frozen=True, kw_only=True):
    centre: float
    variance: float


def _variances(values):
    """Between the sessions of one person, and between the people of one agent."""
    everyone = [own for people in values.values() for own in people]
    within = sum(_squares(own) for own in everyone) / sum(len(own) - 1 for own in everyone)
    excess = sessions = 0
    for people in values.values():
        pooled = [value for own in people for value in own]
        excess += _squares(pooled) - sum(map(_squares, people)) - (len(people) - 1) * within
        sessions += len(pooled) - sum(len(own) ** 2 for own in people) / len(pooled)
    return within, max(excess / sessions, 0)


def new_person(agent, values, *, shrunk):
    """A session of a new person. Its variance adds luck, habit and the doubt about the agent's centre.

    If `shrunk`, the centre is drawn towards that of all agents, and the more so the fewer people it rests on.
    """
    within, between = _variances(values)
    centres = {
        name: _combined([Normal(centre=fmean(own), variance=between + within / len(own)) for own in people])
        for name, people in values.items()
    }
    known = centres[agent]
    if shrunk:
        of_agents = [each.centre for each in centres.values()]
        known = _combined([known, Normal(centre=fmean(of_agents), variance=variance(of_agents))])
    return Normal(centre=known.centre, variance=within + between + known.variance)


def _combined(estimates):
    weights = [1 / each.variance for each in estimates]
    return Normal(centre=fmean([each.centre for each in estimates], weights), variance=1 / sum(weights))


def _squares(values):
    centre = fmean(values)
    return sum((value - centre) ** 2 for value in values)
