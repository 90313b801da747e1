"""Grow each kind of expensive request until its route refuses it, and time the largest that it accepts."""

import json
import time
from itertools import cycle, islice

import httpx

from tests.support.scenarios import PRICES, SESSION
from tests.support.servers import megabytes, serve_command

MOST = 10**9
MODEL = "anthropic:claude-haiku-5-5"  # It has a tier, and two cache lifetimes.
IDS = [model.id for model in PRICES.catalog.models]
CONTEXTS = {
    "whole": None,
    "masked": {"type": "mask", "keep_steps": 1},
    "restarted": {"type": "restart", "every_steps": 1, "notes_tokens": MOST},
}


def compact(document):
    return json.dumps(document, separators=(",", ":"))


def session(steps, n, context=None):
    """No two are alike, and each takes every slow path: large numbers, a bend, a cap and a hit rate."""
    return {
        **{"steps": steps, "initial_tokens": n, "added_tokens_per_step": MOST - n, "output_tokens_per_step": 9},
        **{"cache": {"hit_rate": "0.12345678901234567891"}, "front_load": "0.12345678901234567891"},
        **{"max_tool_output_tokens": MOST, "context": context},
    }


def sessions(total_steps, context=None):
    """`total_steps` steps, in as few sessions as can hold them."""
    return [session(min(left, 10_000), left, context) for left in range(total_steps, 0, -10_000)]


def scenario_families():
    line = {"interval_seconds": 2, "cache": {}}
    for name, context in CONTEXTS.items():
        yield f"steps, {name}", 10**6, lambda n, c=context: {"mix": [{"session": s} for s in sessions(n, c)]}
    yield (
        "steps, with status lines",
        10**6,
        lambda n: {"subagents": [{"session": s, "status_line": line} for s in sessions(n)]},
    )
    yield "steps, traced", 10_000, lambda n: {"session": session(n, 1), "include_steps": True}
    wide = {"steps": 5, "steps_range": [1, 10_000]}
    shapes = {"ranges": {"front_load": 0}, "bent ranges": {}, "capped ranges": {"front_load": 0, "max_cost": 10**12}}
    for name, shape in shapes.items():
        yield name, 1000, lambda n, s=shape: {"mix": [{"session": session(5, i) | wide | s} for i in range(n)]}
    yield (
        "presets",
        1000,
        lambda n: {"mix": [{"session": {"preset": "claude-code", "initial_tokens": i}} for i in range(n)]},
    )
    yield (
        "presets with a max_cost",
        1000,
        lambda n: {"mix": [{"session": {"preset": "codex", "max_cost": 1 + i}} for i in range(n)]},
    )
    yield "short sessions", 1000, lambda n: {"mix": [{"session": {**SESSION, "initial_tokens": i}} for i in range(n)]}
    subagents = [{"model": m, "session": {"preset": "codex"}, "status_line": {"notes_tokens": 1}} for m in IDS]
    yield "subagents on other models", 1000, lambda n: {"subagents": subagents[:n]}
    pauses = [{"before_step": step, "seconds": 999} for step in range(1, 8000)]
    yield "pauses", 7999, lambda n: {"session": session(8000, 1) | {"pauses": pauses[:n]}}


def families():
    extras = {
        "/estimate": {"volume": {}},
        "/compare": {"limit": 5000, "filter": {"include_free": True}, "volume": {"per_day": MOST, "users": MOST}},
        "/advice": {},
        "/budget": {"session": session(1, 1), "budget": 10**12, "solve_for": "steps"},
    }
    for path, extra in extras.items():
        for name, most, make in scenario_families():
            yield path, name, most, lambda n, m=make, e=extra: compact({"model": MODEL} | e | m(n))
    yield (
        "/compare",
        "steps, on one model",
        10**6,
        lambda n: json.dumps({"models": [MODEL], "mix": [{"session": s} for s in sessions(n)]}),
    )
    yield (
        "/compare",
        "unknown names",
        500,
        lambda n: json.dumps({"models": [f"{m}-x" for m in IDS[:n]], "session": SESSION}),
    )
    words = " ".join("abcdefghijklmnopqrstuvwxyz0123456789")
    yield (
        "/compare",
        "words to search for",
        len(words),
        lambda n: json.dumps({"filter": {"name": words[:n]}, "session": SESSION}),
    )

    def log(lines, distinct):
        calls = (
            {
                "type": "assistant",
                "sessionId": f"{n % distinct}",
                "timestamp": n * 86_400,
                "message": {"model": m, "usage": {"input_tokens": n}},
            }
            for n, m in zip(range(lines), cycle(islice(IDS, distinct)), strict=False)
        )
        return "\n".join(map(compact, calls))

    yield "/usage", "calls, each on its own day", 10**5, lambda n: log(n, 1)
    yield "/usage", "calls, in 2,000 sessions", 10**5, lambda n: log(n, 2000)
    yield "/usage", "broken lines", 10**5, lambda n: ('{"usage":{"input_tokens":"' + "\\ud800" * 8 + '"}}\n') * n
    yield (
        "/usage",
        "one long line",
        10**6,
        lambda n: compact(
            {
                "type": "message",
                "usage": {"input_tokens": 1, "iterations": [{"type": "compaction", "input_tokens": 1}] * n},
            }
        ),
    )


def largest_accepted(client, path, most, make):
    """Gives the size, seconds and bytes of the largest accepted request, and the slowest refusal's seconds."""
    accepted, refused, size, found, slowest_refusal = 0, most + 1, most, (0, 0, 0), 0
    while refused - accepted > max(accepted // 20, 1):
        body = make(size)
        started = time.perf_counter()
        reply = client.post(path, content=body)
        seconds = time.perf_counter() - started
        assert reply.status_code in (200, 400, 413), reply.text
        if reply.status_code == 413:
            refused, slowest_refusal = size, max(slowest_refusal, seconds)
        else:
            accepted, found = size, (size, seconds, len(json.dumps(reply.text)))  # As Lambda would wrap it.
        size = (accepted + refused) // 2
    return *found, slowest_refusal


if __name__ == "__main__":
    with serve_command() as server, httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        for path, name, most, make in families():
            size, seconds, answer, refusal = largest_accepted(client, path, most, make)
            print(
                f"{path:10}{size:>8,} {name:28}{seconds:5.2f} s {answer / 1e6:5.2f} MB, refused within {refusal:.2f} s",
                flush=True,
            )
        print(f"Peak memory of the server: {megabytes(server.pid, 'VmHWM'):.0f} MB")
