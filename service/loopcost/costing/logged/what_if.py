"""A what-if for logs: logged calls become the calls that another model, cache or strategy would have made."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.meters import METERS, CallColumns
from loopcost.core.money import rounded
from loopcost.core.warnings import CostWarning, distinct
from loopcost.costing.caching import EVERY_HIT, cache_policy
from loopcost.costing.checks import EQUAL_TOKENS, Footprint, check_calls
from loopcost.costing.logged.histories import gaps, histories
from loopcost.costing.logged.pricing import CallTable
from loopcost.costing.logged.tariffs import CallTariffs
from loopcost.costing.rates import service_tier_named
from loopcost.logs.calls import IN_REGION, NO_OUTPUT, PLACEHOLDER, SUMMED, UNLINKED, Call
from loopcost.prices.cache_rules import HOUR
from loopcost.prices.table import STANDARD
from loopcost.prices.tariff import Tariff
from loopcost.scenario.schema import Cache, Context, Mask
from loopcost.simulation.context import History, send
from loopcost.simulation.prompts import Prompts, meter

_WRITES = [row for row in METERS if row.line == "cache_write"]
_EMPTY_PROMPT = {row.name: 0 for row in METERS if row.in_prompt}
_SHARED_PREFIX = CostWarning(
    code="shared_prefix_assumed",
    message=(
        "Each call is taken to start with the prompt of the one before it. These logs do not show that. If their calls "
        "are unrelated, no cache or strategy saves this much."
    ),
)
SUMS_UNCHANGED = CostWarning(
    code="sums_unchanged",
    message="Some records sum many calls and show no history, so no other cache or strategy is tried on them.",
)
_REPLIES_CUT = CostWarning(
    code="replies_cut",
    message="Replies whose size is not logged are taken for tool output, so a trim or a mask saves less than shown.",
)


class LoggedHistory(Struct, frozen=True, kw_only=True):
    calls: list[Call]
    tariff: Tariff | None  # None if its model has no price.
    prompts: Prompts  # As the simulator sees them.
    cache: Cache | None  # How it cached, in a form that any model can be priced with. None if it did not.


class WhatIf(Struct, frozen=True, kw_only=True):
    """What to do differently, besides moving the calls to the target model. The rest stays as it was logged."""

    # Without this, only calls that ran on another model than the target go through the simulator. With it all of
    # them do, so that the simulator's own error is on both sides of a saving.
    simulates_all: bool = False
    cache: Cache | None = None
    no_cache: bool = False
    context: Context | None = None
    max_tool_output_tokens: int | None = None

    def apply(self, logged: list[LoggedHistory], tariffs: CallTariffs) -> tuple[list[Call], list[CostWarning]]:
        """The calls that would have been made in place of a session's, and what to know about them."""
        calls: list[Call] = []
        warnings: list[CostWarning] = []
        target = tariffs.names.target
        for history in logged:
            own = history.tariff
            if target and (self.simulates_all or own is None or own.id != target.id):
                moved = [_moved(call, target.id) for call in history.calls]
                warnings += _check_move(history.calls, target.id, tariffs)
                calls += self._simulated(replace(history, calls=moved), tariffs, warnings)
            elif self.simulates_all and (self.no_cache or not history.calls[0].is_sum):
                calls += self._simulated(history, tariffs, warnings)
            else:
                calls += history.calls
        return calls, distinct([*warnings, *self._doubts(logged)])

    def _doubts(self, logged: list[LoggedHistory]) -> Iterator[CostWarning]:
        trims = self.max_tool_output_tokens is not None
        if not (self.cache or self.context or trims):
            return
        flags = [call.flags for history in logged for call in history.calls]
        if any(each & UNLINKED for each in set(flags[1:])):
            yield _SHARED_PREFIX
        if any(each & SUMMED for each in set(flags)):
            yield SUMS_UNCHANGED
        if (trims or isinstance(self.context, Mask)) and any(each & (PLACEHOLDER | NO_OUTPUT) for each in set(flags)):
            yield _REPLIES_CUT

    def _simulated(self, history: LoggedHistory, tariffs: CallTariffs, warnings: list[CostWarning]) -> list[Call]:
        first = history.calls[0]
        if isinstance(tariff := tariffs.of(first), str):
            return history.calls
        cache, prompts = self._changed_cache(history.cache), history.prompts
        if self.context or self.max_tool_output_tokens is not None:
            prompts = _sent(history.prompts, self.context, self.max_tool_output_tokens)
        footprint = Footprint(subject="the log", simulates_cache=cache is not None)
        if not first.is_sum:
            footprint = replace(footprint, largest_prompt=max(prompts.tokens), largest_output=max(prompts.output))
        warnings += check_calls(tariff, footprint)
        return list(_as_calls(meter(prompts, cache_policy(cache, tariff, "session")), prompts, history.calls))

    def _changed_cache(self, own: Cache | None) -> Cache | None:
        """The session's own misses are kept. A perfect cache would show a saving that no change made."""
        if self.no_cache:
            return None
        if own is None or self.cache is None:
            return own or self.cache
        hit_rate = own.hit_rate if self.cache.hit_rate is None else self.cache.hit_rate
        return replace(own if self.cache.ttl_seconds is None else self.cache, hit_rate=hit_rate)


