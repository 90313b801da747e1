"""Gemini CLI's sessions: one JSON document, or lines that rewrite a turn under one id.

Input includes the cached tokens, and thoughts are billed as output.
"""

from collections.abc import Sequence

from msgspec import Raw, field
from msgspec.structs import replace

from loopcost.logs.calls import NO_COUNTS, TOOL_FEE, Call
from loopcost.logs.counts import GEMINI, counted, sorted_counts, usage_in
from loopcost.logs.fields import ABSENT, Fields, Name, Timestamp, decoder, is_unique, seconds
from loopcost.logs.reader import Entry, FormatReader, LogFile, nothing_in

_TOOLS_THAT_CALL_A_MODEL = ("google_web_search", "web_fetch")  # Their calls and fees are not logged.


class _ToolCall(Fields):
    name: str | None = None


class _Record(Fields, rename="camel"):
    """A session, one of its messages, or a change to it."""

    session_id: Name | None = None
    project_hash: Name | None = None
    start_time: Timestamp = None
    messages: list[Raw] | None = None
    id: Name | None = None
    timestamp: Timestamp = None
    type: str | None = None
    model: Name | None = None
    tokens: Raw = ABSENT
    tool_calls: list[_ToolCall] | None = None
    thoughts: list[Raw] | None = None
    change: "_Record | None" = field(default=None, name="$set")


_decode = decoder(_Record).decode


class Reader(FormatReader):
    def __init__(self, file: LogFile) -> None:
        super().__init__(file)
        self._session, self._project = file.name, file.project

    def read(self, data: bytes) -> Sequence[Entry] | None:
        record = _decode(data)
        if record.type == "gemini":
            return self._read_turn(record)
        if record.session_id and (record.project_hash or record.start_time):
            self._session, self._project = record.session_id, record.project_hash or self.file.project
        elif record.change is None:
            return None
        messages = (record.change or record).messages
        return self.file.each(messages, self._read_message) if messages else nothing_in(data)

    def _read_message(self, data: Raw) -> Sequence[Entry]:
        message = _decode(data)
        return self._read_turn(message) if message.type == "gemini" else nothing_in(bytes(data))

    def _read_turn(self, turn: _Record) -> Sequence[Call]:
        has_fee = any(tool.name in _TOOLS_THAT_CALL_A_MODEL for tool in turn.tool_calls or ())
        call = Call(
            session=self._session,
            key=turn.id,
            family="" if is_unique(turn.id or "") else self._session,
            at=seconds(turn.timestamp),
            model=turn.model or "",
            flags=TOOL_FEE if has_fee else 0,
            project=self._project,
        )
        if turn.tokens == ABSENT:  # A message that only holds the tool calls of the turn before has no thoughts.
            is_reply = turn.model and (turn.thoughts or not turn.tool_calls)
            return [replace(call, flags=NO_COUNTS)] if is_reply else ()
        return [counted(call, {"output": 0} | sorted_counts(usage_in(turn.tokens)), GEMINI, self.file.findings)]
