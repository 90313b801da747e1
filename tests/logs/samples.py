"""A clean log in each format and wrapping, all of the same call to gpt-5.4.

It sends 10,000 tokens, of which 8,000 are cached, and writes 500, of which 200 are reasoning:
(2,000 × 2.5 + 8,000 × 0.25 + 500 × 15) / 1M = 0.0145.
At batch rates it is (2,000 × 1.25 + 8,000 × 0.13 + 500 × 7.5) / 1M = 0.00729.
"""

from tests.support.records import (
    NOON,
    WHEN,
    api_request,
    chat,
    claude,
    codex_start,
    events,
    observation,
    otlp,
    pi_reply,
    pi_session,
    span,
)

MODEL = "gpt-5.4"
TOKENS = {"input": 2000, "cache_read": 8000, "cache_write": 0, "output": 500}

_ANTHROPIC_USAGE = {"input_tokens": 2000, "cache_read_input_tokens": 8000, "output_tokens": 500}
_ANTHROPIC = {"type": "message", "id": "m1", "timestamp": WHEN, "model": MODEL, "stop_reason": "end_turn"}
_ANTHROPIC |= {"usage": _ANTHROPIC_USAGE}
_CHAT = chat(prompt_tokens=10_000, completion_tokens=500, prompt_tokens_details={"cached_tokens": 8000})
_RESPONSE = {"id": "resp_1", "object": "response", "status": "completed", "created_at": NOON, "model": MODEL}
_RESPONSE |= {"usage": {"input_tokens": 10_000, "input_tokens_details": {"cached_tokens": 8000}, "output_tokens": 500}}
_GEMINI_USAGE = {"promptTokenCount": 10_000, "cachedContentTokenCount": 8000, "candidatesTokenCount": 300}
_GEMINI = {"createTime": WHEN, "modelVersion": MODEL, "usageMetadata": _GEMINI_USAGE | {"thoughtsTokenCount": 200}}
_CODEX_USAGE = {"input_tokens": 10_000, "cached_input_tokens": 8000, "output_tokens": 500}
_CODEX_COUNT = {"type": "token_count", "info": {"total_token_usage": _CODEX_USAGE, "last_token_usage": _CODEX_USAGE}}
_CONVERSE_USAGE = {"inputTokens": 2000, "cacheReadInputTokens": 8000, "outputTokens": 500, "totalTokens": 10_500}
_GEN_AI = {"gen_ai__request__model": MODEL, "gen_ai__usage__input_tokens": 10_000, "gen_ai__usage__output_tokens": 500}
_OBSERVATION = observation("g", input=2000, input_cached_tokens=8000, output=300, output_reasoning_tokens=200)
_OPENCODE_TOKENS = {
    "total": 10_500,
    "input": 2000,
    "output": 300,
    "reasoning": 200,
    "cache": {"read": 8000, "write": 0},
}
_OPENCODE = {"id": "msg_1", "sessionID": "ses_1", "role": "assistant", "modelID": MODEL, "providerID": "openai"}
_OPENCODE |= {"time": {"created": NOON * 1000}, "tokens": _OPENCODE_TOKENS}
_STEP = {"id": "prt_1", "sessionID": "ses_1", "messageID": "msg_1", "type": "step-finish", "tokens": _OPENCODE_TOKENS}
_GEMINI_HEADER = {"sessionId": "gs", "projectHash": "0f", "startTime": WHEN}
_TURN = {"id": "y1", "timestamp": WHEN, "type": "gemini", "model": MODEL}
_TURN_TOKENS = {"tokens": {"input": 10_000, "cached": 8000, "output": 300, "thoughts": 200, "tool": 0, "total": 10_500}}
_PI_USAGE = {"input": 2000, "output": 500, "cacheRead": 8000, "cacheWrite": 0, "totalTokens": 10_500}
_INTERACTION_USAGE = {"total_input_tokens": 10_000, "total_cached_tokens": 8000, "total_output_tokens": 300}
_INTERACTION = {"id": "v1_a", "status": "completed", "model": MODEL, "created": WHEN}
_INTERACTION |= {"usage": _INTERACTION_USAGE | {"total_thought_tokens": 200}}

