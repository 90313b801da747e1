from datetime import date

import pytest
from msgspec.structs import replace

from loopcost.cli.table_changes import differences
from loopcost.prices.catalog import bundled_catalog
from loopcost.prices.table import Model, Reroute


def changes(**fields):
    table = bundled_catalog().table
    model = Model(provider="acme", name="one", prices=table.models[0].prices)
    found = differences(replace(table, models=(model,)), replace(table, models=(replace(model, **fields),)))
    return [(change.what, change.before, change.after) for change in found]


@pytest.mark.parametrize(
    ("fact", "value", "shown"),
    [
        ("retired_on", date(2026, 12, 11), "2026-12-11"),
        ("max_input_tokens", 272_000, "272000"),
        ("tool_use", False, "False"),
        ("reasons", True, "True"),
        ("rerouted", Reroute(since=date(2026, 12, 1), to="acme:two"), "to acme:two, from 2026-12-01"),
        ("title", "One", "One"),
    ],
)
def test_a_new_fact_is_a_difference(fact, value, shown):
    assert changes(**{fact: value}) == [(fact, None, shown)]


def test_the_day_that_a_price_was_read_is_not():
    assert changes(as_of=date(2026, 1, 1)) == []
