"""In every answer, `list_cost` is what the same question costs without terms."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.records import example_session, lines
from tests.support.scenarios import SONNET, ask
from tests.support.strategies import workloads

TERMS = st.fixed_dictionaries(
    {"discount_percent": st.sampled_from([15, {"anthropic": "12.5"}]), "regional": st.booleans()},
    optional={"fee_percent": st.just("5.5"), "currency": st.just({"code": "TRY", "per_usd": "43.1"})},
)
RANGES = st.fixed_dictionaries({"session": st.just({"preset": "codex", "steps_range": [3, 20]})})


@settings(max_examples=15, deadline=None)
@given(workloads | RANGES, TERMS)
@pytest.mark.parametrize("operation", ["estimate", "advice"])
def test_a_scenario(operation, workload, terms):
    paid, listed = (ask(operation, model=SONNET, terms=each, **workload) for each in (terms, None))
    assert paid["list_cost"] == listed["list_cost"] == listed["cost"]


@settings(max_examples=15, deadline=None)
@given(workloads | RANGES, TERMS)
def test_each_row_of_a_comparison(workload, terms):
    models = [SONNET, "openai:gpt-5.4", "perplexity:sonar"]
    paid, listed = (ask("compare", models=models, terms=each, **workload)["results"] for each in (terms, None))
    assert {row["model"]: row["list_cost"] for row in paid} == {row["model"]: row["cost"] for row in listed}
    assert len(paid) == len(models)


@settings(max_examples=15, deadline=None)
@given(workloads, TERMS, st.sampled_from([("steps", "cost"), ("users", "per_month"), ("per_day", "per_month")]))
def test_what_fits_a_budget(workload, terms, question):
    solve_for, figure = question
    enough = int(Decimal(ask("estimate", model=SONNET, terms=terms, **workload)[figure])) + 1
    found = ask("budget", model=SONNET, terms=terms, budget=enough, solve_for=solve_for, **workload)
    assert found["list_cost"] == ask("estimate", **found["scenario"] | {"terms": None})[figure]


@pytest.mark.parametrize(
    ("command", "figure"),
    [
        ("usage", "cost"),
        ("replay --model gpt-5.4 --max-tool-output-tokens 300", "cost"),
        ("advice --logs", "cost"),
        ("forecast --sessions 7", "total"),
        ("forecast --from 2026-11-01 --to 2027-01-31 --users 3 --model gpt-5.4", "total"),
    ],
)
def test_logs(cli, command, figure):
    terms = ["--discount", "15", "--fee", "5.5", "--regional", "--currency", "TRY=43.1"]
    log = lines(*example_session(steps=12))
    paid, listed = (json.loads(cli(*command.split(), "-", "--json", *each, input=log).stdout) for each in (terms, []))
    assert paid["list_cost"] == listed["list_cost"] == listed[figure] != paid[figure]
