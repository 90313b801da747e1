"""Log records, with the least that each format needs."""

import json

WHEN = "2026-11-02T12:00:00Z"
NOON = 1793620800  # The same moment, in seconds.


def lines(*records):
    return "".join((record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records)


def claude(key, session="s1", when=WHEN, model="claude-sonnet-4-6", stop="end_turn", text="", **usage):
    usage = {"input_tokens": 0, "output_tokens": 0, **usage}
    message = {"id": key, "model": model, "stop_reason": stop, "usage": usage, "content": [{"text": text}]}
    return {"type": "assistant", "timestamp": when, "sessionId": session, "message": message}


def example_session(name="s1", steps=50, seconds=15):
    """The contract's 50 steps, as Claude Code would log them with a cache that never misses."""
    for step in range(1, steps + 1):
        read, at = 0 if step == 1 else 1000 + 2000 * step, 1793620800 + step * seconds
        written = 3000 + 2000 * step - read
        yield claude(
            f"{name}-{step}",
            name,
            at,
            cache_read_input_tokens=read,
            cache_creation_input_tokens=written,
            output_tokens=400,
        )


def codex_start(session, **meta):
    return {"type": "session_meta", "payload": {"id": session, **meta}}, {
        "type": "turn_context",
        "payload": {"model": "gpt-5.4"},
    }


def codex_count(total, last):
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}}
    return {"timestamp": WHEN, "type": "event_msg", "payload": {"type": "token_count", "info": info}}


def codex_record(key, tokens):
    return {
        "timestamp": WHEN,
        "type": "token_usage_record",
        "payload": {"response_id": key, "usage": {"input_tokens": tokens}},
    }


def chat(key="chatcmpl-1", model="gpt-5.4", created=NOON, **usage):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, **usage}
    return {"id": key, "object": "chat.completion", "created": created, "model": model, "usage": usage}


def attributes_of(values):
    """A name has `__` for each dot."""
    kinds = {int: "intValue", float: "doubleValue", str: "stringValue"}
    return [{"key": key.replace("__", "."), "value": {kinds[type(value)]: value}} for key, value in values.items()]


def span(own, parent="", trace="a" * 32, **attributes):
    ids = {"traceId": trace, "spanId": own, "parentSpanId": parent}
    return {**ids, "name": "step", "startTimeUnixNano": str(NOON * 10**9), "attributes": attributes_of(attributes)}


def call_span(own, parent="", sent=1000, made=100, model="gpt-5.4", **more):
    counts = {"gen_ai__usage__input_tokens": sent, "gen_ai__usage__output_tokens": made}
    return span(own, parent, gen_ai__request__model=model, **counts, **more)


def otlp(*spans, service="agent"):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def api_request(name="claude_code.api_request", at=NOON, **attributes):
    """One of Claude Code's OpenTelemetry events."""
    attributes = {"session__id": "s1", "model": "claude-sonnet-4-6"} | attributes
    return {"timeUnixNano": str(at * 10**9), "body": {"stringValue": name}, "attributes": attributes_of(attributes)}


def events(*records, **resource):
    return {
        "resourceLogs": [
            {"resource": {"attributes": attributes_of(resource)}, "scopeLogs": [{"logRecords": list(records)}]}
        ]
    }


def pi_session(name, *entries, when=WHEN):
    return [{"type": "session", "version": 3, "id": name, "timestamp": when, "cwd": "/shop"}, *entries]


def pi_reply(own, model="claude-sonnet-4-6", provider="anthropic", stop="stop", **usage):
    usage = {"input": 0, "output": 0} | usage
    message = {"role": "assistant", "provider": provider, "model": model, "usage": usage, "stopReason": stop}
    return {"type": "message", "id": own, "timestamp": WHEN, "message": message}


def observation(own, parent=None, kind="GENERATION", model="gpt-5.4", **usage):
    ids = {"id": own, "traceId": "t1", "parentObservationId": parent}
    return {**ids, "type": kind, "startTime": WHEN, "model": model, "usageDetails": usage}
