"""Put a frozen release's questions to the loopcost that is installed.

To freeze a release, give a new folder in tests/frozen a `store`, `files` and `questions.jsonl`. Then, with that
release installed, run `python -m tests.support.releases FOLDER`. It writes `answers.jsonl`, `surface.json`
and `codes.json`. List the embed's names in `embed.json`. Once written, only the folder's `corrections` may change.
"""

import contextlib
import csv
import inspect
import io
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from datetime import date
from pathlib import Path
from typing import get_args
from unittest import mock

import click
import msgspec
from click.testing import CliRunner
from samtranslator.yaml_helper import yaml_parse

import loopcost
from loopcost.cli.main import main
from loopcost.core.codes import REFUSALS, WARNINGS
from loopcost.settings import Settings
from tests.support.clock import on_day
from tests.support.servers import ROOT, serving

FIRST_RELEASE = ROOT / "tests/frozen/release-0de6fec"
RELEASES = sorted((ROOT / "tests/frozen").glob("release-*"))

_PROMISED_HEADERS = ("cache-control", "content-disposition", "allow", "access-control-allow-origin")
_LOWER_BOUNDS = ("minimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "maxLength", "maxItems")


def read_lines(path):
    """The entries of a JSON Lines file, by name."""
    entries = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    return {entry.pop("name"): entry for entry in entries}


def day_of(release):
    """The day that the release's table was made. Every question is asked on it."""
    (table,) = (release / "store/tables").iterdir()
    return date.fromisoformat(json.loads(table.read_bytes())["as_of"])


@contextlib.contextmanager
def serving_release(release):
    with serving(Settings(prices=str(release / "store")).price_server()) as client:
        yield client


@contextlib.contextmanager
def running_release(release):
    """Commands run among the release's files, on its day, against a copy of its store."""
    with tempfile.TemporaryDirectory() as scratch:
        store = shutil.copytree(release / "store", Path(scratch, "store"))
        with (
            on_day(day_of(release)),
            contextlib.chdir(release / "files"),
            mock.patch.dict(os.environ, LOOPCOST_PRICES=str(store)),
        ):
            yield


def ask(question, release, client):
    with running_release(release):
        return _request(question, client) if "http" in question else _commands(question, release)


def _request(question, client):
    method, address = question["http"].split(" ", 1)
    body = Path(question["file"]).read_bytes() if "file" in question else question.get("text")
    reply = client.request(
        method,
        address,
        params=question.get("query"),
        json=question.get("json"),
        content=body,
        headers=question.get("headers"),
    )
    media_type = reply.headers.get("content-type", "").partition(";")[0]
    answer = {
        "status": reply.status_code,
        "headers": {name: reply.headers[name] for name in _PROMISED_HEADERS if name in reply.headers},
        "has_etag": "etag" in reply.headers,
    }
    if question.get("body_is_for_people") or not reply.content:
        return answer | ({"media_type": media_type} if reply.content else {})
    return answer | {"media_type": media_type, "body": _table(reply.text) if media_type == "text/csv" else reply.json()}


def _commands(question, release):
    results = []
    for line in question["commands"]:
        arguments = shlex.split(line)
        result = CliRunner().invoke(main, arguments, question.get("stdin"), catch_exceptions=False)
        results.append({"status": result.exit_code})
        if "--json" in arguments and result.stdout:
            results[-1]["output"] = json.loads(result.stdout)
        elif "--csv" in arguments and result.stdout:
            results[-1]["output"] = _table(result.stdout)
    return {"commands": _with_numbered_versions(results, release)}


def _table(text):
    """Columns go by their place as well as their name, since a spreadsheet's formulas do."""
    header, *rows = csv.reader(io.StringIO(text))
    columns = {str(place): name for place, name in enumerate(header)}
    return {"columns": columns, "rows": [dict(zip(header, row, strict=True)) for row in rows]}


def _with_numbered_versions(results, release):
    """A table is named by its bytes, which a later release may write in another way."""
    names = {path.stem: path.stem for path in (release / "store/tables").iterdir()}
    text = re.sub(
        r'(?<=")[0-9a-f]{16}(?=")',
        lambda found: names.setdefault(found[0], f"new table {len(names)}"),
        json.dumps(results),
    )
    return json.loads(text)


def surface(specification):
    """Every public name, as a sorted list of facts; the limits of fields; and what a request must give."""
    found = {"names": set(), "limits": {}, "required": set()}
    for path, operations in specification["paths"].items():
        for method, operation in operations.items():
            _add_operation(found, f"{method.upper()} {path}", operation)
    for name, schema in specification["components"]["schemas"].items():
        for field, about in schema["properties"].items():
            _add_field(found, f"{name}.{field}", about)
        # What a request must give may only shrink. What an answer always has may only grow.
        if schema.get("additionalProperties") is False:
            found["required"] |= {f"{name}.{field}" for field in schema["required"]}
        else:
            found["names"] |= {f"{name}.{field} is always given" for field in schema["required"]}
    found["names"] |= set(_command_names(main, "loopcost"))
    found["names"] |= {fact for name in loopcost.__all__ for fact in _python_names(name)}
    found["names"] |= {f"setting {name}" for name in Settings.__struct_encode_fields__}
    parameters = yaml_parse((ROOT / "infra/template.yaml").read_text())["Parameters"]
    found["names"] |= {f"stack parameter {name}, by default {p['Default']!r}" for name, p in parameters.items()}
    return {"names": sorted(found["names"]), "limits": found["limits"], "required": sorted(found["required"])}


def _add_operation(found, route, operation):
    found["names"].add(f"{route} is {operation['operationId']}")
    for parameter in operation.get("parameters", ()):
        _add_field(found, f"{route} ?{parameter['name']}", parameter["schema"])
        if parameter["required"]:
            found["required"].add(f"{route} ?{parameter['name']}")
    bodies = {"takes": operation.get("requestBody", {}), "gives": operation["responses"]["200"]}
    for verb, body in bodies.items():
        for media_type, content in body.get("content", {}).items():
            _add_field(found, f"{route} {verb} {media_type}", content["schema"])


def _add_field(found, place, schema):
    for option in schema.get("anyOf") or schema.get("oneOf") or ():
        _add_field(found, place, option)
    if "items" in schema:
        _add_field(found, f"{place}[]", schema["items"])
    kinds = schema.get("type") or schema.get("$ref", "").rpartition("/")[2] or []
    kinds = [kinds] if isinstance(kinds, str) else kinds
    kinds = [*kinds, "integer"] if "number" in kinds else kinds  # Every integer is a number.
    found["names"] |= {f"{place}: {kind}" for kind in kinds}
    found["names"] |= {f"{place} = {value}" for value in schema.get("enum", ())}
    found["limits"] |= {f"{place} {name}": schema[name] for name in _LOWER_BOUNDS + _UPPER_BOUNDS if name in schema}


def _command_names(command, path):
    yield path
    context = click.Context(command)
    for place, argument in enumerate(p for p in command.params if isinstance(p, click.Argument)):
        yield f"{path} argument {place + 1}"
        yield from (f"{path} argument {place + 1} = {choice}" for choice in getattr(argument.type, "choices", ()))
    for option in (p for p in command.params if isinstance(p, click.Option)):
        yield from (
            f"{path} {flag}{'' if option.is_flag else ' VALUE'}" for flag in option.opts + option.secondary_opts
        )
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _command_names(command.get_command(context, name), f"{path} {name}")


def _python_names(name):
    exported, path = getattr(loopcost, name), f"python {name}"
    yield path
    if not inspect.isclass(exported) or not issubclass(exported, msgspec.Struct):
        yield from _parameter_names(exported, path)
        return
    yield from _field_names(exported, path)
    if exported.__struct_config__.forbid_unknown_fields:  # Callers build requests, and only read answers.
        yield from _parameter_names(exported, path)


def _parameter_names(function, path):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = get_args(parameter.annotation)
            yield from (f"{path}({name}=)" for name in options.__optional_keys__)
            continue
        yield f"{path}({parameter.name}=)"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{path}({parameter.name}=) is argument {place + 1}"
        if parameter.default is not parameter.empty:
            yield f"{path}({parameter.name}=) may be left out"


def _field_names(struct, path):
    """A class that is not exported has no public name, so its fields go by the path that leads to them."""
    for field in msgspec.structs.fields(struct):
        yield f"{path}.{field.name}"
        for inner in _structs_in(field.type):
            if getattr(loopcost, inner.__name__, None) is not inner:
                yield from _field_names(inner, f"{path}.{field.name}")


def _structs_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, msgspec.Struct):
        yield annotation
    for argument in get_args(annotation):
        yield from _structs_in(argument)


def _record(release):
    with serving_release(release) as client:
        questions = read_lines(release / "questions.jsonl")
        answers = [{"name": name, **ask(question, release, client)} for name, question in questions.items()]
        public = surface(client.get("/openapi.json").json())
    (release / "answers.jsonl").write_text("".join(json.dumps(answer) + "\n" for answer in answers))
    (release / "surface.json").write_text(json.dumps(public, indent=1) + "\n")
    codes = {"warnings": sorted(WARNINGS), "refusals": sorted(REFUSALS)}
    (release / "codes.json").write_text(json.dumps(codes, indent=1) + "\n")


if __name__ == "__main__":
    _record(Path(sys.argv[1]).resolve())
