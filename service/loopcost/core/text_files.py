"""Read text files, and the tables in them, as editors, shells and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator
from decimal import Decimal

from loopcost.core.refusals import Invalid

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SPACES = re.compile(r"[\s'\u2019]")
_IN_THOUSANDS = re.compile(r"([1-9][0-9]{0,2}([.,])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]0+)?")
_NUMBER = re.compile(r"[0-9]{1,30}([.,][0-9]{1,30})?([eE]\+?[0-9]{1,2})?")


def text_of(data: bytes, name: str) -> str:
    import charset_normalizer  # It is slow to import, and JSON has no use for it.

    found = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None or "\0" in (text := str(found)):
        raise Invalid("invalid_file", f"{name} is not a text file. Save it as UTF-8; a spreadsheet, as CSV.")
    return text


def column_name(heading: str) -> str:
    """`Input per-Mtok` is `input_per_mtok`."""
    return re.sub(r"[\s_-]+", "_", heading.replace("\ufeff", "").strip().lower())


def csv_records(text: str, separator: str) -> Iterator[list[str]]:
    """Every row, the empty ones too, so that they can be numbered as a spreadsheet does. It raises csv.Error."""
    lines = (line[0] for line in _LINE.finditer(text))  # StringIO would copy the text, at four bytes a character.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_header(text: str, columns: Collection[str]) -> tuple[str, int, list[str]] | None:
    """The separator, number and headings of the first row that names two of `columns`. Above it is a title."""
    for separator in SEPARATORS:
        try:
            for number, cells in enumerate(csv_records(text, separator), 1):
                if len(set(map(column_name, cells)).intersection(columns)) >= 2:
                    return separator, number, [cell.strip() for cell in cells]
        except csv.Error:
            continue
    return None


def whole_number(text: str) -> int | None:
    """`1234`, `1,234`, `1.234`, `1 234`, `1234.0` or `1.234E+03`. None for anything else, such as a fraction."""
    digits = _SPACES.sub("", text)
    if grouped := _IN_THOUSANDS.fullmatch(digits):
        digits = grouped[1].replace(grouped[2], "")
    if not _NUMBER.fullmatch(digits):
        return None
    number = Decimal(digits.replace(",", "."))
    return int(number) if number == int(number) else None
