"""Read one file, handing each record to the format whose marks it has."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import TypeVar

import msgspec
from msgspec import Raw

from loopcost.core.refusals import Invalid, Refusal, TooLarge
from loopcost.logs.counts import MAX_USAGE_BYTES
from loopcost.logs.fields import ABSENT, Fields, Unreadable
from loopcost.logs.findings import Findings
from loopcost.logs.formats import FORMATS, Format, reader_type
from loopcost.logs.input import framing
from loopcost.logs.reader import Entry, FormatReader, nothing_in

UNKNOWN_PROJECT = "unknown"

_T = TypeVar("_T")
_MALFORMED = (ValueError, OverflowError, RecursionError)
_NOT_DECODED = (msgspec.DecodeError, UnicodeDecodeError)
_MAX_DEPTH = 8


class _Reply(Fields):
    usage: Raw = ABSENT


_decode_reply = msgspec.json.Decoder(_Reply).decode
_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_array = msgspec.json.Decoder(list[Raw]).decode


class _Stop(Exception):
    """Carries a refusal of the whole request past the handlers that only pass over one file."""


class FileReader:
    def __init__(self, name: str, unmarked: Format | None, findings: Findings, max_records: int | None = None) -> None:
        self.name = name
        self.project = _project_of(PurePath(name))
        self.findings = findings
        self._unmarked = unmarked
        self._max_records = max_records
        self._records = self._line = self._depth = 0
        self._readers: dict[str, FormatReader] = {}
        self._latest = self.reader(FORMATS[0])  # A file is nearly always of one format, so that one is tried first.

    def entries(self, chunks: Iterable[bytes]) -> Iterator[Entry]:
        try:
            try:
                for self._line, data in framing.records(chunks, self._count_work):  # noqa: B020
                    try:
                        if found := self.read(data):
                            yield from found
                    except _MALFORMED as error:
                        self._note_unreadable(error)
            except Refusal as refusal:
                self._pass_over_the_rest(refusal)
        except _Stop as stop:
            raise stop.args[0] from None
        for reader in self._readers.values():
            yield from reader.finish()

    def read(self, data: bytes) -> Sequence[Entry]:
        try:
            if (found := self._latest.read(data)) is not None:
                return found
        except _NOT_DECODED:
            pass
        if self._depth > _MAX_DEPTH:
            raise Unreadable("it nests too deeply")
        self._depth += 1
        try:
            return self._read_any(data)
        finally:
            self._depth -= 1

    def each(self, parts: Iterable[_T], read: Callable[[_T], Sequence[Entry]]) -> list[Entry]:
        found: list[Entry] = []
        for part in parts:
            self._count_work(1)
            try:
                found += read(part)
            except _MALFORMED as error:
                self._note_unreadable(error)
        return found

    def format_of(self, usage: Raw) -> str | None:
        names = _names_in(usage)
        return next((name for name in FORMATS if not names.isdisjoint(reader_type(name).usage_marks)), None)

    def _read_any(self, data: bytes) -> Sequence[Entry]:
        if data == framing.OVERSIZED:
            self._keep(TooLarge("too_large", f"{self._place}: {framing.TOO_LARGE}.", "body"))
            raise Unreadable(framing.TOO_LARGE)
        try:
            end = framing.end_of_value(data)
        except msgspec.DecodeError:
            data = framing.without_emoji_escapes(data)
            end = framing.end_of_value(data)
        if end < len(data):
            return self.each(_values_in(data), self.read)
        if data.startswith(b"["):
            return self.each(map(bytes, _decode_array(data)), self.read)
        return self._read_object(data)

    def _read_object(self, data: bytes) -> Sequence[Entry]:
        if not data.startswith(b"{"):
            raise Unreadable("it is not one whole JSON object")
        for name in FORMATS:
            reader = self.reader(name)
            try:
                found = reader.read(data)
            except msgspec.ValidationError:
                continue
            except _NOT_DECODED:  # The syntax is sound, so a name was saved in another encoding.
                if data.isascii():
                    raise
                return self._read_object(framing.in_ascii(data))
            else:
                if found is not None:
                    self._latest = reader
                    return found
        if self._unmarked and (found := self.reader(self._unmarked).read_unmarked(data)) is not None:
            return found
        if self._unmarked is None:
            self._refuse_if_ambiguous(data)
        return nothing_in(data, in_strings=True)

    def _refuse_if_ambiguous(self, data: bytes) -> None:
        usage = _decode_reply(data).usage
        if "input_tokens" in _names_in(usage) and self.format_of(usage) is None:
            detail = (
                f"{self._place} could be from Anthropic or from OpenAI's Responses, which count "
                "input differently. Give the format (--format, or ?format=): anthropic or openai-responses."
            )
            raise _Stop(Invalid("ambiguous_format", detail, "format"))

    def reader(self, name: str) -> FormatReader:
        if (reader := self._readers.get(name)) is None:
            reader = self._readers[name] = reader_type(name)(self)
        return reader

    def _count_work(self, records: int) -> None:
        self._records += records
        if self._max_records is not None and self._records > self._max_records:
            detail = (
                f"A log may have at most {self._max_records:,} lines or records. "
                "Send it in parts, or run `loopcost usage`, which has no limit."
            )
            raise _Stop(TooLarge("too_large", detail, "body"))

    @property
    def _place(self) -> str:
        return f"Line {self._line} of {self.name}"

    def _note_unreadable(self, error: Exception) -> None:
        """These messages give types and places, and never a line's text."""
        is_explained = isinstance(error, Unreadable | msgspec.ValidationError)
        self.findings.unreadable.add(f"{self._place}: {error if is_explained else 'it is not one whole JSON object'}")

    def _pass_over_the_rest(self, refusal: Refusal) -> None:
        where = f"{self.name}, after line {self._line}" if self._line else self.name
        self.findings.passed_over.add(f"{where}: {refusal.detail}")
        self._keep(type(refusal)(refusal.code, f"Cannot read {where}: {refusal.detail}.", "body"))

    def _keep(self, refusal: Refusal) -> None:
        self.findings.refusal = self.findings.refusal or refusal


def _values_in(data: bytes) -> Iterator[bytes]:
    """Past a fault, all the rest is one value, which is then found unreadable."""
    rest = memoryview(data)
    while rest:
        try:
            end = framing.end_of_value(rest)
        except _MALFORMED:
            end = len(rest)
        value, rest = bytes(rest[:end]), rest[end:]
        yield value
        if not value.startswith((b"{", b"[")):  # It is text that happens to start with a number.
            return


def _names_in(usage: Raw) -> set[str]:
    try:
        fields = _decode_object(usage) if len(usage) <= MAX_USAGE_BYTES else {}
    except _NOT_DECODED:
        return set()
    return {name for name, value in fields.items() if value != ABSENT}


def _project_of(path: PurePath) -> str:
    """The folder that holds the file. Claude Code nests its files further below a folder in `projects`."""
    folders = path.parent.parts
    if "subagents" in folders[1:]:
        folders = folders[: folders.index("subagents", 1) - 1]  # The folder above it is the session's.
    if "projects" in folders[:-1]:
        return folders[len(folders) - 1 - folders[-2::-1].index("projects")]
    return PurePath(*folders).name or UNKNOWN_PROJECT
