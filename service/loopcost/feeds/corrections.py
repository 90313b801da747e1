"""Apply corrections.toml: mend the models of genai-prices, and add those that no price list has yet."""

import functools
import tomllib
from datetime import date
from decimal import Decimal
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from loopcost.feeds.price_list import Skipped
from loopcost.prices.table import CORRECTION, Model, Period, Reroute

_REPLACED = ("retired_on", "deprecated", "rerouted", "title", "caveat", "specialist", "tool_use", "reasons")


class _Target(Struct, frozen=True, forbid_unknown_fields=True):
    model: str
    since: date | None = None


class Correction(Struct, frozen=True, forbid_unknown_fields=True):
    models: tuple[str, ...]
    reason: str
    retired_on: date | None = None
    deprecated: bool | None = None
    rerouted: Reroute | None = None
    follows: tuple[_Target, ...] = ()
    backdates: date | None = None
    title: str | None = None
    caveat: str | None = None
    specialist: bool | None = None
    tool_use: bool | None = None
    reasons: bool | None = None


class _Document(Struct, frozen=True, forbid_unknown_fields=True):
    correction: tuple[Correction, ...]
    addition: tuple[Model, ...] = ()


@functools.cache
def _document() -> _Document:
    text = Path(__file__).with_suffix(".toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text, parse_float=Decimal), _Document)


def corrections() -> tuple[Correction, ...]:
    return _document().correction


def additions() -> list[Model]:
    """Models that stand in a table only until a price list has them."""
    return [replace(model, origin=CORRECTION) for model in _document().addition]


def corrected(models: list[Model]) -> list[Model]:
    """A correction to a model that the list no longer has is passed over."""
    by_id = {model.id: model for model in models}
    for correction in corrections():
        changes = {name: value for name in _REPLACED if (value := getattr(correction, name)) is not None}
        for model_id in correction.models:
            if correction.follows:
                _move_name(model_id, correction, by_id)
            if model_id in by_id:
                by_id[model_id] = replace(_backdated(by_id[model_id], correction.backdates), **changes)
    return list(by_id.values())


def unread_moving_names(skipped: list[Skipped]) -> list[Skipped]:
    """A name that moves has no entry of its own, and cannot be priced if one of its models was skipped."""
    unread = {entry.name for entry in skipped}
    return [
        Skipped(name=name, reason="it follows a model that was skipped")
        for correction in corrections()
        for name in correction.models
        if name not in unread and any(f"{name.partition(':')[0]}:{t.model}" in unread for t in correction.follows)
    ]


def _backdated(model: Model, day: date | None) -> Model:
    if day is None or all(period.since != day for period in model.prices):
        return model
    periods = model.prices_between(day, None)
    return replace(model, prices=tuple(replace(p, since=None) if p.since == day else p for p in periods))


def _move_name(model_id: str, correction: Correction, by_id: dict[str, Model]) -> None:
    (provider, _, name), targets = model_id.partition(":"), correction.follows
    if any(f"{provider}:{target.model}" not in by_id for target in targets):
        return
    periods: list[Period] = []
    for listed in [model for model in by_id.values() if model.provider == provider and name in model.aliases]:
        by_id[listed.id] = replace(listed, aliases=tuple(alias for alias in listed.aliases if alias != name))
    for target, end in zip(targets, [*(later.since for later in targets[1:]), None], strict=True):
        model = by_id[f"{provider}:{target.model}"]
        periods += model.prices_between(target.since, end)
    if (own := by_id.get(model_id)) and own.aliases:  # They name the model that it first meant, and do not move.
        stays = replace(own, name=own.aliases[0], aliases=own.aliases[1:], retired_on=correction.retired_on)
        by_id.setdefault(stays.id, stays)
    sold = (period for period in periods if (period.since or date.min) < (correction.retired_on or date.max))
    by_id[model_id] = replace(own or model, name=name, aliases=(), prices=tuple(sold))
