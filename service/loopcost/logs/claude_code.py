"""Claude Code's transcripts: Anthropic replies, one line for each content block."""

from loopcost.logs.anthropic import anthropic_calls
from loopcost.logs.calls import Call, seconds
from loopcost.logs.records import Message, Record

_REMEMBERED_LINES = 50_000


class ClaudeCodeReader:
    """Reads one file."""

    def __init__(self, file_name: str, compacted: set[str]) -> None:
        self._file_name = file_name
        self._compacted = compacted
        self._threads: dict[str | None, str] = {}
        self._last: Message | None = None

    def read(self, record: Record) -> list[Call]:
        session = record.session_id or self._file_name
        thread = record.agent_id or self._sidechain(record) if record.is_sidechain else ""
        if record.type == "progress" and record.data and isinstance(record.data.message, Record):
            thread, record = record.data.agent_id or "progress", record.data.message
        message = record.message
        if record.type != "assistant" or not isinstance(message, Message) or message.usage is None:
            if record.subtype == "compact_boundary":
                self._compacted.add(session)
            return []
        if message.model == "<synthetic>" or (message.id and message == self._last):
            return []
        calls = anthropic_calls(message, message.usage, session, thread, seconds(record.timestamp))
        self._last = message
        return calls

    def _sidechain(self, record: Record) -> str:
        """Older versions interleave subagents in one file. Each line names the one before it."""
        thread = self._threads.get(record.parent_uuid) if record.parent_uuid else None
        if len(self._threads) > _REMEMBERED_LINES:
            self._threads.clear()
        thread = self._threads[record.uuid] = thread or (record.uuid or "sidechain")[:64]
        return thread