STANDARD = {
    "claude-code": [claude("m1", model=MODEL, **_ANTHROPIC_USAGE)],
    "anthropic": [_ANTHROPIC],
    "anthropic stream": [
        {
            "type": "message_start",
            "timestamp": WHEN,
            "message": _ANTHROPIC | {"stop_reason": None, "usage": _ANTHROPIC_USAGE | {"output_tokens": 1}},
        },
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 500}},
        {"type": "message_stop"},
    ],
    "openai-chat": [_CHAT],
    "openai-chat stream": [
        _CHAT | {"object": "chat.completion.chunk", "usage": None},
        _CHAT | {"object": "chat.completion.chunk", "created": NOON + 1},
    ],
    "openai-responses": [_RESPONSE],
    "openai-responses stream": [
        {"type": "response.created", "response": _RESPONSE | {"status": "in_progress", "usage": None}},
        {"type": "response.completed", "response": _RESPONSE},
    ],
    "codex": [*codex_start("p"), {"timestamp": WHEN, "type": "event_msg", "payload": _CODEX_COUNT}],
    "pydantic-ai": [
        {
            "model_name": MODEL,
            "timestamp": WHEN,
            "usage": {"input_tokens": 10_000, "cache_read_tokens": 8000, "cache_write_tokens": 0, "output_tokens": 500},
        }
    ],
    "gemini": [_GEMINI],
    "gemini in snake case": [
        {
            "create_time": WHEN,
            "model_version": MODEL,
            "usage_metadata": {
                "prompt_token_count": 10_000,
                "cached_content_token_count": 8000,
                "candidates_token_count": 300,
                "thoughts_token_count": 200,
                "traffic_type": "ON_DEMAND",
            },
        }
    ],
    "gemini interaction": [_INTERACTION],
    "gemini interaction stream": [
        {"event_type": "interaction.created", "interaction": _INTERACTION | {"status": "in_progress", "usage": None}},
        {"event_type": "interaction.completed", "interaction": {"id": "v1_a", "usage": _INTERACTION["usage"]}},
    ],
    "pi": pi_session("p", pi_reply("a", model=MODEL, provider="openai", **_PI_USAGE)),
    "claude code event": [
        events(api_request(session__id="e1", model=MODEL, input_tokens=2000, cache_read_tokens=8000, output_tokens=500))
    ],
    "bedrock-converse": [{"modelId": MODEL, "timestamp": WHEN, "stopReason": "end_turn", "usage": _CONVERSE_USAGE}],
    "bedrock-converse stream": [{"modelId": MODEL, "timestamp": WHEN, "metadata": {"usage": _CONVERSE_USAGE}}],
    "bedrock invocation log": [
        {
            "schemaType": "ModelInvocationLog",
            "timestamp": WHEN,
            "modelId": MODEL,
            "input": {"inputTokenCount": 2000, "cacheReadInputTokenCount": 8000},
            "output": {"outputTokenCount": 500},
        }
    ],
    "otlp": [otlp(span("1", **_GEN_AI, gen_ai__usage__cache_read__input_tokens=8000))],
    "openllmetry": [otlp(span("1", **_GEN_AI, gen_ai__usage__cache_read_input_tokens=8000))],
    "openinference": [
        otlp(
            span(
                "1",
                llm__model_name=MODEL,
                llm__token_count__prompt=10_000,
                llm__token_count__prompt_details__cache_read=8000,
                llm__token_count__completion=500,
                llm__token_count__completion_details__reasoning=200,
            )
        )
    ],
    "vercel": [
        otlp(
            span(
                "1",
                ai__model__id=MODEL,
                ai__model__provider="openai.responses",
                ai__usage__inputTokens=10_000,
                ai__usage__cachedInputTokens=8000,
                ai__usage__outputTokens=500,
            )
        )
    ],
    "langfuse": [{"trace": {"id": "t1"}, "observations": [_OBSERVATION]}],
    "langfuse page": [{"data": [_OBSERVATION], "meta": {"page": 1}}],
    "langfuse export": [
        {"id": "g", "trace_id": "t1", "type": "GENERATION", "start_time": WHEN, "provided_model_name": MODEL}
        | {"usage_details": _OBSERVATION["usageDetails"]}
    ],
    "opencode": [{"info": {"id": "ses_1", "version": "1.4.1"}, "messages": [{"info": _OPENCODE, "parts": [_STEP]}]}],
    "opencode storage": [_STEP, _OPENCODE],
    "gemini-cli": [_GEMINI_HEADER | {"messages": [_TURN | _TURN_TOKENS]}],
    "gemini-cli lines": [_GEMINI_HEADER, _TURN, _TURN | _TURN_TOKENS, {"$set": {"lastUpdated": WHEN}}],
}
BATCH = {
    "openai batch": [{"custom_id": "q1", "response": {"status_code": 200, "body": _CHAT}, "error": None}],
    "anthropic batch": [{"custom_id": "q1", "result": {"type": "succeeded", "message": _ANTHROPIC}}],
    "gemini batch": [{"key": "q1", "response": _GEMINI}],
    "vertex batch": [{"status": "", "processed_time": WHEN, "request": {}, "response": _GEMINI}],
    "bedrock batch": [{"recordId": "q1", "modelInput": {}, "modelOutput": _ANTHROPIC}],
}
SAMPLES = STANDARD | BATCH
