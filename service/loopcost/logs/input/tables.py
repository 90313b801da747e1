"""Read a console's CSV export, as it was downloaded or as a spreadsheet saved it again."""

import csv
import functools
import io
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time
from decimal import Decimal
from itertools import islice, takewhile
from typing import ClassVar, Protocol

from msgspec import Struct

from loopcost.core.refusals import Invalid, Refusal, TooLarge, quoted
from loopcost.core.text_files import column_name, csv_records, find_header, text_of, whole_number
from loopcost.logs.calls import Call
from loopcost.logs.fields import Unreadable, dollars
from loopcost.logs.reader import LogFile

_MAX_BYTES = 20 << 20  # It is decoded whole, and one emoji makes Python keep four bytes a character.
_SAMPLE_BYTES = 1 << 13  # A header is looked for this far in.
_TITLE_LINES = 10
_LONGEST_CELL = 300
_OF_USAGE = re.compile(r"(\w*_)?(tokens|token_count|token_type|cost_usd|(input|prompt|total)_?(tokens|usage))(_\w*)?")
_BLANK = ("", "-", "\u2013")  # A spreadsheet's accounting format shows 0 as a dash.
_OF_COUNTS = re.compile(r"(^|_)(tokens|count|requests|searches)(_|$)")
_TOTAL = re.compile(r"(?i)\b(sub)?(totals?|sum)\b")
_LIKE_A_ROW = re.compile(r"\d[,;\t|]+\d+[,;\t|]|^gen-|^[\d/.-]+$")  # A whole row in one cell, or the start of one.
_DOLLARS = re.compile(r"(?i)us\$|usd|[$\s]")
_DIGIT = re.compile(r"\W*\d")
_AMOUNT = re.compile(r"\d+(\.\d*)?([eE][-+]?\d{1,2})?|\.\d+")


class Row(Struct, frozen=True, kw_only=True):
    cells: dict[str, str]  # By column. A row that is cut short lacks the last ones.
    has_extra_cells: bool
    table: "Table"

    def text(self, column: str) -> str:
        return self.cells.get(column, "")[:_LONGEST_CELL]

    def counts(self, names: dict[str, str]) -> dict[str, int]:
        """Each column of counts, under its name in `names` or else its own."""
        if self.has_extra_cells:
            raise Unreadable("it has more cells than the header. Quote any value that holds the separator")
        counts = {names.get(column, column): self._count(column) for column in self.table.count_columns}
        for column, name in names.items():
            if name in ("input", "output") and not self.cells[column] and any(counts.values()):
                raise Unreadable(f"its {column} is empty. Write 0 if there were none")
        return counts

    def _count(self, column: str) -> int:
        if (text := self.cells.get(column)) is None:
            raise Unreadable(f"it ends before the column {column}")
        if text.isdecimal():
            return int(text)
        if (count := 0 if text in _BLANK else whole_number(text)) is None:
            raise Unreadable(f"{quoted(text)} in {column} is not a whole number")
        return count

    def dollars(self, column: str) -> Decimal | None:
        """One call costs less than a thousand dollars, so a comma is a decimal one."""
        digits = _DOLLARS.sub("", self.text(column)).replace(",", ".").replace("\uff0e", ".")
        if digits in _BLANK:
            return None
        if not _AMOUNT.fullmatch(digits):
            raise Unreadable(f"{quoted(self.text(column))} in {column} is not an amount of US dollars")
        return dollars(Decimal(digits))

    def seconds(self, column: str) -> int:
        """A day with no time is taken at 10:00 in UTC, which is the same day from Hawaii to New Zealand."""
        readings = _moments(text := self.text(column))
        if len(set(readings)) > 1 and (days_come_first := self.table.days_come_first) is not None:
            readings = [readings[days_come_first]]
        if len(set(readings)) > 1:
            days = " or ".join(f"{each.day} {each:%B %Y}" for each in readings)
            detail = f"{quoted(text)} in {column} could be {days}. Format that column as YYYY-MM-DD, or export it again"
            raise Invalid("invalid_log", detail, "body")
        if not readings:
            raise Unreadable(f"{quoted(text)} in {column} is not a date. Format that column as YYYY-MM-DD")
        return int((readings[0] if self.table.has_times else readings[0].replace(hour=10)).timestamp())


class Export(Protocol):
    """Reads the rows of one kind of export."""

    columns: ClassVar[tuple[str, ...]]  # That it must have. The first two hold the date and the model.

    def __init__(self, file: LogFile) -> None: ...

    def read(self, row: Row) -> list[Call]: ...


def export_with_header(start: bytes) -> type[Export] | None:
    """The reader of the export that starts so."""
    from loopcost.logs.formats import anthropic_console, openrouter_activity

    for export in (anthropic_console.Reader, openrouter_activity.Reader):
        if find_header(_letters(start), export.columns):
            return export
    return None


