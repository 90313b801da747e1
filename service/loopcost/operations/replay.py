"""Price logged sessions again: on another model, or under another cache lifetime or context strategy."""

from decimal import Decimal
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from loopcost.core.currencies import for_people
from loopcost.core.fields import Answer, Tokens
from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact, saving_percent
from loopcost.core.refusals import Unpriceable
from loopcost.core.warnings import CostWarning, distinct
from loopcost.costing.bill import Bill, Line, TokensByMeter
from loopcost.costing.checks import EQUAL_TOKENS
from loopcost.costing.logged.costs import LogCosting
from loopcost.costing.logged.doubts import lowers, raises
from loopcost.costing.logged.pricing import cost_of
from loopcost.costing.logged.tariffs import CallTariffs
from loopcost.costing.logged.what_if import LoggedHistory, WhatIf
from loopcost.costing.rates import RateResolver
from loopcost.logs.calls import LoggedSession
from loopcost.logs.findings import Findings
from loopcost.logs.selection import SelectedLogs
from loopcost.operations.answers import PricesUsed
from loopcost.operations.log_request import LogRequest
from loopcost.prices.catalog import PriceSnapshot
from loopcost.scenario.schema import Cache, Context

_OF_THE_BILL = ("unpriced_model", "discount_unused")  # The changed calls earn these, and not the logged ones.
_AHEAD = ("price_change_ahead", "deprecated_model")  # A logged call need not hear of these. A move to a model should.


class ReplayRequest(LogRequest, frozen=True, kw_only=True):
    """What to do differently. Whatever is left out stays as it was logged."""

    cache: Cache | None = None
    no_cache: bool = False
    context: Context | None = None
    max_tool_output_tokens: Tokens | None = None
    at: str | None = None

    def what_if(self) -> WhatIf:
        return WhatIf(
            simulates_all=True,
            cache=self.cache,
            no_cache=self.no_cache,
            context=self.context,
            max_tool_output_tokens=self.max_tool_output_tokens,
        )


class ReplayedSession(Answer, frozen=True):
    session: str
    cost: Decimal
    logged_cost: Decimal | None  # None if some of its calls have no price as they were logged.


class Replay(Answer, frozen=True):
    currency: str
    cost: Decimal
    list_cost: Decimal
    is_floor: bool
    may_be_high: bool
    logged_cost: Decimal | None  # The tokens as they were logged, at the rates of `prices.at`.
    unchanged_cost: Decimal | None  # The replay with no change, which the saving is measured against.
    saving: Decimal | None
    saving_percent: str | None
    calls: int
    tokens: TokensByMeter
    by_session: list[ReplayedSession]
    lines: list[Line]
    prices: PricesUsed
    warnings: list[CostWarning]


