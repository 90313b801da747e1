"""OpenTelemetry spans: OTLP JSON, and what the SDK's console exporter prints.

The attributes are those of the GenAI conventions, OpenInference, OpenLLMetry or Vercel's AI SDK. Input includes the
cached tokens. A parent span often repeats its children, which logs/traces.py sorts out.
"""

import base64
import functools
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from loopcost.logs.calls import OWN_ESTIMATE, SUMMED, TOOL_FEE, UNLINKED, Call, Span
from loopcost.logs.counts import holds_counts
from loopcost.logs.fields import (
    ABSENT,
    Fields,
    Name,
    Timestamp,
    Total,
    Unreadable,
    decoder,
    dollars,
    is_unique,
    seconds,
)
from loopcost.logs.named_counts import with_named_counts
from loopcost.logs.reader import Entry, FormatReader, nothing_in
from loopcost.logs.vercel_metadata import Metadata, add_sellers_counts, decode_metadata

# What is read of a span beside its counts. Of the attributes that say one thing, the first counts.
_FACTS = {
    "model": ("gen_ai.response.model", "llm.model_name", "llm.response.model", "ai.response.model"),
    "asked_model": ("gen_ai.request.model", "llm.request.model", "ai.model.id", "embedding.model_name", "model_name"),
    "seller": ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "ai.model.provider"),
    "conversation": ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id"),
    "reply": ("gen_ai.response.id", "ai.response.id"),
    "tier": ("openai.response.service_tier", "gen_ai.openai.response.service_tier", "gen_ai.response.service_tier"),
    "asked_tier": ("openai.request.service_tier", "gen_ai.openai.request.service_tier", "gen_ai.request.service_tier"),
    "kind": (
        "openinference.span.kind",
        "gen_ai.operation.name",
        "ai.operationId",
        "llm.request.type",
        "traceloop.span.kind",
    ),
    "parameters": ("llm.invocation_parameters",),
    "metadata": ("ai.response.providerMetadata",),
    "cost": (
        "gen_ai.usage.cost",
        "gen_ai.usage.total_cost",
        "gen_ai.cost.total_cost",
        "llm.cost.total",
        "operation.cost",
    ),
    "error": ("error.type",),
}
_KNOWN = {key for keys in _FACTS.values() for key in keys} | {"service.name"}
_COUNT = re.compile(r"(?:gen_ai\.(?:aggregated_)?usage|llm\.token_count|llm\.usage|ai\.usage)\.(?!.*cost)(.+)")
_OTHER_COUNT = re.compile(r"(?i)(?!.*(max|limit|budget|remaining|\.\d+\.)).*(tokens|token_count|usage_details)$")
_CALLS = re.compile(r"LLM|EMBEDDING|chat|completion|text_completion|generate_content|embeddings?|ai\..*\.do[A-Z].*")
_SUMS = re.compile(r"AGENT|CHAIN|invoke_agent|invoke_workflow|ai\.(?!.*\.do[A-Z]).*")
_TOOLS = ("TOOL", "tool", "execute_tool", "ai.toolCall")
# Frameworks put their own names where the seller's belongs.
_FRAMEWORKS = re.compile(
    r"(?i)agent|langchain|langgraph|llama.?index|litellm|crew|autogen|haystack|agno|pydantic|kernel|dspy|mastra|spring"
)
_ABOUT_A_MODEL = re.compile(rb'"(?:llm|gen_ai)\.')
_HOSTED_TOOL = re.compile(rb'server_tool_call\\*"')  # The type of a part of a message.
_JSON_VALUES = (*_FACTS["parameters"], *_FACTS["metadata"])
_FAILED = (2, "STATUS_CODE_ERROR", "ERROR")
_MAX_VALUE_BYTES = 1000


class _Attribute(Fields):
    key: str
    value: Raw = ABSENT


class _Value(Fields, rename="camel"):
    string_value: str | None = None
    int_value: int | None = None
    double_value: Decimal | None = None


class _Status(Fields):
    code: int | str | None = None
    status_code: str | None = None


class _Context(Fields):
    trace_id: Name
    span_id: Name


class _Resource(Fields):
    attributes: list[_Attribute] | dict[str, Raw] | None = None


