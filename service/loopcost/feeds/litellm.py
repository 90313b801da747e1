"""Import LiteLLM's model_prices_and_context_window.json: as a price list, or for its facts about models."""

import contextlib
import re
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.refusals import Invalid
from loopcost.feeds.extra_rates import SECOND_SOURCE
from loopcost.feeds.facts import Facts, ModelFacts
from loopcost.feeds.litellm_prices import periods_of
from loopcost.feeds.price_list import (
    REASONING_CAVEAT,
    Imported,
    Skip,
    decode_list,
    has_storage_fee_as_write_rate,
    is_specialist,
    read_entries,
    scaled,
)
from loopcost.prices.sellers import seller_called, sellers
from loopcost.prices.table import STANDARD, Model, Period, Provider


class _Entry(Struct):
    litellm_provider: str
    mode: str | None = None
    max_input_tokens: int | Decimal | None = None
    max_output_tokens: int | Decimal | None = None
    output_cost_per_reasoning_token: Decimal | None = None
    supports_function_calling: bool | None = None
    supports_reasoning: bool | None = None
    deprecation_date: date | None = None
    source: str | None = None


def import_litellm(data: bytes) -> Imported:
    models, skipped = read_entries(_entries(data).items(), _model)
    providers = tuple(Provider(id=name, name=name) for name in sorted({model.provider for model in models}))
    return Imported(source="litellm", providers=providers, models=tuple(models), skipped=tuple(skipped))


def read_facts(data: bytes, source: str = "litellm") -> Facts:
    """An entry that cannot be read is passed over, which leaves its model's facts unknown."""
    found = []
    for key, listed in _entries(data).items():
        with contextlib.suppress(Skip, ValueError, ArithmeticError):
            facts = _facts(key, listed)
            with contextlib.suppress(Skip, ValueError, ArithmeticError):
                facts = replace(facts, prices=tuple(map(_credited, _periods(facts, listed))))
            found.append(facts)
    if not found:
        raise Invalid("invalid_feed", "This is not LiteLLM's price file: it has no chat model.")
    # Vertex AI's and Azure AI's entries come last, so that they speak only where Google's and Azure's own do not.
    found.sort(key=lambda facts: facts.provider not in sellers())
    models = (replace(facts, provider=seller_called(facts.provider) or facts.provider) for facts in found)
    return Facts(source=source, models=tuple(models))


def _entries(data: bytes) -> dict[str, Any]:
    entries: dict[str, Any] = decode_list(data, dict[str, Any], "LiteLLM's price file")
    return entries


def _credited(period: Period) -> Period:
    return period if period.service_tier == STANDARD else replace(period, origin=SECOND_SOURCE)


def _facts(key: str, listed: Any) -> ModelFacts:
    if key == "sample_spec":
        raise Skip("it is the file's own documentation")
    entry = msgspec.convert(listed, _Entry)
    if entry.mode not in ("chat", "responses"):
        raise Skip("it is not a chat model")
    listed_as = re.sub("^vertex_ai.*", "vertex_ai", entry.litellm_provider.strip().lower())
    if not re.fullmatch(r"[a-z0-9_-]+", listed_as):
        raise Skip("it names no provider")
    tool_use = entry.supports_function_calling
    return ModelFacts(
        provider=next((own for own, known in sellers().items() if listed_as in known.litellm), listed_as),
        name=key.removeprefix(f"{listed_as.removesuffix('_converse')}/"),
        max_input_tokens=_size(entry.max_input_tokens),
        max_output_tokens=_size(entry.max_output_tokens),
        tool_use=tool_use,
        # The list leaves out what a model cannot do. That is trusted only where it lists some ability.
        reasons=entry.supports_reasoning if tool_use is None else bool(entry.supports_reasoning),
        retired_on=entry.deprecation_date,
    )


def _periods(facts: ModelFacts, listed: dict[str, Any]) -> tuple[Period, ...]:
    return periods_of(listed, skip_writes=has_storage_fee_as_write_rate(facts.provider, facts.name))


def _model(key: str, listed: Any) -> Model:
    facts = _facts(key, listed)
    entry, periods = msgspec.convert(listed, _Entry), _periods(facts, listed)
    reasons_apart = scaled(entry.output_cost_per_reasoning_token) not in (None, 0, periods[0].rates.output_per_mtok)
    return Model(
        provider=facts.provider,
        name=facts.name,
        prices=periods,
        context_window=facts.max_input_tokens,
        max_input_tokens=facts.max_input_tokens,
        max_output_tokens=facts.max_output_tokens,
        tool_use=facts.tool_use,
        reasons=facts.reasons,
        retired_on=facts.retired_on,
        source=entry.source or "LiteLLM",
        caveat=REASONING_CAVEAT if reasons_apart else None,
        specialist=is_specialist(facts.name),
        origin="litellm",
    )


def _size(tokens: int | Decimal | None) -> int | None:
    return int(tokens) if tokens and 1 <= tokens <= 10**12 else None
