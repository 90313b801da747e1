"""Forecast a budget from logs: so many more sessions, or a period at the logs' pace."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact
from loopcost.core.refusals import Invalid
from loopcost.core.warnings import CostWarning
from loopcost.costing.planned.volume import share
from loopcost.costing.rates import RateResolver
from loopcost.logs.selection import SelectedLogs
from loopcost.operations.answers import PricesUsed
from loopcost.operations.forecast.ranges import range_factors
from loopcost.operations.forecast.sample import Sample
from loopcost.operations.forecast.schema import Forecast, ForecastRequest, LoggedSample, Month
from loopcost.prices.catalog import PriceSnapshot

_ENOUGH_SESSIONS = 10
_ENOUGH_DAYS = 14
_LONGEST_QUIET_DAYS = 14
_UNDATED = CostWarning(
    code="undated_calls",
    message="Some calls have no time, and count towards the logged days. If they ran on others, the pace is too high.",
)


@exact
def forecast(
    request: ForecastRequest, prices: PriceSnapshot, ledger: SelectedLogs, limits: Limits = LOCAL_LIMITS
) -> Forecast:
    rates = RateResolver(prices, at=str(request.from_day) if request.from_day else request.at, terms=request.terms)
    sample = Sample(request, rates, ledger)
    if request.from_day and request.to_day:
        return _of_period(request, _days(request.from_day, request.to_day), sample, rates)
    return _of_sessions(request, sample, rates)


def _of_sessions(request: ForecastRequest, sample: Sample, rates: RateResolver) -> Forecast:
    users, logged = request.users or 1, len(sample.by_session)
    sessions = (request.sessions or 0) * users
    day = rates.day
    priced = next(sample.stretches(_days(day, day + min(timedelta(days=6), date.max - day))))  # Each weekday once.
    total = share(priced.cost * sessions, logged)
    low, high = range_factors(list(sample.by_session.values()), Decimal(sessions))
    return Forecast(
        currency=rates.currency,
        total=total,
        p10=total * low,
        p90=total * high,
        list_cost=share(priced.list_cost * sessions, logged),
        is_floor=sample.is_floor,
        may_be_high=sample.may_be_high,
        notes=sample.notes,
        sessions=sessions,
        users=users,
        logged=LoggedSample(sessions=logged, users=1),
        prices=PricesUsed.by(rates, sample.tariffs),
        warnings=[*_check_sessions(logged), *_check_users(users, 1), *sample.warnings, *_changes_ahead(sample, rates)],
    )


def _of_period(request: ForecastRequest, days: list[date], sample: Sample, rates: RateResolver) -> Forecast:
    logged_days, logged = _logged_days(request, sample, rates.prices.today), len(sample.by_session)
    users = request.users or request.logged_users
    logged_user_days = len(logged_days) * request.logged_users

    # Each month is divided once, and the total is the sum of the months.
    costs: dict[str, Decimal] = {}
    list_costs: dict[str, Decimal] = {}
    for stretch in sample.stretches(days):
        for month, count in _months(stretch.days).items():
            costs[month] = costs.get(month, ZERO) + stretch.cost * count * users
            list_costs[month] = list_costs.get(month, ZERO) + stretch.list_cost * count * users
    by_month = [
        Month(month=month, days=count, cost=share(costs[month], logged_user_days))
        for month, count in _months(days).items()
    ]
    total = sum((month.cost for month in by_month), ZERO)
    daily = [sample.by_day.get(day, ZERO) for day in logged_days]
    low, high = range_factors(daily, Decimal(len(days) * users) / request.logged_users)
    return Forecast(
        currency=rates.currency,
        total=total,
        p10=total * low,
        p90=total * high,
        list_cost=sum((share(cost, logged_user_days) for cost in list_costs.values()), ZERO),
        is_floor=sample.is_floor,
        may_be_high=sample.may_be_high,
        notes=sample.notes,
        sessions=round(Decimal(logged * len(days) * users) / logged_user_days),
        users=users,
        from_day=days[0],
        to_day=days[-1],
        by_month=by_month,
        logged=LoggedSample(
            sessions=logged,
            users=request.logged_users,
            first_day=logged_days[0],
            last_day=logged_days[-1],
            days=len(logged_days),
        ),
        prices=PricesUsed.by(rates, sample.tariffs),
        warnings=[
            *_check_sessions(logged),
            *_check_pace(logged_days, sorted(sample.by_day)),
            *([_UNDATED] if sample.has_undated_calls else []),
            *_check_users(users, request.logged_users),
            *sample.warnings,
        ],
    )


def _logged_days(request: ForecastRequest, sample: Sample, today: date) -> list[date]:
    """From the first call to the last, idle days too. `since` and `until` can add idle days at the ends."""
    if not sample.by_day:
        detail = "No priced call has a time, so the logs have no pace. Forecast a number of sessions instead."
        raise Invalid("no_dated_calls", detail, "from_day")
    last = max(sample.by_day)
    return _days(request.since or min(sample.by_day), max(last, min(request.until or last, today)))


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(days=count) for count in range((last - first).days + 1)]


def _months(days: list[date]) -> Counter[str]:
    return Counter(day.isoformat()[:7] for day in days)


def _changes_ahead(sample: Sample, rates: RateResolver) -> list[CostWarning]:
    """A number of sessions is priced on one day, and may well run later."""
    models = sorted({tariff.id for tariff in sample.tariffs})
    return [w for model in models for w in rates.tariff(model).warnings if w.code == "price_change_ahead"]


def _check_sessions(logged: int) -> Iterator[CostWarning]:
    if logged < _ENOUGH_SESSIONS:
        message = (
            f"The logs hold {'one session' if logged == 1 else f'{logged} sessions'}, which is too few to trust the "
            f"forecast or its range. Log at least {_ENOUGH_SESSIONS}. A file of API replies counts as one session."
        )
        yield CostWarning(code="few_sessions", message=message)


def _check_pace(logged_days: list[date], busy_days: list[date]) -> Iterator[CostWarning]:
    if (count := len(logged_days)) < _ENOUGH_DAYS:
        message = (
            f"The logs cover {'one day' if count == 1 else f'{count} days'}, and every day of the period is taken to "
            "be as busy, weekends too. If you logged for longer, with idle days at either end, give that time "
            "with --since and --until."
        )
        yield CostWarning(code="few_days", message=message)
    marks = [logged_days[0].toordinal() - 1, *map(date.toordinal, busy_days), logged_days[-1].toordinal() + 1]
    quiet, before = max((after - before - 1, before) for before, after in pairwise(marks))
    if quiet > _LONGEST_QUIET_DAYS:
        message = (
            f"The logs have no calls in the {quiet:,} days from {date.fromordinal(before + 1)}, which slows their "
            "pace. If that is not typical, choose typical days with --since and --until."
        )
        yield CostWarning(code="quiet_days", message=message)


def _check_users(users: int, logged_users: int) -> Iterator[CostWarning]:
    if users > logged_users:
        logged = "the logged one" if logged_users == 1 else f"the {logged_users:,} logged ones"
        message = (
            f"All {users:,} people are taken to work like {logged}. People differ by more than the range shows, so "
            "log several who are typical."
        )
        yield CostWarning(code="users_assumed_alike", message=message)
