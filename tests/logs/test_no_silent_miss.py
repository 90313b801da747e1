"""However a log is damaged, its total is either not lowered or marked as a floor. A clean log has no warning."""

import gzip
import json
import re
from decimal import Decimal
from functools import reduce
from operator import getitem

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs.samples import MODEL, SAMPLES, STANDARD, TOKENS
from tests.support.records import NOON, claude, lines

GOOD = claude("good", "other", model=MODEL, input_tokens=1000)  # It costs 0.0025.
each_sample = pytest.mark.parametrize("name", SAMPLES)
any_sample = st.sampled_from(list(SAMPLES))


def cost_of(name):
    return Decimal("0.0145") if name in STANDARD else Decimal("0.00729")


def check(report, least):
    """A refusal has a code, and no figure."""
    assert "code" in report or Decimal(report["cost"]) >= least or (report["is_floor"] and report["warnings"])


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from paths(inner, (*path, key))


def changed(records, path, change):
    """`change` is given the object or list that holds the path's end, and the key there."""
    records = json.loads(json.dumps(records))
    change(reduce(getitem, path[:-1], records), path[-1])
    return records


@each_sample
def test_a_clean_log_is_priced_with_no_warning(usage, name):
    report = usage(*SAMPLES[name], model=MODEL)
    assert (Decimal(report["cost"]), report["calls"], report["tokens"]) == (cost_of(name), 1, TOKENS)
    assert (report["warnings"], report["is_floor"], report["may_be_high"]) == ([], False, False)


@each_sample
def test_a_log_is_read_the_same_after_one_of_any_other_format(usage, name):
    for other in SAMPLES:
        with_other_ids = re.sub(r'("(?:id|\w+(?:Id|ID|_id))": ")(?!gpt|openai)', r"\1other-", lines(*SAMPLES[other]))
        with_other_ids = with_other_ids.replace(str(NOON), str(NOON + 1))
        report = usage(with_other_ids.encode(), *SAMPLES[name], model=MODEL)
        assert (Decimal(report["cost"]), report["warnings"]) == (cost_of(other) + cost_of(name), []), other


@each_sample
def test_any_field_may_be_renamed_by_a_later_version(usage, name):
    def rename(holder, key):
        if isinstance(holder, dict):
            holder[f"{key}_v2"] = holder.pop(key)

    for path in paths(SAMPLES[name]):
        check(usage(GOOD, *changed(SAMPLES[name], path, rename), model=MODEL), cost_of(name) + Decimal("0.0025"))


@each_sample
def test_any_value_may_change_its_type_or_its_name(usage, name):
    def wrap(holder, key):
        holder[key] = f"{holder[key]}_v2" if isinstance(holder[key], str) else {"wrapped": holder[key]}

    for path in paths(SAMPLES[name]):
        check(usage(GOOD, *changed(SAMPLES[name], path, wrap), model=MODEL), cost_of(name) + Decimal("0.0025"))


@each_sample
def test_a_new_count_beside_the_known_ones_is_named(usage, name):
    def add(holder, key):
        holder["search_context_tokens"] = 700

    def add_attribute(holder, key):
        holder.append({"key": "gen_ai.usage.search_context_tokens", "value": {"intValue": 700}})

    records = SAMPLES[name]
    for path in [path for path in paths(records) if reduce(getitem, path, records) in (300, 500)]:
        records = changed(records, path[:-2], add_attribute) if path[-1] == "intValue" else changed(records, path, add)
    assert usage(GOOD, *records, model=MODEL)["is_floor"]


@settings(max_examples=300)
@given(any_sample, st.sampled_from([bytes, gzip.compress, zstandard.compress]), st.booleans(), st.data())
def test_a_file_may_be_cut_anywhere_in_its_last_record(usage, name, pack, is_indented, data):
    *first, last = SAMPLES[name][:3]
    start = pack(lines(GOOD, *first).encode())
    end = pack(json.dumps(last, indent=1 if is_indented else None).encode())
    report = usage(start + end[: data.draw(st.integers(1, len(end) - 1))], model=MODEL)
    assert report["is_floor"]
    assert Decimal(report["cost"]) >= Decimal("0.0025")


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["stats", "response", "data", "payload", "attributes", "result", "llm"]), max_size=3),
    st.sampled_from(
        ["input_tokens", "promptTokens", "tokens_in", "tokenCount", "llm.token_count.prompt", "eval_count"]
    ),
    st.sampled_from([900, "900", 900.0]),
    st.sampled_from([{}, {"type": "llm_call"}, {"type": "llm_call", "sessionId": "other"}, {"model": MODEL}]),
    st.booleans(),
)
def test_counts_in_an_unknown_record_are_never_dropped_in_silence(usage, keys, name, count, marks, in_a_list):
    record = reduce(lambda inner, key: {key: [inner] if in_a_list else inner}, keys, {name: count})
    assert usage(GOOD, marks | record)["is_floor"]


@pytest.mark.parametrize(
    "record",
    [
        {"model": MODEL, "max_tokens": 4096, "thinking": {"budget_tokens": 1024}, "messages": []},
        {"level": "info", "message": {"text": "started"}, "access_token": "123abc", "next_page_token": "9"},
        {"type": "user", "sessionId": "other", "message": {"content": json.dumps({"usage": {"input_tokens": 5}})}},
        {"type": "user", "sessionId": "other", "toolUseResult": {"usage": {"input_tokens": 5}}},
        {"type": "system", "subtype": "turn_duration", "sessionId": "other", "durationMs": 5},
        {"custom_id": "q2", "result": {"type": "errored", "error": {"type": "overloaded_error"}}},
        {"custom_id": "q2", "response": {"status_code": 429, "body": {"error": {"code": "rate_limit"}}}},
    ],
    ids=range(7),
)
def test_a_record_that_cost_nothing_earns_no_warning(usage, record):
    assert usage(GOOD, record)["warnings"] == []
