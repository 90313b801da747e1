"""Tell what went on prompt tokens that had been sent before, and what a cache that never missed would have saved."""

from collections.abc import Iterator
from decimal import Decimal
from operator import attrgetter

from msgspec import Struct

from loopcost.core.meters import METERS, Usage
from loopcost.core.money import ZERO
from loopcost.costing.logged.pricing import PricedCalls, prompts_of
from loopcost.logs.calls import UNLINKED, Call
from loopcost.logs.histories import sent_before
from loopcost.prices.charges import price, total

SHARED_PREFIX = (
    "Re-reading and cache misses assume that each call starts with the prompt of the one before it. These logs do not "
    "show that, so ignore both figures if their calls are unrelated."
)
_LONGEST_LIVED_FIRST = [meter.name for meter in reversed(METERS) if meter.in_prompt and meter.name != "cache_read"]


class Rereading(Struct, frozen=True, kw_only=True):
    cost: Decimal
    cache_miss_cost: Decimal
    assumes_a_prefix: bool


def rereading(calls: list[Call], batches: list[PricedCalls]) -> Iterator[tuple[PricedCalls, Rereading]]:
    resent = sent_before(calls, prompts_of(calls))
    unread = [tokens - call.cache_read for call, tokens in zip(calls, resent, strict=True)]
    for batch in batches:
        missed = _missed([calls[row] for row in batch.rows], [unread[row] for row in batch.rows], batch.usage)
        paid = _cost(missed, batch)
        yield (
            batch,
            Rereading(
                cost=_cost(Usage(cache_read=batch.usage.cache_read), batch) + paid,
                cache_miss_cost=paid - _cost(Usage(cache_read=missed.prompt), batch),
                assumes_a_prefix=missed.prompt > 0 and any(calls[row].flags & UNLINKED for row in batch.rows),
            ),
        )


def _cost(usage: Usage, batch: PricedCalls) -> Decimal:
    return total(price(usage, batch.tariff, batch.tier)) if usage.prompt else ZERO


def _missed(calls: list[Call], unread: list[int], usage: Usage) -> Usage:
    """Tokens that a cache could have held come first in the prompt, so they are the first to be written."""
    missed = {}
    left = [tokens if tokens > 0 else 0 for tokens in unread]
    for meter in _LONGEST_LIVED_FIRST:
        if getattr(usage, meter) and (before := sum(left)):
            counts = map(attrgetter(meter), calls)
            left = [tokens - count if tokens > count else 0 for tokens, count in zip(left, counts, strict=True)]
            missed[meter] = before - sum(left)
    return Usage(**missed)
