"""The example session has 50 steps and a last prompt of 103,000. A million Sonnet tokens cost $0.30 to read from the
cache, $3.75 to write for five minutes, $6 to write for an hour, and $15 to generate.
"""

import json
import os
from decimal import Decimal

import pytest
import time_machine

import loopcost
from tests.support.records import NOON, claude, codex_count, codex_start, example_session, lines

LAST_CALL = NOON + 50 * 15
WHOLE = lines(*example_session())


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(LAST_CALL + 20, tick=False) as traveller:
        yield traveller


@pytest.fixture
def write(tmp_path):
    def write(text, name="s1.jsonl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_the_next_step_reads_the_prompt_and_adds_what_the_sessions_own_steps_add(write):
    answer = loopcost.now(write(WHOLE))
    assert (answer.spent, answer.steps, answer.prompt_tokens) == (Decimal("1.46535"), 50, 103_000)
    assert answer.next_step_cost == (103_000 * Decimal("0.3") + 2000 * Decimal("3.75") + 400 * 15) / 10**6
    assert answer.next_step_cost <= answer.range.p10 < answer.expected_cost < answer.range.p90
    assert loopcost.estimate(answer.scenario).expected_cost == answer.expected_cost
    assert answer.compact_now.saving > 0 and 1 < answer.compact_now.pays_after_steps < 15


def test_after_the_cache_expires_the_next_step_writes_the_whole_prompt(write, clock):
    clock.shift(600)
    answer = loopcost.now(write(WHOLE))
    assert (answer.idle_seconds, answer.next_step_cost) == (620, (105_000 * Decimal("3.75") + 400 * 15) / 10**6)


def test_a_session_that_caches_for_an_hour_outlasts_the_same_wait(write, clock):
    records = list(example_session())
    for usage in (record["message"]["usage"] for record in records):
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]}
    clock.shift(600)
    next_step = loopcost.now(write(lines(*records))).next_step_cost
    assert next_step == (103_000 * Decimal("0.3") + 2000 * 6 + 400 * 15) / 10**6


def test_the_reading_at_a_sessions_start_is_not_taken_for_its_growth(write):
    prompts = [*range(10_000, 110_000, 10_000), *range(100_500, 105_500, 500)]
    log = lines(*(claude(f"m{n}", when=NOON + n, input_tokens=p, output_tokens=100) for n, p in enumerate(prompts)))
    assert loopcost.now(write(log)).next_step_cost == Decimal(105_500 * 3 + 100 * 15) / 10**6


def test_a_few_steps_leave_the_sizes_to_the_preset(write):
    session = loopcost.now(write(lines(*example_session(steps=3)))).scenario.session
    preset = loopcost.estimate({"model": "claude-sonnet-4-6", "session": {"preset": "claude-code"}}).scenario.session
    assert session.output_tokens_per_step == preset.output_tokens_per_step != 400


def test_a_session_past_the_presets_compaction_is_not_taken_to_compact_at_its_next_step(write):
    answer = loopcost.now(write(lines(*example_session(steps=480, seconds=1))))
    assert answer.next_step_cost == (963_000 * Decimal("0.3") + 2000 * Decimal("3.75") + 400 * 15) / 10**6
    assert answer.compact_now.saving > 0


def test_a_full_window_is_not_told_that_compacting_does_not_pay(cli, write):
    """The next prompt would have 201,000 tokens, and Haiku takes 200,000."""
    log = write(lines(*example_session(steps=98, seconds=1)).replace("claude-sonnet-4-6", "claude-haiku-4-5"))
    assert "about to compact by itself" in cli("now", log).stdout


def test_terms_apply_to_what_is_spent_and_to_what_is_to_come(write):
    listed, halved = loopcost.now(write(WHOLE)), loopcost.now(write(WHOLE), terms={"discount_percent": 50})
    for name in ("spent", "next_step_cost", "expected_cost"):
        assert 2 * getattr(halved, name) == getattr(listed, name)


