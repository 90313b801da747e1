"""What a price list does to one model: which figures it moves, and what it takes away."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import asdict

from loopcost.core.money import plain
from loopcost.prices.table import STANDARD, Model, PeakHours, Period, Rates

LIMITS = ("context_window", "max_input_tokens", "max_output_tokens")
_FACTS = ("aliases", "retired_on", "tool_use", "reasons", *LIMITS)
_LONG_CONTEXT, _PEAK = "long-context rates", "peak rates"


class Move(Struct, frozen=True):
    """One figure of a model, before and after."""

    name: str
    kinds: tuple[str, ...]  # Such as "batch rates" and "long-context rates". Empty for a base rate.
    day: date
    before: Decimal
    after: Decimal

    @property
    def factor(self) -> Decimal:
        low, high = sorted((self.before, self.after))
        return high / low if low else Decimal("Infinity")

    def __str__(self) -> str:
        where = f" in its {' and '.join(self.kinds)}" if self.kinds else ""
        when = "" if self.day == date.min else f" from {self.day}"
        return f"{self.name}{where} goes from {plain(self.before)} to {plain(self.after)}{when}"


def moves(old: Model, new: Model, first_day: date) -> Iterator[Move]:
    """Every figure that differs, on any day from the first, on any service tier, at any hour and prompt size."""
    for name in LIMITS:
        before, after = getattr(old, name), getattr(new, name)
        if before and after and before != after:
            yield Move(name=name, kinds=(), day=date.min, before=Decimal(before), after=Decimal(after))
    if old.prices == new.prices:
        return
    for day in _days(first_day, old, new):
        was, now = _in_force(old, day), _in_force(new, day)
        for tier in sorted(was.keys() & now.keys()):
            for name, kinds, before, after in _figures(was[tier], now[tier]):
                if before is not None and after is not None and before != after:
                    yield Move(name=name, kinds=kinds, day=day, before=Decimal(before), after=Decimal(after))


def parts(model: Model, today: date) -> set[str]:
    """What the model has that a list could take away."""
    found = {name for name in _FACTS if getattr(model, name)}
    days = [period.since for period in model.prices if period.since and period.service_tier == STANDARD]
    found |= {"price history" if day <= today else "scheduled prices" for day in days}
    return found.union(*(_priced_on(model, day) for day in _days(today, model)))


def lost_parts(old: Model, new: Model, today: date) -> set[str]:
    """A part is lost too if it only ends on a later day."""
    ending = (_priced_on(old, day) - _priced_on(new, day) for day in _days(today, old, new))
    return (parts(old, today) - parts(new, today)).union(*ending)


def _in_force(model: Model, day: date) -> dict[str, Period]:
    begun = [period for period in model.prices if (period.since or date.min) <= day]
    latest = {period.service_tier: period for period in sorted(begun, key=lambda period: period.since or date.min)}
    return {tier: period for tier, period in latest.items() if period.until is None or day < period.until}


def _days(first: date, *models: Model) -> list[date]:
    days = {day for model in models for period in model.prices for day in (period.since, period.until)}
    return sorted({first} | {day for day in days if day and day > first})


def _priced_on(model: Model, day: date) -> set[str]:
    """Rates from the second source are left out: they go whenever the two sources disagree about the others."""
    found = set()
    for tier, period in _in_force(model, day).items():
        if period.origin:
            continue
        listed = asdict(period.rates) | {_LONG_CONTEXT: period.tiers or None, _PEAK: period.peak_hours or None}
        del listed["cache_write_12h_per_mtok"]
        prefix = "" if tier == STANDARD else f"{tier} "
        found |= {f"{tier} rates", *(prefix + name for name, value in listed.items() if value is not None)}
    return found


def _figures(
    old: Period, new: Period
) -> Iterator[tuple[str, tuple[str, ...], Decimal | int | None, Decimal | int | None]]:
    service = () if old.service_tier == STANDARD else (f"{old.service_tier} rates",)
    if old.peak_hours and new.peak_hours:
        yield "minutes a week", (*service, _PEAK), _peak_minutes(old), _peak_minutes(new)
    hours: list[tuple[tuple[str, ...], Period | PeakHours, Period | PeakHours]] = [(service, old, new)]
    for start in sorted({peak.start for peak in old.peak_hours + new.peak_hours}):
        was, now = (next((peak for peak in p.peak_hours if peak.start == start), p) for p in (old, new))
        hours.append(((*service, _PEAK), was, now))
    for kinds, was, now in hours:
        thresholds = [sorted(tier.above_tokens for tier in prices.tiers) for prices in (was, now)]
        if all(thresholds):
            yield "above_tokens", (*kinds, _LONG_CONTEXT), thresholds[0][0], thresholds[1][0]
        for above in sorted({-1, *thresholds[0], *thresholds[1]}):
            before, after = asdict(_rates_above(was, above)), asdict(_rates_above(now, above))
            for name in before:
                yield name, kinds if above < 0 else (*kinds, _LONG_CONTEXT), before[name], after[name]


def _rates_above(prices: Period | PeakHours, tokens: int) -> Rates:
    reached = [tier for tier in prices.tiers if tier.above_tokens <= tokens]
    return max(reached, key=lambda tier: tier.above_tokens).rates if reached else prices.rates


def _peak_minutes(period: Period) -> int:
    return sum(
        ((peak.end.hour - peak.start.hour) * 60 + peak.end.minute - peak.start.minute) % (24 * 60) * len(peak.weekdays)
        for peak in period.peak_hours
    )
