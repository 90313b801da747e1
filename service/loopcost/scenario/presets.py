"""Measured values for what a session leaves out. `tests/tools/accuracy/fit_presets.py` writes presets.json."""

import functools
import math
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import astuple, replace

from loopcost.core.fields import MAX_TOKENS
from loopcost.core.refusals import Invalid
from loopcost.scenario.model_kinds import ModelKind
from loopcost.scenario.schema import Cache, Compact, Pause, Session

PRESETS_FILE = Path(__file__).with_suffix(".json")

_T = TypeVar("_T", Session, Cache)


class Preset(Struct, frozen=True, kw_only=True, omit_defaults=True, eq=False):
    agent: Session  # What holds on any model.
    families: dict[str, Session]  # The rest, by `ModelKind.family`: always the reply and the reasoning.
    hit_rates: dict[str, Decimal]  # By `ModelKind.cache`.
    measured_on: tuple[str, ...]  # The families that ran this agent's usual tasks. The others' figures are inferred.
    compacts_at: Decimal | None = None  # A share of the window. It lowers the trigger of the preset's `context`.
    # Each is a 90th percentile over the median: of one person's mean session, and of the preset's own error.
    people_spread: Decimal | None = None
    doubt: Decimal | None = None

    @functools.lru_cache(maxsize=1024)  # noqa: B019 - Presets live as long as the process.
    def on(self, kind: ModelKind | None) -> Session:
        """Without a model, what depends on one is left open."""
        if kind is None:
            return replace(self.agent, context=None)
        session = _filled(self.families[kind.family], self.agent)
        if not kind.reasons:
            added = (session.added_tokens_per_step or 0) - (session.reasoning_tokens_per_step or 0)
            session = replace(session, added_tokens_per_step=added, reasoning_tokens_per_step=0)
        context = session.context
        if isinstance(context, Compact) and self.compacts_at:
            context = replace(context, trigger_tokens=min(context.trigger_tokens, int(kind.window * self.compacts_at)))
        cache = replace(self.agent.cache or Cache(), hit_rate=self.hit_rates[kind.cache])
        return replace(session, context=context, cache=cache, pauses=session.pauses or self.agent.pauses)


@functools.cache
def presets() -> dict[str, Preset]:
    return msgspec.json.decode(PRESETS_FILE.read_bytes(), type=dict[str, Preset])


def filled_in(session: Session, kind: ModelKind | None, field: str) -> Session:
    """The session with the median of its `steps_range`, and with its preset's values for what it leaves out."""
    preset = presets()[session.preset].on(kind) if session.preset else None
    if session.steps_range:
        few, many = session.steps_range
        if session.steps is None:
            session = replace(session, steps=(math.isqrt(4 * few * many) + 1) // 2)  # The geometric mean, rounded.
        elif not few <= session.steps <= many:
            if session.steps_range not in (own.steps_range for own in _sessions_of(session.preset)):
                detail = f"{field}.steps is the median, so it must lie within steps_range: from {few} to {many}."
                raise Invalid("invalid_field", detail, f"{field}.steps")
            # An echoed scenario whose steps were changed afterwards. They win over the preset's range.
            session = replace(session, steps_range=None, size_spread=None, growth_taper=None)
    return with_preset(session, preset) if preset else session


def with_preset(given: Session, preset: Session) -> Session:
    """A preset fills only what is left out, inside `cache` too."""
    whole, preset = preset, _without_what_is_replaced(given, preset)
    session = _filled(given, preset)

    cache = preset.cache if given.cache is UNSET else given.cache
    if isinstance(given.cache, Cache) and isinstance(preset.cache, Cache):
        cache = _filled(given.cache, preset.cache)
    added, initial, context = given.added_tokens_per_step, session.initial_tokens, session.context
    if added is None and preset.output_tokens_per_step is not None:
        added = min(_written(session) + _tool_output(whole, session.steps), MAX_TOKENS)
    if so_far := given.so_far:
        if given.initial_tokens is None and initial:
            initial = min(initial, so_far.prompt_tokens)
        if so_far.idle_seconds is None and preset.pause_every:  # Nothing says that one of its pauses is under way.
            so_far = replace(so_far, idle_seconds=session.seconds_per_step)
    if (
        given.context is None
        and isinstance(context, Compact)
        and context.trigger_tokens < (initial or 0) + 2 * context.summary_tokens
    ):
        context = None  # It would leave no room to work in.
    return replace(
        session,
        initial_tokens=initial,
        added_tokens_per_step=added,
        cache=cache,
        context=context,
        pauses=given.pauses or preset.pauses,
        so_far=so_far,
    )


def _without_what_is_replaced(given: Session, preset: Session) -> Session:
    """Some of a caller's fields stand for others of the preset's too."""
    if given.steps is not None:
        preset = replace(preset, steps_range=None)
    if given.added_tokens_per_step is not None or (given.steps and not given.steps_range):
        preset = replace(preset, size_spread=None)  # It only widens a range of guessed sizes.
    if given.output_tokens_per_step is not None:  # A reply that the caller sized may already count its reasoning.
        preset = replace(preset, reasoning_tokens_per_step=None)
    if given.front_load is not None:  # The caller has shaped the growth in another way.
        preset = replace(preset, tool_output_taper=None)
    if given.pauses or given.pause_every:
        preset = replace(preset, pauses=(), pause_every=None)
    sizes = (given.initial_tokens, given.added_tokens_per_step, given.output_tokens_per_step)
    if None not in (*sizes, given.seconds_per_step):  # So a stored `scenario` keeps its bill when a preset gains these.
        preset = replace(preset, pauses=(), pause_every=None, context=None)
    return preset


def is_presets_own(pauses: tuple[Pause, ...], preset: str | None) -> bool:
    return any(pauses == own.pauses for own in _sessions_of(preset))


def growth_at(steps: int, session: Session) -> int:
    """What a step adds, under a `growth_taper`, if the session runs this many steps instead of its own."""
    added = session.added_tokens_per_step or 0
    if session.steps and session.growth_taper:
        return round(added * math.pow(session.steps / steps, float(session.growth_taper)))
    return added


def _written(session: Session) -> int:
    return (session.output_tokens_per_step or 0) + (session.reasoning_tokens_per_step or 0)


def _tool_output(preset: Session, steps: int | None) -> int:
    """The mean of a step, in a session of this many steps."""
    tokens = max((preset.added_tokens_per_step or 0) - _written(preset), 0)
    if steps and preset.steps and preset.tool_output_taper:
        return round(tokens * math.pow(preset.steps / steps, float(preset.tool_output_taper)))
    return tokens


def _sessions_of(name: str | None) -> list[Session]:
    return [presets()[name].agent, *presets()[name].families.values()] if name else []


def _filled(given: _T, defaults: _T) -> _T:
    stated = zip(given.__struct_fields__, astuple(given), astuple(defaults), strict=True)
    return replace(given, **{name: value for name, own, value in stated if own is None and value is not None})