def why_unread(start: bytes) -> str | None:
    """What to say of a table of usage that is no known export."""
    lines = takewhile(lambda line: not re.search(r"[{}\[]", line), _letters(start).splitlines()[:_TITLE_LINES])
    headers = (cells for line in lines if len(cells := re.split(r"[,;\t|]", line.replace('"', ""))) > 1)
    if not any(_OF_USAGE.fullmatch(column_name(cell[:60])) for cells in headers for cell in cells):
        return None
    return "it is a table of usage, and only the Anthropic Console's tokens and OpenRouter's activity are read"


def _letters(start: bytes) -> str:
    """The names of the columns are ASCII, so a file's encoding need not be known yet."""
    return start[:_SAMPLE_BYTES].decode("ascii", "ignore").replace("\0", "")


class Table:
    """The text of an export, and what only all of its rows together can tell."""

    def __init__(self, chunks: Iterable[bytes], export: type[Export]) -> None:
        self._text, self._export = _text(chunks), export
        self._separator, self._start, headings = find_header(self._text, export.columns) or (",", 0, [])
        self._header = list(map(column_name, headings))
        for column in export.columns:
            if self._header.count(column) != 1:
                raise Invalid("invalid_log", f"its header must have the column {column}, once", "body")
        self.count_columns = list(filter(_OF_COUNTS.search, self._header))

    def rows(self, file: LogFile) -> Iterator[tuple[int, Row, Export]]:
        """Each row of data, with its number and its reader. Exports that were joined get a reader each."""
        reader = self._export(file)
        for number, row in self._rows():
            if row:
                yield number, row, reader
            else:
                reader = self._export(file)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        try:
            for number, record in islice(enumerate(csv_records(self._text, self._separator), 1), self._start, None):
                if any(cell.count(self._separator) >= len(self._header) for cell in record if "\n" in cell):
                    raise csv.Error
                yield number, list(map(str.strip, record))
        except csv.Error:
            raise Invalid("invalid_log", "a quote is left open, and swallows the rows after it", "body") from None

    def _rows(self) -> Iterator[tuple[int, Row | None]]:
        """None stands for the header, which joining two files repeats. People also add totals, units and remarks."""
        header, (date, model, *_) = self._header, self._export.columns
        for number, record in self._records():
            cells, filled = dict(zip(header, record, strict=False)), list(filter(None, record))
            is_total = _TOTAL.search(cells.get(date) or cells.get(model) or " ".join(filled))
            if is_total or (len(filled) == 1 and not _LIKE_A_ROW.search(filled[0])):
                continue
            if any(map(_DIGIT.match, filled)):
                yield number, Row(table=self, cells=cells, has_extra_cells=any(record[len(header) :]))
            elif date in (names := list(map(column_name, filled))):
                if names != list(filter(None, header)):
                    detail = f"row {number} starts an export with other columns; give each apart"
                    raise Invalid("invalid_log", detail, "body")
                yield number, None

    def _dates(self) -> Iterator[str]:
        return (row.text(self._export.columns[0]) for _, row in self._rows() if row)

    @functools.cached_property
    def has_times(self) -> bool:
        """Whether any row has a time of day. A spreadsheet writes a bare day as midnight."""
        return any(each.time() != time() for day in self._dates() for each in _moments(day))

    @functools.cached_property
    def days_come_first(self) -> bool | None:
        """Known if a date such as 13/05/2026 shows it, and none shows the opposite."""
        parts = (re.match(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]", date) for date in self._dates())
        shown = {int(part[1]) > 12 for part in parts if part and max(int(part[1]), int(part[2])) > 12}
        return shown.pop() if len(shown) == 1 else None


def _text(chunks: Iterable[bytes]) -> str:
    data = io.BytesIO()
    for chunk in chunks:
        data.write(chunk)
        if data.tell() > _MAX_BYTES:
            raise TooLarge("too_large", f"an export may have {_MAX_BYTES >> 20} MB; export shorter periods", "body")
    try:
        return text_of(data.getvalue(), "")
    except Refusal:
        raise Invalid("invalid_log", "it is not a text file; save it as CSV", "body") from None


@functools.lru_cache(1000)
def _moments(text: str) -> list[datetime]:
    """What the text means with the month first and with the day first, or the one thing that it can mean."""
    try:
        readings = [datetime.fromisoformat(text)]
    except ValueError:
        from dateutil.parser import parse  # Only a file that a spreadsheet has rewritten needs it.

        orders = (False,) if re.match(r"\d{4}", text) else (False, True)
        try:  # A part that the text lacks comes from the default, and then the year or the day differs.
            readings = [parse(text, default=datetime(2000, 1, 1, tzinfo=UTC), dayfirst=order) for order in orders]
            if parse(text, default=datetime(2001, 2, 2, tzinfo=UTC)) != readings[0]:
                return []
        except (ValueError, OverflowError):
            return []
    return [each if each.tzinfo else each.replace(tzinfo=UTC) for each in readings if 2022 < each.year < 2100]
