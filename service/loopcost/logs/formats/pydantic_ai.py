"""pydantic-ai's model responses, and the usage of a run. Its input count includes the cached tokens."""

from collections.abc import Sequence

from msgspec import Raw

from loopcost.logs.calls import SUMMED, UNLINKED, Call
from loopcost.logs.counts import counted_loosely, sorted_counts, usage_in
from loopcost.logs.fields import ABSENT, Fields, Name, Timestamp, decoder, reply_key, seconds
from loopcost.logs.reader import FormatReader, format_of


class _Record(Fields):
    usage: Raw = ABSENT
    model_name: Name | None = None
    model: Name | None = None
    timestamp: Timestamp = None
    provider_name: Name | None = None
    provider_response_id: Name | None = None
    id: Name | None = None


_decode = decoder(_Record).decode


class Reader(FormatReader):
    def read(self, data: bytes) -> Sequence[Call] | None:
        return self.read_unmarked(data) if format_of(_decode(data).usage) == "pydantic-ai" else None

    def read_unmarked(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        if record.usage == ABSENT:
            return None
        usage, at = usage_in(record.usage), seconds(record.timestamp)
        counts = sorted_counts(usage | dict.fromkeys(("requests", "tool_calls", "cost")))
        call = Call(
            session=self.file.name,
            key=reply_key(record.provider_response_id or record.id, counts.get("input", 0), at),
            at=at,
            model=record.model_name or record.model or "",
            flags=UNLINKED | (0 if usage.get("requests") in (None, 0, 1) else SUMMED),
            project=self.file.project,
            seller=record.provider_name or "",
        )
        return [counted_loosely(call, counts, self.file.findings)]
