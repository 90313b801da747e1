"""Read the prices of one entry of LiteLLM's list."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from loopcost.feeds.price_list import Skip, scaled
from loopcost.feeds.time_windows import EVERY_DAY, Window, hours_outside
from loopcost.prices.table import STANDARD, ContextTier, Period, Rates, Weekday

_RATE_NAMES = {
    "input_cost_per_token": "input_per_mtok",
    "output_cost_per_token": "output_per_mtok",
    "cache_read_input_token_cost": "cache_read_per_mtok",
    "input_cost_per_token_cache_hit": "cache_read_per_mtok",
    "cache_creation_input_token_cost": "cache_write_per_mtok",
    "cache_creation_input_token_cost_above_1hr": "cache_write_1h_per_mtok",
    "cache_creation_input_token_cost_above_12hr": "cache_write_12h_per_mtok",
}
_RATE_KEY = re.compile(rf"({'|'.join(_RATE_NAMES)})(?:_above_(\d+)k_tokens)?(?:_(batches|flex|priority|ultrafast))?")

_ByThreshold = dict[int, dict[str, Decimal]]
_Hours = Annotated[str, Meta(pattern=r"^[0-2]\d:[0-5]\d-[0-2]\d:[0-5]\d$")]


class _OffPeakHours(Struct):
    hours_utc: _Hours | list[_Hours] = []
    weekdays: tuple[Weekday, ...] = EVERY_DAY


class _OffPeak(_OffPeakHours):
    windows: list[_OffPeakHours] = []


class _Scheduled(Struct):
    effective_at: Annotated[datetime, Meta(tz=True)]


class _Extras(Struct):
    input_cost_per_request: Decimal | None = None
    search_context_cost_per_query: dict[str, Decimal] = {}
    provider_specific_entry: dict[str, Any] = {}
    tiered_pricing: list[dict[str, Any]] = []
    scheduled_pricing: list[dict[str, Any]] = []
    off_peak_pricing: dict[str, Any] | None = None


def periods_of(listed: dict[str, Any], skip_writes: bool) -> tuple[Period, ...]:
    """The first period is the standard one."""
    periods = list(_undated_periods(listed, skip_writes))
    # A scheduled change lists only the rates that it changes. A service tier that it leaves out ends with it.
    for change in sorted(msgspec.convert(listed, _Extras).scheduled_pricing, key=_first_day):
        day = _first_day(change)
        listed = {key: value for key, value in listed.items() if not _is_service_tier_rate(key)} | change
        periods = [p if p.service_tier == STANDARD or p.until else replace(p, until=day) for p in periods]
        periods += [replace(period, since=day) for period in _undated_periods(listed, skip_writes)]
    return tuple(periods)


def _first_day(change: dict[str, Any]) -> date:
    return msgspec.convert(change, _Scheduled).effective_at.astimezone(UTC).date()


def _is_service_tier_rate(key: str) -> bool:
    return bool((match := _RATE_KEY.fullmatch(key)) and match[3])


def _undated_periods(listed: dict[str, Any], skip_writes: bool) -> Iterator[Period]:
    extras = msgspec.convert(listed, _Extras)
    by_tier = _listed_rates(listed, extras, skip_writes)
    standard = by_tier.pop(STANDARD, {})
    if not _is_whole(standard.get(0, {})):
        raise Skip("it has no price for both input and output tokens")
    if times := extras.provider_specific_entry.get("fast"):
        factor = msgspec.convert(times, Decimal)
        by_tier["fast"] = {above: {n: rate * factor for n, rate in own.items()} for above, own in standard.items()}
    fees = {
        "requests_per_thousand": scaled(extras.input_cost_per_request, 1000) or None,
        "web_searches_per_thousand": scaled(
            extras.search_context_cost_per_query.get("search_context_size_medium"), 1000
        ),
    }
    period = _period(STANDARD, standard, fees)
    yield _with_off_peak(period, extras.off_peak_pricing, skip_writes) if extras.off_peak_pricing else period
    for tier, rates in by_tier.items():
        # A service tier without its own long-context rates would price long calls too low, so it is left out.
        if all(_is_whole(rates.get(above, {})) for above in standard):
            yield _period(tier, rates, fees)


def _listed_rates(listed: dict[str, Any], extras: _Extras, skip_writes: bool) -> dict[str, _ByThreshold]:
    found: dict[str, _ByThreshold] = {}
    ranges = [(msgspec.convert(band.get("range"), tuple[Decimal, Decimal])[0], band) for band in extras.tiered_pricing]
    for start, prices in [(Decimal(0), listed), *ranges]:
        for key, price in prices.items():
            if (match := _RATE_KEY.fullmatch(key)) and (rate := scaled(price)) is not None:
                name = _RATE_NAMES[match[1]]
                if name.startswith("cache") and (not rate or (skip_writes and "write" in name)):
                    continue  # A cache rate of 0 means that there is no such meter.
                tier = "batch" if match[3] == "batches" else match[3] or STANDARD
                above = int(match[2]) * 1000 if match[2] else int(start) if 1 <= start <= 10**12 else 0
                found.setdefault(tier, {}).setdefault(above, {})[name] = rate
    return found


def _is_whole(rates: dict[str, Decimal]) -> bool:
    return "input_per_mtok" in rates and "output_per_mtok" in rates


def _period(service_tier: str, listed: _ByThreshold, fees: dict[str, Any]) -> Period:
    rates: dict[str, Decimal] = {}
    tiers = []
    for above in sorted(listed):
        # A longer prompt keeps the rates that it does not list, except a write rate, which would be too low.
        rates = {name: rate for name, rate in rates.items() if "write" not in name} | listed[above]
        tiers.append(ContextTier(above_tokens=above, rates=Rates(**rates, **fees).checked()))
    return Period(rates=tiers[0].rates, service_tier=service_tier, tiers=tuple(tiers[1:]))


def _with_off_peak(peak: Period, off_peak: dict[str, Any], skip_writes: bool) -> Period:
    """LiteLLM's base rates are the peak ones. The table's are the off-peak ones, as genai-prices has them."""
    if peak.tiers:
        raise Skip("its price depends on both the size of the prompt and the time")
    cheaper = _listed_rates(off_peak, _Extras(), skip_writes).get(STANDARD, {}).get(0, {})
    hours = msgspec.convert(off_peak, _OffPeak)
    windows = [window for listed in (hours, *hours.windows) for window in _windows(listed)]
    peak_hours = tuple(hours_outside(windows, peak.rates))
    return replace(peak, rates=replace(peak.rates, **cheaper).checked(), peak_hours=peak_hours)


def _windows(listed: _OffPeakHours) -> Iterator[Window]:
    for hours in [listed.hours_utc] if isinstance(listed.hours_utc, str) else listed.hours_utc:
        start, end = (60 * int(clock[:2]) + int(clock[3:]) for clock in hours.split("-"))
        yield start, end, listed.weekdays