@exact
def replay(
    request: ReplayRequest, prices: PriceSnapshot, ledger: SelectedLogs, limits: Limits = LOCAL_LIMITS
) -> Replay:
    """Both sides are simulated, on one day, so that the saving is neither a price cut nor the simulator's error."""
    rates = RateResolver(prices, at=request.at, terms=request.terms)
    changed = request.costing(rates, rates.at, request.what_if())
    baseline, bill, sessions, calls = _Baseline(request, rates), Bill(), [], 0
    for name, parts in groupby(ledger.sessions(), attrgetter("name")):
        cost, logged_costs = ZERO, []
        for part in parts:
            costed = changed.cost(part)
            for priced in costed.priced:
                bill.add("replay", priced.model, priced.charges)
                cost += priced.cost
            summary_calls = len(costed.calls) - len(part.calls)
            calls += sum(priced.calls for priced in costed.priced) - summary_calls
            logged_costs.append(baseline.add(part, costed.histories))
        sessions.append(ReplayedSession(session=name, cost=cost, logged_cost=_sum_if_known(logged_costs)))
    if not calls:
        raise Unpriceable("unknown_model", f"{changed.unpriced()[0].reason} Give a model to replay it on.", "model")

    target = changed.tariffs.names.target
    # On another model, calls that have no price as logged are still replayed. Then there is nothing to compare with.
    unchanged = None if target and baseline.logged_cost is None else baseline.unchanged_cost
    of_target = [EQUAL_TOKENS, *(w for w in rates.tariff_of(target).warnings if w.code in _AHEAD)] if target else []
    of_logs = [warning for warning in baseline.warnings(ledger.findings) if warning.code not in _OF_THE_BILL]
    prices_used = PricesUsed.by(rates, changed.tariffs_used)
    changed.tariffs_used |= baseline.as_logged.tariffs_used  # A discount on the logged calls is part of the saving.
    warnings = distinct([*of_target, *changed.caveats(ledger.findings).warnings, *of_logs])
    codes = {warning.code for warning in warnings}
    if unchanged is None:
        warnings.append(_nothing_to_compare_with(baseline.as_logged))
    lines = bill.lines()
    return Replay(
        currency=rates.currency,
        cost=bill.cost,
        list_cost=bill.list_cost,
        is_floor=lowers(codes),
        may_be_high=raises(codes),
        logged_cost=baseline.logged_cost,
        unchanged_cost=unchanged,
        saving=None if unchanged is None else unchanged - bill.cost,
        saving_percent=None if unchanged is None else saving_percent(unchanged, bill.cost),
        calls=calls,
        tokens=TokensByMeter.of(lines),
        by_session=sorted(sessions, key=attrgetter("cost"), reverse=True),
        lines=lines,
        prices=prices_used,
        warnings=warnings,
    )


class _Baseline:
    """What a change is measured against: the calls on their own models, as logged and as replayed with no change."""

    def __init__(self, request: LogRequest, rates: RateResolver) -> None:
        self.as_logged = replace(request, model=None).costing(rates, rates.at)
        self._tariffs = self.as_logged.tariffs
        self._on_own_days = CallTariffs(rates, self._tariffs.names)
        self.logged_cost: Decimal | None = ZERO  # None if some calls have no price.
        self.unchanged_cost = self._cost_on_own_days = ZERO

    def add(self, session: LoggedSession, histories: list[LoggedHistory]) -> Decimal | None:
        """Returns its cost as it was logged."""
        priced = self.as_logged.price(session)
        is_whole = sum(batch.calls for batch in priced) == len(session.calls)
        logged = sum((batch.cost for batch in priced), ZERO) if is_whole else None
        self.logged_cost = _sum_if_known([self.logged_cost, logged])
        self._cost_on_own_days += cost_of(session.calls, self._on_own_days)
        unchanged, _ = WhatIf(simulates_all=True).apply(histories, self._tariffs)
        self.unchanged_cost += cost_of(unchanged, self._tariffs)
        return logged

    def warnings(self, findings: Findings) -> list[CostWarning]:
        found = self.as_logged.caveats(findings).warnings
        if self.logged_cost is not None and self.logged_cost != self._cost_on_own_days:
            found.append(_rates_changed(self.logged_cost, self._cost_on_own_days, self._tariffs.rates))
        return found


def _sum_if_known(amounts: list[Decimal | None]) -> Decimal | None:
    return None if None in amounts else sum(filter(None, amounts), ZERO)


def _nothing_to_compare_with(as_logged: LogCosting) -> CostWarning:
    names = ", ".join(sorted({entry.model for entry in as_logged.unpriced()}))
    return CostWarning(code="unpriced_model", message=f"There is no logged cost to compare with: {names} has no price.")


def _rates_changed(now: Decimal, then: Decimal, rates: RateResolver) -> CostWarning:
    message = (
        f"The logged calls cost {for_people(now, rates.currency)} at the rates of {rates.at_text}, which the replay "
        f"uses. At the rates of their own times, as `usage` prices them, they cost {for_people(then, rates.currency)}."
    )
    return CostWarning(code="rates_changed", message=message)
