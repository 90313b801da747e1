"""Read log files and folders into a ledger, showing the progress."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import click

from loopcost.errors import Invalid
from loopcost.logs.calls import Format
from loopcost.logs.ledger import Ledger

_SUFFIXES = (".jsonl", ".ndjson")
_BUFFER_BYTES = 1 << 20


@contextmanager
def read_logs(paths: Sequence[Path], unmarked: Format | None) -> Iterator[Ledger]:
    files = _files(paths)
    size = sum(file.stat().st_size for file in files if str(file) != "-")
    hidden = not sys.stderr.isatty()
    with Ledger(unmarked) as ledger:
        with click.progressbar(length=size, label="Reading logs", file=sys.stderr, hidden=hidden) as bar:
            for file in files:
                with _open(file) as stream:
                    # A file's name need not be UTF-8, and a session's must.
                    ledger.add(click.format_filename(file), chain.from_iterable(_batches(stream, bar.update)))
        yield ledger


def _open(file: Path) -> IO[bytes]:
    return click.open_file("-", "rb") if str(file) == "-" else file.open("rb", _BUFFER_BYTES)


def _batches(stream: IO[bytes], advance: Callable[[int], None]) -> Iterator[list[bytes]]:
    while lines := stream.readlines(_BUFFER_BYTES):
        advance(sum(map(len, lines)))
        yield lines


def _files(paths: Sequence[Path]) -> list[Path]:
    found: dict[str, Path] = {}
    for path in paths:
        files = sorted(_logs_in(path)) if path.is_dir() else [path]
        if not files:
            raise Invalid("no_calls", f"{path} holds no .jsonl files.")
        for file in files:
            found.setdefault(os.path.realpath(file), file)  # A file that is named twice is read once.
    return list(found.values())


def _logs_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error  # A folder that is quietly passed over would make the total too low.

    for parent, _, names in os.walk(folder, onerror=refuse):
        # macOS leaves a binary "._" twin beside each file that it copies to another file system.
        yield from (Path(parent, n) for n in names if n.lower().endswith(_SUFFIXES) and not n.startswith("._"))
