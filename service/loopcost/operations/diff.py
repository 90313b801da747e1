"""How the cost moves from one scenario to another, on one table and one day."""

from collections import defaultdict
from decimal import Decimal
from typing import Annotated

from msgspec import Meta
from msgspec.structs import force_setattr, replace

from loopcost.core.fields import Answer, Request, check_decimal
from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.meters import LineName
from loopcost.core.money import ZERO, exact, percent
from loopcost.core.refusals import Invalid, Refusal
from loopcost.core.warnings import CostWarning, distinct
from loopcost.operations.answers import PricesUsed
from loopcost.operations.estimate import estimate
from loopcost.operations.estimate.schema import Estimate
from loopcost.prices.catalog import PriceSnapshot
from loopcost.scenario.schema import Scenario
from loopcost.scenario.terms import Terms

_MAX_PERCENT = 10**9


class DiffRequest(Request, frozen=True, kw_only=True):
    old: Scenario
    new: Scenario
    fail_above: Decimal | None = None  # A percentage.
    terms: Terms | None = None  # They replace the terms of both scenarios.
    # Left out, these two are the new scenario's, or else the old one's, or else today's.
    at: Annotated[str, Meta(max_length=40)] | None = None
    price_table: Annotated[str, Meta(max_length=64)] | None = None

    def __post_init__(self) -> None:
        check_decimal("fail_above", self.fail_above, 0, _MAX_PERCENT)
        force_setattr(self, "at", self.at or self.new.at or self.old.at)
        force_setattr(self, "price_table", self.price_table or self.new.price_table or self.old.price_table)


class MeterChange(Answer, frozen=True, kw_only=True):
    """One meter of one part of the scenario, whose quantity or cost moved."""

    part: str
    meter: LineName
    old_quantity: int
    new_quantity: int
    old_cost: Decimal
    new_cost: Decimal
    change: Decimal


class Diff(Answer, frozen=True, kw_only=True):
    currency: str
    old_models: list[str]
    new_models: list[str]
    old_cost: Decimal
    new_cost: Decimal
    change: Decimal
    change_percent: str | None  # None if the old scenario is free and the new one is not.
    old_per_month: Decimal | None
    new_per_month: Decimal | None
    month_change_percent: str | None  # None unless both scenarios have a volume.
    fail_above: Decimal | None
    failed: bool  # The cost of a run, or of a month, rose by more than `fail_above` percent.
    changes: list[MeterChange]  # Largest first. They sum exactly to `change`.
    prices: PricesUsed
    warnings: list[CostWarning]


@exact
def diff(request: DiffRequest, prices: PriceSnapshot, limits: Limits = LOCAL_LIMITS) -> Diff:
    old = _estimate(request.old, "old", request, prices, limits)
    new = _estimate(request.new, "new", request, prices, limits)
    if old.currency != new.currency:
        detail = f"The old scenario is in {old.currency} and the new one in {new.currency}. Give both one currency."
        raise Invalid("invalid_field", detail, "new.terms.currency")
    # A change of volume alone leaves a run's cost as it was, so the month is checked too.
    months = None if old.per_month is None or new.per_month is None else (old.per_month, new.per_month)
    checked = [(old.cost, new.cost), *([months] if months else [])]
    limit = request.fail_above
    return Diff(
        currency=new.currency,
        old_models=sorted({line.model for line in old.lines}),
        new_models=sorted({line.model for line in new.lines}),
        old_cost=old.cost,
        new_cost=new.cost,
        change=new.cost - old.cost,
        change_percent=_change_percent(old.cost, new.cost),
        old_per_month=old.per_month,
        new_per_month=new.per_month,
        month_change_percent=_change_percent(*months) if months else None,
        fail_above=limit,
        failed=limit is not None and any((after - before) * 100 > limit * before for before, after in checked),
        changes=_meter_changes(old, new),
        prices=replace(new.prices, as_of=min(old.prices.as_of, new.prices.as_of)),
        warnings=distinct([*_pins_overridden(request, new), *new.warnings, *map(_about_the_old, old.warnings)]),
    )


def _estimate(scenario: Scenario, side: str, request: DiffRequest, prices: PriceSnapshot, limits: Limits) -> Estimate:
    pinned = replace(scenario, at=request.at, terms=request.terms or scenario.terms, include_steps=False)
    try:
        return estimate(pinned, prices, limits)
    except Refusal as refusal:
        field = f"{side}.{refusal.field}" if refusal.field else side
        raise type(refusal)(refusal.code, refusal.detail, field, refusal.suggestions) from None


def _change_percent(before: Decimal, after: Decimal) -> str | None:
    return None if after and not before else percent(after - before, before)


def _meter_changes(old: Estimate, new: Estimate) -> list[MeterChange]:
    before, after = _by_meter(old), _by_meter(new)
    changes = []
    for part, meter in {**before, **after}:
        (old_quantity, old_cost), (new_quantity, new_cost) = before[part, meter], after[part, meter]
        if (old_quantity, old_cost) != (new_quantity, new_cost):
            change = MeterChange(
                part=part,
                meter=meter,
                old_quantity=old_quantity,
                new_quantity=new_quantity,
                old_cost=old_cost,
                new_cost=new_cost,
                change=new_cost - old_cost,
            )
            changes.append(change)
    return sorted(changes, key=lambda moved: abs(moved.change), reverse=True)


def _by_meter(answer: Estimate) -> defaultdict[tuple[str, LineName], tuple[int, Decimal]]:
    sums: defaultdict[tuple[str, LineName], tuple[int, Decimal]] = defaultdict(lambda: (0, ZERO))
    for line in answer.lines:
        quantity, cost = sums[line.part, line.meter]
        sums[line.part, line.meter] = (quantity + line.quantity, cost + line.cost)
    return sums


def _pins_overridden(request: DiffRequest, priced: Estimate) -> list[CostWarning]:
    scenarios = (request.old, request.new)
    if all(s.at in (None, request.at) and s.price_table in (None, request.price_table) for s in scenarios):
        return []
    message = (
        f"A scenario pins another day or table. Both are priced on {priced.prices.at}, "
        f"with table {priced.prices.version}, so that only the change itself shows."
    )
    return [CostWarning(code="pin_overridden", message=message)]


def _about_the_old(warning: CostWarning) -> CostWarning:
    return replace(warning, message=f"In the old scenario: {warning.message}")
