"""The OpenAPI file as a page. It needs no script, and loads nothing from anywhere else."""

import json
import re
import shlex
from collections.abc import Iterable
from html import escape
from typing import Any

import msgspec

from loopcost.api.endpoints import ENDPOINTS, Endpoint, Incoming
from loopcost.core.codes import ABOUT_CODES, ABOUT_REFUSALS, ABOUT_WARNINGS, REFUSALS_BY_TOPIC, WARNINGS_BY_TOPIC
from loopcost.core.decoding import convert
from loopcost.core.money import to_json
from loopcost.core.problem_document import ProblemDocument
from loopcost.core.refusals import Refusal
from loopcost.store.serving import PriceServer

Schema = dict[str, Any]

_MOST_LINES_SHOWN = 100  # A longer answer starts folded, so that a phone can scroll past it.
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>loopcost API</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="reference.css">
</head>
<body>
<header>
<h1>loopcost API</h1>
<p>{description}</p>
<p>To run an example, first set <code>API</code> in your shell to this server's address, such as
<code>API=http://127.0.0.1:8000</code>. Each answer shown here was computed from the prices that came with this
release. The server may have newer ones.</p>
<p><a href="openapi.json">openapi.json</a> · <a href="./">Calculator</a></p>
</header>
<nav id="index" aria-label="Index">
<h2>Routes</h2>
<ul class="routes">{route_index}</ul>
<h2>Codes</h2>
<ul class="names"><li><a href="#warnings">Warnings</a></li><li><a href="#refusals">Refusals</a></li></ul>
<h2>Types</h2>
<ul class="names">{type_index}</ul>
</nav>
<main>
<h2>Routes</h2>
{routes}
<h2>Codes</h2>
<p>{about_codes}</p>
<section id="warnings"><h3>Warnings</h3><p>{about_warnings}</p>{warnings}</section>
<section id="refusals"><h3>Refusals</h3><p>{about_refusals}</p>{refusal}{refusals}</section>
<h2>Types</h2>
{types}
<a class="to-index" href="#index">Index</a>
</main>
</body>
</html>
"""


_CALLS = {"count": 50, "input_tokens": 54000, "output_tokens": 400}
# An example has a route's required parameters. These routes need others to give a short answer worth reading.
_QUERIES = {
    "compare_by_url": {"scenario": json.dumps({"filter": {"provider": "anthropic"}, "limit": 2, "requests": _CALLS})},
    "advise_by_url": {
        "scenario": json.dumps({"model": "claude-sonnet-4-6", "status_line": {"updates": 120, "history_tokens": 60000}})
    },
    "list_models": {"q": "sonnet", "limit": "2"},
}
_MISSPELT = {"model": "claude-sonet-4-6", "requests": _CALLS}


def reference_page(spec: Schema) -> str:
    schemas, endpoints = spec["components"]["schemas"], {endpoint.name: endpoint for endpoint in ENDPOINTS}
    routes = [(f"{method.upper()} {path}", op) for path, ops in spec["paths"].items() for method, op in ops.items()]
    return _PAGE.format(
        description=_prose(spec["info"]["description"]),
        route_index="".join(
            f'<li><a href="#{op["operationId"]}"><code>{title}</code></a> <span>{_prose(op["summary"])}</span></li>'
            for title, op in routes
        ),
        type_index="".join(f"<li>{_link(name)}</li>" for name in schemas),
        routes="".join(
            _route(title, op, _route_example(endpoints[op["operationId"]], op, schemas)) for title, op in routes
        ),
        about_codes=_prose(ABOUT_CODES),
        about_warnings=_prose(ABOUT_WARNINGS),
        about_refusals=_prose(ABOUT_REFUSALS),
        warnings=_codes("warning", WARNINGS_BY_TOPIC),
        refusal=_example(endpoints["estimate"], {}, json.dumps(_MISSPELT, indent=2)),
        refusals=_codes("refusal", REFUSALS_BY_TOPIC),
        types="".join(
            f'<section id="{name}"><h3>{name}</h3><p>{_prose(schema["description"])}</p>'
            f"{_fields(schema['properties'], schema['required'])}</section>"
            for name, schema in schemas.items()
        ),
    )


def _route(title: str, operation: Schema, example: str) -> str:
    sentences = [f"{_prose(operation['summary'])}."]
    if body := operation.get("requestBody"):
        (content,) = body["content"].values()
        about = _prose(body["description"]) if "description" in body else f"{_type(content['schema'])}."
        sentences.append(f"Body: {about}")
    answer = operation["responses"]["200"]["content"]["application/json"]["schema"]
    sentences.append(f'Answer: {_type(answer)}, or a <a href="#refusals">refusal</a>.')
    parameters = operation.get("parameters", ())
    fields = {p["name"]: {**p["schema"], "description": p["description"]} for p in parameters}
    listed = f"<h4>Parameters</h4>{_fields(fields, [p['name'] for p in parameters if p['required']])}"
    return (
        f'<section id="{operation["operationId"]}"><h3><code>{title}</code></h3><p>{" ".join(sentences)}</p>'
        f"{example}{listed if fields else ''}</section>"
    )


def _codes(kind: str, topics: dict[str, dict[str, str]]) -> str:
    return "".join(
        f"<h4>{escape(title)}</h4><dl>"
        + "".join(
            f'<div id="{kind}-{code}"><dt><code>{code}</code></dt><dd>{_prose(meaning)}</dd></div>'
            for code, meaning in codes.items()
        )
        + "</dl>"
        for title, codes in topics.items()
    )


def _fields(fields: Schema, required: Iterable[str]) -> str:
    entries = []
    for name, field in fields.items():
        mark = " <small>required</small>" if name in required else ""
        facts = [_type(field), escape(field.get("x-unit", ""))]
        if "{" not in (example := json.dumps(field["examples"][0], ensure_ascii=False)):
            facts.append(f"such as <code>{escape(example, quote=False)}</code>")
        entries.append(
            f"<div><dt><code>{name}</code>{mark}</dt><dd>{_prose(field['description'])}"
            f'<p class="facts">{" · ".join(filter(None, facts))}</p></dd></div>'
        )
    return f"<dl>{''.join(entries)}</dl>"


def _type(schema: Schema) -> str:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return _link(name)
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(map(_type, options)))
    if "enum" in schema:
        return ", ".join(f"<code>{escape(str(value))}</code>" for value in schema["enum"])
    if "prefixItems" in schema:
        return f"list of {len(schema['prefixItems'])}: {_type({'anyOf': schema['prefixItems']})}"
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"object of {_type(values)}"
    kind = schema["type"] if isinstance(schema["type"], str) else " or ".join(schema["type"])
    if "minimum" in schema and "maximum" in schema:
        return f"{kind} from {schema['minimum']:,} to {schema['maximum']:,}"
    return kind


def _link(name: str) -> str:
    return f'<a href="#{name}">{name}</a>'


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def _route_example(endpoint: Endpoint, operation: Schema, schemas: Schema) -> str:
    required = {p["name"]: p["schema"]["examples"][0] for p in operation.get("parameters", ()) if p["required"]}
    model_id, body = required.pop("id", ""), ""
    for content in operation.get("requestBody", {}).get("content", {}).values():
        name = content["schema"].get("$ref", "").rpartition("/")[2]
        body = json.dumps(schemas[name]["examples"][0], indent=2) if name else content["example"]
    return _example(endpoint, required | _QUERIES.get(endpoint.name, {}), body, model_id)


def _example(endpoint: Endpoint, query: dict[str, str], body: str, model_id: str = "") -> str:
    """A request for a shell, with the answer that its route really gives from the bundled prices."""
    parameters: object = convert(query, endpoint.types().query, from_text=True)
    incoming = Incoming(server=PriceServer(None), query=parameters, body=body.encode(), model_id=model_id)
    try:
        answer = endpoint.answer(incoming)
    except Refusal as refusal:
        answer = ProblemDocument.of(refusal)
    command = f'curl {"--get " if query else ""}"$API{endpoint.path.format(id=model_id)}"'
    command += "".join(f" \\\n  --data-urlencode {shlex.quote(f'{name}={value}')}" for name, value in query.items())
    if body:
        command += f" {'--data-binary' if endpoint.types().body is bytes else '-d'} {shlex.quote(body)}"
    shown = msgspec.json.format(to_json(answer)).decode()
    lines = shown.count("\n") + 1
    return (
        f'<pre class="request">{escape(command, quote=False)}</pre>'
        f"<details{' open' if lines <= _MOST_LINES_SHOWN else ''}><summary>The whole answer, {lines} lines</summary>"
        f'<pre class="answer">{escape(shown, quote=False)}</pre></details>'
    )
