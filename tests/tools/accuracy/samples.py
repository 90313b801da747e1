"""The logged sessions that presets are fitted on and tested against."""

import csv
from datetime import date
from pathlib import Path

from loopcost.logs.ledger import Ledger
from loopcost.prices.catalog import PriceSnapshot, bundled_catalog

PRICES = PriceSnapshot(bundled_catalog(), date(2026, 12, 1))
FOLDERS = {"claude-code": "claude-code", "codex": "codex", "mini-swe-agent": "openai-chat"}
# OpenRouter no longer lists the model of the billed runs.
BILLED_MODEL = "google:gemini-3-pro-preview"


def expected_rows(logs, folder=""):
    with (logs / "expected.tsv").open(newline="") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["path"].startswith(folder)]


def model_of(row):
    return BILLED_MODEL if row["path"].startswith("openai-chat") else None


def read(*paths: Path):
    ledger = Ledger()
    for path in paths:
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            ledger.add_file(str(file), file)
    return ledger
