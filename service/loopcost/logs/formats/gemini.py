"""Gemini's replies. Their prompt count includes the cached tokens, and thoughts are billed as output."""

from collections.abc import Sequence

from msgspec import Raw

from loopcost.logs.calls import MEDIA, PLACEHOLDER, TOOL_FEE, UNLINKED, Call
from loopcost.logs.counts import Counts, UsageDecoder
from loopcost.logs.fields import ABSENT, Count, Fields, Name, Timestamp, decoder, in_snake_case, is_unique, seconds
from loopcost.logs.reader import Entry, FormatReader, LogFile, nothing_in

_AS_TEXT = (None, "TEXT", "DOCUMENT", "MODALITY_UNSPECIFIED")
_STANDARD = ("", "unspecified", "traffic_type_unspecified", "service_tier_unspecified")


class _Modality(Fields, rename="camel"):
    modality: Name | None = None
    token_count: Count | None = None


class _Usage(Fields, rename="camel"):
    prompt_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    tool_use_prompt_token_count: Count | None = None
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    total_token_count: Count | None = None
    prompt_tokens_details: list[_Modality] | None = None
    candidates_tokens_details: list[_Modality] | None = None
    traffic_type: Name | None = None  # Vertex AI's name for the service tier.
    service_tier: Name | None = None


class _Grounding(Fields, rename="camel"):
    web_search_queries: list[Raw] | None = None
    retrieval_queries: list[Raw] | None = None
    grounding_chunks: list[Raw] | None = None


class _Candidate(Fields, rename="camel"):
    grounding_metadata: _Grounding | None = None
    finish_reason: str | int | None = None


class _Record(Fields, rename="camel"):
    candidates: list[_Candidate] | None = None
    usage_metadata: Raw = ABSENT
    model_version: Name | None = None
    model: Name | None = None
    response_id: Name | None = None
    create_time: Timestamp = None
    timestamp: Timestamp = None


# The REST API's spelling, and that of google-genai's own dumps.
_SPELLINGS = (
    (decoder(_Record).decode, UsageDecoder(_Usage)),
    (decoder(in_snake_case(_Record)).decode, UsageDecoder(in_snake_case(_Usage))),
)


class Reader(FormatReader):
    def __init__(self, file: LogFile) -> None:
        super().__init__(file)
        self._replies = 0  # That have ended.

    def read(self, data: bytes) -> Sequence[Entry] | None:
        for decode, usage_decoder in _SPELLINGS:
            if (record := decode(data)).usage_metadata != ABSENT:
                return self._read_reply(record, usage_decoder) or nothing_in(data)
        return None

    def _read_reply(self, record: _Record, usage_decoder: UsageDecoder[_Usage]) -> Sequence[Call]:
        usage = usage_decoder.decode(record.usage_metadata)
        unknown = usage_decoder.doubts(record.usage_metadata, self.file.findings)
        if not (unknown or usage.prompt_token_count or usage.candidates_token_count or usage.total_token_count):
            return ()  # Only the last chunk of a stream may have counts.
        tier = (usage.service_tier or usage.traffic_type or "").lower().removeprefix("on_demand").lstrip("_")
        at, key = seconds(record.create_time or record.timestamp), record.response_id
        if not key:  # The chunks of a stream still share their prompt.
            key = f"reply {self._replies} of {usage.prompt_token_count} tokens in {self.file.name}"
        is_unfinished = bool(record.candidates) and not any(each.finish_reason for each in record.candidates or ())
        self._replies += not is_unfinished
        call = Call(
            session=self.file.name,
            key=key if is_unique(key) else f"{key}/{at}",  # The chunks of a stream differ in prompt count.
            at=at,
            model=(record.model_version or record.model or "").removeprefix("models/"),
            service_tier="standard" if tier in _STANDARD else tier,
            flags=UNLINKED | _doubts(record, usage) | unknown | (PLACEHOLDER if is_unfinished else 0),
            project=self.file.project,
        )
        sent = usage.prompt_token_count
        counts = Counts(
            input=None if sent is None else sent + (usage.tool_use_prompt_token_count or 0),
            output=usage.candidates_token_count or 0,
            total=usage.total_token_count,
            cache_read=usage.cached_content_token_count or 0,
            reasoning=usage.thoughts_token_count or 0,
            reasoning_is_in_output=False,
            rest_is_reasoning=True,
        )
        return [counts.onto(call)]


def _doubts(record: _Record, usage: _Usage) -> int:
    parts = (*(usage.prompt_tokens_details or ()), *(usage.candidates_tokens_details or ()))
    has_media = any(part.token_count and part.modality not in _AS_TEXT for part in parts)
    groundings = (candidate.grounding_metadata for candidate in record.candidates or ())
    is_grounded = any(g and (g.web_search_queries or g.retrieval_queries or g.grounding_chunks) for g in groundings)
    return (MEDIA if has_media else 0) | (TOOL_FEE if is_grounded else 0)
