from decimal import Decimal

import pytest

from loopcost.costing.rates import RateResolver
from loopcost.scenario.terms import Terms
from tests.support.scenarios import PRICES, SONNET


@pytest.mark.parametrize(
    ("region", "model", "terms", "rate"),
    [
        ("us-east5", "claude-sonnet-4-6", None, "3.3"),
        ("us-east5", "claude-sonnet-4-6", Terms(regional=True), "3.3"),
        ("global", "claude-sonnet-4-6", None, "3"),
        ("us-east5", "claude-3-7-sonnet", None, "3"),
    ],
)
def test_a_vertex_path_pays_for_its_region_once_and_so_does_its_echo(region, model, terms, rate):
    rates, path = (
        RateResolver(PRICES, terms=terms),
        f"projects/p/locations/{region}/publishers/anthropic/models/{model}",
    )
    tariff = rates.tariff(path)
    assert tariff.rates[0].input_per_mtok == Decimal(rate)
    assert rates.tariff(rates.echo(path, tariff)) is tariff
    assert "regional_surcharge_unknown" not in [warning.code for warning in tariff.warnings]


@pytest.mark.parametrize(
    ("discount", "unused"),
    [(Decimal(12), None), ({"anthropic": Decimal(12)}, None), ({"bedrock": Decimal(12), "anthropic": 5}, "aws")],
)
def test_a_discount_at_a_seller_that_nothing_is_bought_from_is_named(discount, unused):
    rates = RateResolver(PRICES, terms=Terms(discount_percent=discount))
    said = [(warning.code, f"from {unused}," in warning.message) for warning in rates.warnings([rates.tariff(SONNET)])]
    assert said == ([("discount_unused", True)] if unused else [])
