"""Price logged sessions again: on another model, or under another cache lifetime or context strategy."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from loopcost.core.currencies import for_people
from loopcost.core.fields import Answer
from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact, saving_percent
from loopcost.core.refusals import Unpriceable
from loopcost.core.warnings import CostWarning, distinct
from loopcost.costing.bill import Bill, Line, TokensByMeter
from loopcost.costing.checks import EQUAL_TOKENS
from loopcost.costing.logged.costs import LogCosting
from loopcost.costing.logged.doubts import lowers, raises
from loopcost.costing.logged.replayed_calls import Replayer, measured_cache, target_of
from loopcost.costing.rates import RateResolver
from loopcost.logs.calls import UNLINKED, LoggedSession
from loopcost.logs.histories import histories
from loopcost.logs.selection import SelectedLogs
from loopcost.operations.answers import PricesUsed
from loopcost.operations.log_request import LogRequest
from loopcost.prices.catalog import PriceSnapshot
from loopcost.prices.charges import total
from loopcost.scenario.schema import Cache, Context

_SHARED_PREFIX = CostWarning(
    code="shared_prefix_assumed",
    message=(
        "Each call is taken to start with the prompt of the one before it. These logs do not show that. If their calls "
        "are unrelated, no cache or strategy saves this much."
    ),
)


class ReplayRequest(LogRequest, frozen=True, kw_only=True):
    """What to do differently. Whatever is left out stays as it was logged."""

    cache: Cache | None = None
    no_cache: bool = False
    context: Context | None = None
    at: str | None = None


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


class _Replaying:
    """Replays sessions one at a time, with the changes and without them."""

    def __init__(self, changes: ReplayRequest, rates: RateResolver) -> None:
        self._changes = changes
        self.target = target_of(changes.model, changes.provider, rates)
        self.as_logged = replace(changes, model=None).costing(rates, rates.at)
        self._on_their_days = replace(changes, model=None).costing(rates)
        self.replayer = Replayer(self.target)
        self.bill = Bill()
        self.calls = 0
        self.has_unlinked_calls = False
        self.unchanged_cost = self.cost_on_their_days = ZERO

    def add(self, name: str, parts: Iterable[LoggedSession]) -> ReplayedSession:
        cost, logged, is_whole = ZERO, ZERO, True
        for part in parts:
            self.has_unlinked_calls |= any(call.flags & UNLINKED for call in part.calls[1:])
            priced = self.as_logged.price(part)
            is_whole &= sum(group.calls for group in priced) == len(part.calls)
            logged += sum(group.cost for group in priced)
            self.cost_on_their_days += sum(group.cost for group in self._on_their_days.price(part))
            cost += sum(self._costs_of_histories(part))
        return ReplayedSession(session=name, cost=cost, logged_cost=logged if is_whole else None)

    def _costs_of_histories(self, session: LoggedSession) -> Iterator[Decimal]:
        own_cache = measured_cache(session, self.as_logged, self.target)
        cache = _changed_cache(own_cache, self._changes)
        for history in histories(session.calls):
            own = self.as_logged.tariff(history[0])
            if not isinstance(own, str):
                self.unchanged_cost += total(Replayer().charges(history, own, own_cache, None))
            tariff = self.target or own
            if not isinstance(tariff, str):
                charges = self.replayer.charges(history, tariff, cache, self._changes.context)
                self.bill.add("replay", tariff.id, charges)
                self.calls += len(history)
                yield total(charges)


@exact
def replay(
    changes: ReplayRequest, prices: PriceSnapshot, ledger: SelectedLogs, limits: Limits = LOCAL_LIMITS
) -> Replay:
    """Both sides are simulated, on one day, so that the saving is neither a price cut nor the simulator's error."""
    rates = RateResolver(prices, at=changes.at, terms=changes.terms)
    replaying = _Replaying(changes, rates)
    sessions = [replaying.add(name, parts) for name, parts in groupby(ledger.sessions(), attrgetter("name"))]
    target, as_logged = replaying.target, replaying.as_logged
    if not replaying.calls:
        raise Unpriceable("unknown_model", f"{as_logged.unpriced()[0].reason} Give a model to replay it on.", "model")

    known = [session.logged_cost for session in sessions if session.logged_cost is not None]
    logged = sum(known, ZERO) if len(known) == len(sessions) else None
    # On another model, calls that have no price as logged are still replayed. Then there is nothing to compare with.
    unchanged = None if target and logged is None else replaying.unchanged_cost
    caveats = as_logged.caveats(ledger.findings, count_unpriced=target is None)
    warnings = [*([EQUAL_TOKENS] if target else []), *replaying.replayer.warnings(), *caveats.warnings]
    codes = {warning.code for warning in warnings}
    if replaying.has_unlinked_calls and (changes.cache or changes.context):
        warnings.append(_SHARED_PREFIX)
    if unchanged is None:
        warnings.append(_nothing_to_compare_with(as_logged))
    if logged is not None and logged != replaying.cost_on_their_days:
        warnings.append(_rates_changed(logged, replaying.cost_on_their_days, rates))
    cost, lines = replaying.bill.cost, replaying.bill.lines()
    return Replay(
        currency=rates.currency,
        cost=cost,
        list_cost=replaying.bill.list_cost,
        is_floor=lowers(codes),
        may_be_high=raises(codes),
        logged_cost=logged,
        unchanged_cost=unchanged,
        saving=None if unchanged is None else unchanged - cost,
        saving_percent=None if unchanged is None else saving_percent(unchanged, cost),
        calls=replaying.calls,
        tokens=TokensByMeter.of(lines),
        by_session=sorted(sessions, key=attrgetter("cost"), reverse=True),
        lines=lines,
        prices=PricesUsed.by(rates, [target] if target else as_logged.tariffs_used),
        warnings=distinct(warnings),
    )


def _changed_cache(own: Cache | None, changes: ReplayRequest) -> Cache | None:
    """The session's own misses are kept. A perfect cache would show a saving that no change made."""
    wanted = changes.cache
    if changes.no_cache:
        return None
    if own is None or wanted is None:
        return own or wanted
    hit_rate = own.hit_rate if wanted.hit_rate is None else wanted.hit_rate
    return replace(own if wanted.ttl_seconds is None else wanted, hit_rate=hit_rate)


def _nothing_to_compare_with(as_logged: LogCosting) -> CostWarning:
    names = ", ".join(sorted({entry.model for entry in as_logged.unpriced()}))
    return CostWarning(code="unpriced_model", message=f"There is no logged cost to compare with: {names} has no price.")


def _rates_changed(now: Decimal, then: Decimal, rates: RateResolver) -> CostWarning:
    message = (
        f"The logged calls cost {for_people(now, rates.currency)} at the rates of {rates.at_text}, which the replay "
        f"uses. At the rates of their own times, as `usage` prices them, they cost {for_people(then, rates.currency)}."
    )
    return CostWarning(code="rates_changed", message=message)
