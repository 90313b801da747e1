"""A program written against a release keeps working: its questions still get the answers that it was given.

An answer may gain fields, warnings and notes, and its sentences may be reworded. Where a released figure was wrong, a
file in the release's `corrections` folder names it and says why. Each has one topic, and `[[correction]]` tables:

question  the name of a question in questions.jsonl, or a list of names; * matches any text
fields    paths in its answer, as a failing test prints them; * matches any text. They may change their values.
unranked  models that a comparison no longer ranks. Every other row must stay as it was.
reason    why the released value does not bind
"""

import contextlib
import functools
import tomllib
from fnmatch import fnmatchcase

import pytest

from tests.support.releases import RELEASES, ask, read_lines, serving_release

QUESTIONS = {release: read_lines(release / "questions.jsonl") for release in RELEASES}
ANSWERS = {release: read_lines(release / "answers.jsonl") for release in RELEASES}
CORRECTIONS = {
    topic: tomllib.loads(topic.read_text("utf-8"))["correction"]
    for release in RELEASES
    for topic in sorted(release.glob("corrections/*.toml"))
}
FOR_PEOPLE = ("message", "detail", "summary", "trade_off", "reason", "suggestions", "notes")


def differences(released, now, corrected=(), path=""):
    """Each place where `now` breaks the promise that `released` made."""
    name = path.rpartition(".")[2]
    is_corrected = any(fnmatchcase(f"{path}.", f"{field}.*") for field in corrected)
    kinds = {type(released), type(now)}
    if is_corrected and type(None) in kinds:  # Which fields may be null is held by test_released_names.py.
        return
    if len(kinds) > 1 and not (is_corrected and kinds == {int, float}):  # JSON writes a share of 1.0 as 1.
        yield f"{path}: was {released!r}, is {now!r}"
    elif name in FOR_PEOPLE or (name == "unpriced" and isinstance(now, str)):
        if released and not now:
            yield f"{path}: is now empty"
    elif name == "warnings":
        if not is_corrected and (lost := _warnings(released) - _warnings(now)):
            yield f"{path}: lost {sorted(lost, key=str)}"
    elif isinstance(released, dict | list):
        yield from _differences_within(released, now, corrected, path, is_corrected)
    elif now != released and not is_corrected:
        yield f"{path}: was {released!r}, is {now!r}"


def _differences_within(released, now, corrected, path, is_corrected):
    if isinstance(released, list):
        if len(now) != len(released) and not is_corrected:
            yield f"{path}: had {len(released)} entries, has {len(now)}"
        released, now = dict(enumerate(released[: len(now)])), dict(enumerate(now))
    for key, value in released.items():
        place = f"{path}.{key}".lstrip(".")
        if key in now:
            yield from differences(value, now[key], corrected, place)
        elif not is_corrected or path.endswith(("body", "output")):  # A changed value may leave an inner field out.
            yield f"{place}: is gone"


def _warnings(listed):
    """An answer lists whole warnings, a row of a comparison their codes, and a cell of CSV their codes as words."""
    return {
        entry if isinstance(entry, str) else (entry["code"], entry.get("model"), entry.get("step"))
        for entry in (listed.split() if isinstance(listed, str) else listed)
    }


def without_ranking(model, answer):
    body = answer["body"]
    others = {name: [entry for entry in body[name] if entry.get("model") != model] for name in ("results", "warnings")}
    return answer | {"body": body | others | {"total": body["total"] - 1}}


def patterns_of(correction):
    question = correction["question"]
    return [question] if isinstance(question, str) else question


def corrections_of(release, name):
    listed = (correction for topic in CORRECTIONS if release in topic.parents for correction in CORRECTIONS[topic])
    return [correction for correction in listed if any(fnmatchcase(name, each) for each in patterns_of(correction))]


@pytest.fixture(scope="module")
def client_of():
    with contextlib.ExitStack() as servers:
        yield functools.cache(lambda release: servers.enter_context(serving_release(release)))


@pytest.mark.parametrize(
    ("release", "name"),
    [pytest.param(release, name, id=f"{release.name} {name}") for release in RELEASES for name in QUESTIONS[release]],
)
def test_a_released_answer_is_still_given(client_of, release, name):
    corrections = corrections_of(release, name)
    released = ANSWERS[release][name]
    for model in (model for correction in corrections for model in correction.get("unranked", ())):
        released = without_ranking(model, released)
    corrected = [field for correction in corrections for field in correction.get("fields", ())]
    broken = list(differences(released, ask(QUESTIONS[release][name], release, client_of(release)), corrected))
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("topic", CORRECTIONS, ids=lambda topic: f"{topic.parents[1].name} {topic.stem}")
def test_a_correction_names_a_question_and_gives_a_reason(topic):
    for correction in CORRECTIONS[topic]:
        for pattern in patterns_of(correction):
            assert any(fnmatchcase(name, pattern) for name in QUESTIONS[topic.parents[1]]), pattern
        assert correction["reason"]


OLD = {"cost": "1", "fits": True, "lines": [{"cost": "1"}], "warnings": [{"code": "old", "message": "Old."}]}


@pytest.mark.parametrize(
    ("now", "corrected", "broken"),
    [
        (OLD | {"new": 1, "warnings": [{"code": "new"}, {"code": "old", "message": "Reworded."}]}, [], []),
        (OLD | {"cost": "1.0"}, [], ["cost"]),
        (OLD | {"fits": 1}, [], ["fits"]),
        (OLD | {"lines": [{}]}, [], ["lines.0.cost"]),
        (OLD | {"lines": [{"cost": "1"}] * 2}, [], ["lines"]),
        (OLD | {"warnings": [{"code": "renamed"}]}, [], ["warnings"]),
        (OLD | {"cost": "2", "lines": [{"cost": "2"}]}, ["lines.*.cost"], ["cost"]),
        (OLD | {"cost": 2}, ["cost"], ["cost"]),
        (OLD | {"cost": None}, [], ["cost"]),
    ],
)
def test_the_comparison_allows_what_is_promised_and_no_more(now, corrected, broken):
    assert [line.partition(":")[0] for line in differences(OLD, now, corrected)] == broken
