"""Show how a vendor's rate cards were read, for `loopcost prices check` and `publish`."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from loopcost.cards.files import FACTS, CardFile, nearest_column
from loopcost.cards.models import Loss
from loopcost.cards.reading import CardReading, LaidCards
from loopcost.cards.rows import PriceRow
from loopcost.cli.table_changes import counted, differences, print_differences, print_first
from loopcost.cli.terminal import say
from loopcost.core.meters import METERS, MILLION
from loopcost.core.money import plain
from loopcost.core.refusals import quoted
from loopcost.core.words import how_many
from loopcost.prices.table import STANDARD, PriceTable

_SAMPLE_CELLS = 3
_RATE_HEADINGS = {
    meter.rate: meter.words.capitalize() if meter.per == MILLION else f"{meter.per:,} {meter.unit}"
    for meter in METERS
    if not meter.is_required
}


def print_cards(outcome: str, old: PriceTable, laid: LaidCards, today: date, limit: int | None = None) -> None:
    """`limit` shortens the tables of what was read. What was not used, or is dropped, is always said in full."""
    changes = differences(old, laid.table)
    say(f"{outcome} {counted(changes)}")
    say()
    for reading in laid.readings:
        _print_reading(reading, limit)
        _print_list("Not used:", list(_unused(reading.file)))
        _print_list("Note:", list(_notes(reading, today)))
        _print_list("Accepted by --force:", [f"{doubt.place}: {doubt.text}" for doubt in reading.doubts])
        _print_losses(laid.losses[reading.card.name])
    shown_above = {model.id for reading in laid.readings for model in reading.card.models}
    print_differences([c for c in changes if c.change != "added" or c.model not in shown_above], limit)


def _print_reading(reading: CardReading, limit: int | None) -> None:
    file, models = reading.file, reading.card.models
    decimals = ", with decimal commas" if reading.has_decimal_commas else ""
    say(f"{file.name} is the card {quoted(reading.card.name)}: {file.layout}.")
    say(
        f"{how_many(len(reading.rows), 'row')} for {how_many(len(models), 'model')}, "
        f"read as US dollars per million tokens{decimals}."
    )
    say()
    headings = ("Row", "Model", "From", "Service tier", "Above", "Input / output", *_RATE_HEADINGS.values())
    print_first(limit, headings, list(map(_price_cells, reading.rows)), "check")
    facts = [(model.id, *(_cell(getattr(model, name)) for name in FACTS)) for model in models]
    print_first(limit, ("Model", *FACTS.values()), [cells for cells in facts if any(cells[1:])], "check")


def _price_cells(row: PriceRow) -> tuple[str, ...]:
    return (
        str(row.source.number),
        row.model_id,
        str(row.since or ""),
        "" if row.service_tier == STANDARD else row.service_tier,
        _cell(row.above_tokens or None),
        f"{plain(row.rates.input_per_mtok)} / {plain(row.rates.output_per_mtok)}",
        *(_cell(getattr(row.rates, column)) for column in _RATE_HEADINGS),
    )


def _cell(value: str | tuple[str, ...] | Decimal | int | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | Decimal):
        return f"{value:,}" if isinstance(value, int) else plain(value)
    return ", ".join(value) if isinstance(value, tuple) else value or ""


def _unused(file: CardFile) -> Iterator[str]:
    columns: dict[str, dict[str, None]] = {}
    for unused in file.unused:
        if unused.column is None:
            yield f"{unused.label}: {quoted(unused.text)}"
        elif unused.kind == "heading":
            columns.setdefault(unused.column, {})
        else:
            columns[unused.column][unused.text] = None
    for column, cells in columns.items():
        sample = [*map(quoted, list(cells)[:_SAMPLE_CELLS]), *(["..."] if len(cells) > _SAMPLE_CELLS else [])]
        hint = f". Did you mean {near}?" if (near := nearest_column(column)) else ""
        yield f"column {quoted(column)}: {', '.join(sample) or 'empty'}{hint}"


def _notes(reading: CardReading, today: date) -> Iterator[str]:
    for note in reading.notes:
        yield f"{note.row.source.label}: {note.text}"
    for model in reading.card.models:
        if model.first_day > today:
            yield f"The card prices {model.id} from {model.first_day}. Until then it keeps any price that it has now."
        if not any(period.rates.input_per_mtok or period.rates.output_per_mtok for period in model.prices):
            yield f"{model.id} is free, so rankings leave it out unless they include free models."


def _print_losses(losses: list[Loss]) -> None:
    lines = []
    for loss in losses:
        whose = loss.under.source if loss.under.is_from_card else "the catalog"
        when = f" from {loss.since}" if loss.since else ""
        lines.append(f"{loss.label} replaces {loss.under.id} of {whose}, and drops{when}: {'; '.join(loss.dropped)}.")
    if sellers := [loss.under.provider for loss in losses if not loss.under.is_from_card]:
        lines.append(
            f"For a discount on list prices, publish no card: pass --discount {sellers[0]}=PERCENT, "
            "or `terms` in a request. That keeps every rate."
        )
    _print_list("Dropped:", lines)


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        say(heading)
        for line in lines:
            say(f"  {line}")
        say()
