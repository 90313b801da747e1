"""Read a rate card's numbers in whichever way they are written, and refuse those that could be two."""

import re
import string
from collections.abc import Iterable
from decimal import Decimal

from loopcost.core.fields import MAX_TOKENS
from loopcost.core.refusals import quoted
from loopcost.core.text_files import whole_number

_FEWEST_TOKENS = 100  # Fewer is the tail of a price that a decimal comma has split.
_DOLLARS = re.compile(r"(?i)us\$|usd|\$")
_LIFETIMES = range(30, 30 * 86400 + 1)  # A smaller number is most likely minutes or hours.
_SECONDS_IN = {"": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_YES, _NO = ("yes", "y", "true", "1", "✓", "✔"), ("no", "n", "false", "0")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")  # 1,250 is 1.25 to some people and 1250 to others.


def _digits(text: str) -> str:
    return _DOLLARS.sub("", text).strip()


def decimal_mark(prices: Iterable[str], separator: str) -> str | None:
    """The mark that the card's own unambiguous prices use. Without any, a point, unless semicolons say otherwise."""
    marks = {
        found[-1]
        for text in map(_digits, prices)
        if not _GROUPED.fullmatch(text) and (found := re.findall("[.,]", text))
    }
    if len(marks) == 1:
        return str(marks.pop())
    return None if marks or separator == ";" else ""


def parse_price(text: str, mark: str | None) -> Decimal:
    """`mark` is None where nothing tells, and "" where only the usual point can be assumed."""
    digits = _digits(text)
    if _GROUPED.fullmatch(digits):
        if digits[-4] != (mark or ".") or mark is None:
            whole, rest = digits[:-4], digits[-3:]
            raise ValueError(
                f"{quoted(text)} could be {whole}.{rest} or {whole}{rest}. Write {digits}0 or {whole}{rest}."
            )
    elif grouped := re.fullmatch(r"([1-9][0-9]{0,2})([.,\s'])([0-9]{3})(?!\2)([.,][0-9]+)", digits):
        digits = grouped[1] + grouped[3] + grouped[4]
    # A leading zero, as in 02, is what is left of 0,02 when a comma has split it.
    if not re.fullmatch(r"\+?((0|[1-9][0-9]*)([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]{1,3})?", digits):
        raise ValueError(f"{quoted(text)} is not a price. Write a number of US dollars, such as 0.02.")
    return Decimal(digits.replace(",", "."))


def parse_tokens(cell: str | Decimal, fewest: int = _FEWEST_TOKENS) -> int:
    text = re.sub("(?i)tokens$", "", cell if isinstance(cell, str) else _written_out(cell)).strip()
    if short := re.fullmatch(r"(?i)([0-9]{1,6}(?:[.,][0-9]{1,2})?)\s*([km])", text):
        text = f"{short[1]}e{3 if short[2].lower() == 'k' else 6}"
    if (tokens := whole_number(text)) is None or not fewest <= tokens <= MAX_TOKENS:
        fix = f"Write a whole number from {fewest} to {MAX_TOKENS}, such as 128000, or leave it empty."
        raise ValueError(f"{quoted(str(cell))} is not a number of tokens. {fix}")
    return tokens


def parse_seconds(cell: str | Decimal) -> int:
    text = cell.lower() if isinstance(cell, str) else _written_out(cell)
    number = text.rstrip(string.ascii_lowercase + " ")
    unit = re.sub(r"^(s|(.{2,})s)$", r"\2", text.removeprefix(number).strip())  # Without a plural's s.
    seconds = (whole_number(number) or 0) * _SECONDS_IN.get(unit, 0)
    if seconds not in _LIFETIMES:
        fix = f"Write a number of seconds from {_LIFETIMES[0]} to {_LIFETIMES[-1]}, such as 300, or 5 min, or 1 h."
        raise ValueError(f"{quoted(str(cell))} is not a cache's lifetime. {fix}")
    return seconds


def parse_yes_or_no(cell: str | Decimal) -> bool:
    if (word := str(cell).lower()) not in (*_YES, *_NO):
        raise ValueError(f"{quoted(str(cell))} is neither yes nor no. Write one of those, or leave it empty.")
    return word in _YES


def _written_out(number: Decimal) -> str:
    """In a form that has no thousands: TOML's 1.500 is one and a half."""
    return f"{number:e}"
