"""Price logged calls at the rates of their own time, and tell re-reading from new work."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.meters import METERS, Usage, counts_of, tier_of
from loopcost.core.money import ZERO, exact
from loopcost.core.refusals import Unpriceable
from loopcost.core.warnings import CostWarning, distinct
from loopcost.core.words import how_many
from loopcost.costing.checks import Footprint, check_calls
from loopcost.costing.logged import doubts
from loopcost.costing.logged.doubts import Caveats
from loopcost.costing.logged.tariffs import ModelNames
from loopcost.costing.logged.reported import ReportedCosts, reported_cost_of
from loopcost.costing.logged.unpriced import UnpricedCalls, UnpricedTally
from loopcost.costing.rates import RateResolver
from loopcost.logs.calls import IN_REGION, UNLINKED, Call, LoggedSession
from loopcost.logs.findings import Findings
from loopcost.logs.histories import sent_before
from loopcost.prices.charges import Charge, list_total, price, total
from loopcost.prices.tariff import Moment, Tariff

_LONGEST_LIVED_FIRST = [meter.name for meter in reversed(METERS) if meter.in_prompt and meter.name != "cache_read"]
_REMEMBERED_TARIFFS = 10_000
_DAY = 86400
_VERTEX_REGION = re.compile(r"/locations/(?!global/)")
_UNLOGGED_CALLS = (
    "Claude Code bills some calls that it does not log, such as titles, recaps and permission checks. "
    "Its users have measured those at 9% to 15% of the bill."
)
_SHARED_PREFIX = (
    "Re-reading and cache misses assume that each call starts with the prompt of the one before it. These logs do not "
    "show that, so ignore both figures if their calls are unrelated."
)


class CostedCalls(Struct, frozen=True, kw_only=True):
    """A session's calls that share their rates and their group."""

    model: str
    group: str
    calls: int
    charges: list[Charge]
    reread_cost: Decimal
    cache_miss_cost: Decimal

    @property
    def cost(self) -> Decimal:
        return total(self.charges)


class CostedSession(Struct, kw_only=True):
    priced: list[CostedCalls]
    codes: set[str]  # Of the warnings that it earns.
    reported_cost: Decimal | None = None  # The log's own figure, in US dollars.


class _Batch(Struct, frozen=True, kw_only=True):
    """Calls that are priced together, each with the tokens that the call before it had already sent."""

    tariff: Tariff
    tier: int
    group: str
    calls: list[Call]
    sent_before: list[int]


