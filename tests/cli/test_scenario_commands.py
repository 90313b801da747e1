import json

import pytest

from tests.support.scenarios import CACHED, SONNET

SCENARIO = {"model": SONNET, "session": CACHED, "at": "2026-12-01"}
FLAGS = ["--steps", 50, "--initial-tokens", 3000, "--added-tokens-per-step", 2000, "--output-tokens-per-step", 400]
TOML = f"""model = "{SONNET}"
at = 2026-12-01
[session]
steps = 50.0
initial_tokens = 3_000
added_tokens_per_step = 2000
output_tokens_per_step = 400
cache = {{ hit_rate = 0.9 }}
"""


@pytest.mark.parametrize(
    ("command", "extra", "shown"),
    [
        ("estimate", {"status_line": {"notes_tokens": 500}, "include_steps": True}, "26.2 times"),
        ("compare", {"models": [SONNET, "cheaptokens:GLM-5.3-Flash"]}, "saves 40.5%"),
        ("advice", {}, "COSTS $2.09 MORE"),
        ("budget", {"budget": "1.46535", "solve_for": "steps"}, "50 steps fit"),
    ],
)
def test_a_command_gives_the_answer_of_its_route(api, cli, command, extra, shown):
    text = json.dumps(SCENARIO | extra)
    assert json.loads(cli(command, "-", "--json", input=text).stdout) == api.post(f"/{command}", content=text).json()
    assert shown in cli(command, "-", input=text).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_toml_file_is_read_and_flags_win_over_it(cli, tmp_path, encoding):
    (tmp_path / "s.toml").write_text(TOML, encoding, newline="\r\n")
    assert "$2.361315" in cli("estimate", tmp_path / "s.toml").stdout
    assert "$3.48" in cli("estimate", tmp_path / "s.toml", "--no-cache", "--context", "window:keep_steps=10").stdout


def test_flags_alone_describe_a_scenario(cli):
    printed = cli(
        "compare", "--models", f"{SONNET},gpt-5.4", *FLAGS, "--cache", "--set", "volume.per_day=10", "--csv"
    ).stdout
    assert [row.split(",")[:3] for row in printed.splitlines()[1:]] == [
        ["openai:gpt-5.4", "1.21368", "12.1368"],
        [SONNET, "1.46535", "14.6535"],
    ]


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["--model", "gpt4o", *FLAGS], None, "Did you mean openai:gpt-4o"),
        (["--model", SONNET, *FLAGS, "--steps", "54.000"], None, "session.steps"),
        (["--steps", 1, "--set", "session.steps.x=1"], None, "not an object"),
        (["--set", "\udcff=1"], None, "UTF-8"),
        (["-"], "steps: 50", "neither a JSON object nor TOML"),
        (["no-such-file.json"], None, "No such file"),
    ],
)
def test_bad_input_gets_a_message_and_a_failing_status(cli, arguments, text, message):
    result = cli("estimate", *arguments, input=text)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert message in result.stderr
