"""Sum up how some calls lie across the prompt sizes at which sellers' rules change."""

from loopcost.core.meters import Usage
from loopcost.core.money import ZERO
from loopcost.scenario.schema import Cache
from loopcost.simulation.prompts import CachePolicy, Prompts, meter

_CACHE_MINIMUMS = (1024, 2048, 4096)
_TIERS = {100_000: 5, 200_000: 2, 272_000: 2}  # Each threshold, and about how many times the base rates apply above it.
_SHORTEST_LIFETIME = 300


def size_profile(prompts: Prompts, cache: Cache | None) -> list[int]:
    """What the calls weigh under each cache minimum, and then under each long-context tier.

    Calls with like profiles cost alike on any model. Profiles add.
    """
    metered = [meter(prompts, _policy(cache, minimum) if cache else None) for minimum in _CACHE_MINIMUMS]
    profile = [_weight(calls.by_tier(())[0]) for calls in metered]
    for threshold, multiple in _TIERS.items():
        below, *above = map(_weight, metered[0].by_tier((threshold,)))
        profile.append(below + multiple * sum(above))
    return profile


def _policy(cache: Cache, minimum_tokens: int) -> CachePolicy:
    return CachePolicy(
        minimum_tokens=minimum_tokens,
        block_tokens=1,
        ttl_seconds=cache.ttl_seconds or _SHORTEST_LIFETIME,
        hit_rate=cache.hit_rate or ZERO,
        writes_charged=False,
        write_meter="cache_write",
    )


def _weight(usage: Usage) -> int:
    """Most sellers ask about a tenth as much for a cache read as for input, and five times as much for output."""
    return usage.cache_read + 10 * usage.input + 50 * usage.output