class LogCosting:
    """Prices sessions one at a time, and keeps count of whatever puts their total in doubt."""

    def __init__(self, rates: RateResolver, names: ModelNames | None = None, at: Moment | None = None) -> None:
        """`at` prices every call at that moment."""
        self.tariffs_used: set[Tariff] = set()
        self._rates = rates
        self._names = names or ModelNames(rates.prices.catalog)
        self._at = at
        self._tariffs: dict[tuple[object, ...], Tariff | str] = {}
        self._has_peak_hours: set[str] = set()
        self._assumed_sellers: dict[tuple[str, str], CostWarning] = {}
        self._warnings: dict[CostWarning, None] = {}
        self._unpriced = UnpricedTally(rates.prices.catalog)
        self._doubts: Counter[doubts.Doubt] = Counter()
        self._reported = ReportedCosts()
        self._on_own_days: LogCosting | None = None  # Prices the calls that are compared with a reported cost.
        self._undated_calls = 0
        self._assumes_a_prefix = False

    def tariff(self, call: Call) -> Tariff | str:
        """The call's rates, or the reason that it has none."""
        seconds_alike = 60 if call.model in self._has_peak_hours else _DAY
        when = None if call.at is None or self._at else call.at // seconds_alike
        key = (call.model, call.seller, call.service_tier, call.flags & IN_REGION, seconds_alike, when)
        if (found := self._tariffs.get(key)) is None:
            if len(self._tariffs) > _REMEMBERED_TARIFFS:
                self._tariffs.clear()
            found = self._tariffs[key] = self._look_up(call)
        return found

    def _look_up(self, call: Call) -> Tariff | str:
        match = self._names.match(call.model, call.seller)
        if isinstance(match, str):
            return match
        if match.warning:
            self._assumed_sellers[call.model, call.seller] = match.warning
        if any(period.peak_hours for period in match.listing.model.prices):
            self._has_peak_hours.add(call.model)
        at = self._at or (self._rates.prices.today if call.at is None else datetime.fromtimestamp(call.at, UTC))
        tariff_of = partial(self._rates.tariff_of, match.listing, at=at, service_tier=call.service_tier)
        try:
            if _VERTEX_REGION.search(call.model):  # Vertex AI charges more in a region only for its newer models.
                regional = tariff_of(in_region=True)
                if all(warning.code != "regional_surcharge_unknown" for warning in regional.warnings):
                    return regional
            return tariff_of(in_region=bool(call.flags & IN_REGION))
        except Unpriceable as refusal:
            return refusal.detail

    def price(self, session: LoggedSession, group_of: Callable[[Call], str] | None = None) -> list[CostedCalls]:
        """`group_of` keeps calls apart that would otherwise be summed, such as those of different days."""
        return self.cost(session, group_of).priced

    @exact
    def cost(self, session: LoggedSession, group_of: Callable[[Call], str] | None = None) -> CostedSession:
        own_doubts = doubts.doubts_of(session)
        self._doubts.update(own_doubts)
        self._undated_calls += len([call for call in session.calls if call.at is None])
        costed = CostedSession(
            priced=[], codes={doubt.code for doubt in own_doubts}, reported_cost=reported_cost_of(session)
        )
        for batch in self._batches(session.calls, group_of, costed.codes):
            if priced := self._price_batch(batch, costed.codes):
                costed.priced.append(priced)
        if session.lacks_calls:
            costed.codes.add("missing_counts")
        list_cost = partial(self._list_cost_as_logged, session, costed.priced)
        costed.codes.update(self._reported.compare(session, costed.reported_cost, list_cost))
        return costed

    def _batches(self, calls: list[Call], group_of: Callable[[Call], str] | None, codes: set[str]) -> list[_Batch]:
        prompts = [call.prompt for call in calls]
        resent = sent_before(calls, prompts)
        # A session is nearly always priced alike throughout, and then its first call can speak for all of them.
        step = len(calls) if self._are_alike(calls, prompts, group_of) else 1
        batches: dict[tuple[object, ...], _Batch] = {}
        for start in range(0, len(calls), step):
            first, run = calls[start], calls[start : start + step]
            if isinstance(tariff := self.tariff(first), str):
                self._unpriced.add(first, tariff)
                codes.add("unpriced_model")
                continue
            tier = tier_of(tariff.thresholds, prompts[start])
            if tier and first.is_sum:
                tier = 0
                self._doubts[doubts.SUM_PAST_A_TIER] += step
                codes.add("summed_calls")
            group = group_of(first) if group_of else ""
            # Calls that need a rate which may be missing go apart, so that only they are left out.
            key = (tariff, tier, group, first.cache_write_1h > 0, first.cache_write_12h > 0, first.model, first.seller)
            if (batch := batches.get(key)) is None:
                batch = batches[key] = _Batch(tariff=tariff, tier=tier, group=group, calls=[], sent_before=[])
            batch.calls.extend(run)
            batch.sent_before.extend(resent[start : start + step])
        return list(batches.values())

    def _are_alike(self, calls: list[Call], prompts: list[int], group_of: Callable[[Call], str] | None) -> bool:
        if len(calls) < 2 or isinstance(tariff := self.tariff(calls[0]), str) or calls[0].model in self._has_peak_hours:
            return False
        kinds = {
            (
                c.model,
                c.seller,
                c.service_tier,
                c.flags,
                c.cache_write_1h > 0,
                c.cache_write_12h > 0,
                None if c.at is None else c.at // _DAY,
            )
            for c in calls
        }
        is_one_tier = tier_of(tariff.thresholds, min(prompts)) == tier_of(tariff.thresholds, max(prompts))
        return len(kinds) == 1 and is_one_tier and (group_of is None or len(set(map(group_of, calls))) == 1)

    def _price_batch(self, batch: _Batch, codes: set[str]) -> CostedCalls | None:
        calls, tariff, tier = batch.calls, batch.tariff, batch.tier
        usage = Usage.of(map(sum, zip(*map(counts_of, calls), strict=True)))
        written = usage.prompt - usage.input - usage.cache_read
        warnings = self._check(batch, reads_cache=usage.cache_read > 0, writes_cache=written > 0)
        if usage.web_searches and tariff.rates[tier].web_searches_per_thousand is None:
            message = f"{tariff.id} lists no price for web searches. They are left out, and their calls are priced."
            warnings.append(CostWarning(code="unpriced_model", message=message, model=tariff.id))
            usage = replace(usage, web_searches=0)
        if usage.cache_write_12h and tariff.rates[tier].cache_write_12h_per_mtok is None:
            self._doubts[doubts.LONG_WRITES] += len(calls)
            codes.add("long_cache_writes")
        try:
            charges = price(usage, tariff, tier)
        except Unpriceable as refusal:
            for call in calls:
                self._unpriced.add(call, refusal.detail)
            codes.add("unpriced_model")
            return None
        self._warnings.update(dict.fromkeys(warnings))
        codes.update(warning.code for warning in warnings)
        self.tariffs_used.add(tariff)
        paid = as_hits = ZERO
        if (missed := _missed(batch)).prompt:
            paid = total(price(missed, tariff, tier))
            as_hits = total(price(Usage(cache_read=missed.prompt), tariff, tier))
            self._assumes_a_prefix = self._assumes_a_prefix or any(call.flags & UNLINKED for call in calls)
        hits = total(price(Usage(cache_read=usage.cache_read), tariff, tier)) if usage.cache_read else ZERO
        return CostedCalls(
            model=tariff.id,
            group=batch.group,
            calls=len(calls),
            charges=charges,
            reread_cost=hits + paid,
            cache_miss_cost=paid - as_hits,
        )

    def _check(self, batch: _Batch, *, reads_cache: bool, writes_cache: bool) -> list[CostWarning]:
        first = batch.calls[0]
        footprint = Footprint(
            subject="the log",
            reads_cache=reads_cache,
            writes_cache=writes_cache,
            caches_for_12_hours=first.cache_write_12h > 0,
        )
        if self._names.replaces(first.model, first.seller):  # They did not run on this model, so they may not fit it.
            singles = [call for call in batch.calls if not call.is_sum]
            largest_prompt = max((call.prompt for call in singles), default=0)
            largest_output = max((call.output for call in singles), default=0)
            footprint = replace(footprint, largest_prompt=largest_prompt, largest_output=largest_output)
        assumed = self._assumed_sellers.get((first.model, first.seller))
        return [*([assumed] if assumed else ()), *check_calls(batch.tariff, footprint)]

    def _list_cost_as_logged(
        self, session: LoggedSession, priced: list[CostedCalls], calls: list[Call]
    ) -> Decimal | None:
        """None if some of the calls have no price, or are priced as a model that they did not run on.

        The session's own charges serve if the calls are all of it, and it was priced on its own days.
        """
        if any(self._names.replaces(*named) for named in {(call.model, call.seller) for call in calls}):
            return None
        if self._at or len(calls) != len(session.calls):
            self._on_own_days = self._on_own_days or LogCosting(self._rates, self._names)
            priced = self._on_own_days.price(
                LoggedSession(name="", calls=[replace(c, reported_cost=None) for c in calls])
            )
        if sum(group.calls for group in priced) < len(calls):
            return None
        return sum((list_total(group.charges) for group in priced), ZERO)

    def unpriced(self) -> list[UnpricedCalls]:
        return self._unpriced.entries()

    def caveats(self, findings: Findings, *, count_unpriced: bool = True) -> Caveats:
        """Ask once every session has been priced. Without `count_unpriced`, calls with no price earn no warning."""
        warnings = [
            *self._rates.prices.warnings,
            *(self._unpriced.warnings() if count_unpriced else ()),
            *doubts.warnings_of_reading(findings),
            *doubts.warnings_of_doubts(self._doubts, findings),
            *self._reported.warnings(findings),
            *distinct(self._warnings),
        ]
        if self._at is None and self._undated_calls:
            message = f"Today's rates are used for {how_many(self._undated_calls, 'call')} with no time."
            warnings.append(CostWarning(code="undated_calls", message=message))
        if unused := self._names.unused():
            message = f"No call has these names, which are mapped: {', '.join(map(repr, unused[:10]))}."
            warnings.append(CostWarning(code="unused_map", message=message))
        notes = {_UNLOGGED_CALLS: "claude-code" in findings.formats, _SHARED_PREFIX: self._assumes_a_prefix}
        codes = {warning.code for warning in warnings}
        return Caveats(
            is_floor=doubts.lowers(codes),
            may_be_high=doubts.raises(codes),
            warnings=warnings,
            notes=[*(note for note, applies in notes.items() if applies), *self._names.notes()],
        )


def _missed(batch: _Batch) -> Usage:
    """Tokens that a cache could have held come first in the prompt, so they are the first to be written."""
    missed = dict.fromkeys(_LONGEST_LIVED_FIRST, 0)
    for call, resent in zip(batch.calls, batch.sent_before, strict=True):
        if (tokens := resent - call.cache_read) > 0:
            for meter in _LONGEST_LIVED_FIRST:
                missed[meter] += (taken := min(tokens, getattr(call, meter)))
                tokens -= taken
    return Usage(**missed)
