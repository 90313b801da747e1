"""The fields of a log line that are read. The decoder skips all others, so text is never even built."""

from msgspec import Struct, field

from loopcost.logs.calls import Count, Name, Timestamp


class _Fields(Struct, gc=False):
    pass


class CacheCreation(_Fields):
    ephemeral_5m_input_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class ToolUse(_Fields):
    web_search_requests: Count | None = None


class InputDetails(_Fields):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class OutputDetails(_Fields):
    reasoning_tokens: Count | None = None


class Counts(_Fields):
    """The `usage` of Anthropic's and OpenAI's formats. Which fields it has tells which format it is."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    # Anthropic
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    server_tool_use: ToolUse | None = None
    service_tier: Name | None = None
    inference_geo: Name | None = None
    speed: Name | None = None
    iterations: "list[Counts] | None" = None
    type: Name | None = None  # Of an iteration, as is `model`.
    model: Name | None = None
    # OpenAI Responses
    input_tokens_details: InputDetails | None = None
    # OpenAI chat, and DeepSeek's name for its cache reads
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    prompt_tokens_details: InputDetails | None = None
    completion_tokens_details: OutputDetails | None = None
    total_tokens: int | None = None
    prompt_cache_hit_tokens: Count | None = None


class Message(_Fields):
    id: Name | None = None
    model: Name | None = None
    stop_reason: str | None = None
    usage: Counts | None = None


class CodexCounts(Struct, frozen=True, gc=False):
    input_tokens: int
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0
    reasoning_output_tokens: int = 0


class CodexInfo(_Fields):
    total_token_usage: CodexCounts | None = None
    last_token_usage: CodexCounts | None = None


class CodexPayload(_Fields):
    type: str | None = None
    id: Name | None = None
    forked_from_id: Name | None = None
    model_provider: Name | None = None
    model: Name | None = None
    service_tier: Name | None = None
    info: CodexInfo | None = None
    response_id: Name | None = None
    usage: CodexCounts | None = None


class GeminiCounts(_Fields, rename="camel"):
    prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None


class Progress(_Fields):
    agent_id: Name | None = field(default=None, name="agentId")
    message: "Record | str | None" = None


class Record(Message):
    """One line of any format. An API reply is itself a message."""

    type: str | None = None
    timestamp: Timestamp = None
    # Claude Code
    subtype: str | None = None
    session_id: Name | None = field(default=None, name="sessionId")
    agent_id: Name | None = field(default=None, name="agentId")
    is_sidechain: bool | None = field(default=None, name="isSidechain")
    uuid: str | None = None
    parent_uuid: str | None = field(default=None, name="parentUuid")
    message: Message | str | None = None
    data: Progress | None = None
    # Codex
    payload: CodexPayload | None = None
    # OpenAI
    object: str | None = None
    created: Timestamp = None
    created_at: Timestamp = None
    service_tier: Name | None = None
    # Gemini
    usage_metadata: GeminiCounts | None = field(default=None, name="usageMetadata")
    model_version: Name | None = field(default=None, name="modelVersion")
    response_id: Name | None = field(default=None, name="responseId")
    create_time: Timestamp = field(default=None, name="createTime")
