"""Words for people, and their own text made safe to show."""

from collections.abc import Iterable
from decimal import Decimal


def how_many(count: int | Decimal, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """One or more names, as in a sentence: a, b and c."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def printable(text: str) -> str:
    """Keep a terminal from obeying control characters."""
    return "".join(character if character.isprintable() else "?" for character in text)


def text_cell(text: str) -> str:
    """Keep text from being obeyed by a terminal, or run as a formula by a spreadsheet that splits at semicolons."""
    cells = printable(" ".join(text.split())).split(";")
    return ";".join(f"'{c}" if c.lstrip(' "').startswith(("=", "+", "-", "@")) else c for c in cells)
