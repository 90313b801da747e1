"""Add to a maker's model the rates that only the second source lists: service tiers, and the 12-hour cache.

They are taken only for days on which both sources agree about the model's other rates.
"""

from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from loopcost.prices.sellers import is_makers_own
from loopcost.prices.table import STANDARD, Model, Period, Rates

SECOND_SOURCE = "litellm"


def with_extra_rates(model: Model, theirs: tuple[Period, ...]) -> tuple[Period, ...]:
    if not theirs or not is_makers_own(model):
        return model.prices
    return (*(_with_12_hour_rates(period, theirs) for period in model.prices), *_missing_tiers(model, theirs))


def _missing_tiers(model: Model, theirs: tuple[Period, ...]) -> Iterator[Period]:
    own_tiers = {period.service_tier for period in model.prices}
    standards = [period for period in model.prices if period.service_tier == STANDARD]
    for standard, end in zip(standards, [*(later.since for later in standards[1:]), None], strict=True):
        offers = {
            offer.service_tier: offer
            for offer in theirs
            if offer.origin == SECOND_SOURCE
            and offer.service_tier not in own_tiers
            and _main_rates(_standard_of(offer, theirs)) == _main_rates(standard)
        }
        yield from (replace(offer, since=standard.since, until=end) for offer in offers.values())


def _standard_of(offer: Period, periods: tuple[Period, ...]) -> Period:
    start = offer.since or date.min
    return [p for p in periods if p.service_tier == STANDARD and (p.since or date.min) <= start][-1]


def _with_12_hour_rates(period: Period, theirs: tuple[Period, ...]) -> Period:
    for other in theirs:
        if other.rates.cache_write_12h_per_mtok is not None and _main_rates(other) == _main_rates(period):
            pairs = zip(period.tiers, other.tiers, strict=True)
            tiers = tuple(replace(own, rates=_copy_12_hours(their.rates, own.rates)) for own, their in pairs)
            return replace(period, rates=_copy_12_hours(other.rates, period.rates), tiers=tiers)
    return period


def _copy_12_hours(source: Rates, rates: Rates) -> Rates:
    return replace(rates, cache_write_12h_per_mtok=source.cache_write_12h_per_mtok)


def _main_rates(period: Period) -> list[object]:
    tiers = [(0, period.rates), *((tier.above_tokens, tier.rates) for tier in period.tiers)]
    return [(above, rates.input_per_mtok, rates.output_per_mtok) for above, rates in tiers]
