"""Find the files of the newest session, without reading a whole folder of older ones."""

from collections.abc import Sequence
from pathlib import Path

from loopcost.core.refusals import Refusal
from loopcost.logs.findings import Findings
from loopcost.logs.input.files import read_logs
from loopcost.logs.input.folders import STANDARD_INPUT, find_logs, usual_folders
from loopcost.logs.selection import Selection


def newest_logs(path: Path | None, selection: Selection) -> list[Path]:
    """The log with the latest call, and those of its subagents. With no `path`, it is sought in the usual folders."""
    if path == STANDARD_INPUT:
        return [path]
    if path is None or path.is_dir():
        path = _with_latest_call(list(find_logs([path] if path else usual_folders(), Findings())), selection)
    subagents = path.parent / path.name.partition(".jsonl")[0] / "subagents"  # Where Claude Code keeps them.
    return [path, *sorted(subagents.rglob("*.jsonl"))]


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
