"""Apply corrections.toml to the models of genai-prices."""

import tomllib
from datetime import date
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from loopcost.prices.table import Model, Period, Reroute

_REPLACED = ("retired_on", "deprecated", "rerouted", "title", "caveat", "specialist")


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
    title: str | None = None
    caveat: str | None = None
    specialist: bool | None = None


def corrections() -> list[Correction]:
    document = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return msgspec.convert(document["correction"], list[Correction])


def corrected(models: list[Model]) -> list[Model]:
    """A correction to a model that the list no longer has is passed over."""
    by_id = {model.id: model for model in models}
    for correction in corrections():
        changes = {name: value for name in _REPLACED if (value := getattr(correction, name)) is not None}
        for model_id in correction.models:
            if correction.follows:
                _add_moving_name(model_id, correction.follows, by_id)
            if model_id in by_id:
                by_id[model_id] = replace(by_id[model_id], **changes)
    return list(by_id.values())


def _add_moving_name(model_id: str, targets: tuple[_Target, ...], by_id: dict[str, Model]) -> None:
    provider, _, name = model_id.partition(":")
    if any(f"{provider}:{target.model}" not in by_id for target in targets):
        return
    periods: list[Period] = []
    for listed in [model for model in by_id.values() if model.provider == provider and name in model.aliases]:
        by_id[listed.id] = replace(listed, aliases=tuple(alias for alias in listed.aliases if alias != name))
    for target, end in zip(targets, [*(later.since for later in targets[1:]), None], strict=True):
        model = by_id[f"{provider}:{target.model}"]
        periods += model.prices_between(target.since, end)
    by_id[model_id] = replace(model, name=name, aliases=(), prices=tuple(periods))
