"""Made-up logs with the shape of real ones: Claude Code transcripts, and OpenTelemetry traces."""

import random
from datetime import UTC, datetime, timedelta

from msgspec.json import encode

_TEXT = 'def handle(event):\n    return {"status": 200, "body": "héllo"}  # a line of a tool result\n'


def transcript(chance, text_bytes, steps=100):
    """Each reply is on two lines, before a tool result. `text_bytes` is the mean size of a line's text."""
    session, prompt = f"{chance.getrandbits(128):032x}", 15_000
    at = datetime(2026, 9, 1, tzinfo=UTC) + timedelta(minutes=chance.randrange(100_000))

    def line(kind, message, share, **more):
        text = _TEXT * int(chance.expovariate(1) * share * text_bytes / len(_TEXT))
        ids = {"sessionId": session, "uuid": f"{chance.getrandbits(64):016x}", "isSidechain": False}
        message = {"role": kind, **message, "content": [{"type": "text", "text": text}]}
        stamp = f"{at:%Y-%m-%dT%H:%M:%S}.000Z"
        return (
            encode({"type": kind, "timestamp": stamp, "version": "2.1.33", **ids, **more, "message": message}) + b"\n"
        )

    for _ in range(steps):
        added, key = chance.randrange(100, 2000), f"{chance.getrandbits(96):024x}"
        usage = {
            "input_tokens": 3,
            "cache_creation_input_tokens": added,
            "cache_read_input_tokens": prompt,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": added},
            "output_tokens": chance.randrange(50, 800),
            "service_tier": "standard",
        }
        reply = {"id": f"msg_{key}", "model": "claude-opus-4-6", "stop_reason": "tool_use", "usage": usage}
        yield line("assistant", reply, 0.3, requestId=f"req_{key}")
        yield line("assistant", reply, 0.3, requestId=f"req_{key}")
        yield line("user", {}, 2.4)
        prompt, at = prompt + added, at + timedelta(seconds=chance.randrange(3, 30))


def write_logs(folder, total_bytes, text_bytes):
    folder.mkdir(parents=True)
    chance = random.Random(1)
    while total_bytes > 0:
        path = folder / f"{chance.getrandbits(64):016x}.jsonl"
        total_bytes -= path.write_bytes(b"".join(transcript(chance, text_bytes)))


def trace(chance, text_bytes, steps=10):
    """One export of OTLP: an agent that repeats the counts of its calls, and for each call a step and a tool."""
    trace_id, at = f"{chance.getrandbits(128):032x}", (1_790_000_000 + chance.randrange(10**6)) * 10**9
    spans, prompts = [], [3000 + 1500 * step + chance.randrange(500) for step in range(steps)]

    def add(parent, kind, sent=0, made=0):
        own = f"{chance.getrandbits(64):016x}"
        values = {"gen_ai.operation.name": kind, "gen_ai.input.messages": _TEXT * (text_bytes // len(_TEXT))}
        if sent:
            values |= {"gen_ai.request.model": "gpt-5.4", "gen_ai.provider.name": "openai"}
            values |= {"gen_ai.usage.input_tokens": sent, "gen_ai.usage.output_tokens": made}
        attributes = [
            {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
            for key, value in values.items()
        ]
        ids = {"traceId": trace_id, "spanId": own, "parentSpanId": parent}
        spans.append({**ids, "name": kind, "startTimeUnixNano": str(at + len(spans) * 10**9), "attributes": attributes})
        return own

    agent = add("", "invoke_agent", sum(prompts), 300 * steps)
    for prompt in prompts:
        step = add(agent, "step")
        add(step, "chat", prompt, 300)
        add(step, "execute_tool")
    return encode({"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": spans[::-1]}]}]}) + b"\n"
