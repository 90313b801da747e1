"""The worked example: a vendor's rates beside its reference prices.

The vendor published totals and no rates. These reproduce every total, but are inferred.
"""

from datetime import date
from decimal import Decimal

from msgspec.structs import replace

from loopcost.feeds.merging import missing_additions
from loopcost.feeds.price_list import Imported
from loopcost.prices.table import FORMAT, Model, Period, PriceTable, Provider, Rates

_VENDOR = Provider(id="cheaptokens", name="CheapTokens (illustrative)")
_REFERENCE = Provider(id="cheaptokens-reference", name="OpenRouter, as CheapTokens quoted it (illustrative)")

# Name, aliases, context window, output limit, the vendor's rates, the reference rates.
_MODELS = (
    ("GLM-5.3-Flash", ("zai-org/GLM-5.3-Flash",), 390_000, 8_192, ("0.02", "0.04"), ("0.033", "0.15")),
    ("DeepSeek-V4-Flash", ("deepseek-ai/DeepSeek-V4-Flash-0731",), 380_000, 32_768, ("0.015", "0.1"), ("0.07", "0.14")),
    ("MiniMax-M2.7", (), None, None, ("0.05", "0.15"), ("0.6", "2")),
)  # fmt: skip


def new_table(imported: Imported, as_of: date) -> PriceTable:
    """Every table holds the worked example beside its catalog: the docs and the calculator name it."""
    examples = [
        Model(
            provider=provider.id,
            name=name,
            prices=(Period(rates=Rates(input_per_mtok=Decimal(input_rate), output_per_mtok=Decimal(output_rate))),),
            aliases=aliases,
            context_window=window,
            max_output_tokens=output_limit,
            compare_to=(f"{_REFERENCE.id}:{name}",) if provider is _VENDOR else (),
            source="Inferred from the vendor's published totals",
            illustrative=True,
            origin="example",
        )
        for name, aliases, window, output_limit, own, reference in _MODELS
        for provider, (input_rate, output_rate) in ((_VENDOR, own), (_REFERENCE, reference))
    ]
    providers = (*imported.providers, _VENDOR, _REFERENCE)
    table = PriceTable(
        format=FORMAT,
        as_of=as_of,
        source=imported.source,
        providers=providers,
        models=(*imported.models, *examples),
        facts_source=imported.facts_source,
    )
    return replace(table, models=(*table.models, *missing_additions(table)))
