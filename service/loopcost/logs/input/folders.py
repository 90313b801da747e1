"""Find the logs under the paths that a user gives, and name every file that may hold a cost and is not read."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopcost.core.refusals import Invalid
from loopcost.logs.counts import holds_counts
from loopcost.logs.findings import Findings

STANDARD_INPUT = Path("-")

# As in a.jsonl, a.json.gz, and a.jsonl.1.zst after a rotation.
_LOG_NAME = re.compile(r"\.(jsonl?|ndjson)([.-][\d_-]+)?(\.gz|\.zst|\.zstd)?$")
_CANNOT_BE_OPENED = re.compile(r"\.(gz|zst|zstd|tgz|tar|zip|xz|bz2|7z|rar|lz4|br|parquet|db|sqlite3?|pb|binpb|xlsx)$")
_TABLE_OF_COUNTS = re.compile(rb"(?i)[^\n]*(input|prompt|total)[ _]?(tokens|usage)")
_COPIES_OF_TEXT = "tool-results"  # Where Claude Code keeps long output of tools.
_SAMPLE_BYTES = 1 << 18


def usual_folders() -> list[Path]:
    """Where Claude Code and Codex keep their sessions."""
    home, environment = Path.home(), os.environ
    configs = Path(environment.get("XDG_CONFIG_HOME") or home / ".config")
    moved = [Path(name.strip()) for name in environment.get("CLAUDE_CONFIG_DIR", "").split(",") if name.strip()]
    codex = Path(environment.get("CODEX_HOME") or home / ".codex")
    folders = [folder / "projects" for folder in moved or (home / ".claude", configs / "claude")]
    folders = [folder.expanduser() for folder in (*folders, codex / "sessions", codex / "archived_sessions")]
    if found := [folder for folder in folders if folder.is_dir()]:
        return found
    detail = f"Give a file or a folder of logs. None of the usual ones exists: {', '.join(map(str, folders))}."
    raise Invalid("no_calls", detail)


def find_logs(paths: Sequence[Path], findings: Findings) -> dict[Path, int | None]:
    """Each file once, however often it is named or linked, with its size. A pipe has none."""
    found: dict[object, tuple[Path, int | None]] = {}
    others: list[Path] = []
    for path in paths:
        if path == STANDARD_INPUT:
            found[path] = path, None
        elif not path.is_dir():
            found.setdefault(*_identified(path))  # A file that is named is read, whatever its name.
        else:
            for file in sorted(_files_in(path, findings)):
                if not _LOG_NAME.search(file.name.lower()):
                    others.append(file)
                elif file.is_file():
                    found.setdefault(*_identified(file))
                else:
                    findings.passed_over.add(f"{name_of(file)}: it is a broken link, or not a plain file")
    for file in dict.fromkeys(others):
        if (reason := _why_it_may_hold_costs(file)) and not (file.exists() and _identified(file)[0] in found):
            findings.passed_over.add(f"{name_of(file)}: {reason}")
    if not found and not findings.passed_over.count:
        where = f"There is no .jsonl or .json file in {', '.join(map(name_of, paths))}." if paths else "Give a path."
        raise Invalid("no_calls", where)
    return dict(found.values())


def name_of(file: Path) -> str:
    return os.fsencode(file).decode(errors="replace")


def _identified(file: Path) -> tuple[object, tuple[Path, int | None]]:
    status = file.stat()
    identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(file)
    return identity, (file, status.st_size if stat.S_ISREG(status.st_mode) else None)


def _files_in(folder: Path, findings: Findings) -> Iterator[Path]:
    def note(error: OSError) -> None:
        findings.passed_over.add(f"{name_of(Path(error.filename))}: {error.strerror}")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=note, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # A link may lead back up.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name not in (_COPIES_OF_TEXT, ".git"))
        # macOS leaves a binary "._" twin beside each file that it copies to another file system.
        yield from (Path(parent, name) for name in names if not name.startswith("._"))


def _why_it_may_hold_costs(file: Path) -> str | None:
    name = file.name.lower()
    if not file.exists():
        return "it is a broken link"
    if _CANNOT_BE_OPENED.search(name) and name != "thumbs.db":
        return "it is an archive or a database that is not known to be a log"
    if not file.is_file() or name.endswith(".md"):
        return None
    try:
        with file.open("rb") as stream:
            sample = stream.read(_SAMPLE_BYTES)
    except OSError as error:
        return error.strerror
    if name.endswith((".csv", ".tsv")):
        return "it is a table of token counts, and only JSON is read" if _TABLE_OF_COUNTS.match(sample) else None
    return "it holds token counts; give its own path to have it read" if holds_counts(sample) else None
