"""What a preset needs to know about a model: whose way of writing it has, and whose cache serves it."""

import functools
import re

from msgspec import Struct

OTHER = "other"
# The first match wins. Each pattern is searched for in the model's name in lower case, with "." read as "-".
MAKERS = {"claude": r"claude", "gpt": r"gpt-(?!oss)|codex|(^|/)o[134]\b", "gemini": r"gemini"}
FAMILIES = {
    "claude-4.7": r"claude-([a-z]+-)?4-[7-9]\b",  # A new tokenizer came with 4.7.
    "claude": r"claude-(([a-z]+-)?v?[1-4]\b|instant)",
    "claude-5-and-later": MAKERS["claude"],  # A Claude that is known to be no older one counts as the latest.
    "gpt-small": rf"({MAKERS['gpt']}).*-(mini|nano|luna)\b",
    "gpt": MAKERS["gpt"],
    "gemini": MAKERS["gemini"],
}
ASSUMED_WINDOW = 200_000  # Where a model lists none.
WINDOWS = (4_000, 32_000, 64_000, 128_000, 200_000, 256_000, 1_000_000)
SELLERS = ("fireworks", "openrouter", "x-ai")  # Those whose own cache was measured.


class ModelKind(Struct, frozen=True, kw_only=True, cache_hash=True):
    family: str = OTHER
    cache: str = OTHER
    reasons: bool = True
    window: int = ASSUMED_WINDOW  # Rounded down to one of `WINDOWS`, so that there are few kinds.


UNKNOWN_MODEL = ModelKind()


@functools.lru_cache(maxsize=50_000)
def kind_of(provider: str, name: str, reasons: bool | None, window: int) -> ModelKind:
    """Only its maker can run a closed model, so it has the maker's cache whoever sells it."""
    name = name.lower().replace(".", "-")
    maker = _first_match(MAKERS, name)
    cache = provider if maker == OTHER and provider in SELLERS else maker
    window = max((size for size in WINDOWS if size <= window), default=window)
    return ModelKind(family=_first_match(FAMILIES, name), cache=cache, reasons=reasons is not False, window=window)


def _first_match(patterns: dict[str, str], name: str) -> str:
    return next((key for key, pattern in patterns.items() if re.search(pattern, name)), OTHER)