def histories_of(calls: list[Call], tariffs: CallTariffs) -> list[LoggedHistory]:
    """A session's histories. Each has its own cache lifetime, and the session's share of the reads on offer.

    What was on offer depends on the logged model's rules, or on the target's where that model is not listed.
    """
    usual, target = _cache_shown(CallTable(calls)), tariffs.names.target
    found, on_offer = [], 0
    for history in histories(calls):
        own = None if isinstance(tariff := tariffs.of(history[0]), str) else tariff
        table = CallTable(history)
        prompts, shown = _as_prompts(table), _cache_shown(table)
        cache = shown if any(row.line == "cache_write" for row in table.meters) else usual
        rules = own or (tariffs.rates.tariff_of(target) if target else None)
        if rules and (policy := cache_policy(cache, rules, "session")):
            if own and policy.ttl_seconds > HOUR:
                prompts = _with_evictions(prompts, table.columns["cache_read"], policy.ttl_seconds)
            metered = meter(prompts, policy)
            if own and shown is None and any(metered.cache_write):  # A cache would have shown in the log.
                cache = None
            else:
                on_offer += sum(metered.cache_read)
        elif shown:
            on_offer += sum(prompts.reusable)
        found.append(LoggedHistory(calls=history, tariff=own, prompts=prompts, cache=cache))
    read = sum(call.cache_read for call in calls)
    hit_rate = rounded(Decimal(read) / on_offer, 6) if read < on_offer else EVERY_HIT
    return [replace(each, cache=each.cache and replace(each.cache, hit_rate=hit_rate)) for each in found]


def _cache_shown(table: CallTable) -> Cache | None:
    """With the lifetime that most tokens were written for."""
    if sum(table.prompts) == sum(table.columns["input"]):
        return None
    lifetime = max(_WRITES, key=lambda row: sum(table.columns[row.name])).lifetime
    return Cache(ttl_seconds=lifetime, or_nearest_ttl=lifetime is not None)


def _as_prompts(history: CallTable) -> Prompts:
    sizes = history.prompts
    return Prompts(
        tokens=sizes,
        reusable=[history.calls[0].cache_read, *map(min, sizes, sizes[1:])],
        gaps=gaps(history.calls),
        output=history.columns["output"],
        steps=range(1, len(sizes) + 1),
    )


def _with_evictions(prompts: Prompts, reads: Sequence[int], ttl_seconds: int) -> Prompts:
    """A long lifetime is only a maximum. A wait of over an hour that lost the prompt is taken to have outlasted it.

    As part of the hit rate, that miss would count a second time on a model with a shorter lifetime.
    """
    rows = zip(prompts.gaps, prompts.reusable, reads, strict=True)
    waits = [max(gap, ttl_seconds + 1) if gap > HOUR and 2 * read < sent else gap for gap, sent, read in rows]
    return replace(prompts, gaps=waits)


def _sent(logged: Prompts, context: Context | None, max_tool_output: int | None) -> Prompts:
    """A log does not tell the initial prompt from the first step, so no strategy cuts the first prompt."""
    sizes = logged.tokens if max_tool_output is None else list(_trimmed(logged.tokens, logged.output, max_tool_output))
    initial, warm = sizes[0], logged.reusable[0]
    grown = [0, *[size - initial for size in sizes]]
    prompts = send(History(initial=initial, grown=grown, outputs=logged.output, gaps=logged.gaps, warm=warm), context)
    # A real prompt may shrink a little, which a simulated one never does.
    tokens = [size if size > 0 else 0 for size in prompts.tokens]
    reusable = [prefix if prefix > 0 else 0 for prefix in map(min, prompts.reusable, tokens)]
    return replace(prompts, tokens=tokens, reusable=reusable)


def _trimmed(sizes: Sequence[int], outputs: Sequence[int], cap: int) -> Iterator[int]:
    """What a prompt gains beyond the output before it is tool output. That output, reasoning included, stays."""
    yield (size := sizes[0])
    for (before, now), output in zip(pairwise(sizes), outputs, strict=False):
        # Where the logged prompt shrank, it may have lost tokens that are trimmed already.
        yield (size := max(size + min(now - before, output + cap), min(now, sizes[0])))


def _as_calls(metered: CallColumns, prompts: Prompts, logged: list[Call]) -> Iterator[Call]:
    """Each keeps the time, the tier, the region and the fees of its step. A summary call comes before its step's."""
    none, counts = [0] * len(prompts.tokens), dict(_EMPTY_PROMPT)
    columns = (metered.prompt, metered.cache_read or none, metered.cache_write or none, metered.output)
    for prompt, read, written, output, step, following in zip(
        *columns, prompts.steps, [*prompts.steps[1:], 0], strict=True
    ):
        call = logged[step - 1]
        if step == following:
            call = replace(call, output=output, reasoning=0, web_searches=0)
        counts["input"], counts["cache_read"], counts[metered.write_meter] = prompt - read - written, read, written
        yield replace(call, **counts)


def _moved(call: Call, model: str) -> Call:
    return replace(call, model=model, seller="", service_tier=STANDARD, flags=call.flags & ~IN_REGION)


def _check_move(calls: list[Call], model: str, tariffs: CallTariffs) -> Iterator[CostWarning]:
    yield EQUAL_TOKENS
    if service_tier_named(calls[0].service_tier) != STANDARD or tariffs.in_region(calls):
        message = (
            f"Some calls ran on another service tier or in a fixed region. On {model} they are priced at the "
            "standard rates, so a part of the difference is not the model's."
        )
        yield CostWarning(code="tier_not_kept", message=message, model=model)
