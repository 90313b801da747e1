"""Find a small model that could write a status line."""

import re
from decimal import Decimal

from loopcost.core.refusals import Unpriceable
from loopcost.costing.planned.streams import StreamCosting
from loopcost.prices.tariff import Tariff

_SMALL_NAME = re.compile(r"\b(haiku|mini|nano|flash|lite|small|air)\b", re.IGNORECASE)


def small_model(tariff: Tariff, costing: StreamCosting) -> str | None:
    """The cheapest small model of the same seller, if it is cheaper than the scenario's own."""
    catalog = costing.rates.prices.catalog
    if tariff.model is None or not catalog.offers(tariff.model):
        return None
    sold = catalog.sold_by(tariff.model.provider)
    models = catalog.small_models(tariff.model) or [model for model in sold if _SMALL_NAME.search(model.name)]
    offers = []
    for model in models:
        try:
            offer = costing.rates.tariff_of(catalog.listing(model))
        except Unpriceable:
            continue
        if (
            model.can_be_bought(costing.rates.day)
            and not (model.is_batch_variant or model.specialist or offer.is_free)
            and _level(offer) < _level(tariff)
        ):
            offers.append(offer)
    return min(offers, key=_level).id if offers else None


def _level(tariff: Tariff) -> tuple[Decimal, Decimal]:
    return tariff.rates[0].input_per_mtok, tariff.rates[0].output_per_mtok
