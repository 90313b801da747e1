"""Read a rate card's numbers in whichever way they are written, and refuse those that could be two."""

import re
from collections.abc import Iterable
from decimal import Decimal

from loopcost.core.fields import MAX_TOKENS
from loopcost.core.refusals import quoted

_FEWEST_TOKENS = 100  # Fewer is the tail of a price that a decimal comma has split.
_DOLLARS = re.compile(r"(?i)us\$|usd|\$")
_SPACES = re.compile(r"[\s'\u2019]")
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


def parse_tokens(cell: str | Decimal) -> int:
    if isinstance(cell, str):
        digits = re.sub("(?i)tokens$", "", _SPACES.sub("", cell))
        if short := re.fullmatch(r"(?i)([0-9]{1,6}(?:[.,][0-9]{1,2})?)([km])", digits):
            digits = f"{short[1]}e{3 if short[2].lower() == 'k' else 6}"
        elif grouped := re.fullmatch(r"([1-9][0-9]{0,2}([.,])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]0+)?", digits):
            digits = grouped[1].replace(grouped[2], "")
        if not re.fullmatch(r"[0-9]+([.,][0-9]+)?([eE]\+?[0-9]{1,2})?", digits):
            raise ValueError(f"{quoted(cell)} is not a number of tokens. Write it out, such as 128000.")
        cell = Decimal(digits.replace(",", "."))
    if not cell.is_finite() or not _FEWEST_TOKENS <= cell <= MAX_TOKENS or cell != int(cell):
        raise ValueError(f"give a whole number of tokens from {_FEWEST_TOKENS} to {MAX_TOKENS}, or leave it empty.")
    return int(cell)
