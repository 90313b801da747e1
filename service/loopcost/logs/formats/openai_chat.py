"""Chat completions, whole or in chunks, from OpenAI and from the many servers that copy its shape.

Their input count includes the cached tokens. Each server has its own name for those.
"""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Raw
from msgspec.structs import replace

from loopcost.logs.calls import MEDIA, OTHER_REGION, TOOL_FEE, UNLINKED, Call
from loopcost.logs.counts import Counts, UsageDecoder, search_fee
from loopcost.logs.fields import ABSENT, Count, Fields, Name, Timestamp, decoder, dollars, reply_key, seconds
from loopcost.logs.formats.anthropic import REGIONS, CacheCreation
from loopcost.logs.reader import FormatReader, LogFile, uncounted_call

_CHUNK = "chat.completion.chunk"
_REMEMBERED_STREAMS = 1000
_TICK = Decimal("1e-10")  # xAI's unit of cost.


class _Lifetimes(Fields):
    ttl_12h_tokens: Count | None = None


class Details(Fields):
    """The parts of an input or an output count."""

    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_tokens_details: _Lifetimes | None = None
    cache_creation_tokens: Count | None = None  # LiteLLM's, as is the next.
    cache_creation_token_details: CacheCreation | None = None
    cache_creation_input_tokens: Count | None = None  # Alibaba's.
    reasoning_tokens: Count | None = None
    audio_tokens: Count | None = None
    image_tokens: Count | None = None
    video_tokens: Count | None = None
    web_search_requests: Count | None = None


class _Cost(Fields):
    total_cost: Decimal | None = None  # Perplexity's.
    upstream_inference_cost: Decimal | None = None  # What OpenRouter's customer paid a seller with a key of their own.


class Usage(Fields):
    """What a chat completion's usage shares with a Response's."""

    total_tokens: Count | None = None
    cost: Decimal | _Cost | None = None
    cost_details: _Cost | None = None
    is_byok: bool | None = None
    cost_in_usd_ticks: int | None = None


class _Usage(Usage):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    prompt_tokens_details: Details | None = None
    completion_tokens_details: Details | None = None
    prompt_cache_hit_tokens: Count | None = None  # DeepSeek's.
    num_cached_tokens: Count | None = None  # Mistral's.
    cached_tokens: Count | None = None  # Moonshot's and Together's.
    cache_read_input_tokens: Count | None = None  # Gateways pass these five on from Anthropic.
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    speed: Name | None = None
    inference_geo: Name | None = None
    reasoning_tokens: Count | None = None
    server_tool_use: Details | None = None
    num_search_queries: Count | None = None  # Perplexity's, as is the next.
    search_context_size: Name | None = None  # A larger one has a larger fee than the listed one.


class _Record(Fields):
    id: Name | None = None
    object: str | None = None
    created: Timestamp = None
    model: Name | None = None
    usage: Raw = ABSENT
    service_tier: Name | None = None
    created_at: Timestamp = None
    timestamp: Timestamp = None
    # Fields that only one seller writes
    provider: Raw = ABSENT
    x_groq: Raw = ABSENT
    time_info: Raw = ABSENT


NO_DETAILS = Details()
HARMLESS = "text_tokens accepted_prediction_tokens rejected_prediction_tokens ttl_30m_tokens"
_decode = decoder(_Record).decode
_USAGE = UsageDecoder(_Usage, harmless=f"{HARMLESS} prompt_cache_miss_tokens input_tokens output_tokens")


