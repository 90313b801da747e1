"""The real sessions that `calibrate` and `forecast` are measured on."""

import io
from collections import defaultdict

from loopcost.logs.input.files import read_logs
from loopcost.logs.ledger import Ledger
from loopcost.operations.log_request import LogRequest
from tests.support.records import claude, lines
from tests.tools.accuracy.runs import rows_of
from tests.tools.accuracy.samples import PRICES

FOLDERS = ("claude-code", "codex", "openai-chat")
# The billed runs name a model that their seller no longer lists.
LOGGED_NAMES = {"google/gemini-3-pro-preview": "google:gemini-3-pro-preview"}


class InMemoryLedger:
    """Some of the sessions of a ledger that has been read, so that a backtest reads each file once."""

    def __init__(self, sessions):
        self._sessions = sessions
        with Ledger() as empty:
            self.findings = empty.findings

    def sessions(self):
        return iter(self._sessions)


def read_sessions(*paths):
    with read_logs(paths, LogRequest().selection()) as ledger:
        return list(ledger.sessions())


def logged_sessions(logs):
    return {folder: read_sessions(logs / folder) for folder in FOLDERS}


def tabled_sessions(tables):
    """The sessions of calls.tsv by agent, without those that call a model which is not listed."""
    by_session = defaultdict(list)
    for row in rows_of(tables / "calls.tsv"):
        by_session[row["agent"], row["session"]].append(row)
    records = defaultdict(list)
    for (agent, session), rows in by_session.items():
        listings = [PRICES.catalog.lookup(row["model"].rpartition("/")[2]) for row in rows]
        if all(listings):
            records[agent] += [
                _record(f"{session}-{n}", *pair) for n, pair in enumerate(zip(rows, listings, strict=True))
            ]
    found = {}
    for agent, own in records.items():
        with Ledger() as ledger:
            ledger.add_file(agent, io.BytesIO(lines(*own).encode()))
            found[f"{agent} (table)"] = list(ledger.sessions())
    return found


def _record(key, row, listing):
    return claude(
        key,
        session=row["session"],
        when=int(row["time"]) if row["time"] else None,
        model=listing.id,
        input_tokens=int(row["input"]),
        cache_read_input_tokens=int(row["cache_read"] or 0),
        cache_creation_input_tokens=int(row["cache_write"] or 0),
        output_tokens=int(row["output"]),
    )
