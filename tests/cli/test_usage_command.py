import json

import pytest

from loopcost.cli import usage as usage_json
from loopcost.logs import ledger
from loopcost.logs.input import files as log_files
from tests.support.records import claude, example_session, lines


@pytest.fixture
def log(tmp_path):
    (tmp_path / "s1.jsonl").write_text(lines(*example_session()))
    return tmp_path / "s1.jsonl"


def test_usage_prints_a_table_and_reads_each_file_once(cli, log):
    assert "Total: $1.47 for 50 calls" in cli("usage", log, log.parent).stdout
    assert json.loads(cli("usage", "-", "--model", "haiku-x", "--json", input="").stdout)["code"] == "unknown_model"
    assert json.loads(cli("usage", "-", "--json", input=log.read_text()).stdout)["cost"] == "1.46535"


def test_workers_and_long_sessions_give_the_same_total(cli, tmp_path, monkeypatch):
    for n in range(8):
        (tmp_path / f"{n}.jsonl").write_text(lines(*example_session(f"s{n % 4}"), "{cut"))
    monkeypatch.setattr(log_files, "_BATCH_BYTES", 40_000)
    monkeypatch.setattr(ledger, "_PIECE", 7)
    report = json.loads(cli("usage", tmp_path, "--json").stdout)
    assert (report["cost"], report["sessions"], report["unreadable_lines"]) == ("5.8614", 4, 8)
    (tmp_path / "9.jsonl").write_text(lines({"usage": {"input_tokens": 1}}))
    assert "--format" in cli("usage", tmp_path).stderr


def test_a_name_in_a_log_cannot_command_the_terminal(cli):
    printed = cli("usage", "-", input=lines(claude("m", "\x1b[2J[bold]", model="\x1b]0;x\x07"))).output
    assert "?[2J[bold]" in printed
    assert "\x1b" not in printed


def test_the_json_of_many_sessions_is_whole(cli, monkeypatch):
    monkeypatch.setattr(usage_json, "_SESSIONS_AT_ONCE", 2)
    printed = cli("usage", "-", "--json", input=lines(*(claude(name, name, input_tokens=5) for name in "abcde"))).stdout
    assert len(json.loads(printed)["by_session"]) == 5
    assert printed == json.dumps(json.loads(printed), indent=2) + "\n"


@pytest.mark.parametrize(("stated", "is_floor"), [(1.46535, False), (2, True)])
def test_a_long_sessions_own_cost_is_compared_with_all_its_parts(cli, monkeypatch, stated, is_floor):
    monkeypatch.setattr(ledger, "_PIECE", 7)
    log = lines(*example_session(), {"type": "cost-state", "sessionId": "s1", "totalCostUSD": stated})
    report = json.loads(cli("usage", "-", "--json", input=log).stdout)
    assert (report["reported_cost"], report["is_floor"], report["may_be_high"]) == (str(stated), is_floor, False)
