"""Send logged calls through the simulator, under a model's own cache rules and tiers."""

from collections import Counter
from decimal import Decimal

from msgspec.structs import replace

from loopcost.core.meters import CallColumns, Usage
from loopcost.core.money import rounded
from loopcost.core.warnings import CostWarning
from loopcost.costing.caching import EVERY_HIT, cache_policy
from loopcost.costing.checks import Footprint, check_calls
from loopcost.costing.logged.costs import LogCosting
from loopcost.costing.logged.replayed_prompts import cache_of, prompts_of
from loopcost.costing.rates import RateResolver, service_tier_named
from loopcost.logs.calls import IN_REGION, Call, LoggedSession
from loopcost.logs.histories import histories
from loopcost.prices.charges import Charge, price, price_tiers
from loopcost.prices.table import STANDARD
from loopcost.prices.tariff import Tariff
from loopcost.scenario.schema import Cache, Context
from loopcost.simulation.prompts import meter


def target_of(model: str | None, provider: str | None, rates: RateResolver) -> Tariff | None:
    """The rates of the model that the calls are moved to, if they are."""
    return rates.tariff_of(rates.prices.catalog.find(model, at_seller=provider)) if model else None


def measured_cache(session: LoggedSession, as_logged: LogCosting, stand_in: Tariff | None = None) -> Cache | None:
    """The session's cache, with the share of the reads on offer that it got. None if it did not cache.

    What was on offer depends on the logged model's rules, or on those of `stand_in` where that model is not listed.
    """
    if (logged := cache_of(session.calls)) is None:
        return None
    possible = 0
    for history in histories(session.calls):
        prompts, own = prompts_of(history), as_logged.tariff(history[0])
        tariff = stand_in if isinstance(own, str) else own
        policy = cache_policy(logged, tariff, "session") if tariff else None
        possible += sum(meter(prompts, policy).cache_read if policy else prompts.reusable)
    read = sum(call.cache_read for call in session.calls)
    return replace(logged, hit_rate=rounded(Decimal(read) / possible, 6) if read < possible else EVERY_HIT)


class Replayer:
    """Replays histories, and keeps the warnings that they earn."""

    def __init__(self, target: Tariff | None = None) -> None:
        self._target = target
        self._warnings: dict[tuple[str, str | None], CostWarning] = {}
        self._unpriced_searches: Counter[str] = Counter()

    def charges(
        self, history: list[Call], tariff: Tariff, cache: Cache | None, context: Context | None
    ) -> list[Charge]:
        calls = self._metered(history, tariff, cache, context)
        searches = sum(call.web_searches for call in history)
        if searches and tariff.rates[0].web_searches_per_thousand is None:
            self._unpriced_searches[tariff.id] += searches
            searches = 0
        thresholds = () if history[0].is_sum else tariff.thresholds
        return price_tiers(calls.by_tier(thresholds), tariff) + price(Usage(web_searches=searches), tariff, 0)

    def moved_to(self, target: Tariff, session: LoggedSession, as_logged: LogCosting) -> LoggedSession:
        """The session as another model would have logged it. Calls that already ran on that model stay as they are."""
        cache = measured_cache(session, as_logged, target)
        calls = []
        for history in histories(session.calls):
            own = as_logged.tariff(history[0])
            if not isinstance(own, str) and own.id == target.id:
                calls += history
                continue
            metered = self._metered(history, target, cache, None)
            for index, call in enumerate(history):
                usage = metered.row(index)
                moved = replace(
                    call,
                    service_tier=STANDARD,
                    flags=call.flags & ~IN_REGION,
                    input=usage.input,
                    cache_read=usage.cache_read,
                    cache_write=usage.cache_write,
                    cache_write_1h=usage.cache_write_1h,
                    cache_write_12h=usage.cache_write_12h,
                )
                calls.append(moved)
        return replace(session, calls=calls)

    def warnings(self) -> list[CostWarning]:
        return [*self._warnings.values()] + [
            CostWarning(
                code="unpriced_model",
                message=f"{model} lists no price for web searches. Searches left out: {count:,}.",
                model=model,
            )
            for model, count in self._unpriced_searches.items()
        ]

    def _metered(
        self, history: list[Call], tariff: Tariff, cache: Cache | None, context: Context | None
    ) -> CallColumns:
        first, prompts = history[0], prompts_of(history, context)
        if tariff is self._target and (service_tier_named(first.service_tier) != STANDARD or first.flags & IN_REGION):
            message = (
                f"Some calls ran on another service tier or in a fixed region. On {tariff.id} they are priced at the "
                "standard rates, so a part of the difference is not the model's."
            )
            self._warnings["tier_not_kept", tariff.id] = CostWarning(
                code="tier_not_kept", message=message, model=tariff.id
            )
        footprint = Footprint(subject="the log", simulates_cache=cache is not None)
        if not history[0].is_sum:
            footprint = replace(footprint, largest_prompt=max(prompts.tokens), largest_output=max(prompts.output))
        for warning in check_calls(tariff, footprint):
            self._warnings.setdefault((warning.code, warning.model), warning)
        return meter(prompts, cache_policy(cache, tariff, "session"))
