"""What the commands that change the store share: opening it, and saying what changed."""

from collections import Counter
from collections.abc import Sequence

import click

from loopcost.cli.terminal import print_table, say
from loopcost.core.words import printable
from loopcost.prices.differences import Difference
from loopcost.settings import Settings
from loopcost.store.publishing import Publisher

SHOWN_CHANGES = 30
_MOST_FITTED_ROWS = 200  # Fitting rows to the terminal takes over a millisecond each.


def open_publisher() -> Publisher:
    return Publisher(Settings.from_environment().store())


def current_version(version: str) -> str:
    return f"The current version in {Settings.from_environment().prices} is {version}."


def print_hold(publisher: Publisher) -> None:
    for name in publisher.held:
        say(f"A daily refresh from {name} is paused by a rollback. `loopcost prices import {name}` resumes it.")


def print_differences(changes: list[Difference], limit: int | None = None) -> None:
    rows = [(c.model, c.change, c.what, c.before or "", c.after or "") for c in changes]
    print_rows(("Model", "Change", "What", "Before", "After"), rows, limit, "`loopcost prices diff`")


def counted(changes: list[Difference]) -> str:
    counts = Counter(kind for _, kind in {(change.model, change.change) for change in changes})
    return f"Models: {counts['added']:,} added, {counts['changed']:,} changed, {counts['removed']:,} removed."


def print_rows(headings: Sequence[str], rows: Sequence[Sequence[str]], limit: int | None, shows_all: str) -> None:
    """A table of any length, without its empty columns. `shows_all` is the command that has no limit."""
    columns = [column for column in zip(headings, *rows[:limit], strict=False) if any(column[1:])]
    lines = list(zip(*columns, strict=True))
    if len(lines) > _MOST_FITTED_ROWS:
        template = "  ".join(f"{{:{max(map(len, column))}}}" for column in columns)
        texts = (template.format(*line).rstrip() for line in lines)
        click.echo("".join(f"{text if text.isprintable() else printable(text)}\n" for text in texts))
    elif lines:
        print_table(lines[0], lines[1:])
    if limit and len(rows) > limit:
        say(f"And {len(rows) - limit:,} more. {shows_all} shows them all.")
