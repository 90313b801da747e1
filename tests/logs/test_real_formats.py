import csv
from decimal import Decimal

import loopcost


def rows(folder):
    with (folder / "expected.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_every_real_trace_and_export_matches_its_row(real_formats):
    assert len(rows(real_formats)) >= 22
    for row in rows(real_formats):
        report = loopcost.usage([real_formats / row["path"]])
        counts = (report.calls, report.tokens.prompt, report.tokens.cache_read, report.tokens.output)
        assert counts == tuple(int(row[name]) for name in ("calls", "prompt_tokens", "cache_read", "output")), row[
            "path"
        ]
        assert (report.unpriced, report.unreadable_lines, report.sessions) == ([], 0, 1), row["path"]


def test_openrouters_names_come_to_its_bill_with_no_option(real_logs):
    bill = sum(Decimal(row["cost_usd"]) for row in rows(real_logs) if row["path"].startswith("openai-chat"))
    report = loopcost.usage([real_logs / "openai-chat"])
    assert (report.cost, report.is_floor) == (bill, False)


def test_real_exports_come_to_their_bills(real_formats):
    console = loopcost.usage([real_formats / "exports/anthropic-console-tokens.csv"])
    assert (console.cost, console.warnings) == (Decimal("6.222522"), [])
    activity = loopcost.usage([real_formats / "exports/openrouter-activity.csv"])
    assert (activity.calls, activity.reported_cost) == (80, Decimal("0.105505"))