def test_a_subagent_adds_to_what_is_spent_and_is_no_step(write, tmp_path):
    subagent = claude("a1", when=LAST_CALL + 5, input_tokens=1_000_000) | {"isSidechain": True, "agentId": "a"}
    write(lines(subagent), "s1/subagents/agent-a.jsonl")
    for path in (write(WHOLE), tmp_path):
        answer = loopcost.now(path)
        assert (answer.spent, answer.steps, answer.prompt_tokens) == (Decimal("4.46535"), 50, 103_000)


@pytest.mark.parametrize("names", ["ab", "ba", "aa"])
def test_the_newest_session_is_the_one_with_the_latest_call(write, tmp_path, names):
    """In a folder that was copied, the times of the files tell nothing."""
    older, newer = lines(*example_session("z", steps=9)), lines(*example_session("s1", steps=12))
    os.utime(write(newer, f"{names[0]}.jsonl"), (LAST_CALL, LAST_CALL))
    write(older + newer * (names == "aa"), f"{names[1]}.jsonl")
    write("", "just-begun.jsonl")
    answer = loopcost.now(tmp_path)
    assert (answer.session, answer.steps, answer.spent) == ("s1", 12, loopcost.usage(write(newer)).cost)


def test_with_no_path_it_finds_a_codex_session(cli, write, tmp_path, monkeypatch):
    write(lines(*codex_start("c1"), codex_count(8000, 8000), codex_count(20_000, 12_000)), "sessions/rollout.jsonl")
    for name in ("HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    answer = json.loads(cli("now", "--json").stdout)
    assert (answer["spent"], answer["steps"], answer["prompt_tokens"]) == ("0.05", 2, 12_000)  # $2.50 a million.
    assert answer["scenario"]["session"]["preset"] == "codex"
    assert cli("now", "--line").stdout.startswith("$0.05 spent")


def test_right_after_a_compaction_the_old_prompt_is_not_priced(write):
    boundary = {"type": "system", "subtype": "compact_boundary", "sessionId": "s1"}
    answer = loopcost.now(write(WHOLE + lines(boundary)))
    assert (answer.spent, answer.next_step_cost, answer.compact_now) == (Decimal("1.46535"), None, None)


@pytest.mark.parametrize(
    ("log", "start"),
    [
        ("", "No call is logged yet."),
        (lines({"type": "user", "uuid": "u", "sessionId": "s1"}), "No call is logged yet."),
        (WHOLE[:40], "No call is logged yet."),
        (WHOLE + WHOLE[:40], "at least $1.47 spent | 103,000 tokens | next step"),
        (lines(claude("m", model="\x1b[2Jnew-model", input_tokens=5)), "no price known | 5 tokens"),
        (lines(claude("m", model="claude-haiku-4-5", input_tokens=900_000)), "$0.90 spent | 900,000 tokens"),
    ],
    ids=["empty", "no call", "half a first line", "half a last line", "unknown model", "past the window"],
)
def test_an_odd_log_gives_a_calm_answer(cli, write, log, start):
    result = cli("now", "--line", input=json.dumps({"transcript_path": str(write(log))}))
    assert (result.exit_code, result.stderr, result.stdout.count("\n")) == (0, "", 1)
    assert result.stdout.startswith(start)
    assert [cli("now", write(log), *flags).exit_code for flags in ([], ["--json"])] == [0, 0]


@pytest.mark.parametrize(
    "given",
    ["{", "[]", "{}", b"\xff", "[" * 100_000, '{"transcript_path": null}']
    + [json.dumps({"transcript_path": path}) for path in ("", "not-yet.jsonl", "a\0b", "a" * 5000, "~nobody0/x")],
    ids=range(11),
)
def test_odd_input_gives_a_calm_line(cli, given):
    result = cli("now", "--line", input=given)
    assert (result.exit_code, result.stderr, result.stdout.count("\n"), "$" in result.stdout) == (0, "", 1, False)


def test_every_real_session_has_spent_what_usage_says_and_has_a_next_step(real_logs, clock):
    clock.move_to(NOON + 54 * 86_400)
    for folder in sorted([*real_logs.glob("claude-code/*"), *real_logs.glob("codex/*")]):
        answer = loopcost.now(folder)
        spent = {session.session: session.cost for session in loopcost.usage(folder).by_session}
        assert answer.spent == spent[answer.session], folder
        assert answer.next_step_cost or "just been compacted" in answer.notes[0], (folder, answer.notes)
