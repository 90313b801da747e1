"""OpenCode's SQLite store. A message costs (1,000 × 2.5 + (100 + 40) × 15) / 1M = 0.0046."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.records import NOON, lines
from tests.support.scenarios import codes

TOKENS = {"input": 1000, "output": 100, "reasoning": 40, "cache": {"read": 0, "write": 0}}
SESSIONS = "(id, parent_id, directory, version, time_created)"
FIRST_TABLES = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE session {SESSIONS};
    CREATE TABLE message (id, session_id, data);
    CREATE TABLE part (id, message_id, data);
    CREATE TABLE session_message (id, session_id, type, seq, data);
"""


def add_session(store, name, table="session", parent=None, later=0):
    store.execute(f"INSERT INTO {table} VALUES (?, ?, '/shop', '1.14.0', ?)", (name, parent, (NOON + later) * 1000))


def message(later=1, **more):
    names = {"role": "assistant", "modelID": "gpt-5.4", "providerID": "openai"}
    return names | {"time": {"created": (NOON + later) * 1000}, "tokens": TOKENS} | more


def add_message(store, name, session, data):
    store.execute("INSERT INTO message VALUES (?, ?, ?)", (name, session, json.dumps(data)))


def add_new_message(store, name, session, later=1, kind="assistant"):
    data = {"model": {"id": "gpt-5.4", "providerID": "openai"}, "time": message(later)["time"], "tokens": TOKENS}
    store.execute("INSERT INTO session_message VALUES (?, ?, ?, 0, ?)", (name, session, kind, json.dumps(data)))


@pytest.fixture
def store(tmp_path):
    """It stays open, as it is while OpenCode runs, so its rows are still in its journal."""
    with closing(sqlite3.connect(tmp_path / "opencode.db", isolation_level=None)) as database:
        database.executescript(FIRST_TABLES)
        add_session(database, "ses_1")
        add_message(database, "msg_0", "ses_1", {"role": "user", "model": {"providerID": "openai", "modelID": "x"}})
        add_message(database, "msg_1", "ses_1", message())
        yield database


@pytest.fixture
def report(cli, tmp_path):
    return lambda *flags: json.loads(cli("usage", tmp_path, "--json", *flags).stdout)


def test_a_store_is_read_while_it_is_being_written(store, report):
    store.execute("BEGIN IMMEDIATE")
    add_message(store, "msg_2", "ses_1", message(2))
    assert (report()["cost"], report()["warnings"]) == ("0.0046", [])
    store.execute("COMMIT")
    assert report("--by", "project")["groups"][0].items() >= {"key": "/shop", "cost": "0.0092"}.items()


def test_a_closed_store_is_left_as_it_was(store, report, tmp_path):
    store.close()
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert report()["cost"] == "0.0046"
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_store_is_found_with_no_path(store, cli, tmp_path, monkeypatch):
    store.execute("VACUUM INTO ?", (str(tmp_path / "my store #1"),))
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("OPENCODE_DB", str(tmp_path / "my store #1"))
    assert json.loads(cli("usage", "--json").stdout)["cost"] == "0.0046"


def test_subagents_belong_to_their_parent_and_forks_and_old_files_add_nothing(store, report, tmp_path):
    add_session(store, "ses_child", parent="ses_1")
    add_message(store, "msg_2", "ses_child", message(2))
    add_session(store, "ses_fork", later=60)
    add_message(store, "msg_3", "ses_fork", message())
    (tmp_path / "msg_1.json").write_text(lines(message(id="msg_1", sessionID="ses_1")))
    assert [(each["session"], each["cost"]) for each in report()["by_session"]] == [("ses_1", "0.0092")]


def test_version_two_is_read_in_place_of_its_stale_tables(store, report):
    store.execute(f"CREATE TABLE session_v2 {SESSIONS}")
    add_session(store, "ses_1", "session_v2")
    for number, kind in enumerate(("assistant", "assistant", "compaction"), 1):
        add_new_message(store, f"new_{number}", "ses_1", number, kind)
    add_message(store, "msg_2", "ses_never_moved", message(9, tokens=TOKENS | {"total": 1140}))
    assert (report()["cost"], report()["warnings"]) == ("0.0184", [])


def test_version_twos_fork_adds_nothing_and_its_uncounted_compaction_is_named(store, report):
    store.execute("CREATE TABLE session_v2 (id, fork_session_id)")
    store.execute("INSERT INTO session_v2 VALUES ('ses_1', NULL), ('ses_2', 'ses_1')")
    for session in ("ses_1", "ses_2"):
        add_new_message(store, f"of_{session}", session)
    store.execute("INSERT INTO session_message VALUES ('new_3', 'ses_1', 'compaction', 1, '{}')")
    assert (report()["cost"], codes(report())) == ("0.0046", ["compaction_not_logged"])


def test_a_messages_steps_and_a_reply_that_was_stopped_are_found_among_its_parts(store, report):
    add_message(store, "msg_2", "ses_1", message(2, tokens={"input": 0, "output": 0}))
    parts = [("msg_1", {"type": "step-finish", "tokens": TOKENS})] * 2 + [("msg_2", {"type": "step-start"})]
    store.executemany("INSERT INTO part VALUES ('p', ?, ?)", [(own, json.dumps(part)) for own, part in parts])
    assert (report()["cost"], codes(report())) == ("0.0092", ["missing_counts"])


def test_a_damaged_row_is_named_and_the_rest_is_priced(store, report):
    store.execute("INSERT INTO message VALUES ('msg_2', 'ses_1', '{\"cut'), ('msg_3', 'ses_1', NULL)")
    assert (report()["cost"], report()["unreadable_lines"]) == ("0.0046", 2)


def test_another_database_is_refused_by_name(api, cli, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as database:
        database.execute("CREATE TABLE orders (id)")
    assert "not OpenCode's" in cli("usage", tmp_path / "shop.sqlite").stderr
    assert "it is a database" in api.post("/usage", content=(tmp_path / "shop.sqlite").read_bytes()).json()["detail"]
