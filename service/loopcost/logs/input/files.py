"""Read logs into a ledger: files and folders, on several cores and showing the progress, or the body of a request."""

import gc
import io
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from loopcost.core.limits import Limits
from loopcost.core.refusals import Refusal, TooLarge
from loopcost.logs.findings import Findings
from loopcost.logs.formats import Format
from loopcost.logs.input.folders import STANDARD_INPUT, find_logs, name_of, subagents_of, usual_folders
from loopcost.logs.input.reading import Advance, FileReader
from loopcost.logs.ledger import Ledger, Piece, pack
from loopcost.logs.selection import Selection

# A worker holds the calls of one batch, so these two bound the memory. Larger files and archives are streamed here.
_BATCH_BYTES = 8 << 20
_MAX_WORKERS = 3
_STREAMED = (".gz", ".zst", ".zstd", ".db", ".csv", ".tsv")

Progress = Callable[[int], AbstractContextManager[Advance]]  # It is told the bytes in all, then each few that are read.


@contextmanager
def read_logs(
    paths: Sequence[Path] | None, selection: Selection, progress: Progress | None = None, *, in_workers: bool = False
) -> Iterator[Ledger]:
    """With None for `paths`, the agents' usual folders are read.

    Only a program that owns its process may ask for workers. Starting them forks it, or imports its main module again,
    and neither is safe in someone else's threads, event loop or script.
    """
    with Ledger(selection) as ledger:
        sizes = find_logs(usual_folders() if paths is None else paths, ledger.findings)
        shared = _for_workers(sizes) if in_workers else {}
        with progress(sum(filter(None, sizes.values()))) if progress else nullcontext(lambda _: None) as advance:
            if shared:
                _read_in_workers(shared, selection.unmarked, ledger, advance)
            for file in (file for file in sizes if file not in shared):
                ledger.add_file(name_of(file), file, advance=advance)
        yield ledger


@contextmanager
def read_body(body: bytes, selection: Selection, limits: Limits) -> Iterator[Ledger]:
    """A body past a limit is refused whole."""
    with Ledger(selection) as ledger:
        ledger.add_file("the log", io.BytesIO(body), limits)
        if isinstance(ledger.findings.refusal, TooLarge):
            raise ledger.findings.refusal
        yield ledger


def _for_workers(sizes: dict[Path, int | None]) -> dict[Path, int]:
    shared = {f: size for f, size in sizes.items() if size and size <= _BATCH_BYTES and f.suffix not in _STREAMED}
    # For a few files, starting the workers would take longer than they save.
    return shared if sum(shared.values()) >= 2 * _BATCH_BYTES and (os.cpu_count() or 1) > 1 else {}


def _read_in_workers(sizes: dict[Path, int], unmarked: Format | None, ledger: Ledger, advance: Advance) -> None:
    from concurrent.futures import Future, ProcessPoolExecutor  # It is slow to import, and small logs need none.

    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    pending: deque[tuple[Future[tuple[list[Piece], Findings]], int]] = deque()

    def collect() -> None:
        future, size = pending.popleft()
        pieces, findings = future.result()
        ledger.add_pieces(pieces)
        ledger.findings.include(findings)
        advance(size)

    # Unless they are frozen, a worker's garbage collector would copy every page that it shares with this process.
    with ProcessPoolExecutor(workers, initializer=gc.freeze) as pool:
        for files, size in _batches(sizes):
            pending.append((pool.submit(_read_batch, files, unmarked), size))
            if len(pending) > 2 * workers:
                collect()
        while pending:
            collect()


def _batches(sizes: dict[Path, int]) -> Iterator[tuple[list[Path], int]]:
    files: list[Path] = []
    total = 0
    for file, size in sizes.items():
        if total + size > _BATCH_BYTES:
            yield files, total
            files, total = [], 0
        files.append(file)
        total += size
    yield files, total


def _read_batch(files: list[Path], unmarked: Format | None) -> tuple[list[Piece], Findings]:
    findings = Findings()
    readers = (FileReader(name_of(file), unmarked, findings).entries(file) for file in files)
    return list(pack(entry for entries in readers for entry in entries)), findings


def newest_logs(path: Path | None, selection: Selection) -> list[Path]:
    """The log with the latest call, and those of its subagents. With no `path`, it is sought in the usual folders."""
    if path == STANDARD_INPUT:
        return [path]
    if path is None or path.is_dir():
        path = _with_latest_call(list(find_logs([path] if path else usual_folders(), Findings())), selection)
    return [path, *subagents_of(path)]


def _with_latest_call(files: Sequence[Path], selection: Selection) -> Path:
    """A file has no call later than its last change, so in a folder that is in use the search ends after one."""
    changes = sorted(((file.stat().st_mtime, file) for file in files), reverse=True)
    latest, newest = 0.0, changes[0][1]
    for changed, file in changes:
        if changed <= latest:
            break
        if (last_call := _time_of_last_call(file, changed, selection)) > latest:
            latest, newest = last_call, file
    return newest


def _time_of_last_call(file: Path, changed: float, selection: Selection) -> float:
    """0 if the main agent has no call in it. The time of the file stands in for that of a call with none."""
    try:
        with read_logs([file], selection) as ledger:
            return max((c.at or changed for part in ledger.sessions() for c in part.calls if not c.thread), default=0)
    except Refusal:
        return 0
