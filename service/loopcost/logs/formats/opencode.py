"""OpenCode's sessions: an export, the files of its storage, or the events that `opencode run` prints.

Input leaves out the cached tokens. Reasoning is inside output up to version 1.3, and apart from it since 1.4.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Raw, field
from msgspec.structs import replace

from loopcost.logs.calls import NO_COUNTS, OWN_ESTIMATE, Call
from loopcost.logs.counts import Counts, UsageDecoder
from loopcost.logs.fields import ABSENT, Count, Fields, Folder, Name, decoder, dollars, reply_key, seconds
from loopcost.logs.reader import Entry, FormatReader, LogFile, nothing_in

_FIRST_WITH_REASONING_APART = (1, 4)


class _Cache(Fields):
    read: Count = 0
    write: Count = 0


class _Tokens(Fields):
    input: Count
    output: Count
    reasoning: Count = 0
    total: Count | None = None
    cache: _Cache | None = None


class _Time(Fields):
    created: float | None = None


class _Path(Fields):
    cwd: Folder | None = None


class _TaskMetadata(Fields):
    sessionId: Raw = ABSENT


class _State(Fields):
    metadata: _TaskMetadata | None = None


class _Info(Fields, rename=lambda name: re.sub("_id$", "ID", name)):
    """A session, a message or a part of one."""

    id: Name | None = None
    session_id: Name | None = None
    message_id: Name | None = None
    parent_id: Name | None = None
    project_id: Name | None = None
    directory: Folder | None = None
    version: Name | None = None
    role: str | None = None
    type: str | None = None
    model_id: Name | None = None
    provider_id: Name | None = None
    path: _Path | str | None = None
    time: _Time | None = None
    tokens: Raw = ABSENT
    cost: Decimal | None = None
    tool: str | None = None
    state: _State | None = None


class _Record(_Info):
    info: _Info | None = None
    messages: list[Raw] | None = None
    parts: list[_Info] = field(default_factory=list)
    part: _Info | None = None
    timestamp: float | None = None


_decode = decoder(_Record).decode
_TOKENS = UsageDecoder(_Tokens)


class Reader(FormatReader):
    def __init__(self, file: LogFile) -> None:
        super().__init__(file)
        self._session = _Info()

    def read(self, data: bytes) -> Sequence[Entry] | None:
        record = _decode(data)
        if record.info and record.info.id and record.messages is not None:
            self._session = record.info
            self.file.findings.subagents_read.add(record.info.id)
            return self.file.each(record.messages, self._read_exported)
        if record.info and record.info.session_id and record.info.role:
            return self._read_message(record.info, record.parts, data)
        part = record.part or record
        if part.session_id and part.role:
            return self._read_message(part, [], data)
        if part.session_id and part.message_id:
            if part.tokens == ABSENT:
                return nothing_in(data) if part.type == "step-finish" else ()
            # It repeats its message, and has its key. If that message is not logged, this counts, with no model.
            step = replace(part, id=part.message_id, time=_Time(created=record.timestamp))
            return self._counted(step, step)
        return None

    def _read_exported(self, data: Raw) -> Sequence[Entry]:
        message = _decode(data)
        return self._read_message(message.info or message, message.parts, bytes(data))

    def _read_message(self, message: _Info, parts: list[_Info], data: bytes) -> Sequence[Entry]:
        if message.tokens == ABSENT:
            return nothing_in(data)
        findings, session = self.file.findings, message.session_id or ""
        findings.subagents_read.add(session)
        for part in parts:
            if part.tool == "task" and part.state and part.state.metadata and part.state.metadata.sessionId != ABSENT:
                child = bytes(part.state.metadata.sessionId)[:300].decode(errors="replace").strip('"')
                findings.subagents_started[child] = session
        steps = [part for part in parts if part.type == "step-finish"]
        if len(steps) > 1:  # Early versions ran many steps in one message, and kept only the last one's counts.
            return [call for step in steps for call in self._counted(message, step)]
        calls = self._counted(message, message)
        if not calls and any(part.type == "step-start" for part in parts):  # It was stopped as the reply came in.
            return [replace(self._call(message), flags=NO_COUNTS)]
        return calls

    def _counted(self, message: _Info, step: _Info) -> list[Call]:
        tokens = _TOKENS.decode(step.tokens)
        cache = tokens.cache or _Cache()
        if not (tokens.input or tokens.output or tokens.reasoning or cache.read or cache.write):
            return []
        key = reply_key(step.id, tokens.input + cache.read + cache.write, None)
        flags = OWN_ESTIMATE | _TOKENS.doubts(step.tokens, self.file.findings)
        call = replace(self._call(message), key=key, flags=flags, reported_cost=dollars(step.cost))
        version = tuple(map(int, re.findall(r"\d{1,6}", self._session.version or "")[:2]))
        counts = Counts(
            input=tokens.input,
            output=tokens.output,
            total=tokens.total,
            cache_read=cache.read,
            cache_write=cache.write,
            reasoning=tokens.reasoning,
            cache_is_in_input=False,
            reasoning_is_in_output=version < _FIRST_WITH_REASONING_APART,
        )
        return [counts.onto(call)]

    def _call(self, message: _Info) -> Call:
        own = message.session_id or self._session.id or self.file.name
        session = self._session if self._session.id == own else _Info()
        folder = message.path.cwd if isinstance(message.path, _Path) else None
        return Call(
            session=session.parent_id or own,  # A subagent has a session of its own, which names its parent.
            thread=own if session.parent_id else "",
            key=message.id,
            at=seconds(message.time.created if message.time else None),
            model=message.model_id or "",
            project=session.directory or folder or session.project_id or self.file.project,
            seller=message.provider_id or "",
        )
