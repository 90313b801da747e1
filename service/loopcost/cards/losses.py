"""Which rates a card drops: it replaces all the prices of a model, and not only those that it gives."""

from datetime import date

from msgspec import Struct
from msgspec.structs import asdict

from loopcost.cards.models import first_day
from loopcost.core.money import plain
from loopcost.prices.table import STANDARD, Model, Period


class Loss(Struct, frozen=True):
    label: str  # The model's first row.
    under: Model  # The catalog's model, or another card's.
    since: date | None  # The day that they go, if it is still to come.
    dropped: list[str]


def period_on(model: Model, day: date, service_tier: str = STANDARD) -> Period | None:
    started = [p for p in model.prices if p.service_tier == service_tier and (p.since or date.min) <= day]
    latest = max(started, key=lambda period: period.since or date.min, default=None)
    return latest if latest and day < (latest.until or date.max) else None


def loss(model: Model, under: Model, label: str, today: date) -> Loss | None:
    start = first_day(model)
    day = max(start, today)
    dropped = []
    for tier in dict.fromkeys(period.service_tier for period in under.prices):
        if old := period_on(under, day, tier):
            dropped += _dropped_from(old, period_on(model, day, tier))
        elif any(p.service_tier == tier and (p.since or date.min) > day for p in under.prices) and tier != STANDARD:
            dropped.append(f"the {tier} rates that are still to come")
    changes = {period.since for period in under.prices if period.since and period.service_tier == STANDARD}
    dropped += [f"the prices from {change}" for change in sorted(changes) if change > day]
    if past := [change for change in changes if start < change <= day]:
        dropped.append(f"the prices before {max(past)}")
    return Loss(label=label, under=under, since=day if day > today else None, dropped=dropped) if dropped else None


def _dropped_from(old: Period, new: Period | None) -> list[str]:
    if new is None:
        return [f"the {old.service_tier} rates"]
    tier = "" if old.service_tier == STANDARD else f"{old.service_tier} "
    dropped = [
        f"{tier}{column} {plain(rate)}"
        for column, rate in asdict(old.rates).items()
        if rate is not None and getattr(new.rates, column) is None
    ]
    kept = {above.above_tokens for above in new.tiers}
    dropped += [f"the {tier}rates above {t.above_tokens:,} tokens" for t in old.tiers if t.above_tokens not in kept]
    return dropped + ([f"the {tier}rates of peak hours"] if old.peak_hours else [])
