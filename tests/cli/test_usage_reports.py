"""Reports for a budget holder. Each call sends 1,000 tokens to claude-sonnet-4-6, and costs 0.003."""

import csv
import io
import json
from datetime import date
from decimal import Decimal

import pytest

from tests.support.clock import on_day
from tests.support.records import NOON, chat, claude, codex_count, codex_start, lines
from tests.support.scenarios import codes

# A Sunday night, the Monday after it, and a Monday in November, by which New York's clocks have gone back.
TIMES = ("2026-08-30T22:30:00Z", "2026-08-31T21:00:00Z", "2026-11-02T04:30:00Z")
LOG = lines(*(claude(when, when=when, input_tokens=1000) for when in TIMES))
UNDATED = lines(claude("undated", when=None, input_tokens=1000))


@pytest.fixture
def ask(cli, api):
    """The command line and the route must agree."""

    def both(log, **options):
        flags = [word for name, value in options.items() for word in (f"--{name}", value)]
        printed = json.loads(cli("usage", "-", "--json", *flags, input=log).stdout)
        posted = api.post("/usage", content=log, params=options).json()
        same = ("cost", "groups", "by_model", "is_floor", "code")
        assert [printed.get(name) for name in same] == [posted.get(name) for name in same]
        return printed

    return both


@pytest.mark.parametrize(
    ("by", "zone", "calls"),
    [
        ("day", "UTC", {"2026-08-30": 1, "2026-08-31": 1, "2026-11-02": 1}),
        ("day", "europe/istanbul", {"2026-08-31": 1, "2026-09-01": 1, "2026-11-02": 1}),
        ("day", "America/New_York", {"2026-08-30": 1, "2026-08-31": 1, "2026-11-01": 1}),
        ("week", "UTC", {"2026-08-24": 1, "2026-08-31": 1, "2026-11-02": 1}),
        ("week", "Asia/Kathmandu", {"2026-08-31": 2, "2026-11-02": 1}),
        ("month", "UTC", {"2026-08": 2, "2026-11": 1}),
        ("month", "Europe/Istanbul", {"2026-08": 1, "2026-09": 1, "2026-11": 1}),
    ],
)
def test_a_call_is_in_the_group_of_its_local_day(ask, by, zone, calls):
    assert [(group["key"], group["calls"]) for group in ask(LOG, by=by, timezone=zone)["groups"]] == list(calls.items())


def test_groups_sum_exactly_to_the_total_under_terms(ask):
    unknown = lines(claude("x", model="acme-1", when="2026-12-01T00:00:00Z", input_tokens=5))
    report = ask(LOG + UNDATED + unknown, by="month", discount="33.3", currency="TRY=43.1")
    assert sum(Decimal(group["cost"]) for group in report["groups"]) == Decimal(report["cost"]) == Decimal("0.3449724")
    assert [(g["key"], g["calls"], g["unpriced_calls"]) for g in report["groups"][2:]] == [
        ("2026-12", 0, 1),
        ("undated", 1, 0),
    ]


@pytest.mark.parametrize(
    ("options", "calls"),
    [
        ({"since": "2026-08-31"}, 2),
        ({"until": "2026-08-31"}, 2),
        ({"since": "2026-08-31", "until": "2026-08-31"}, 1),
        ({"since": "2026-09-01", "timezone": "Europe/Istanbul"}, 2),
        ({"since": "0001-01-01", "until": "9999-12-31", "timezone": "Pacific/Kiritimati"}, 3),
    ],
)
def test_both_days_of_a_period_are_included(ask, options, calls):
    report = ask(LOG, **options)
    assert (report["calls"], report["warnings"]) == (calls, [])


def test_a_period_says_what_it_cannot_place_or_does_not_hold(ask):
    assert codes(ask(LOG + UNDATED, since="2026-08-31")) == ["undated_calls_left_out"]
    assert "from 2027-01-01" in ask(LOG, since="2027-01-01")["detail"]


def test_a_sessions_own_cost_is_not_set_beside_a_part_of_it(ask):
    log = LOG + lines({"type": "cost-state", "sessionId": "s1", "totalCostUSD": 0.009})
    assert ask(log, since="2026-01-01")["reported_cost"] == "0.009"
    assert (ask(log, since="2026-08-31")["reported_cost"], ask(log, since="2026-08-31")["warnings"]) == (None, [])


@pytest.mark.parametrize(
    ("options", "field", "hint"),
    [
        ({"timezone": "Istanbul"}, "timezone", "Europe/Istanbul"),
        ({"timezone": "../../etc/passwd"}, "timezone", "No time zone"),
        ({"since": "01/09/2026"}, "since", "2026-09-01"),
        ({"since": "2026-09-02", "until": "2026-09-01"}, "until", "before it starts"),
        ({"provider": "nobody"}, "provider", "No seller"),
        ({"map": "prod-chat"}, "map", "prod-chat=azure:gpt-5.4"),
        ({"map": "a=gpt-5.4,a=gpt-5"}, "map", "two models"),
        ({"map": "a=nothing"}, "map", "No model"),
    ],
)
def test_a_wrong_option_is_named(ask, options, field, hint):
    refusal = ask(LOG, **options)
    assert (refusal["field"], hint in refusal["detail"]) == (field, True)


def test_a_map_and_a_provider_fix_names_and_keep_the_models_apart(ask):
    log = lines(chat("a", "Prod-Chat"), chat("b", "gpt-5-mini"), chat("c", "gpt-5.4"))
    report = ask(log, provider="openrouter", map="prod-chat=anthropic:claude-haiku-4-5,typo=gpt-5")
    models = {spend["model"] for spend in report["by_model"]}
    assert (models, codes(report)) == (
        {"anthropic:claude-haiku-4-5", "openrouter:openai/gpt-5-mini", "openrouter:openai/gpt-5.4"},
        ["unused_map"],
    )


