"""Split a scenario into the agents that can each be set up in their own way, and put it together again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from loopcost.scenario.schema import ModelChoice, Scenario, Subagent


class AdvisedAgent(Struct, frozen=True, kw_only=True, eq=False):
    """The main agent, one kind of subagent, or the sessions of a mix that run on one model.

    The sessions of a mix share their settings, because nobody knows beforehand which of them will run long or pause.
    """

    name: str
    field: Literal["session", "subagents", "mix"]
    positions: tuple[int, ...]  # In that field's list.
    work: tuple[Subagent, ...]  # A Subagent is a count, a model, a session and a status line, which fits all three.


def agents_of(scenario: Scenario) -> Iterator[AdvisedAgent]:
    if scenario.session or scenario.status_line:
        main = Subagent(session=scenario.session, status_line=scenario.status_line)
        yield AdvisedAgent(name="the main agent", field="session", positions=(0,), work=(main,))
    for position, subagent in enumerate(scenario.subagents):
        name = f"subagent {position + 1}" if len(scenario.subagents) > 1 else "the subagent"
        yield AdvisedAgent(name=name, field="subagents", positions=(position,), work=(subagent,))
    by_model: defaultdict[ModelChoice | None, list[int]] = defaultdict(list)
    for position, entry in enumerate(scenario.mix):
        by_model[entry.model or scenario.model].append(position)
    for model, positions in by_model.items():
        name = model if isinstance(model, str) else "the model at your rates"
        entries = [scenario.mix[position] for position in positions]
        yield AdvisedAgent(
            name=name if len(by_model) > 1 else "the mix",
            field="mix",
            positions=tuple(positions),
            work=tuple(Subagent(count=entry.count, model=entry.model, session=entry.session) for entry in entries),
        )


def with_agents(scenario: Scenario, changed: Iterable[AdvisedAgent]) -> Scenario:
    subagents, mix = list(scenario.subagents), list(scenario.mix)
    for agent in changed:
        for position, work in zip(agent.positions, agent.work, strict=True):
            if agent.field == "session":
                scenario = replace(scenario, session=work.session, status_line=work.status_line)
            elif agent.field == "subagents":
                subagents[position] = work
            else:
                mix[position] = replace(mix[position], session=work.session)
    return replace(scenario, subagents=tuple(subagents), mix=tuple(mix))
