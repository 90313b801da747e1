"""Say which models and rates differ between two price tables."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from loopcost.core.money import plain
from loopcost.prices.table import STANDARD, ContextTier, Model, PriceTable, Rates, Reroute

# The other fields say which model it is, and where and when its prices were read.
_FACTS = tuple(
    name for name in Model.__struct_fields__ if name not in ("provider", "name", "prices", "source", "origin", "as_of")
)
_FLAGS = ("deprecated", "specialist", "illustrative")  # For the other facts, False and 0 are news: None means unknown.


class Difference(Struct, frozen=True):
    model: str
    change: Literal["added", "removed", "changed"]
    what: str
    before: str | None
    after: str | None


def differences(old: PriceTable, new: PriceTable) -> list[Difference]:
    before, after = ({model.id: model for model in table.listed_models()} for table in (old, new))
    found = []
    for name in sorted(before.keys() | after.keys()):
        if name not in before:
            found.append(
                Difference(model=name, change="added", what="input / output", before=None, after=_headline(after[name]))
            )
            if after[name].origin == "card":  # Its author should see every cell as it was read.
                found += [
                    Difference(model=name, change="added", what=what, before=None, after=now)
                    for what, now in list(_facts(after[name]))[2:]
                ]
        elif name not in after:
            found.append(
                Difference(
                    model=name, change="removed", what="input / output", before=_headline(before[name]), after=None
                )
            )
        elif before[name] != after[name]:
            was, now = dict(_facts(before[name])), dict(_facts(after[name]))
            changed = [what for what in was | now if was.get(what) != now.get(what)]
            found += [
                Difference(model=name, change="changed", what=what, before=was.get(what), after=now.get(what))
                for what in changed
            ]
    return found


def _headline(model: Model) -> str:
    latest = [period for period in model.prices if period.service_tier == STANDARD][-1].rates
    return f"{plain(latest.input_per_mtok)} / {plain(latest.output_per_mtok)}"


def _facts(model: Model) -> Iterator[tuple[str, str]]:
    for period in model.prices:
        when = "" if period.service_tier == STANDARD else f", {period.service_tier}"
        when += "".join(f", {word} {day}" for word, day in (("from", period.since), ("until", period.until)) if day)
        yield from _rates(period.rates, period.tiers, when)
        for peak in period.peak_hours:
            days = "".join(map(str, peak.weekdays))
            yield from _rates(peak.rates, peak.tiers, f"{when}, {peak.start:%H:%M}–{peak.end:%H:%M} on days {days}")
    for name in _FACTS:
        if (value := getattr(model, name)) or (value == 0 and name not in _FLAGS):
            yield name, _shown(value)


def _shown(fact: object) -> str:
    if isinstance(fact, Reroute):
        return f"to {fact.to}, from {fact.since}"
    return ", ".join(fact) if isinstance(fact, tuple) else str(fact)


def _rates(base: Rates, tiers: tuple[ContextTier, ...], when: str) -> Iterator[tuple[str, str]]:
    for rates, above in ((base, ""), *((tier.rates, f", above {tier.above_tokens:,}") for tier in tiers)):
        yield from ((f"{meter.rate}{when}{above}", plain(rate)) for meter, rate in rates.listed())
