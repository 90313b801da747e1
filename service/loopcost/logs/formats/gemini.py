"""Gemini's replies, from `generateContent` and from the Interactions API.

Their input count includes the cached tokens. Thoughts are billed as output, and what tools return as input.
"""

import re
from collections.abc import Sequence

from msgspec import Raw

from loopcost.logs.calls import PLACEHOLDER, TOOL_FEE, UNLINKED, Call
from loopcost.logs.counts import GEMINI, counted, sorted_counts, usage_in
from loopcost.logs.fields import ABSENT, Fields, Name, Timestamp, decoder, in_snake_case, is_unique, reply_key, seconds
from loopcost.logs.reader import Entry, FormatReader, LogFile, format_of, nothing_in

_UNFINISHED = ("queued", "in_progress")
_GROUNDED_STEP = re.compile(rb'"google_(?:search|maps)_call"')  # Not every reply counts these in its usage.


class _Grounding(Fields, rename="camel"):
    web_search_queries: list[Raw] | None = None
    retrieval_queries: list[Raw] | None = None
    grounding_chunks: list[Raw] | None = None


class _Candidate(Fields, rename="camel"):
    grounding_metadata: _Grounding | None = None
    finish_reason: str | int | None = None


class _Reply(Fields, rename="camel"):
    candidates: list[_Candidate] | None = None
    usage_metadata: Raw = ABSENT
    model_version: Name | None = None
    model: Name | None = None
    response_id: Name | None = None
    create_time: Timestamp = None
    timestamp: Timestamp = None


class _Interaction(Fields):
    id: Name | None = None
    status: str | None = None
    model: Name | None = None
    agent: Name | None = None
    created: Timestamp = None
    timestamp: Timestamp = None
    service_tier: Name | None = None
    usage: Raw = ABSENT
    interaction: "_Interaction | None" = None  # In an event of a stream.


# The REST API's spelling, and that of google-genai's own dumps.
_SPELLINGS = (decoder(_Reply).decode, decoder(in_snake_case(_Reply)).decode)
_decode_interaction = decoder(_Interaction).decode


class Reader(FormatReader):
    def __init__(self, file: LogFile) -> None:
        super().__init__(file)
        self._replies = 0  # That have ended.
        self._started = _Interaction()  # The last event of a stream may leave out what its first one said.

    def read(self, data: bytes) -> Sequence[Entry] | None:
        for decode in _SPELLINGS:
            if (reply := decode(data)).usage_metadata != ABSENT:
                return self._read_reply(reply) or nothing_in(data)
        record = _decode_interaction(data)
        interaction = record.interaction or record
        if format_of(interaction.usage) == "gemini":
            return [self._read_interaction(interaction, TOOL_FEE if _GROUNDED_STEP.search(data) else 0)]
        if record.interaction and interaction.id and interaction.usage == ABSENT:
            self._started = interaction
            return [*nothing_in(data), self.uncounted_call(interaction.id, seconds(interaction.created))]
        return None

    def _read_reply(self, reply: _Reply) -> Sequence[Call]:
        counts = {"output": 0} | sorted_counts(usage_in(reply.usage_metadata))
        if not any(map(counts.get, ("unknown", "input", "output", "total"))):
            return ()  # Only the last chunk of a stream may have counts.
        at, candidates = seconds(reply.create_time or reply.timestamp), reply.candidates or ()
        # The chunks of a stream with no id still share their prompt.
        key = reply.response_id or f"reply {self._replies} of {counts.get('input')} tokens in {self.file.name}"
        is_unfinished = bool(candidates) and not any(each.finish_reason for each in candidates)
        self._replies += not is_unfinished
        groundings = (each.grounding_metadata for each in candidates if each.grounding_metadata)
        is_grounded = any(g.web_search_queries or g.retrieval_queries or g.grounding_chunks for g in groundings)
        call = Call(
            session=self.file.name,
            key=key if is_unique(key) else f"{key}/{at}",  # The chunks of a stream differ in prompt count.
            at=at,
            model=(reply.model_version or reply.model or "").removeprefix("models/"),
            flags=UNLINKED | (TOOL_FEE if is_grounded else 0) | (PLACEHOLDER if is_unfinished else 0),
            project=self.file.project,
        )
        return [counted(call, counts, GEMINI, self.file.findings)]

    def _read_interaction(self, interaction: _Interaction, flags: int) -> Call:
        counts = {"output": 0} | sorted_counts(usage_in(interaction.usage))
        started = self._started if self._started.id == interaction.id else interaction
        at = seconds(interaction.created or started.created or interaction.timestamp)
        call = Call(
            session=self.file.name,
            key=interaction.id if started is self._started else reply_key(interaction.id, counts.get("input", 0), at),
            at=at,
            model=(interaction.model or started.model or interaction.agent or "").removeprefix("models/"),
            service_tier=interaction.service_tier or started.service_tier or "standard",
            flags=flags | UNLINKED | (PLACEHOLDER if interaction.status in _UNFINISHED else 0),
            project=self.file.project,
        )
        return counted(call, counts, GEMINI, self.file.findings)
