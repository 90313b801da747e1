"""Price logged sessions one at a time, and keep count of whatever puts their total in doubt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.meters import METERS
from loopcost.core.money import ZERO, exact
from loopcost.core.warnings import CostWarning, distinct
from loopcost.core.words import how_many
from loopcost.costing.checks import Footprint, check_calls
from loopcost.costing.logged import doubts
from loopcost.costing.logged.doubts import Caveats
from loopcost.costing.logged.pricing import CallTable, GroupOf, PricedCalls, price_calls, taken, tiers_of_sum
from loopcost.costing.logged.reported import ReportedCosts, reported_cost_of
from loopcost.costing.logged.tariffs import CallTariffs, Match
from loopcost.costing.logged.unpriced import UnpricedCalls, UnpricedTally
from loopcost.costing.logged.what_if import LoggedHistory, WhatIf, histories_of
from loopcost.logs.calls import REGION_NOT_LOGGED, Call, LoggedSession
from loopcost.logs.findings import Findings
from loopcost.prices.charges import list_total
from loopcost.prices.tariff import Tariff

_LONG_WRITES = [meter for meter in METERS if meter.stand_in == "cache_write"]


class CostedSession(Struct, kw_only=True):
    table: CallTable  # The calls, as the what-if has changed them.
    histories: list[LoggedHistory]  # What the what-if started from. Empty without one.
    priced: list[PricedCalls]
    codes: set[str]  # Of the warnings that it earns.
    reported_cost: Decimal | None = None  # The log's own figure, in US dollars.

    @property
    def calls(self) -> list[Call]:
        return self.table.calls


class LogCosting:
    """Without a what-if, the calls are priced as they were logged."""

    def __init__(self, tariffs: CallTariffs, what_if: WhatIf | None = None) -> None:
        self.tariffs = tariffs
        self.tariffs_used: set[Tariff] = set()
        self._what_if = what_if
        self._names = tariffs.names
        self._on_own_days = CallTariffs(tariffs.rates, tariffs.names)
        self._warnings: dict[CostWarning, None] = {}
        self._unpriced = UnpricedTally(tariffs.rates.prices.catalog)
        self._doubts: Counter[doubts.Doubt] = Counter()
        self._reported = ReportedCosts()
        self._undated_calls = 0

    def price(self, session: LoggedSession, group_of: GroupOf | None = None) -> list[PricedCalls]:
        return self.cost(session, group_of).priced

    @exact
    def cost(self, session: LoggedSession, group_of: GroupOf | None = None) -> CostedSession:
        calls, histories, warnings = session.calls, [], list[CostWarning]()
        if self._what_if and (self._what_if.simulates_all or self._names.target):
            histories = histories_of(calls, self.tariffs)
            calls, warnings = self._what_if.apply(histories, self.tariffs)
        table = CallTable(calls)
        priced, unpriced = price_calls(table, self.tariffs, group_of)
        own_doubts = list(doubts.doubts_of(session))
        for batch in priced:
            own = taken(calls, batch.rows)
            warnings += self._check(batch, own)
            own_doubts += self._doubts_of(batch, own)
            self.tariffs_used.add(batch.tariff)
            self._unpriced.add_fees(batch)
        for call, reason in unpriced:
            self._unpriced.add(call, reason)
        self._warnings.update(dict.fromkeys(warnings))
        for doubt, times in own_doubts:
            self._doubts[doubt] += times
        self._undated_calls += table.columns["at"].count(None)
        codes = {warning.code for warning in warnings} | {doubt.code for doubt, _ in own_doubts}
        if unpriced or any(batch.unpriced_fees for batch in priced):
            codes.add("unpriced_model")
        if session.lacks_calls:
            codes.add("missing_counts")
        reported = reported_cost_of(session)
        costed = CostedSession(table=table, histories=histories, priced=priced, codes=codes, reported_cost=reported)
        codes.update(self._reported.compare(session, reported, partial(self._list_cost_as_logged, costed)))
        return costed

    def _check(self, batch: PricedCalls, calls: Sequence[Call]) -> Iterator[CostWarning]:
        first, usage = calls[0], batch.usage
        footprint = Footprint(
            subject="the log",
            reads_cache=usage.cache_read > 0,
            writes_cache=usage.prompt > usage.input + usage.cache_read,
            caches_for_12_hours=usage.cache_write_12h > 0,
        )
        if self._names.replaces(first.model, first.seller):  # They did not run on this model, so they may not fit it.
            singles = [call for call in calls if not call.is_sum]
            largest_prompt = max((call.prompt for call in singles), default=0)
            largest_output = max((call.output for call in singles), default=0)
            footprint = replace(footprint, largest_prompt=largest_prompt, largest_output=largest_output)
        if assumed := self._match(first).warning:
            yield assumed
        yield from check_calls(batch.tariff, footprint)

    def _doubts_of(self, batch: PricedCalls, calls: Sequence[Call]) -> Iterator[tuple[doubts.Doubt, int]]:
        """Why the rates may not be the right ones, and for how many calls."""
        first, tariff = calls[0], batch.tariff
        for meter in _LONG_WRITES:
            if getattr(first, meter.name) and getattr(tariff.rates[batch.tier], meter.rate) is None:
                yield doubts.LONG_WRITES, len(calls)
        if first.is_sum and (long := sum(tiers_of_sum(call, tariff)[1] > batch.tier for call in calls)):
            yield doubts.SUM_PAST_A_TIER, long
        if first.flags & REGION_NOT_LOGGED and not self._match(first).given_as:
            yield doubts.REGION_ASSUMED, len(calls)

    def _match(self, priced: Call) -> Match:
        return cast(Match, self._names.match(priced.model, priced.seller))

    def _list_cost_as_logged(self, costed: CostedSession, calls: list[Call]) -> Decimal | None:
        """None if some of the calls have no price, or are priced as a model that they did not run on."""
        if any(self._names.replaces(*named) for named in {(call.model, call.seller) for call in calls}):
            return None
        is_priced_so = self.tariffs.at is None and self._what_if is None and len(calls) == len(costed.calls)
        priced = costed.priced if is_priced_so else price_calls(CallTable(calls), self._on_own_days)[0]
        if sum(batch.calls for batch in priced) < len(calls):
            return None
        return sum((list_total(batch.charges) for batch in priced), ZERO)

    def unpriced(self) -> list[UnpricedCalls]:
        return self._unpriced.entries()

    def caveats(self, findings: Findings, first_day: date | None = None) -> Caveats:
        """Ask once every session has been priced. `first_day` starts the time that the logs are taken to cover."""
        warnings = [
            *self.tariffs.rates.prices.warnings,
            *self._unpriced.warnings(),
            *doubts.warnings_of_reading(findings),
            *doubts.warnings_of_doubts(self._doubts, findings),
            *self._reported.warnings(findings),
            *distinct(self._warnings),
            *self.tariffs.rates.warnings(self.tariffs_used),
        ]
        if self.tariffs.at is None and self._undated_calls:
            message = f"Today's rates are used for {how_many(self._undated_calls, 'call')} with no time."
            warnings.append(CostWarning(code="undated_calls", message=message))
        if unused := self._names.unused():
            message = f"No call has these names, which are mapped: {', '.join(map(repr, unused[:10]))}."
            warnings.append(CostWarning(code="unused_map", message=message))
        today = self.tariffs.rates.prices.today
        notes = doubts.notes_of(findings, days_back=(today - (first_day or today)).days)
        return Caveats(warnings=warnings, notes=[*notes, *self._names.notes()])
