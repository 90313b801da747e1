"""Read a rate card's days in whichever way they are written, and refuse those that could be two."""

import contextlib
import functools
import re
from collections.abc import Iterator
from datetime import date

from babel.dates import get_month_names

from loopcost.cards.units import LANGUAGES
from loopcost.core.refusals import quoted

_YEARS = range(2000, 2100)
_SHORT_YEARS = range(2020, 2050)  # What two digits may stand for. So 15/02/27 is never in 2015.
_NAME = r"[^\W\d_]{3,12}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_BETWEEN = r"(?:[-/.,\s]{1,3}(?:(?:of|de)\s)?)"
_IN_DIGITS = re.compile(r"(?<![\d.vV])(\d{4}|\d\d?)(?:[-/年]|\. ?)(\d\d?)(?:[-/月]|\. ?)(\d{4}|\d\d?)(?!\d)日?")
_WITH_A_MONTH_NAME = (
    re.compile(rf"(?i)(?<!\d){_DAY}{_BETWEEN}?(?P<month>{_NAME}){_BETWEEN}?(?P<year>\d{{4}}|\d\d)(?!\d)"),
    re.compile(rf"(?i)\b(?P<month>{_NAME}){_BETWEEN}{_DAY}{_BETWEEN}(?P<year>\d{{4}}|\d\d)(?!\d)"),
    re.compile(rf"(?i)(?<!\d)(?P<year>\d{{4}}){_BETWEEN}(?P<month>{_NAME}){_BETWEEN}{_DAY}(?!\d)"),
)
_A_MONTH = re.compile(rf"(?i)\b(?P<month>{_NAME}){_BETWEEN}(?P<year>\d{{4}})(?!\d)")
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+")
_TIME = re.compile(r"(?i)[T\s,]{1,3}(\d\d?:\d\d.*)$")
_MIDNIGHT = re.compile(r"(?i)(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)?\s?am)\s?(?:z|utc|gmt|[+-]00:?00)?")


def parse_day(text: str) -> date:
    day = _WEEKDAY.sub("", " ".join(text.lstrip("'").split()))
    if clock := _TIME.search(day):
        if not _MIDNIGHT.fullmatch(clock[1]):
            raise ValueError(f"{quoted(text)} has a time of day, and prices start at midnight in UTC. Give the day.")
        day = day[: clock.start()]
    day = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", day.rstrip("."))
    readings = next((readings for found, readings in days_in(day) if found[0] == day and found.re is not _A_MONTH), [])
    if len(readings) == 1:
        return readings[0]
    if readings:
        could_be = " or ".join(f"{reading.day} {reading:%B %Y}" for reading in readings)
        raise ValueError(f"{quoted(text)} could be {could_be}. Write {' or '.join(map(str, readings))}.")
    if re.fullmatch(r"[3-7]\d{4}(?:[.,]0+)?", day):
        raise ValueError(f"{quoted(text)} looks like a spreadsheet's count of days. Format the column as YYYY-MM-DD.")
    raise ValueError(f"{quoted(text)} is not a day. Write it like 2027-02-01.")


def days_in(text: str) -> Iterator[tuple[re.Match[str], list[date]]]:
    """Each date in the text, with every day that it could mean. A month without a day means its first."""
    for found in _IN_DIGITS.finditer(text):
        first, second, third = found.groups()
        orders = ((first, second, third), (third, second, first), (third, first, second))
        yield found, sorted({day for year, month, number in orders if (day := _day(year, int(month), number))})
    for pattern in (*_WITH_A_MONTH_NAME, _A_MONTH):
        for found in pattern.finditer(text):
            if month := _months().get(found["month"].lower()):
                day = _day(found["year"], month, found.groupdict().get("day", "1"))
                yield found, [day] if day else []


def _day(year: str, month: int, day: str) -> date | None:
    full_year, allowed = (int(year), _YEARS) if len(year) == 4 else (2000 + int(year), _SHORT_YEARS)
    if full_year in allowed:
        with contextlib.suppress(ValueError):
            return date(full_year, month, int(day))
    return None


@functools.cache
def _months() -> dict[str, int]:
    named = [
        (name.lower().rstrip("."), number)
        for language in LANGUAGES
        for names in (get_month_names("wide", locale=language), get_month_names("abbreviated", locale=language))
        for number, name in names.items()
    ]
    # A name that is one month in one language, and another in the next, is left out.
    months = dict(named)
    unclear = {name for name, number in named if months[name] != number}
    return {name: number for name, number in months.items() if name not in unclear}
