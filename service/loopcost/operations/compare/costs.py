"""What a comparison's scenario costs on each model, with the work done once for models that are alike."""

from decimal import Decimal
from itertools import zip_longest

from loopcost.core.meters import Usage
from loopcost.core.money import ZERO
from loopcost.costing.caching import lifetime
from loopcost.costing.checks import check_calls, fits, merged
from loopcost.costing.planned.range import Range, check_range, range_of
from loopcost.costing.planned.streams import Stream, StreamCosting, check_plan, check_preset
from loopcost.costing.planned.workload import Workload
from loopcost.prices.cache_rules import CacheRule
from loopcost.prices.charges import Charge, list_total, price_tiers, total
from loopcost.prices.tariff import Tariff

Billing = tuple[CacheRule | None, tuple[int, ...]]


class CostPerModel:
    """One workload on many models. Most share their cache rule and thresholds, and so their sums of tokens."""

    def __init__(self, costing: StreamCosting, workload: Workload) -> None:
        self._costing = costing
        self._workload = workload
        self._open = [stream for stream in workload.streams if stream.tariff is None]
        self._lifetimes = {(c.ttl_seconds, c.or_nearest_ttl): c for s in self._open if (c := s.cache)}
        self._presets = {stream.preset for stream in self._open}
        self._summed: dict[Billing, list[Usage]] = {}
        self._by_stream: dict[tuple[Stream, Billing], list[Usage]] = {}
        self._footprint = merged([costing.footprint(stream) for stream in self._open])

        # Subagents and notes that name a model cost the same in every row.
        self._fixed_cost = self._fixed_list_cost = ZERO
        self.warnings = [warning for stream in self._open for warning in check_plan(stream)]
        for stream in workload.streams:
            if stream.tariff:
                charges = self._charges_once(stream, stream.tariff)
                self._fixed_cost += total(charges) * stream.times
                self._fixed_list_cost += list_total(charges) * stream.times
                self.warnings += costing.warnings([stream], stream.tariff)

    def cost(self, tariff: Tariff) -> Decimal:
        return total(self._charges(tariff)) + self._fixed_cost

    def list_cost(self, tariff: Tariff) -> Decimal:
        return list_total(self._charges(tariff)) + self._fixed_list_cost

    def range(self, tariff: Tariff) -> Range | None:
        """Only where steps are a guess. The month of a mix of known sessions is at their mean already."""
        if not self._workload.guesses:
            return None
        return range_of(self._workload, lambda stream: total(self._charges_once(stream, stream.tariff or tariff)))

    def fits(self, tariff: Tariff) -> bool | None:
        return fits(tariff, self._footprint.largest_prompt)

    def warning_codes(self, tariff: Tariff) -> list[str]:
        warnings = [
            *check_calls(tariff, self._footprint),
            *(warning for preset in self._presets for warning in check_preset(preset, tariff)),
            *check_range(self._workload, self._costing, tariff),
        ]
        return list(dict.fromkeys(warning.code for warning in warnings))

    def _charges(self, tariff: Tariff) -> list[Charge]:
        billing = (tariff.cache if self._lifetimes else None, tariff.thresholds)
        if (usage := self._summed.get(billing)) is None:
            usage = self._summed[billing] = self._sum(tariff)
        return price_tiers(usage, tariff)

    def _sum(self, tariff: Tariff) -> list[Usage]:
        for cache in self._lifetimes.values():  # Refuse before any of the summing, which would be wasted.
            lifetime(cache, tariff, "session")
        summed: list[Usage] = []
        for stream in self._open:
            tiers = self._costing.calls(stream, tariff).by_tier(tariff.thresholds)
            summed = [old + new * stream.times for old, new in zip_longest(summed, tiers, fillvalue=Usage())]
        return summed

    def _charges_once(self, stream: Stream, tariff: Tariff) -> list[Charge]:
        key = (stream, (tariff.cache, tariff.thresholds))
        if (usage := self._by_stream.get(key)) is None:
            usage = self._by_stream[key] = self._costing.calls(stream, tariff).by_tier(tariff.thresholds)
        return price_tiers(usage, tariff)
