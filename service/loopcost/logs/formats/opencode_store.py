"""OpenCode's SQLite store. It is only read, in one snapshot, so OpenCode may go on writing to it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import replace

from loopcost.core.refusals import Invalid
from loopcost.logs.fields import ABSENT, decoder
from loopcost.logs.formats import opencode
from loopcost.logs.formats.opencode import Info, Time
from loopcost.logs.reader import Entry, LogFile

# The parts that say how many steps a message took. The others hold text, and may be very large.
_STEPS = """SELECT message_id, '[' || group_concat(CAST(data AS TEXT)) || ']' AS steps FROM part
    WHERE CAST(substr(data, 1, 400) AS TEXT) LIKE '%"type":%"step-%' GROUP BY message_id"""
_NO_STEPS = "SELECT NULL AS message_id, NULL AS steps"
_AFTER_ALL = Time(created=float("inf"))  # As a session's start, it says that any of its messages may be a copy.

_decode_message = decoder(Info).decode
_decode_parts = decoder(list[Info]).decode


def entries(path: Path, file: LogFile) -> Iterator[Entry]:
    reader = opencode.Reader(file)
    # With no journal beside it nobody is writing, and `immutable` keeps SQLite from making one.
    path = path.resolve()
    is_in_use = any(Path(f"{path}-{journal}").exists() for journal in ("wal", "journal"))
    address = f"{path.as_uri()}?mode=ro{'' if is_in_use else '&immutable=1'}"

    def read(row: sqlite3.Row) -> Sequence[Entry]:
        message = replace(_decode_message(row["data"] or b""), id=row["id"], session_id=row["session_id"])
        session = sessions.get(row["session_id"]) or Info(id=row["session_id"], time=_AFTER_ALL)
        if row["type"] == "compaction" and message.tokens == ABSENT:
            file.findings.note_compaction(session.parent_id or row["session_id"])
        return reader.read_message(session, message, _decode_parts(row["steps"] or "[]"), row["data"])

    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.execute("BEGIN")
            tables = {row["name"] for row in database.execute("SELECT name FROM sqlite_master")}
            sessions = _sessions(database, tables)
            for query in _queries(tables):
                for row in database.execute(query):
                    yield from file.each([row], read)
    except (sqlite3.Error, msgspec.ValidationError) as error:
        raise Invalid("invalid_log", f"it cannot be read as OpenCode's store ({error})", "body") from None


def _sessions(database: sqlite3.Connection, tables: set[str]) -> dict[str, Info]:
    sessions = {}
    for table in ("session", "session_v2"):
        for row in map(dict, database.execute(f"SELECT * FROM {table}") if table in tables else ()):
            fields = {
                "id": row.get("id"),
                "parentID": row.get("parent_id"),
                "time": {"created": row.get("time_created")},
            }
            session = msgspec.convert(fields | {name: row.get(name) for name in ("directory", "version")}, Info)
            is_clear = session.parent_id or (row.get("time_created") and not row.get("fork_session_id"))
            sessions[session.id or ""] = session if is_clear else replace(session, time=_AFTER_ALL)
    return sessions


def _queries(tables: set[str]) -> Iterator[str]:
    """Version 2 copies `message` into `session_message`, and leaves it stale. A session is read from one of the two."""
    preferred = ("session_message", "message") if "session_v2" in tables else ("message", "session_message")
    present = [table for table in preferred if table in tables]
    if not present:
        raise Invalid("invalid_log", "it is a database, and not OpenCode's", "body")
    for table in present:
        steps = _STEPS if table == "message" and "part" in tables else _NO_STEPS
        unread = "" if table == present[0] else f"WHERE session_id NOT IN (SELECT session_id FROM {present[0]})"
        columns = "CAST(id AS TEXT) AS id, CAST(session_id AS TEXT) AS session_id, CAST(data AS BLOB) AS data, steps"
        kind = "NULL AS type" if table == "message" else "type"
        yield f"SELECT {columns}, {kind} FROM {table} LEFT JOIN ({steps}) ON message_id = {table}.id {unread}"
