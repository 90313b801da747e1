"""Requests and logs with their right answers, kept as data in cases/."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from tests.support.scenarios import codes


def cases(*files):
    found = [case for name in files for case in json.loads((Path(__file__).parent / "cases" / name).read_text())]
    return pytest.mark.parametrize("case", found, ids=[case["name"] for case in found])


def check(answer, expected):
    for path, value in expected.items():
        if path == "warning":
            assert value in codes(answer)
            continue
        found = answer
        for part in path.split("."):
            found = found[int(part)] if part.isdigit() else found[part]
        assert found == value, path
    if "lines" in answer:
        assert sum(Fraction(line["cost"]) for line in answer["lines"]) == Fraction(answer["cost"])
        for line in answer["lines"]:
            assert line["quantity"] * Fraction(line["price_per_mtok"]) / 10**6 == Fraction(line["cost"])


@cases("estimate.json", "sessions.json")
def test_estimate(api, case):
    reply = api.post("/estimate", json=case["request"])
    assert reply.status_code == case["expect"].get("status", 200)
    check(reply.json(), case["expect"])
    if reply.is_success:
        assert api.post("/estimate", json=reply.json()["scenario"]).json() == reply.json()


@cases("logs.json")
def test_usage(api, cli, tmp_path, case):
    texts = {name: "".join(json.dumps(line) + "\n" for line in lines) for name, lines in case["files"].items()}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    check(json.loads(cli("usage", tmp_path, "--json").stdout), case["expect"])
    for order in (texts.values(), reversed(texts.values())):
        check(api.post("/usage", content="".join(order)).json(), case["expect"])
