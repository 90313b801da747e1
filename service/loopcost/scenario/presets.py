"""Measured values for what a session leaves out. `tests/tools/accuracy/fit_presets.py` writes presets.json."""

import functools
import math
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import asdict, replace

from loopcost.core.refusals import Invalid
from loopcost.scenario.model_kinds import ModelKind
from loopcost.scenario.schema import Cache, Session

PRESETS_FILE = Path(__file__).with_suffix(".json")

_T = TypeVar("_T", Session, Cache)


class Preset(Struct, frozen=True, kw_only=True, omit_defaults=True):
    agent: Session  # What holds on any model.
    families: dict[str, Session]  # The rest, by `ModelKind.family`: always the reply and the reasoning.
    hit_rates: dict[str, Decimal]  # By `ModelKind.cache`.
    measured_on: tuple[str, ...]  # The families that ran this agent's usual tasks. The others' figures are inferred.
    # The agent's own `size_spread` is part of not knowing the person. A caller who knows their steps needs less.
    size_spread_with_stated_range: Decimal | None = None

    def on(self, kind: ModelKind | None) -> Session:
        """Without a model, what depends on one is left open."""
        if kind is None:
            return self.agent
        session = _filled(self.families[kind.family], self.agent)
        return replace(
            session,
            reasoning_tokens_per_step=session.reasoning_tokens_per_step if kind.reasons else 0,
            cache=replace(self.agent.cache or Cache(), hit_rate=self.hit_rates[kind.cache]),
        )


@functools.cache
def presets() -> dict[str, Preset]:
    return msgspec.json.decode(PRESETS_FILE.read_bytes(), type=dict[str, Preset])


def filled_in(session: Session, kind: ModelKind | None, field: str) -> Session:
    """The session with the median of its `steps_range`, and with its preset's values for what it leaves out."""
    preset = presets()[session.preset].on(kind) if session.preset else None
    if session.steps_range:
        if preset and session.preset and (spread := presets()[session.preset].size_spread_with_stated_range):
            preset = replace(preset, size_spread=spread)
        few, many = session.steps_range
        if session.steps is None:
            session = replace(session, steps=(math.isqrt(4 * few * many) + 1) // 2)  # The geometric mean, rounded.
        elif not few <= session.steps <= many:
            if preset is None or preset.steps_range != session.steps_range:
                detail = f"{field}.steps is the median, so it must lie within steps_range: from {few} to {many}."
                raise Invalid("invalid_field", detail, f"{field}.steps")
            # An echoed scenario whose steps were changed afterwards. They win over the preset's range.
            session = replace(session, steps_range=None, size_spread=None, growth_taper=None)
    return with_preset(session, preset) if preset else session


def with_preset(session: Session, preset: Session) -> Session:
    """A preset fills only what is left out, inside `cache` too."""
    if session.steps is not None:
        preset = replace(preset, added_tokens_per_step=growth_at(session.steps, preset), steps_range=None)
    if session.added_tokens_per_step is not None or (session.steps and not session.steps_range):
        preset = replace(preset, size_spread=None, growth_taper=None)  # They only shape a range of guessed sizes.
    if session.output_tokens_per_step is not None:  # A reply that the caller sized may already count its reasoning.
        preset = replace(preset, reasoning_tokens_per_step=None)
    cache = preset.cache if session.cache is UNSET else session.cache
    if isinstance(session.cache, Cache) and isinstance(preset.cache, Cache):
        cache = _filled(session.cache, preset.cache)
    return replace(_filled(session, preset), cache=cache)


def growth_at(steps: int, session: Session) -> int | None:
    """What a step adds if the session runs this many steps instead of its own."""
    added = session.added_tokens_per_step
    if added and session.steps and session.growth_taper:
        return round(added * math.pow(session.steps / steps, float(session.growth_taper)))
    return added


def _filled(given: _T, defaults: _T) -> _T:
    return replace(given, **{name: getattr(defaults, name) for name, v in asdict(given).items() if v is None})
