"""Count each call once across all files, in bounded memory.

A copy of a call can be anywhere in gigabytes of logs. SQLite's temporary database sorts them on disk,
and is gone when it is closed. It holds ids and numbers only.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, starmap
from operator import itemgetter

import msgspec
from msgspec.structs import astuple

from loopcost.errors import Invalid
from loopcost.logs.calls import SUPERSEDED, Call, Format, LoggedSession
from loopcost.logs.codex import lineage
from loopcost.logs.reading import FileReader, Findings

# A session longer than this is handed over in pieces, which share its name.
PIECE = 50_000


_COLUMNS = ", ".join(f'"{name}"' for name in Call.__struct_fields__)
_INSERT = f"INSERT INTO calls VALUES ({', '.join('?' * len(Call.__struct_fields__))})"
_SIZE = "input + cache_read + cache_write + cache_write_1h + output + web_searches"
# Of a call's records, the largest counts. Among equals it is the earliest: the original, not a copy.
_DISTINCT_CALLS = f"""
    SELECT {_COLUMNS} FROM calls WHERE NOT flags & {SUPERSEDED} AND rowid IN (
        SELECT winner FROM (
            SELECT calls.rowid AS winner,
                max((flags & {SUPERSEDED}) * (1 << 59) + min({_SIZE}, 1 << 24) * (1 << 36) - coalesce(at, 0))
            FROM calls LEFT JOIN forks ON fork = family
            GROUP BY coalesce("key", calls.rowid), coalesce(root, family)
        )
    )
    ORDER BY session, thread, at, rowid
"""


class Ledger:
    """Add every file, then take the sessions. Use it in a `with` block."""

    def __init__(self, unmarked: Format | None = None) -> None:
        self.findings = Findings()
        self._unmarked = unmarked
        self._database = sqlite3.connect("")
        self._database.executescript(
            f"""
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -16000;
            CREATE TABLE calls ({_COLUMNS});
            CREATE TABLE forks (fork PRIMARY KEY, root);
            """
        )

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def add(self, name: str, lines: Iterable[bytes]) -> None:
        calls = FileReader(name, self._unmarked, self.findings).calls(lines)
        self._database.executemany(_INSERT, map(astuple, calls))

    def add_read(self, packed_calls: bytes, findings: Findings) -> None:
        """Add files that were read in another process. MessagePack crosses over faster than pickle."""
        self._database.executemany(_INSERT, msgspec.msgpack.decode(packed_calls))
        self.findings.include(findings)

    def count_series(self) -> int:
        """How many sessions there are, counting one again for each further model and service tier in it."""
        query = "SELECT count(*) FROM (SELECT DISTINCT session, model, service_tier FROM calls)"
        return int(self._database.execute(query).fetchone()[0])

    def sessions(self) -> Iterator[LoggedSession]:
        if self._database.execute("SELECT 1 FROM calls LIMIT 1").fetchone() is None:
            raise Invalid("no_calls", self._why_empty(), "body")
        parents = self.findings.parents
        roots = ((fork, lineage(fork, parents)[-1]) for fork in parents)
        self._database.executemany("INSERT OR REPLACE INTO forks VALUES (?, ?)", roots)
        for name, rows in groupby(self._database.execute(_DISTINCT_CALLS), itemgetter(0)):
            while calls := list(starmap(Call, islice(rows, PIECE))):
                yield LoggedSession(name, calls, name in self.findings.compacted)

    def _why_empty(self) -> str:
        detail = (
            "No calls were found. Give JSON Lines, one record a line, from Claude Code or Codex, or of "
            "Anthropic, OpenAI or Gemini replies."
        )
        if count := self.findings.unreadable:
            detail += f" {count:,} lines could not be read. The first: {self.findings.first_unreadable}."
        return detail
