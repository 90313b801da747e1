"""What in a readable card is most likely a mistake: a rate in the wrong unit, or a day that would be ignored."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from pathlib import PurePath

from msgspec import Struct

from loopcost.cards.cells import days_in
from loopcost.cards.files import CardFile, UnusedText
from loopcost.cards.rows import PriceRow
from loopcost.cards.units import other_currency_or_unit
from loopcost.core.money import plain
from loopcost.core.refusals import quoted
from loopcost.prices.table import Rates

# Public lists run from $0.005 to $600 a million tokens, so a price per token is always below the lowest here.
_HIGHEST_RATE = 2000
_LOWEST_RATE = Decimal("0.001")
_LOWEST_READ_RATE = Decimal("0.0001")
_LOWEST_FEE = Decimal("0.05")
_FAR_FROM_THE_LIST = 500  # A price per thousand tokens is 1,000 times off, give or take a discount.
_AN_END = re.compile(
    r"(?i)until|till|through|thru|expir|\bend|retire|deprecat|sunset|eol\b|review|renew|\b(?:to|bis)\b"
)
_A_START = re.compile(r"(?i)\b(?:from|effective|start|starts|starting)\b")
_A_QUARTER_OR_COUNT = re.compile(r"(?i)\bQ([1-4])\W{0,2}(20\d\d)\b|^(4[6-9]\d{3})$")
_FIRST_SPREADSHEET_DAY = date(1899, 12, 30)


class Doubt(Struct, frozen=True):
    """It refuses the card, unless the card is forced."""

    place: str
    column: str | None
    text: str


def unlikely_rates(row: PriceRow, listed: Rates | None) -> Iterator[Doubt]:
    """`listed` is what the catalog asks for the same model. Zero is no wrong unit: it is free in every one."""
    for meter, rate in row.rates.listed():
        if not rate:
            continue
        unit = "a million tokens" if meter.unit == "tokens" else "a thousand"
        lowest = _LOWEST_READ_RATE if meter.name == "cache_read" else _LOWEST_RATE
        known = getattr(listed, meter.rate, None)
        if not (lowest if meter.unit == "tokens" else _LOWEST_FEE) <= rate <= _HIGHEST_RATE:
            text = f"no seller charges ${plain(rate)} {unit}, so the unit is likely wrong."
        elif known and max(rate / known, known / rate) >= _FAR_FROM_THE_LIST:
            text = f"the catalog has ${plain(known)} {unit}, not ${plain(rate)}, so the unit is likely wrong."
        else:
            continue
        yield Doubt(place=row.source.place, column=meter.rate, text=text)


def ignored_days(file: CardFile, rows: list[PriceRow], today: date) -> Iterator[Doubt]:
    """A day still to come, in text that is not read, most likely says when prices start. They would start today."""
    starts = {row.source.label: row.since for row in rows}
    every_start = set(starts.values())
    doubted = set()
    for unused in file.unused:
        if unused.kind == "disabled_row" or starts.get(unused.label) or unused.column in doubted:
            continue
        if day := _day_to_come(unused, today, every_start if unused.kind == "line" else set()):
            doubted.add(unused.column or unused.label)
            fix = "name the column since" if unused.column else "give that day in the column since"
            text = f"{quoted(day)} is not read, so the prices would start today. If they start then, {fix}."
            yield Doubt(place=f"{file.name}, {unused.label}", column=unused.column and quoted(unused.column), text=text)


def other_currency_in_name(file: CardFile) -> Iterator[Doubt]:
    if words := other_currency_or_unit("prices " + re.sub(r"[-.]", " ", PurePath(file.name).stem)):
        text = f"its name says {quoted(words)}, and cards are in US dollars per million tokens."
        yield Doubt(place=file.name, column=None, text=text)


def _day_to_come(unused: UnusedText, today: date, scheduled: set[date | None]) -> str | None:
    # Under a heading such as valid_from, even a spreadsheet's count of days or a quarter is a start.
    if _A_START.search(f"{unused.column or ''} {unused.text}".replace("_", " ")):
        for found in _A_QUARTER_OR_COUNT.finditer(unused.text):
            quarter, year, count = found.groups()
            day = _FIRST_SPREADSHEET_DAY + timedelta(int(count)) if count else date(int(year), 3 * int(quarter) - 2, 1)
            if day > today and not scheduled - {None}:
                return found[0]
    months = {(day.year, day.month) for day in scheduled if day}
    for found, readings in days_in(unused.text):
        before = f"{unused.column or ''} {unused.text[max(found.start() - 20, 0) : found.start()]}".replace("_", " ")
        is_scheduled = any((day.year, day.month) in months for day in readings)
        if any(day > today for day in readings) and not is_scheduled and not _AN_END.search(before):
            return found[0]
    return None