class Reader(FormatReader):
    usage_marks = ("prompt_tokens",)

    def __init__(self, file: LogFile) -> None:
        super().__init__(file)
        self._streams: dict[str | None, Call | None] = {}  # A stream that has had no counts yet has a call here.

    def read(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        if record.usage != ABSENT:
            is_own = record.object in ("chat.completion", _CHUNK) or self.file.format_of(record.usage) == "openai-chat"
            return self._read_reply(record) if is_own else None
        if record.object == "chat.completion":
            return [uncounted_call(self.file, record.id, _time(record))]
        if record.object == _CHUNK:
            ended = self.finish() if len(self._streams) > _REMEMBERED_STREAMS else ()
            if record.id and record.id not in self._streams:
                self._streams[record.id] = uncounted_call(self.file, record.id, _time(record))
            return ended
        return None

    def finish(self) -> Sequence[Call]:
        streams, self._streams = self._streams, {}
        return [call for call in streams.values() if call]

    def _read_reply(self, record: _Record) -> list[Call]:
        usage, at = _USAGE.decode(record.usage), _time(record)
        sent, made = usage.prompt_tokens_details or NO_DETAILS, usage.completion_tokens_details or NO_DETAILS
        flags = UNLINKED | doubts(sent, made) | search_fee(record.model or "")
        flags |= REGIONS.get(usage.inference_geo, OTHER_REGION)
        flags |= 0 if usage.search_context_size in (None, "low") else TOOL_FEE
        if record.object == _CHUNK:
            self._streams[record.id] = None
        searches = (usage.server_tool_use or sent).web_search_requests or usage.num_search_queries
        call = Call(
            session=self.file.name,
            key=reply_key(record.id, usage.prompt_tokens or 0, None if record.object == _CHUNK else at),
            at=at,
            model=record.model or "",
            service_tier="fast" if usage.speed == "fast" else record.service_tier or "standard",
            flags=flags | _USAGE.doubts(record.usage, self.file.findings),
            web_searches=searches or 0,
            project=self.file.project,
            seller=_seller(record),
            reported_cost=reported_cost(usage),
        )
        counts = _counts(usage, sent, made)
        if record.object == "list":  # Embeddings have no output.
            counts = replace(counts, output=0)
        return [counts.onto(call)]


def _counts(usage: _Usage, sent: Details, made: Details) -> Counts:
    reads = (sent.cached_tokens, usage.prompt_cache_hit_tokens, usage.num_cached_tokens, usage.cached_tokens)
    writes = (sent.cache_write_tokens, sent.cache_creation_tokens, sent.cache_creation_input_tokens)
    split = sent.cache_creation_token_details or usage.cache_creation or CacheCreation()
    hour = split.ephemeral_1h_input_tokens or 0
    written = next(filter(None, writes), usage.cache_creation_input_tokens or 0)
    return Counts(
        input=usage.prompt_tokens,
        output=usage.completion_tokens,
        total=usage.total_tokens,
        cache_read=next(filter(None, reads), usage.cache_read_input_tokens or 0),
        cache_write=max(written, hour + (split.ephemeral_5m_input_tokens or 0)),
        cache_write_1h=hour,
        cache_write_12h=long_writes(sent),
        reasoning=made.reasoning_tokens or usage.reasoning_tokens or 0,
        rest_is_reasoning=True,  # Gemini's thoughts show only in the total.
    )


def _time(record: _Record) -> int | None:
    return seconds(record.created or record.created_at or record.timestamp)


def _seller(record: _Record) -> str:
    if record.provider != ABSENT and (record.id or "").startswith("gen-"):
        return "openrouter"
    return "groq" if record.x_groq != ABSENT else "cerebras" if record.time_info != ABSENT else ""


def doubts(sent: Details, made: Details) -> int:
    has_media = any(part.audio_tokens or part.image_tokens or part.video_tokens for part in (sent, made))
    return MEDIA if has_media else 0


def long_writes(sent: Details) -> int:
    return sent.cache_write_tokens_details.ttl_12h_tokens or 0 if sent.cache_write_tokens_details else 0


def reported_cost(usage: Usage) -> Decimal | None:
    if usage.cost_in_usd_ticks:
        return dollars(usage.cost_in_usd_ticks * _TICK)
    cost = dollars(usage.cost.total_cost if isinstance(usage.cost, _Cost) else usage.cost)
    upstream = dollars(usage.cost_details.upstream_inference_cost) if usage.is_byok and usage.cost_details else None
    return upstream + (cost or 0) if upstream else cost
