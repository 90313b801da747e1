"""Apply corrections.toml: mend the models of genai-prices, and add those that no price list has yet."""

import functools
import tomllib
from datetime import date
from decimal import Decimal
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from loopcost.feeds.price_list import Skipped
from loopcost.prices.table import CORRECTION, Model, Period, Reroute

_NOT_OF_THE_MODEL = ("models", "reason", "follows", "backdates")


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
    aliases: tuple[str, ...] | None = None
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


def corrected(models: list[Model], skipped: list[Skipped]) -> tuple[list[Model], list[Skipped]]:
    """A correction to a model that the list no longer has is passed over.

    A name that follows a skipped model is skipped too, so that a stored table keeps the prices that it has for it.
    """
    by_id, unread = {model.id: model for model in models}, {entry.name for entry in skipped}
    for correction in corrections():
        changes = {n: v for n, v in asdict(correction).items() if v is not None and n not in _NOT_OF_THE_MODEL}
        for model_id in correction.models:
            if any(f"{model_id.partition(':')[0]}:{target.model}" in unread for target in correction.follows):
                by_id.pop(model_id, None)
                if model_id not in unread:
                    skipped = [*skipped, Skipped(name=model_id, reason="it follows a model that was skipped")]
            elif correction.follows:
                _move_name(model_id, correction, by_id)
            if model_id in by_id:
                by_id[model_id] = replace(_backdated(by_id[model_id], correction.backdates), **changes)
    return list(by_id.values()), skipped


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
    sold = (period for period in periods if (period.since or date.min) < (correction.retired_on or date.max))
    by_id[model_id] = replace(by_id.get(model_id, model), name=name, aliases=(), prices=tuple(sold))
