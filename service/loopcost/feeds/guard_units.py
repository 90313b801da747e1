"""Rates that look as if they were in the wrong unit, found without an older price to compare them with."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

from msgspec.structs import asdict

from loopcost.core.money import plain
from loopcost.prices.table import STANDARD, Model, PeakHours, Period, Rates

WRONG_UNIT = 100  # Cents for dollars. Real prices have moved 75 times over.

# Each range is wider than anything that a real list holds, and too narrow for a real rate times 1,000.
_TIMES_INPUT = {
    "output_per_mtok": (Decimal("0.02"), 500),
    "cache_read_per_mtok": (Decimal("0.001"), 5),
    "cache_write_per_mtok": (Decimal("0.02"), 50),
    "cache_write_1h_per_mtok": (Decimal("0.02"), 50),
    "cache_write_12h_per_mtok": (Decimal("0.02"), 50),
}
_FEES = ("requests_per_thousand", "web_searches_per_thousand")
_USUAL_FEE = (Decimal("0.1"), 500)
_SMALLEST_THRESHOLD = 2_000
_USUAL_PRICE = (Decimal("0.05"), 200)  # For a million tokens in and a million out.
_BEYOND_THE_SELLER = 10
_KNOWN_SELLER = 5
_BATCH = 3  # One or two new models may all be very cheap, or very dear.


def oddities(model: Model) -> dict[str, str]:
    """The rates that are out of proportion to the model's others: for each, a sentence that says so."""
    found = {}
    first = next(period.rates for period in model.prices if period.service_tier == STANDARD)
    for period in model.prices:
        hours: tuple[Period | PeakHours, ...] = (period, *period.peak_hours)
        for prices in hours:
            for tier in prices.tiers:
                if tier.above_tokens < _SMALLEST_THRESHOLD:
                    found["above_tokens"] = f"its long-context rates start at {tier.above_tokens:,} tokens"
            for rates in (prices.rates, *(tier.rates for tier in prices.tiers)):
                found |= dict(_out_of_proportion(rates, first))
    return found


def _out_of_proportion(rates: Rates, first: Rates) -> Iterator[tuple[str, str]]:
    for name, rate in asdict(rates).items():
        if not rate:
            continue
        said = f"it has {name} {plain(rate)}"
        if name in _FEES and not _USUAL_FEE[0] <= rate <= _USUAL_FEE[1]:
            yield name, said
        if name in _TIMES_INPUT and rates.input_per_mtok:
            least, most = _TIMES_INPUT[name]
            if not least <= rate / rates.input_per_mtok <= most:
                yield name, f"{said} beside input_per_mtok {plain(rates.input_per_mtok)}"
        if (base := getattr(first, name)) and max(rate, base) >= min(rate, base) * WRONG_UNIT:
            yield f"spread of {name}", f"{said} in one place, and {plain(base)} in another"


def odd_arrival(added: Sequence[Model], sold: Sequence[Model]) -> str | None:
    """Judge a seller's new models by the market, and by those that it already sells."""
    new, known = _prices(added), _prices(sold).values()
    is_known = len(known) >= _KNOWN_SELLER
    if new and (len(new) >= _BATCH or not is_known) and not _is_usual(typical := median(new.values())):
        return f"its new models cost about ${plain(typical)} for a million tokens in and a million out"
    for name, price in new.items() if is_known else ():
        is_far = price * _BEYOND_THE_SELLER < min(known) or price > max(known) * _BEYOND_THE_SELLER
        if is_far and not _is_usual(price):
            return (
                f"the new {name} costs ${plain(price)} for a million tokens in and a million out, "
                f"where its other models cost ${plain(min(known))} to ${plain(max(known))}"
            )
    return None


def _is_usual(price: Decimal) -> bool:
    return _USUAL_PRICE[0] <= price <= _USUAL_PRICE[1]


def _prices(models: Sequence[Model]) -> dict[str, Decimal]:
    rates = {m.name: p.rates for m in models if not m.specialist for p in m.prices if p.service_tier == STANDARD}
    return {name: price for name, r in rates.items() if (price := r.input_per_mtok + r.output_per_mtok)}
