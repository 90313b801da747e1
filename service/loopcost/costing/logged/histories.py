"""The one definition of a history: calls that each send the one before again, with more added."""

from collections.abc import Iterator
from itertools import pairwise

from loopcost.logs.calls import SUMMED, Call


def continues(previous: Call, call: Call) -> bool:
    return _continuations([previous, call], [previous.prompt, call.prompt])[0]


def sent_before(calls: list[Call], prompts: list[int]) -> list[int]:
    """For each call, how much of its prompt the call before it had sent, so that a cache could hold it."""
    rows = zip(_continuations(calls, prompts), prompts, prompts[1:], strict=False)
    return [0, *[(before if before < now else now) if goes_on else 0 for goes_on, before, now in rows]]


def histories(calls: list[Call]) -> Iterator[list[Call]]:
    history = calls[:1]
    for call, goes_on in zip(calls[1:], _continuations(calls, [call.prompt for call in calls]), strict=True):
        if not goes_on:
            yield history
            history = []
        history.append(call)
    yield history


def _continuations(calls: list[Call], prompts: list[int]) -> list[bool]:
    """For each call but the first, whether it extends the history of the one before it.

    A subagent, another model, another service tier or a sum of calls starts a new history. So does a prompt that
    shrinks by more than a fifth, which was cut. A smaller drop is only reasoning that the agent left out.
    """
    return [
        previous.thread == call.thread
        and previous.model == call.model
        and previous.service_tier == call.service_tier
        and not (previous.flags | call.flags) & SUMMED
        and 5 * now >= 4 * before
        for previous, call, before, now in zip(calls, calls[1:], prompts, prompts[1:], strict=False)
    ]


def gaps(calls: list[Call]) -> list[int]:
    """The seconds before each call. Calls with no time are taken to follow at once."""
    return [0, *(max(b.at - a.at, 0) if a.at is not None and b.at is not None else 0 for a, b in pairwise(calls))]
