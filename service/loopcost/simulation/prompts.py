"""What a run of calls sends, whatever the model; and what a cache makes of it."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from loopcost.core.meters import CallColumns


class Prompts(Struct, frozen=True, eq=False):
    """A column for each fact, a row for each call."""

    tokens: Sequence[int]
    reusable: Sequence[int]  # The start of the prompt that is unchanged since the call before.
    gaps: Sequence[int]  # Seconds since the call before.
    output: Sequence[int]
    steps: Sequence[int] = ()  # In a session, each call's step. A summary call belongs to the step after it.
    repeats: Sequence[int] = ()  # How often each row is sent: once, if empty.


class CachePolicy(Struct, frozen=True, gc=False):
    """A model's cache rule, with a request's choices."""

    minimum_tokens: int
    block_tokens: int
    ttl_seconds: int
    hit_rate: Decimal
    write_meter: str  # `input`, where writing to the cache costs nothing extra.

    @property
    def charges_writes(self) -> bool:
        return self.write_meter != "input"


def meter(prompts: Prompts, policy: CachePolicy | None) -> CallColumns:
    """Split each prompt into cache reads, cache writes and plain input."""
    if policy is None:
        return CallColumns(prompt=prompts.tokens, output=prompts.output, repeats=prompts.repeats)
    minimum, block, ttl = policy.minimum_tokens, policy.block_tokens, policy.ttl_seconds
    hits, out_of = policy.hit_rate.as_integer_ratio()
    prefixes = zip(prompts.reusable, prompts.gaps, strict=True)
    if block == 1:  # Most caches have no blocks, and this loop is much of a long session's time.
        read = [prefix * hits // out_of if prefix >= minimum and gap <= ttl else 0 for prefix, gap in prefixes]
    else:
        read = [
            (prefix - prefix % block) * hits // out_of if prefix >= minimum and gap <= ttl else 0
            for prefix, gap in prefixes
        ]
    too_short = []
    if policy.charges_writes and min(prompts.tokens, default=0) < minimum:
        too_short = [size - hit if size < minimum else 0 for size, hit in zip(prompts.tokens, read, strict=True)]
    return CallColumns(
        prompt=prompts.tokens,
        output=prompts.output,
        cache_read=read,
        uncached=too_short,
        repeats=prompts.repeats,
        rest_meter=policy.write_meter,
    )
