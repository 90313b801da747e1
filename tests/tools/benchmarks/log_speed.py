"""The rows of `make bench` about logs. Alone: `python -m tests.tools.benchmarks.log_speed [MEGABYTES]`."""

import io
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from loopcost.logs.ledger import Ledger
from loopcost.operations.usage import UsageRequest, usage
from tests.support.scenarios import PRICES
from tests.support.servers import LOOPCOST
from tests.tools.benchmarks.made_logs import trace, transcript, write_logs
from tests.tools.benchmarks.timing import in_turns, processes_in_turns, report

MOST_MEGABYTES = 200
_random = random.Random(1)


def _price(lines):
    with Ledger() as ledger:
        ledger.add_file("log", io.BytesIO(b"".join(lines)))
        usage(UsageRequest(), PRICES, ledger)


def _ten_times(name, make, size):
    larger, smaller = (lambda: make(10 * size), _price, 1), (lambda: make(size), _price, 10)
    report(name, *in_turns(9, larger, smaller), 11)


def _memory(megabytes):
    return f"{megabytes:.0f} MB (at most {MOST_MEGABYTES}: {'met' if megabytes <= MOST_MEGABYTES else 'MISSED'})"


def log_scaling():
    def sessions(count):
        return [b"".join(transcript(_random, 0)) for _ in range(count)]

    def traces(count):
        return [trace(_random, 0) for _ in range(count)]

    _ten_times("Ten times the log lines (90,000)", sessions, 30)
    _ten_times("Ten times the spans (62,000)", traces, 200)


def logs(megabytes=1000):
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode. The first round, which is not counted, writes it.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        _against_ccusage(f"{megabytes:,} MB of logs, with text", megabytes, 3000, 1.25, environment)
        _against_ccusage(f"{megabytes:,} MB of logs, numbers only", megabytes, 0, 1.5, environment)
        with Path(folder, "spans.jsonl").open("wb") as file:
            while file.tell() < megabytes * 10**6:
                file.write(trace(_random, 1000))
        ((seconds, peak),) = processes_in_turns(1, (LOOPCOST, "usage", file.name, "--json"), env=environment)
    print(f"{f'{megabytes:,} MB of spans, in one file':46}{seconds * 1000:9.2f} ms, {_memory(peak)}")


def _against_ccusage(name, megabytes, text_bytes, target, environment):
    if not (ccusage := shutil.which("ccusage")):
        print(f"{name}: not measured. Put ccusage 20.0.24 (npm) on PATH.")
        return
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder, "projects/bench"), megabytes * 10**6, text_bytes)
        commands = (LOOPCOST, "usage", folder, "--json"), (ccusage, "--offline", "--json")
        environment = environment | {"CLAUDE_CONFIG_DIR": folder, "HOME": folder}
        (ours, peak), (rival, _) = processes_in_turns(5, *commands, env=environment)
    report(name, ours, rival, target, _memory(peak))


if __name__ == "__main__":
    log_scaling()
    logs(*map(int, sys.argv[1:]))
