"""Bedrock's Converse replies, the last event of a stream, and its invocation logs.

Their input count leaves out the cached tokens. A reply does not name its model, so a log adds `modelId`.
"""

from collections.abc import Sequence
from email.utils import parsedate_to_datetime

import msgspec
from msgspec import Raw, field
from msgspec.structs import replace

from loopcost.logs.calls import TOOL_FEE, UNLINKED, Call
from loopcost.logs.counts import Counts, UsageDecoder
from loopcost.logs.fields import ABSENT, Count, Fields, Name, Timestamp, Unreadable, decoder, reply_key, seconds
from loopcost.logs.named_counts import with_named_counts
from loopcost.logs.reader import UNKNOWN_SHAPE, Entry, FormatReader


class _CacheDetail(Fields, rename="camel"):
    ttl: Name | None = None
    input_tokens: Count = 0


class _Usage(Fields, rename="camel"):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    total_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    cache_details: list[_CacheDetail] | None = None
    cached_input_tokens: Raw = ABSENT  # Vercel's AI SDK has the other names too, and counts differently.
    input_token_details: Raw = ABSENT


class _Setting(Fields):
    type: Name | None = None
    latency: Name | None = None


class _Router(Fields, rename="camel"):
    invoked_model_id: Name | None = None


class _Trace(Fields, rename="camel"):
    guardrail: Raw = ABSENT
    prompt_router: _Router | None = None


class _Headers(Fields):
    date: Name | None = None


class _Sdk(Fields, rename="pascal"):
    request_id: Name | None = None
    headers: _Headers | None = field(default=None, name="HTTPHeaders")


class _Record(Fields, rename="camel"):
    usage: Raw = ABSENT
    metadata: Raw = ABSENT
    model_id: Name | None = None
    model: Name | None = None
    request_id: Name | None = None
    timestamp: Timestamp = None
    service_tier: _Setting | None = None
    performance_config: _Setting | None = None
    trace: _Trace | None = None
    sdk: _Sdk | None = field(default=None, name="ResponseMetadata")
    schema_type: str | None = None
    error_code: str | None = None


class _Invocation(Fields):
    input: dict[str, Raw] = field(default_factory=dict)
    output: dict[str, Raw] = field(default_factory=dict)


_decode = decoder(_Record).decode
_decode_invocation = decoder(_Invocation).decode
_decode_count = msgspec.json.Decoder(Count | None, strict=False).decode
_USAGE = UsageDecoder(_Usage, harmless="cacheReadInputTokenCount cacheWriteInputTokenCount")


class Reader(FormatReader):
    usage_marks = ("inputTokens",)

    def read(self, data: bytes) -> Sequence[Entry] | None:
        record = _decode(data)
        if record.schema_type == "ModelInvocationLog":
            return self._read_invocation(record, _decode_invocation(data))
        if record.usage == ABSENT and bytes(memoryview(record.metadata)[:1]) == b"{":
            event = _decode(record.metadata)
            record = replace(record, usage=event.usage, service_tier=event.service_tier, trace=event.trace)
        if record.usage == ABSENT or self.file.format_of(record.usage) != "bedrock-converse":
            return None
        return [self._read_reply(record)]

    def _read_reply(self, record: _Record) -> Call:
        usage = _USAGE.decode(record.usage)
        if usage.cached_input_tokens != ABSENT or usage.input_token_details != ABSENT:
            raise Unreadable(UNKNOWN_SHAPE)
        call = self._call(record, usage.input_tokens)
        call = replace(call, flags=call.flags | _USAGE.doubts(record.usage, self.file.findings))
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_write_input_tokens or 0)
        return Counts(
            input=usage.input_tokens,
            output=usage.output_tokens,
            # Some models' totals leave the cache out, though it is not inside their input either.
            total=usage.total_tokens if not cached else None,
            cache_read=usage.cache_read_input_tokens or 0,
            cache_write=usage.cache_write_input_tokens or 0,
            cache_write_1h=sum(detail.input_tokens for detail in usage.cache_details or () if detail.ttl == "1h"),
            cache_is_in_input=False,
        ).onto(call)

    def _read_invocation(self, record: _Record, invocation: _Invocation) -> Sequence[Call]:
        body = invocation.output.get("outputBodyJson", ABSENT)
        try:  # The reply itself, where it is logged, also has the lifetimes and the tier.
            reply = _decode(body)
        except msgspec.ValidationError:
            reply = _Record()
        shape = self.file.format_of(reply.usage)
        if shape == "bedrock-converse":
            return [self._read_reply(replace(record, usage=reply.usage, service_tier=reply.service_tier))]
        fields = invocation.input | invocation.output
        named = {name: _decode_count(value) or 0 for name, value in fields.items() if "token" in name.lower()}
        call = self._call(record, named.get("inputTokenCount"))
        if shape == "anthropic":
            calls = self.file.reader("anthropic").read_unmarked(bytes(body)) or ()
            return [replace(c, at=call.at, model=call.model, seller="aws") for c in calls if isinstance(c, Call)]
        if record.error_code and not any(named.values()):
            return ()
        return [with_named_counts(call, named, self.file.findings, parts_are_apart=True)]

    def _call(self, record: _Record, prompt: int | None) -> Call:
        sdk, trace, at = record.sdk or _Sdk(), record.trace or _Trace(), seconds(record.timestamp)
        if at is None and sdk.headers and sdk.headers.date:
            at = seconds(parsedate_to_datetime(sdk.headers.date).isoformat())
        tier = record.service_tier.type if record.service_tier else None
        if record.performance_config and record.performance_config.latency == "optimized":
            tier = "latency-optimized"
        routed = trace.prompt_router.invoked_model_id if trace.prompt_router else None
        return Call(
            session=self.file.name,
            key=reply_key(record.request_id or sdk.request_id, prompt or 0, at),
            at=at,
            model=routed or record.model_id or record.model or "",
            service_tier=tier or "standard",
            flags=UNLINKED | (TOOL_FEE if trace.guardrail != ABSENT else 0),
            project=self.file.project,
            seller="aws",
        )
