"""The OpenAPI file as a page. It needs no script, and loads nothing from anywhere else."""

import json
import re
from html import escape
from typing import Any

Schema = dict[str, Any]

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>loopcost API</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="page.css">
</head>
<body>
<main class="reference">
<h1>loopcost API</h1>
<p>{description}</p>
<p><a href="openapi.json">openapi.json</a> · <a href="./">Calculator</a></p>
<nav aria-label="Routes"><ul>{contents}</ul></nav>
<h2>Routes</h2>
{routes}
<h2>Types</h2>
{types}
</main>
</body>
</html>
"""


def reference_page(spec: Schema) -> str:
    schemas = spec["components"]["schemas"]
    routes = [(f"{method.upper()} {path}", op) for path, ops in spec["paths"].items() for method, op in ops.items()]
    return _PAGE.format(
        description=_prose(spec["info"]["description"]),
        contents="".join(
            f'<li><a href="#{op["operationId"]}"><code>{title}</code></a> {_prose(op["summary"])}</li>'
            for title, op in routes
        ),
        routes="".join(_route(title, operation, schemas) for title, operation in routes),
        types="".join(
            f'<h3 id="{name}">{name}</h3><p>{_prose(schema["description"])}</p>'
            + _table(name, schema["properties"], schema["required"])
            for name, schema in schemas.items()
        ),
    )


def _route(title: str, operation: Schema, schemas: Schema) -> str:
    html = f'<h3 id="{operation["operationId"]}"><code>{title}</code></h3><p>{_prose(operation["summary"])}.</p>'
    if body := operation.get("requestBody"):
        (content,) = body["content"].values()
        name = content["schema"].get("$ref", "").rpartition("/")[2]
        example = json.dumps(schemas[name]["examples"][0], indent=2) if name else content["example"]
        html += f"<p>Body: {_type(content['schema']) if name else _prose(body['description'])}</p>"
        html += f"<pre>{escape(example)}</pre>"
    if parameters := operation.get("parameters"):
        fields = {p["name"]: {**p["schema"], "description": p["description"]} for p in parameters}
        html += _table(title, fields, [p["name"] for p in parameters if p["required"]])
    answer = operation["responses"]["200"]["content"]["application/json"]["schema"]
    return f'{html}<p>Answer: {_type(answer)}. Refusal: <a href="#ProblemDocument">ProblemDocument</a>.</p>'


def _table(title: str, fields: Schema, required: list[str]) -> str:
    rows = []
    for name, field in fields.items():
        example = json.dumps(field["examples"][0])
        cells = (
            _type(field) + (" <small>required</small>" if name in required else ""),
            escape(field.get("x-unit", "")),
            _prose(field["description"]),
            "" if "{" in example[:2] else f"<code>{escape(example)}</code>",
        )
        rows.append(f'<tr><th scope="row"><code>{name}</code></th><td>{"</td><td>".join(cells)}</td></tr>')
    head = "".join(f'<th scope="col">{name}</th>' for name in ("Field", "Type", "Unit", "Meaning", "Example"))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    return f'<div class="scroll" tabindex="0" role="group" aria-label="{escape(title)}">{table}</div>'


def _type(schema: Schema) -> str:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return f'<a href="#{name}">{name}</a>'
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(_type, options))
    if "enum" in schema:
        return ", ".join(f"<code>{escape(value)}</code>" for value in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    kind = schema["type"] if isinstance(schema["type"], str) else " or ".join(schema["type"])
    return f"{kind}, {schema['minimum']:,} to {schema['maximum']:,}" if "maximum" in schema else kind


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
