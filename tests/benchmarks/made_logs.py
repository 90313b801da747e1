"""Made-up Claude Code transcripts, with the shape of real ones: each reply on two lines, then a tool result."""

import random
from datetime import UTC, datetime, timedelta

from msgspec.json import encode

_TEXT = 'def handle(event):\n    return {"status": 200, "body": "héllo"}  # a line of a tool result\n'


def transcript(chance, text_bytes, steps=100):
    """`text_bytes` is the mean size of a line's text."""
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
