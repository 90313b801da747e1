"""The one function that prices calls from logs, as they were logged or as a what-if has changed them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import groupby, repeat
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.meters import METERS, Meter, Usage, counts_of, tier_of
from loopcost.core.refusals import Unpriceable
from loopcost.costing.logged.tariffs import DAY, CallTariffs
from loopcost.logs.calls import IN_REGION, SUMMED, Call
from loopcost.prices.charges import Charge, price, total
from loopcost.prices.tariff import Tariff

GroupOf = Callable[[Call], str]

_prompt_counts = attrgetter(*(meter.name for meter in METERS if meter.in_prompt))
_LONG_WRITES = [attrgetter(meter.name) for meter in METERS if meter.lifetime]
_FEES = [meter for meter in METERS if meter.unit != "tokens" and meter.stand_in is None]


class PricedCalls(Struct, frozen=True, kw_only=True):
    """Calls that share their rates and their group."""

    tariff: Tariff
    tier: int
    group: str
    rows: list[int]  # Their places among the calls that were given.
    usage: Usage
    charges: list[Charge]
    unpriced_fees: dict[Meter, int]  # A fee that has no rate is left out, and its calls are priced.

    @property
    def model(self) -> str:
        return self.tariff.id

    @property
    def calls(self) -> int:
        return len(self.rows)

    @property
    def cost(self) -> Decimal:
        return total(self.charges)


def price_calls(
    calls: list[Call], tariffs: CallTariffs, group_of: GroupOf | None = None
) -> tuple[list[PricedCalls], list[tuple[Call, str]]]:
    """What can be priced, and each call that cannot, with the reason.

    `group_of` keeps calls apart that would otherwise be summed, such as those of different days.
    """
    batches: defaultdict[tuple[Tariff, int, str, object], list[int]] = defaultdict(list)
    priced, unpriced = [], []
    for rows, group, kind in _runs(calls, group_of):
        for alike, tariff, tier in _by_rates(calls, rows, tariffs):
            if isinstance(tariff, str):
                unpriced += [(calls[row], tariff) for row in alike]
            else:
                batches[tariff, tier, group, kind] += alike
    for (tariff, tier, group, _), batch in batches.items():
        usage = Usage.of(map(sum, zip(*map(counts_of, map(calls.__getitem__, batch)), strict=True)))
        unlisted = (fee for fee in _FEES if getattr(tariff.rates[tier], fee.rate) is None)
        fees = {fee: count for fee in unlisted if (count := getattr(usage, fee.name))}
        try:
            charges = price(replace(usage, **{fee.name: 0 for fee in fees}), tariff, tier)
        except Unpriceable as refusal:
            unpriced += [(calls[row], refusal.detail) for row in batch]
            continue
        priced.append(
            PricedCalls(
                tariff=tariff, tier=tier, group=group, rows=batch, usage=usage, charges=charges, unpriced_fees=fees
            )
        )
    return priced, unpriced


def cost_of(calls: list[Call], tariffs: CallTariffs) -> Decimal:
    """Of those that have a price."""
    return total(charge for batch in price_calls(calls, tariffs)[0] for charge in batch.charges)


def prompts_of(calls: list[Call]) -> list[int]:
    """Each call's `prompt`, several times quicker than asking each."""
    return list(map(sum, map(_prompt_counts, calls)))


def tiers_of(call: Call, tariff: Tariff) -> tuple[int, int]:
    """The lowest and the highest long-context tier that it can be in. They differ only for a sum of calls."""
    least, most = (call.band or (0, call.prompt)) if call.is_sum else (call.prompt, call.prompt)
    return tier_of(tariff.thresholds, least), tier_of(tariff.thresholds, min(most, call.prompt))


def _runs(calls: list[Call], group_of: GroupOf | None) -> Iterator[tuple[range, str, object]]:
    """Calls in a row that differ only in their sizes and their times of day, with their group and their kind."""
    # Writes whose rate may be missing are a kind of their own, so that only their calls are left out.
    long_writes = (map(bool, map(count, calls)) for count in _LONG_WRITES)
    kinds = zip(map(attrgetter("model", "seller"), calls), *long_writes, strict=True)
    days = [(call.service_tier, call.flags & (IN_REGION | SUMMED), call.at and call.at // DAY) for call in calls]
    groups = map(group_of, calls) if group_of else repeat("")
    start = 0
    for (group, kind, _), run in groupby(zip(groups, kinds, days, strict=False)):
        rows = range(start, start := start + len(list(run)))
        yield rows, group, kind


def _by_rates(calls: list[Call], run: range, tariffs: CallTariffs) -> Iterator[tuple[range, Tariff | str, int]]:
    """A run is nearly always priced alike throughout, and then its first call speaks for all of it."""
    first = calls[run.start]
    tariff = tariffs.of(first)
    if len(run) > 1 and (tariffs.follow_the_hour(first) or _spans_tiers(calls[run.start : run.stop], tariff)):
        for row in run:
            yield from _by_rates(calls, range(row, row + 1), tariffs)
    else:
        yield run, tariff, 0 if isinstance(tariff, str) else tiers_of(first, tariff)[0]


def _spans_tiers(calls: list[Call], tariff: Tariff | str) -> bool:
    if isinstance(tariff, str) or not tariff.thresholds:
        return False
    prompts = prompts_of(calls)
    return calls[0].is_sum or tier_of(tariff.thresholds, min(prompts)) != tier_of(tariff.thresholds, max(prompts))
