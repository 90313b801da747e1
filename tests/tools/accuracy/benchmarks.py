"""What the runs that are no person's say about each family of models, and about each kind of cache."""

from statistics import geometric_mean, median

from tests.tools.accuracy import sizes
from tests.tools.accuracy.people import Sample
from tests.tools.accuracy.runs import generation, grouped

FEWEST_RUNS = 5  # An agent's own figure for a family of models needs this many.


class Benchmarks:
    def __init__(self, runs):
        runs = [run for run in runs if not run.person and run.agent != "support-agent"]
        cells = grouped((run for run in runs if run.output), "agent", "generation")
        self._outputs = {cell: _over_models(seen) for cell, seen in cells.items() if len(seen) >= FEWEST_RUNS}
        # An output is taken as its agent's level times its family's. They are least squares on logarithms, by turns.
        outputs, levels = self._outputs.items(), {family: 1 for _, family in self._outputs}
        for _ in range(20):
            agents = {a: geometric_mean(v / levels[f] for (b, f), v in outputs if b == a) for (a, _), _ in outputs}
            levels = {f: geometric_mean(v / agents[a] for (a, g), v in outputs if g == f) for f in levels}
        self._agents, self._levels = agents, levels
        self._reasoned = [run for run in runs if run.source == "calls" and run.reasoning]
        self._hit_rates = {
            cell: median(sizes.hit_rate(Sample(own)) for own in grouped(seen, "model").values())
            for cell, seen in grouped((run for run in runs if run.could_read), "agent", "kind.cache").items()
            if len(seen) >= FEWEST_RUNS
        }

    def level(self, family):
        """How much a family writes, against the others."""
        return self._levels[generation(family)]

    def output(self, agent, family):
        return self._outputs.get((agent, generation(family))) or self._agents[agent] * self.level(family)

    def reasoning_share(self, family):
        """Claude does not report its thinking apart, so that stays in its reply."""
        if family.startswith("claude"):
            return 0
        own = [run for run in self._reasoned if run.kind.family == family]
        return median(run.reasoning / run.output for run in (own if len(own) >= FEWEST_RUNS else self._reasoned))

    def hit_rate(self, agent, cache):
        """The agent's own on this cache, or else other agents' on it, or else that of every cache but Claude's."""
        others = [rate for (_, kind), rate in self._hit_rates.items() if kind == cache]
        implicit = [rate for (_, kind), rate in self._hit_rates.items() if kind != "claude"]
        return self._hit_rates.get((agent, cache)) or median(others or implicit)


def _over_models(runs):
    """Each model has one vote, however many runs it has."""
    return geometric_mean(median(run.output for run in own) for own in grouped(runs, "model").values())