class _Span(Fields):
    traceId: Name = ""
    spanId: Name = ""
    parentSpanId: Name | None = None
    startTimeUnixNano: int | float | None = None
    attributes: list[_Attribute] | dict[str, Raw] | None = None
    droppedAttributesCount: int | None = None
    status: _Status | str | None = None
    # As the console exporter prints it
    context: _Context | None = None
    parent_id: Name | None = None
    start_time: Timestamp = None
    resource: _Resource | None = None


class _Parameters(Fields):
    model: Name | None = None
    service_tier: Name | None = None


class _Scope(Fields):
    spans: list[Raw] | None = None


class _Batch(Fields, rename="camel"):
    resource: _Resource | None = None
    scope_spans: list[_Scope] | None = None
    instrumentation_library_spans: list[_Scope] | None = None


class _Export(Fields, rename="camel"):
    resource_spans: list[_Batch] | None = None
    batches: list[_Batch] | None = None  # Grafana Tempo's name for them.
    trace: "_Export | None" = None


_decode_export = decoder(_Export).decode
_decode_span = decoder(_Span).decode
_decode_parameters = decoder(_Parameters).decode
_decode_value = msgspec.json.Decoder(_Value | str | float | bool | None, strict=False).decode


class Reader(FormatReader):
    def read(self, data: bytes) -> Sequence[Entry] | None:
        export = _decode_export(data)
        export = export.trace or export
        if (batches := export.resource_spans or export.batches) is None:
            span = _decode_span(data)
            is_span = (span.context or span.spanId) and span.attributes is not None
            return [self._span(span, data, self._project(span.resource))] if is_span else None
        found: list[Entry] = []
        for batch in batches:
            read = partial(self._read_span, project=self._project(batch.resource))
            for scope in batch.scope_spans or batch.instrumentation_library_spans or ():
                found += self.file.each(scope.spans or (), read)
        return found or nothing_in(data)

    def _read_span(self, data: Raw, project: str) -> list[Entry]:
        return [self._span(_decode_span(data), data, project)]

    def _project(self, resource: _Resource | None) -> str:
        values = _values(resource.attributes) if resource else {}
        return str(values.get("service.name") or self.file.project)

    def _span(self, span: _Span, data: bytes | Raw, project: str) -> Span:
        values = _values(span.attributes)
        facts = {fact: next(filter(None, map(values.get, keys)), "") for fact, keys in _FACTS.items()}
        trace, own = (span.context.trace_id, span.context.span_id) if span.context else (span.traceId, span.spanId)
        # A streamed call that has no counts may report zeros.
        counts = {key: value for key, value in values.items() if key not in _KNOWN}
        counts = counts if any(value not in (0, "0") for value in counts.values()) else {}
        is_a_call = _CALLS.fullmatch(str(facts["kind"])) and not facts["error"] and not _has_failed(span.status)
        # Other libraries nest their counts, or put them in JSON text. In a step of a known kind, that is a result.
        may_cost = counts or is_a_call or _amount(facts["cost"]) or (not facts["kind"] and holds_counts(bytes(data)))
        # The SDK keeps 128 attributes, and a long prompt's messages can push out the counts.
        is_crowded = span.droppedAttributesCount and not facts["kind"] and _ABOUT_A_MODEL.search(data)
        return Span(
            trace=_hex(trace) or self.file.name,
            id=_hex(own),
            parent=_hex(span.parentSpanId or span.parent_id or ""),
            conversation=str(facts["conversation"]),
            is_tool=facts["kind"] in _TOOLS,
            call=self._call(span, data, counts, facts, project) if may_cost or is_crowded else None,
        )

    def _call(
        self, span: _Span, data: bytes | Raw, counts: dict[str, Any], facts: dict[str, Any], project: str
    ) -> Call:
        reply, cost, nanoseconds = str(facts["reply"]), _amount(facts["cost"]), span.startTimeUnixNano
        is_sum = _SUMS.fullmatch(str(facts["kind"])) or any("aggregated" in key for key in counts)
        asked = _parameters(str(facts["parameters"]))
        seller, metadata = ("", None) if is_sum else _metadata(str(facts["metadata"]))  # A sum has its last call's.
        tier = facts["tier"] or (metadata and metadata.service_tier) or facts["asked_tier"] or asked.service_tier
        call = Call(
            session="",
            key=reply if is_unique(reply) and not is_sum else None,
            at=seconds(nanoseconds // 10**9 if nanoseconds else span.start_time),
            model=_model(str(facts["model"]), str(facts["asked_model"] or asked.model or "")),
            service_tier=str(tier or "standard"),
            flags=UNLINKED | (SUMMED if is_sum else 0) | (OWN_ESTIMATE if cost else 0),
            project=project,
            seller=_seller(str(facts["seller"])),
            reported_cost=cost,
        )
        # Counts outside the conventions are not read: nothing says whether their input includes the cache.
        named = {name: value for key, value in counts.items() if (name := _count_name(key))}
        named = msgspec.convert(named, dict[str, Total], strict=False)
        amend = partial(add_sellers_counts, seller=seller, metadata=metadata) if metadata else None
        call = with_named_counts(call, named, self.file.findings, parts_are_apart=False, amend=amend)
        return (
            replace(call, flags=call.flags | TOOL_FEE) if not call.web_searches and _HOSTED_TOOL.search(data) else call
        )


def _model(answered: str, asked: str) -> str:
    """A reply names the exact model. A request that holds that name may add the seller and the region."""
    return asked if answered in asked else answered


def _parameters(text: str) -> _Parameters:
    try:
        return _decode_parameters(text) if text else _Parameters()
    except msgspec.DecodeError:  # Collectors cut long attributes short.
        return _Parameters()


def _metadata(text: str) -> tuple[str, Metadata | None]:
    """A gateway adds an entry of its own, with nothing that is read, beside the seller's."""
    try:
        by_seller = decode_metadata(text) if text else {}
    except msgspec.DecodeError:
        raise Unreadable("a span's providerMetadata is cut or malformed") from None
    return next(((seller, each) for seller, each in by_seller.items() if each and each != Metadata()), ("", None))


def _values(attributes: list[_Attribute] | dict[str, Raw] | None) -> dict[str, Any]:
    """Only the attributes that are wanted are decoded, so the text of prompts is never built."""
    if isinstance(attributes, dict):
        pairs: Iterable[tuple[str, Raw]] = [pair for pair in attributes.items() if _is_wanted(pair[0])]
    else:
        pairs = [(each.key, each.value) for each in attributes or () if _is_wanted(each.key)]
    values = {}
    for key, data in pairs:
        if len(data) > _MAX_VALUE_BYTES and key not in _JSON_VALUES:
            raise Unreadable("a name or a count is too long")
        value: Any = _decode_value(data)
        if isinstance(value, _Value):
            value = value.string_value or (value.double_value if value.int_value is None else value.int_value)
        if value is None and key not in _KNOWN and re.search(b"[1-9]", data):
            raise Unreadable("a count is not a number")
        if value is not None and value != "":
            values[key] = value
    return values


@functools.lru_cache(10_000)
def _is_wanted(key: str) -> bool:
    return len(key) <= 100 and (key in _KNOWN or bool(_COUNT.match(key) or _OTHER_COUNT.match(key)))


@functools.lru_cache(1000)
def _count_name(key: str) -> str:
    found = _COUNT.match(key)
    return found[1] if found else ""


def _amount(value: object) -> Decimal | None:
    try:
        return dollars(Decimal(str(value))) if value else None
    except ArithmeticError:
        return None


def _seller(name: str) -> str:
    """Vercel's AI SDK adds the API's name, as in `openai.responses`."""
    if _FRAMEWORKS.search(name):
        return ""
    return re.sub(r"\.(chat|responses|messages|completion|embedding|generative-ai)$", "", name) if "." in name else name


def _has_failed(status: _Status | str | None) -> bool:
    return (status.code or status.status_code if isinstance(status, _Status) else status) in _FAILED


def _hex(identifier: str) -> str:
    """OTLP writes ids in hex, and protobuf's own JSON writes them in base64."""
    if identifier.endswith("="):
        return base64.b64decode(identifier, b"-_").hex()
    return identifier.lower().removeprefix("0x")
