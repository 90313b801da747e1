"""The logs as a sample of what is to come: their cost by session and by day, and their cost at other days' rates."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.money import ZERO
from loopcost.core.refusals import Unpriceable
from loopcost.core.warnings import CostWarning
from loopcost.costing.checks import EQUAL_TOKENS
from loopcost.costing.logged.doubts import lowers, raises
from loopcost.costing.logged.replayed_calls import Replayer, target_of
from loopcost.costing.rates import RateResolver
from loopcost.logs.calls import Call, LoggedSession
from loopcost.logs.selection import SelectedLogs
from loopcost.operations.log_request import LogRequest
from loopcost.prices.charges import list_total
from loopcost.prices.tariff import Tariff

_DAY_SECONDS = 86_400
_FIRST_DAY_OF_TIME = date(1970, 1, 1)
# These are about the calls as they ran, so they are not taken from calls that were moved to another day or model.
_OF_THE_LOGGED_CALLS = {"reported_cost_higher", "reported_cost_lower", "unused_map"}
# These hold for one day's rates. A forecast prices the hours and the changes that they warn of.
_OF_ONE_DAY = {"time_of_day_prices", "price_change_ahead"}


class Stretch(Struct, frozen=True, kw_only=True):
    """Days in a row on which no logged model's rates change, and what all the logs cost at those rates."""

    days: list[date]
    cost: Decimal
    list_cost: Decimal


class Sample:
    """Reads the logs once when it is made, at the rates of `rates.at`, and once more for each stretch.

    Its warnings and tariffs are whole once the stretches have been priced.
    """

    def __init__(self, request: LogRequest, rates: RateResolver, ledger: SelectedLogs) -> None:
        self._rates, self._ledger, self._period = rates, ledger, request.period()
        self._target = target_of(request.model, request.provider, rates)
        self._as_logged = replace(request, model=None).costing(rates, rates.at)
        self._request = replace(request, model=self._target.id, provider=None, map=None) if self._target else request
        self._kinds_of_call: dict[tuple[str, str, str], Call] = {}
        self.has_undated_calls = self._has_peak_hours = False
        self.by_session: defaultdict[str, Decimal] = defaultdict(Decimal)
        self.by_day: defaultdict[date, Decimal] = defaultdict(Decimal)  # Only days that have priced calls.
        self.tariffs: set[Tariff] = set()
        self.warnings: list[CostWarning] = []
        self.notes = self._as_logged.caveats(ledger.findings).notes  # With no call priced yet, only the files' own.
        self._read()

    @property
    def is_floor(self) -> bool:
        return lowers(warning.code for warning in self.warnings)

    @property
    def may_be_high(self) -> bool:
        return raises(warning.code for warning in self.warnings)

    def stretches(self, days: list[date]) -> Iterator[Stretch]:
        for _, alike in groupby(days, self._tariffs_on):
            yield self._priced_on(list(alike))

    def _read(self) -> None:
        costing = self._request.costing(self._rates, self._rates.at) if self._target else self._as_logged
        replayer = Replayer(self._target)
        for logged in self._ledger.sessions():
            if self._target:
                self._as_logged.price(logged)  # For what it says of the log's own costs.
            session = self._moved(logged, replayer)
            self._kinds_of_call |= {(call.model, call.seller, call.service_tier): call for call in session.calls}
            priced = costing.price(session, self._day_of)
            self.by_session[logged.name] += sum(group.cost for group in priced)
            for group in priced:
                if group.group:
                    self.by_day[date.fromisoformat(group.group)] += group.cost
                else:
                    self.has_undated_calls = True
        if not costing.tariffs_used:
            detail = f"No call could be priced. {costing.unpriced()[0].reason} Give a model to price them on."
            raise Unpriceable("unknown_model", detail, "model")
        models = [tariff.model for tariff in costing.tariffs_used if tariff.model]
        self._has_peak_hours = any(period.peak_hours for model in models for period in model.prices)
        self.warnings = [
            *([EQUAL_TOKENS] if self._moves_any_call() else []),
            *(warning for warning in replayer.warnings() if warning.code not in _OF_ONE_DAY),
            *(w for w in self._as_logged.caveats(self._ledger.findings).warnings if w.code in _OF_THE_LOGGED_CALLS),
        ]

    def _tariffs_on(self, day: date) -> list[Tariff | None]:
        tariffs = map(self._request.costing(self._rates, day).tariff, self._kinds_of_call.values())
        return [None if isinstance(tariff, str) else tariff for tariff in tariffs]

    def _priced_on(self, days: list[date]) -> Stretch:
        moment = self._rates.at if isinstance(self._rates.at, datetime) else days[0]
        by_hour = self._has_peak_hours and not (isinstance(moment, datetime) or self.has_undated_calls)
        costing = self._request.costing(self._rates, None if by_hour else moment)
        cost = list_cost = ZERO
        for logged in self._ledger.sessions():
            session = self._moved(logged, Replayer())
            calls = [_moved_into(days, call) for call in session.calls] if by_hour else session.calls
            for group in costing.price(replace(session, calls=calls)):
                cost += group.cost
                list_cost += list_total(group.charges)
        found = costing.caveats(self._ledger.findings).warnings
        known = {(warning.code, warning.model) for warning in self.warnings}
        self.warnings += [w for w in found if (w.code, w.model) not in known and w.code not in _OF_THE_LOGGED_CALLS]
        self.tariffs |= costing.tariffs_used
        return Stretch(days=days, cost=cost, list_cost=list_cost)

    def _moved(self, logged: LoggedSession, replayer: Replayer) -> LoggedSession:
        return replayer.moved_to(self._target, logged, self._as_logged) if self._target else logged

    def _moves_any_call(self) -> bool:
        logged = map(self._as_logged.tariff, self._kinds_of_call.values())
        target = self._target
        return target is not None and any(isinstance(own, str) or own.id != target.id for own in logged)

    def _day_of(self, call: Call) -> str:
        return "" if call.at is None else self._period.day_of(call.at).isoformat()


def _moved_into(days: list[date], call: Call) -> Call:
    """The call at its own time of day, and on its own weekday if the days have one, so that peak hours still hold."""
    if call.at is None:
        return call
    first = (days[0] - _FIRST_DAY_OF_TIME) // timedelta(days=1)
    logged_day, second = divmod(call.at, _DAY_SECONDS)
    return replace(call, at=(first + (logged_day - first) % 7 % len(days)) * _DAY_SECONDS + second)
