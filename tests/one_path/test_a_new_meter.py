"""A new meter takes one row of METERS and one line of the readers. This adds one to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import loopcost
from tests.support.records import claude, lines

RUNS = 'name="code_runs", line="code_runs", rate="code_runs_per_thousand", unit="requests", per=1000'
AUDIO = 'name="audio_output", line="audio_output", rate="audio_output_per_mtok"'
DAY_CACHE = (
    'name="cache_write_24h", line="cache_write", rate="cache_write_24h_per_mtok", in_prompt=True, lifetime=86_400, '
    'stand_in="cache_write"'
)


def insert(file, line, before):
    text = file.read_text("utf-8")
    assert text.count(before) == 1
    file.write_text(text.replace(before, line + before), "utf-8")


# The call also has 1,000 tokens in and 100 out, at $1 and $2 a million, which is $0.0012.
@pytest.mark.parametrize(
    ("row", "entry", "logged", "rate", "cost"),
    [
        (RUNS, '"code_runs": ("sandbox runs",)', {"sandbox_runs": 3}, "code_runs_per_thousand", "0.0162"),
        (AUDIO, '"audio_output": ("speech",)', {"speech_tokens": 2000}, "audio_output_per_mtok", "0.0112"),
        (DAY_CACHE, '"cache_write_24h": ("cache 24h",)', {"cache_24h": 4000}, "cache_write_24h_per_mtok", "0.0212"),
    ],
    ids=["a fee", "tokens of a new kind", "a cache lifetime"],
)
def test_a_row_and_a_line_price_a_log_on_a_rate_card(tmp_path, row, entry, logged, rate, cost):
    package = shutil.copytree(Path(loopcost.__file__).parent, tmp_path / "loopcost")
    insert(package / "core/meters.py", f'    Meter({row}, words="it", about="It.", example="5"),\n', ")\nNAMES = ")
    insert(package / "logs/counts.py", f"    {entry},\n", '    "short_write": (')
    columns = f"provider,model,input_per_mtok,output_per_mtok,cache_read_per_mtok,{rate}"
    (tmp_path / "acme.csv").write_text(f"{columns}\nacme,one,1,2,0.1,5\nacme,two,1,2,0.1,5\n")
    (tmp_path / "log.jsonl").write_text(
        lines(claude("m", model="acme:one", input_tokens=1000, output_tokens=100, **logged))
    )

    def run(*arguments):
        program = [sys.executable, "-c", "from loopcost.cli.main import main; main()", *arguments]
        settings = os.environ | {"PYTHONPATH": str(tmp_path), "LOOPCOST_PRICES": str(tmp_path / "store")}
        done = subprocess.run(program, cwd=tmp_path, env=settings, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("prices", "publish", "acme.csv")
    used, replayed = (json.loads(run(command, "log.jsonl", "--json")) for command in ("usage", "replay"))
    assert (used["cost"], replayed["cost"], used["warnings"]) == (cost, cost, [])
    assert f",{cost},USD," in run("usage", "log.jsonl", "--csv")
    if "cache" not in rate:  # Another model has a cache of its own.
        assert json.loads(run("replay", "log.jsonl", "--model", "acme:two", "--json"))["cost"] == cost
