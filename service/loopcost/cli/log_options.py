"""What the commands that read logs share: their paths, their options and the progress bar."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from loopcost import local
from loopcost.cli.options import terms_of, terms_options
from loopcost.logs.formats import Format
from loopcost.operations.log_request import LogRequest, map_from_text
from loopcost.operations.registry import LogOperation

_F = TypeVar("_F", bound=Callable[..., Any])
_L = TypeVar("_L", bound=LogRequest)
_A = TypeVar("_A")

PATHS_HELP = (
    "Each PATH is a file of JSON or JSON Lines, plain or packed with gzip or zstd; a folder to search for such files; "
    "or - for standard input. With no PATH, the usual folders of Claude Code and Codex are read."
)
as_model_option = click.option("--model", help="Price every call as this model, with its tokens as logged.")


def log_options(command: _F) -> _F:
    path = click.Path(exists=True, allow_dash=True, path_type=Path)
    for decorate in (
        terms_options,
        click.option("--timezone", metavar="ZONE", help="Where days start and end: Europe/Istanbul. UTC by default."),
        click.option("--until", metavar="DAY", help="Leave out the calls after this day: 2026-09-30."),
        click.option("--since", metavar="DAY", help="Leave out the calls before this day: 2026-09-01."),
        click.option(
            "--map", multiple=True, metavar="NAME=MODEL", help="Price a logged name as this model. Repeatable."
        ),
        click.option("--provider", metavar="SELLER", help="Price each call's own model at this seller."),
        click.option(
            "--format", type=click.Choice(get_args(Format)), help="Of records whose own marks do not tell it."
        ),
        click.argument("paths", metavar="[PATH]...", nargs=-1, type=path),
    ):
        command = decorate(command)
    return command


def ask_about_logs(operation: LogOperation[_L, _A], paths: Sequence[Path], flags: dict[str, Any], **own: Any) -> _A:
    """`flags` holds `--model` and the flags of `log_options`. `own` holds the request's other fields."""
    given = {name: flags.get(name) for name in ("format", "model", "provider", "since", "until", "timezone")}
    given |= {"map": map_from_text(flags["map"]), "terms": terms_of(flags) or None}
    shared = {name: value for name, value in given.items() if value is not None}
    return local.answer_about_logs(operation, paths or None, shared | own, _progress_bar, in_workers=True)


@contextmanager
def _progress_bar(total_bytes: int) -> Iterator[Callable[[int], None]]:
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=total_bytes, label="Reading logs", file=sys.stderr, hidden=hidden) as bar:
        yield bar.update
