"""The cells of a spreadsheet. Names from logs and cards are only ever text."""

from decimal import Decimal

from loopcost.core.money import plain
from loopcost.core.words import printable


def amount_cell(amount: Decimal | None) -> str:
    return "" if amount is None else plain(amount)


def text_cell(text: str) -> str:
    """Keep text from being obeyed by a terminal, or run as a formula by a spreadsheet that splits at semicolons."""
    cells = printable(" ".join(text.split())).split(";")
    return ";".join(f"'{c}" if c.lstrip(' "').startswith(("=", "+", "-", "@")) else c for c in cells)
