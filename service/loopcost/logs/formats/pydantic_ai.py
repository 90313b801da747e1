"""pydantic-ai's model responses, and the usage of a run. Its input count includes the cached tokens."""

from collections.abc import Sequence

import msgspec
from msgspec import Raw

from loopcost.logs.calls import SUMMED, UNLINKED, Call
from loopcost.logs.fields import ABSENT, Fields, Name, Timestamp, Total, decoder, reply_key, seconds
from loopcost.logs.named_counts import with_named_counts
from loopcost.logs.reader import FormatReader


class _Record(Fields):
    usage: Raw = ABSENT
    model_name: Name | None = None
    model: Name | None = None
    timestamp: Timestamp = None
    provider_name: Name | None = None
    provider_response_id: Name | None = None
    id: Name | None = None


_decode = decoder(_Record).decode
_decode_usage = msgspec.json.Decoder(dict[Name, Total | float | str | dict[Name, Total] | None]).decode


class Reader(FormatReader):
    usage_marks = ("cache_read_tokens", "cache_write_tokens")

    def read(self, data: bytes) -> Sequence[Call] | None:
        usage = _decode(data).usage
        return self.read_unmarked(data) if usage != ABSENT and self.file.format_of(usage) == "pydantic-ai" else None

    def read_unmarked(self, data: bytes) -> Sequence[Call] | None:
        record = _decode(data)
        if record.usage == ABSENT:
            return None
        named, at = _counts(record.usage), seconds(record.timestamp)
        requests = named.pop("requests", 1)
        call = Call(
            session=self.file.name,
            key=reply_key(record.provider_response_id or record.id, named.get("input_tokens", 0), at),
            at=at,
            model=record.model_name or record.model or "",
            flags=UNLINKED | (SUMMED if requests > 1 else 0),
            project=self.file.project,
            seller=record.provider_name or "",
        )
        return [with_named_counts(call, named, self.file.findings, parts_are_apart=False)]


def _counts(usage: Raw) -> dict[str, int]:
    """`details` has the seller's own counts, under the seller's names."""
    named: dict[str, int] = {}
    for name, value in _decode_usage(usage).items():
        if isinstance(value, dict):
            named |= {f"{name}.{inner}": count for inner, count in value.items()}
        elif isinstance(value, int) and name not in ("tool_calls", "cost"):
            named[name] = value
    return named