def in_folder(key, folder):
    return claude(key, input_tokens=1000) | {"cwd": folder}


def test_a_project_is_where_the_agent_was_started(ask):
    log = lines(in_folder("a", "/code/app"), in_folder("b", "/code/app/src"), in_folder("c", "/code/apple"))
    assert [(g["key"], g["calls"]) for g in ask(log, by="project")["groups"]] == [("/code/app", 2), ("/code/apple", 1)]


def test_a_project_stays_text_in_csv_and_out_of_a_scenario(cli):
    log = lines(in_folder("a", '=HYPERLINK("x");@y\n\x1b'), in_folder("b", "şirket, a.ş."), "{cut")
    printed = cli("usage", "-", "--by", "project", "--csv", input=log)
    rows = list(csv.DictReader(io.StringIO(printed.stdout)))
    assert [row["key"] for row in rows] == ["'=HYPERLINK(\"x\");'@y ?", "şirket, a.ş."]
    assert {(row["cost"], row["currency"], row["is_floor"]) for row in rows} == {("0.003", "USD", "true")}
    assert "unreadable_lines" in printed.stderr
    assert "irket" not in cli("calibrate", "-", "--json", input=log).stdout


def test_with_no_path_the_agents_own_folders_are_read(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    assert ".codex" in cli("usage").stderr
    logs = {
        ".claude/projects/-code-app/s1/subagents/a.jsonl": LOG,
        ".codex/archived_sessions/p.jsonl": lines(*codex_start("p", cwd="/code/api"), codex_count(1000, 1000)),
        "moved/projects/-code-web/s2.jsonl": lines(claude("m", input_tokens=2000)),
    }
    for name, log in logs.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(log)

    def by_project():
        return {g["key"]: g["cost"] for g in json.loads(cli("usage", "--by", "project", "--json").stdout)["groups"]}

    assert (
        json.loads(cli("usage", tmp_path / "moved", "--by", "project", "--json").stdout)["groups"][0]["key"]
        == "-code-web"
    )
    assert by_project() == {"-code-app": "0.009", "/code/api": "0.0025"}
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    assert by_project() == {"-code-web": "0.006", "/code/api": "0.0025"}


def test_a_group_is_a_floor_only_if_something_missing_may_belong_to_it(ask):
    later = claude("m", "s2", when="2026-12-01T00:00:00Z", stop=None, input_tokens=1000, output_tokens=1)
    assert [group["is_floor"] for group in ask(LOG + lines(later), by="month")["groups"]] == [False, False, True]
    for missing in ("{cut", chat() | {"usage": None}):
        assert [group["is_floor"] for group in ask(LOG + lines(missing), by="month")["groups"]] == [True, True]


def event(key, tokens, **who):
    """One of Claude Code's OpenTelemetry events. `who` has `_` for each dot of a name."""
    values = {"event.name": "api_request", "session.id": key, "model": "claude-sonnet-4-6", "input_tokens": tokens}
    values |= {"output_tokens": 0} | {name.replace("_", "."): value for name, value in who.items()}
    attributes = [{"key": name, "value": {"stringValue": str(value)}} for name, value in values.items()]
    record = {"timeUnixNano": str(NOON * 10**9), "body": {"stringValue": "claude_code.api_request"}}
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record | {"attributes": attributes}]}]}]}


def test_users_are_listed_by_cost_and_calls_with_none_are_kept(ask):
    events = [event("a", 1000, user_email="a@example.com"), event("b", 4000, user_email="b@example.com")]
    groups = ask(lines(*events, event("c", 1000, user_email="a@example.com")) + UNDATED, by="user")["groups"]
    assert [(group["key"], group["cost"]) for group in groups] == [
        ("b@example.com", "0.012"),
        ("a@example.com", "0.006"),
        ("", "0.003"),
    ]


def test_a_user_stays_text_in_a_terminal_and_in_csv(cli):
    log = lines(event("a", 1000, user_email="=1+1\x1b[2J[bold]"))
    assert "=1+1?[2J[bold]" in cli("usage", "-", "--by", "user", input=log).stdout
    (row,) = csv.DictReader(io.StringIO(cli("usage", "-", "--by", "user", "--csv", input=log).stdout))
    assert row["key"] == "'=1+1?[2J[bold]"


@pytest.mark.parametrize(
    ("command", "folder", "is_noted"),
    [
        ("usage --since 2026-11-01", ".claude/projects/app", True),
        ("usage --by month", ".claude/projects/app", True),
        ("forecast --since 2026-11-01 --from 2027-01-01 --to 2027-01-31", ".claude/projects/app", True),
        ("usage --since 2026-11-10", ".claude/projects/app", False),
        ("usage", ".claude/projects/app", False),
        ("usage --since 2026-11-01", "archive", False),
    ],
)
def test_a_period_that_claude_code_has_partly_deleted_has_a_note(cli, tmp_path, monkeypatch, command, folder, is_noted):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "s.jsonl").write_text(lines(claude("m", when="2026-11-20T12:00:00Z", input_tokens=1000)))
    with on_day(date(2026, 12, 10)):
        notes = json.loads(cli(*command.split(), tmp_path / folder, "--json").stdout)["notes"]
    assert any("cleanupPeriodDays" in note for note in notes) == is_noted
