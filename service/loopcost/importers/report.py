"""What every importer gives back, and what they share in making it."""

import re

from msgspec import Struct

from loopcost.prices.table import Model, Provider

_SPECIALIST = re.compile(
    r"embed|rerank|moderation|\btts\b|whisper|transcribe|audio|realtime|\blive\b|image|\bocr|paddleocr|nano-banana"
)


class Skipped(Struct, frozen=True):
    name: str
    reason: str


class Imported(Struct, frozen=True):
    source: str
    providers: tuple[Provider, ...]
    models: tuple[Model, ...]
    skipped: tuple[Skipped, ...]


class Skip(Exception):
    """This entry cannot be imported. The message is the reason."""


def is_specialist(name: str) -> bool:
    """Lists give text rates for speech, image and embedding models, which cannot run an agent."""
    return bool(_SPECIALIST.search(name.lower()))


def has_storage_fee_as_write_rate(provider: str, name: str) -> bool:
    """OpenRouter's "cache write" for Gemini is a fee for storage, below the input rate. It is not a write rate."""
    return provider == "openrouter" and "gemini" in name.lower()
