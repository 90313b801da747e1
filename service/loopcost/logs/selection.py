"""What an operation asks of logs, and what it gets. It imports no reader, so a cold start of the API loads none."""

from collections.abc import Iterator
from typing import Protocol

from msgspec import Struct

from loopcost.logs.calls import LoggedSession
from loopcost.logs.findings import Findings
from loopcost.logs.formats import Format
from loopcost.logs.periods import Period


class Selection(Struct, frozen=True, kw_only=True):
    """How to read logs, and which of their calls to keep."""

    unmarked: Format | None = None  # The format of records whose own marks do not tell it.
    period: Period = Period()


EVERYTHING = Selection()


class SelectedLogs(Protocol):
    findings: Findings

    def sessions(self) -> Iterator[LoggedSession]: ...
