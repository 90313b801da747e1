"""What logged sessions cost: by session, by model, and by day, week, month or project."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any, Literal

from loopcost.core.fields import Answer, Dollars, Money, Percent, doc, unit
from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact, percent
from loopcost.core.refusals import TooLarge
from loopcost.costing.bill import TOKEN_METERS, Bill, Line, TokensByMeter
from loopcost.costing.logged.costs import LogCosting
from loopcost.costing.logged.doubts import CallCount, UnpricedCalls, lowers, raises
from loopcost.costing.logged.pricing import PricedCalls
from loopcost.costing.logged.rereading import SHARED_PREFIX, Rereading, rereading
from loopcost.costing.rates import RateResolver
from loopcost.logs.calls import Call, LoggedSession
from loopcost.logs.findings import Findings
from loopcost.logs.selection import Period, SelectedLogs
from loopcost.operations.answers import CurrencyCode, ListCost, PricesUsed, Warnings
from loopcost.operations.log_request import LogRequest
from loopcost.prices.catalog import PriceSnapshot

Grouping = Literal["day", "week", "month", "project", "user"]
NAMED = ("project", "user")  # The others are times.
UNDATED = "undated"
_LONGEST_KEY = 300

_KEYS: dict[Grouping, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: (day - timedelta(days=day.weekday())).isoformat(),
    "month": lambda day: day.isoformat()[:7],
}


def grouping(by: Grouping, period: Period) -> Callable[[Call], str]:
    if by == "project":
        return lambda call: call.project[-_LONGEST_KEY:]
    if by == "user":
        return lambda call: call.person[:_LONGEST_KEY]

    @functools.lru_cache(1000)
    def key_of(minute: int) -> str:  # Every time zone is a whole number of minutes from UTC.
        return _KEYS[by](period.day_of(60 * minute))

    return lambda call: UNDATED if call.at is None else key_of(call.at // 60)


Floor = Annotated[bool, doc("Whether the real bill is likely higher. The warnings say why.", False)]
MayBeHigh = Annotated[bool, doc("Whether the real bill may be lower. The warnings say why.", False)]
ReportedCost = Annotated[
    Dollars | None,
    doc(
        "The log's own figure, for the calls that have one: in US dollars, whatever the terms. `null` if none has.",
        "0.52",
    ),
]


class UsageRequest(LogRequest, frozen=True, kw_only=True):
    """`model` prices every call as that model, with its tokens as logged."""

    by: Grouping | None = None


class Spend(Answer, frozen=True):
    """The calls that could be priced."""

    cost: Annotated[Money, doc("Their cost, at the prices of their day.", "0.5000895")]
    calls: Annotated[CallCount, doc("How many there are.", 15)]
    tokens: Annotated[TokensByMeter, doc("Their tokens.")]
    reread_cost: Annotated[Money, doc("What went on prompt tokens that had been sent before.", "0.29")]
    reread_percent: Annotated[Percent, doc("The same, as a share of the cost.", "58.0")]
    cache_miss_cost: Annotated[Money, doc("What a cache that never missed would have saved.", "0.17")]


class ModelSpend(Spend, frozen=True):
    """The calls to one model."""

    model: Annotated[str, doc("The model.", "anthropic:claude-sonnet-4-5")]


class SessionSpend(Spend, frozen=True):
    """One session, with its subagents."""

    session: Annotated[str, doc("Its id, or the name of its file.", "dc3223221bae")]
    started_at: Annotated[datetime | None, doc("The time of its first call.", "2026-09-01T12:00:00Z")]
    models: Annotated[list[str], doc("The models that it called.", ["anthropic:claude-sonnet-4-5"])]
    unpriced_calls: Annotated[CallCount, doc("Its calls that are left out of the cost.", 0)]
    is_floor: Floor
    may_be_high: MayBeHigh
    reported_cost: ReportedCost


class GroupSpend(Spend, frozen=True):
    """The calls of one day, week, month, project or user."""

    key: Annotated[
        str,
        doc(
            "The day, a week's Monday, the month as `2026-09`, or `undated`. Or the project or the user, which is "
            "empty where the log names none.",
            "2026-09-01",
        ),
    ]
    unpriced_calls: Annotated[CallCount, doc("Its calls that are left out of the cost.", 0)]
    is_floor: Floor


class UsageReport(Spend, frozen=True):
    """What logged calls cost."""

    currency: CurrencyCode
    list_cost: ListCost
    reported_cost: ReportedCost
    is_floor: Floor
    may_be_high: MayBeHigh
    groups: Annotated[
        list[GroupSpend], doc("With `by`: in the order of time, or else the costliest first. They sum to `cost`.")
    ]
    by_model: Annotated[list[ModelSpend], doc("By model, costliest first.")]
    sessions: Annotated[int, unit("sessions"), doc("How many sessions there are.", 1)]
    by_session: Annotated[list[SessionSpend], doc("By session, costliest first: over HTTP, at most 1,000.")]
    unpriced: Annotated[list[UnpricedCalls], doc("What could not be priced.")]
    unreadable_lines: Annotated[int, unit("lines"), doc("How many lines could not be read.", 0)]
    lines: Annotated[list[Line], doc("The bill. The lines sum exactly to `cost`.")]
    prices: Annotated[PricesUsed, doc("The table used. `at` is the day given to calls that have no time.")]
    notes: Annotated[
        list[str],
        doc(
            "What holds for every log of this kind, in English.", ["Claude Code bills some calls that it does not log."]
        ),
    ]
    warnings: Warnings


_BY_COST = attrgetter("cost")


class _Tally:
    """Use it inside `money.exact`."""

    def __init__(self) -> None:
        self.calls = 0
        self._tokens = dict.fromkeys(TOKEN_METERS, 0)
        self._cost = self._reread = self._missed = ZERO

    def add(self, priced: PricedCalls, reread: Rereading) -> None:
        self.calls += priced.calls
        for charge in priced.charges:
            if (line := charge.meter.line) in self._tokens:
                self._tokens[line] += charge.quantity
            self._cost += charge.cost
        self._reread += reread.cost
        self._missed += reread.cache_miss_cost

    def spend(self) -> dict[str, Any]:
        return {
            "cost": self._cost,
            "calls": self.calls,
            "tokens": TokensByMeter(**self._tokens),
            "reread_cost": self._reread,
            "reread_percent": percent(self._reread, self._cost),
            "cache_miss_cost": self._missed,
        }


class _Books:
    """Enters each session under every heading of the report, so that each heading sums to the total."""

    def __init__(self, costing: LogCosting, group_of: Callable[[Call], str] | None) -> None:
        self._costing = costing
        self._group_of = group_of
        self.bill = Bill()
        self.assumes_a_prefix = False
        self.everything = _Tally()
        self.by_model: defaultdict[str, _Tally] = defaultdict(_Tally)
        self._by_group: defaultdict[str, _Tally] = defaultdict(_Tally)
        self._calls_in_group: Counter[str] = Counter()
        self._floor_groups: set[str] = set()

    def enter(self, name: str, parts: Iterable[LoggedSession]) -> SessionSpend:
        own, calls = _Tally(), 0
        reported: list[Decimal | None] = []
        starts: list[int] = []
        models: set[str] = set()
        codes: set[str] = set()
        groups: list[str] = []
        for part in parts:
            costed = self._costing.price(part, self._group_of)
            calls += len(part.calls)
            codes |= costed.codes
            starts += sorted([call.at for call in part.calls if call.at is not None])[:1]
            # A figure for the whole session replaces those of its calls.
            reported = [part.reported_cost] if part.reported_cost else [*reported, costed.reported_cost]
            if self._group_of:
                groups += map(self._group_of, part.calls)
            for priced, reread in rereading(costed.priced):
                self.assumes_a_prefix |= reread.assumes_a_prefix
                models.add(priced.model)
                self.bill.add("usage", priced.model, priced.charges)
                for tally in (own, self.by_model[priced.model], self.everything):
                    tally.add(priced, reread)
                if self._group_of:
                    self._by_group[priced.group].add(priced, reread)
        self._calls_in_group.update(groups)
        self._floor_groups.update(groups if lowers(codes) else ())
        return SessionSpend(
            **own.spend(),
            session=name,
            started_at=datetime.fromtimestamp(min(starts), UTC) if starts else None,
            models=sorted(models),
            unpriced_calls=calls - own.calls,
            is_floor=lowers(codes),
            may_be_high=raises(codes),
            reported_cost=_sum_of_known(reported),
        )

    def groups(self, findings: Findings) -> list[GroupSpend]:
        is_any_short = findings.has_unplaced_misses()
        return [
            GroupSpend(
                **self._by_group[key].spend(),
                key=key,
                unpriced_calls=calls - self._by_group[key].calls,
                is_floor=is_any_short or key in self._floor_groups,
            )
            for key, calls in sorted(self._calls_in_group.items())
        ]


@exact
def usage(
    request: UsageRequest, prices: PriceSnapshot, ledger: SelectedLogs, limits: Limits = LOCAL_LIMITS
) -> UsageReport:
    rates = RateResolver(prices, terms=request.terms)
    costing = request.costing(rates)
    group_of = grouping(request.by, request.period()) if request.by else None
    _check_size(ledger, group_of, limits)
    books = _Books(costing, group_of)
    sessions = [books.enter(name, parts) for name, parts in groupby(ledger.sessions(), attrgetter("name"))]
    findings = ledger.findings
    caveats, groups = costing.caveats(findings, _first_day(request, sessions)), books.groups(findings)
    by_model = (ModelSpend(**tally.spend(), model=model) for model, tally in books.by_model.items())
    return UsageReport(
        **books.everything.spend(),
        currency=rates.currency,
        list_cost=books.bill.list_cost,
        reported_cost=_sum_of_known([findings.left_out.reported_cost, *(each.reported_cost for each in sessions)]),
        is_floor=caveats.is_floor,
        may_be_high=caveats.may_be_high,
        groups=sorted(groups, key=_BY_COST, reverse=True) if request.by in NAMED else groups,
        by_model=sorted(by_model, key=_BY_COST, reverse=True),
        sessions=len(sessions),
        by_session=sorted(sessions, key=_BY_COST, reverse=True)[: limits.listed_sessions],
        unpriced=costing.unpriced(),
        unreadable_lines=findings.unreadable.count,
        lines=books.bill.lines(),
        prices=PricesUsed.by(rates, costing.tariffs_used),
        notes=caveats.notes + [SHARED_PREFIX] * books.assumes_a_prefix,
        warnings=caveats.warnings,
    )


def _first_day(request: UsageRequest, sessions: list[SessionSpend]) -> date | None:
    """Of the time that the report seems to cover."""
    start = min((session.started_at for session in sessions if session.started_at), default=None)
    if request.since or start is None:
        return request.since
    day = request.period().day_of(int(start.timestamp()))
    return day.replace(day=1) if request.by == "month" else day


def _sum_of_known(amounts: Iterable[Decimal | None]) -> Decimal | None:
    return sum(filter(None, amounts), ZERO) or None


def _check_size(ledger: SelectedLogs, group_of: Callable[[Call], str] | None, limits: Limits) -> None:
    if limits.log_sessions is None:
        return
    kinds = (
        {(call.model, call.seller, call.service_tier, group_of and group_of(call)) for call in session.calls}
        for session in ledger.sessions()
    )
    if sum(map(len, kinds)) > limits.log_sessions:
        detail = (
            f"A log may have at most {limits.log_sessions:,} sessions; one with two models or groups counts twice. "
            "Send it in parts, or run `loopcost usage`, which has no limit."
        )
        raise TooLarge("too_much_work", detail, "body")
