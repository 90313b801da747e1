"""A comparison as a spreadsheet."""

import csv
import io

from loopcost.core.money import to_json
from loopcost.core.warnings import STALE_PRICES
from loopcost.costing.planned.range import Range
from loopcost.operations.compare.schema import Comparison, Reference
from loopcost.reports.csv_cells import amount_cell, text_cell

_RANGE_COLUMNS = ("p10", "p90", "mean", "mean_per_month")
_MONTH_COLUMNS = ("month_p10", "month_p90")
# Programs read these by position, so a new column goes at the end.
_COLUMNS = (
    *("model", "cost", "per_day", "per_month", "fits_context", "context_window"),
    *("reference_model", "reference_cost", "saving_percent", "warnings", "unpriced"),
    *("prices_version", "prices_at", "currency", "title", "seller", *_RANGE_COLUMNS),
    *("reference_title", "reference_per_month", "reference_mean_per_month", "scenario"),
    *("expected_cost", "reference_expected_cost", *_MONTH_COLUMNS, "capped_percent"),
)
_LONGEST_CELL = 32_767  # Of Excel.


def comparison_csv(comparison: Comparison) -> str:
    """A row for each model and reference. A model that cannot be priced has a reason and no cost.

    As in JSON, `cost` is the median session's bill, and the order, the months and the savings follow `expected_cost`.
    The first row also holds the workload, as JSON.
    """
    out = io.StringIO()
    writer = csv.DictWriter(out, _COLUMNS)
    writer.writeheader()
    shared = {
        "prices_version": comparison.prices.version,
        "prices_at": comparison.prices.at,
        "currency": comparison.currency,
    }
    about_all = [w.code for w in comparison.warnings if w.code in (STALE_PRICES.code, "volume_multiplies_mix")]
    rows: list[dict[str, object]] = []
    for row in comparison.results:
        own = {
            "model": text_cell(row.model),
            "title": text_cell(row.title),
            "seller": text_cell(row.seller or ""),
            "cost": amount_cell(row.cost),
            "expected_cost": amount_cell(row.expected_cost),
            "per_day": amount_cell(row.per_day),
            "per_month": amount_cell(row.per_month),
            "fits_context": {True: "true", False: "false", None: ""}[row.fits_context],
            "context_window": row.context_window,
            "warnings": " ".join(row.warnings + about_all),
            **_range(row.range),
        }
        rows += [{**own, **against} for against in [*map(_reference, row.references)] or [{}]]
    rows += [{"model": text_cell(entry.model), "unpriced": text_cell(entry.detail)} for entry in comparison.unpriced]
    scenario = to_json(comparison.scenario).decode()
    if len(scenario) > _LONGEST_CELL:
        scenario = "Too long for a cell. The JSON answer has it."
    for index, cells in enumerate(rows):
        writer.writerow({**cells, **shared, "scenario": "" if index else text_cell(scenario)})
    return out.getvalue()


def _range(spread: Range | None) -> dict[str, str]:
    if spread is None:
        return {}
    amounts = {name: amount_cell(getattr(spread, name)) for name in (*_RANGE_COLUMNS, *_MONTH_COLUMNS)}
    return amounts | {"capped_percent": spread.capped_percent or ""}


def _reference(reference: Reference) -> dict[str, str]:
    return {
        "reference_model": text_cell(reference.model),
        "reference_title": text_cell(reference.title),
        "reference_cost": amount_cell(reference.cost),
        "reference_expected_cost": amount_cell(reference.expected_cost),
        "reference_per_month": amount_cell(reference.per_month),
        "reference_mean_per_month": amount_cell(reference.range.mean_per_month if reference.range else None),
        "saving_percent": reference.saving_percent or "",
    }
