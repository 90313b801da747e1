"""Turn a price list's daily windows into peak hours."""

from collections.abc import Iterable
from datetime import time
from itertools import pairwise

from loopcost.prices.table import PeakHours, Rates

EVERY_DAY = (1, 2, 3, 4, 5, 6, 7)
_DAY = 24 * 60

Window = tuple[int, int, tuple[int, ...]]  # Its first minute, the minute after its last, and its ISO weekdays.


def hours_inside(window: Window, rates: Rates) -> list[PeakHours]:
    """A window may run past midnight. One that ends when it starts is the whole day."""
    start, end, weekdays = window
    if start % _DAY == end % _DAY:
        return [*hours_inside((0, _DAY // 2, weekdays), rates), *hours_inside((_DAY // 2, _DAY, weekdays), rates)]
    return [PeakHours(start=_clock(start), end=_clock(end), weekdays=weekdays, rates=rates)]


def hours_outside(windows: Iterable[Window], rates: Rates) -> list[PeakHours]:
    """The rest of the week. Lists give a discount's hours, and the table keeps those that cost more."""
    windows = list(windows)
    edges = sorted({0, _DAY, *(minute % _DAY for start, end, _ in windows for minute in (start, end))})
    found = []
    for start, end in pairwise(edges):
        covered = {day for window in windows if _covers(window, start) for day in window[2]}
        if weekdays := tuple(day for day in EVERY_DAY if day not in covered):
            found += hours_inside((start, end, weekdays), rates)
    return found


def _covers(window: Window, minute: int) -> bool:
    start, end, _ = window
    return (minute - start) % _DAY < ((end - start) % _DAY or _DAY)


def _clock(minute: int) -> time:
    return time(*divmod(minute % _DAY, 60))
