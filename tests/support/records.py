"""Log records, with the least that each format needs."""

import json

WHEN = "2026-11-02T12:00:00Z"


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
