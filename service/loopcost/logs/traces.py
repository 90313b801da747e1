"""Choose the spans of a trace whose calls count. A span above others that have counts usually only repeats them."""

import sqlite3
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from loopcost.core.refusals import TooLarge
from loopcost.logs.calls import MAYBE_TWICE, NO_COUNTS, Call, Span
from loopcost.logs.findings import Findings

MAX_TRACE_SPANS = 300_000  # The tree of one trace is held in memory.
_NONE = -1
_NEAR_ANCESTORS = 20
_COMPARED_SPANS = 20
_STEP, _TOOL, _CALL, _SUM = range(4)  # What a span is.
_REPEATS, _COUNTS, _MAY_REPEAT = range(3)  # What is decided about one that has counts.
_decode_span = msgspec.msgpack.Decoder(Span).decode


class _Tree:
    """Spans by number. A parent that is named and not logged has a number too."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.tokens = array("q")  # 0 for a span with no counts.
        self.verdicts = bytearray()
        self.branches = array("q")  # How many of its children have counts, or have a span with counts below them.
        self.roots = 0
        self.lacks_spans = False
        self._parents = array("q")
        self._kinds = bytearray()
        self._replies = array("q")  # The hash of its reply's id, or 0.
        self._models: list[str] = []
        self._model_names: dict[str, str] = {}  # So that each name is kept once.

    def add(self, span: Span) -> None:
        own = self._number(span.id)
        if span.parent and span.parent != span.id:
            self._parents[own] = self._number(span.parent)
        if span.is_tool:
            self._kinds[own] = _TOOL
        if _tokens(span) > self.tokens[own]:  # A span may be exported twice.
            call = span.calls[-1]
            self.tokens[own], self._kinds[own] = _tokens(span), _SUM if call.is_sum or span.is_tool else _CALL
            self._replies[own] = hash(call.key) if call.key else 0
            self._models[own] = self._model_names.setdefault(call.model, call.model.lower())

    def _number(self, span_id: str) -> int:
        if (number := self.numbers.get(span_id)) is None:
            number = self.numbers[span_id] = len(self._parents)
            if number >= MAX_TRACE_SPANS:
                raise TooLarge("too_large", f"A trace may have at most {MAX_TRACE_SPANS:,} spans.", "body")
            self._parents.append(_NONE)
            self._models.append("")
            for column in (self.tokens, self.verdicts, self.branches, self._kinds, self._replies):
                column.append(0)
        return number

    def decide(self) -> None:
        """Go from the deepest spans up, so that each is compared with what counts below it."""
        self._count_branches()
        waiting, below = array("q", self.branches), array("q", [0]) * len(self.branches)
        nearest: dict[int, list[int]] = {}  # The highest spans with counts below each, but for those under a tool.
        ready = [span for span, tokens in enumerate(self.tokens) if tokens and not self.branches[span]]
        while ready:
            span = ready.pop()
            near = nearest.pop(span, [])
            if own := self.tokens[span]:
                self.verdicts[span] = self._verdict(span, below[span], near)
                if self.verdicts[span] == _REPEATS:
                    self.lacks_spans |= own > below[span]
                else:
                    below[span] += own
            if (parent := self._parents[span]) == _NONE:
                self.roots += 1
                continue
            below[parent] += below[span]
            if self._kinds[span] != _TOOL and len(seen := nearest.setdefault(parent, [])) < _COMPARED_SPANS:
                seen += [span] if own else near
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
        self.lacks_spans |= any(waiting)  # Their links make a loop.

    def _count_branches(self) -> None:
        is_reached = bytearray(len(self._parents))
        for span, tokens in enumerate(self.tokens):
            while tokens and not is_reached[span] and (parent := self._parents[span]) != _NONE:
                is_reached[span] = True
                self.branches[parent] += 1
                span = parent

    def _verdict(self, span: int, below: int, near: list[int]) -> int:
        """A call stands on its own if those below it were made by its tools, or are other replies or models."""
        if not self.branches[span]:
            return _COUNTS
        model, reply = self._models[span], self._replies[span]
        if self._kinds[span] == _SUM or not model or self.tokens[span] == below:
            return _REPEATS
        alike = [each for each in near if not reply or self._replies[each] in (0, reply)]
        if not alike:
            return _COUNTS
        is_same_model = any(model in self._models[each] or self._models[each] in model for each in alike)
        return _REPEATS if is_same_model else _MAY_REPEAT

    def is_counted_above(self, span: int) -> bool:
        for _ in range(_NEAR_ANCESTORS):
            if (span := self._parents[span]) == _NONE or self.tokens[span] or self._kinds[span] == _TOOL:
                break
        return span != _NONE and self.verdicts[span] != _REPEATS


def spans_that_count(read_spans: Callable[[], Iterable[Span]], findings: Findings) -> Iterator[Span]:
    """Those of one trace. They are read twice, so that their calls need not all be in memory."""
    tree, conversation, user = _Tree(), "", ""
    for span in read_spans():
        conversation, user = conversation or span.conversation, user or span.user
        if span.id:
            tree.add(span)
    tree.decide()
    findings.incomplete_traces += tree.lacks_spans
    is_taken = bytearray(len(tree.tokens))
    for span in (span for span in read_spans() if span.calls):
        may_repeat = span.calls[-1].is_sum and tree.roots > 1  # With a link missing, it may sum spans that count too.
        if (number := tree.numbers.get(span.id)) is not None:
            if is_taken[number] or not _counts(tree, number, span):
                continue
            is_taken[number] = True
            may_repeat |= tree.verdicts[number] == _MAY_REPEAT
        session, flags = span.conversation or conversation or span.trace, MAYBE_TWICE if may_repeat else 0
        calls = [
            replace(call, session=session, user=span.user or user, flags=call.flags | flags) for call in span.calls
        ]
        yield replace(span, calls=calls)


def calls_without_twins(database: sqlite3.Connection, spans: Iterable[Span]) -> Iterator[Call]:
    """Two libraries may each log one call, side by side or in two traces, with equal counts and one within the other.

    Where the spans do not name their libraries, two of different names are both priced, and put in doubt.
    """
    database.execute("CREATE TABLE counted (tokens, start, end, span)")
    rows = ((_tokens(span), *(span.during or (None, None)), msgspec.msgpack.encode(span)) for span in spans)
    database.executemany("INSERT INTO counted VALUES (?, ?, ?, ?)", rows)
    dropped, doubted = set(), set()
    earlier: deque[tuple[int, Span]] = deque(maxlen=_COMPARED_SPANS)
    shared = "SELECT tokens FROM counted WHERE tokens AND start GROUP BY tokens HAVING count(*) > 1"
    alike = f"SELECT rowid, span FROM counted WHERE start AND tokens IN ({shared}) ORDER BY tokens, start, end DESC"
    for row, packed in database.execute(alike):
        inner = _decode_span(packed)
        if twin := next((pair for pair in earlier if _are_twins(pair[1], inner)), None):
            earlier.remove(twin)
            if inner.library and twin[1].library:  # The one that knows more of the cache is kept.
                dropped.add(twin[0] if twin[1].calls[-1].input >= inner.calls[-1].input else row)
            else:
                doubted.add(row)
        else:
            earlier.append((row, inner))
    for row, packed in database.execute("SELECT rowid, span FROM counted ORDER BY rowid"):
        for call in () if row in dropped else _decode_span(packed).calls:
            yield replace(call, flags=call.flags | MAYBE_TWICE) if row in doubted else call


def _are_twins(outer: Span, inner: Span) -> bool:
    first, second = outer.calls[-1], inner.calls[-1]
    return (
        (outer.library != inner.library if outer.library and inner.library else outer.name != inner.name)
        and (first.prompt, first.output) == (second.prompt, second.output)
        and bool(outer.during and inner.during and inner.during[1] <= outer.during[1])
        and not (first.key and second.key)  # Their replies' ids then tell.
        and (first.model in second.model or second.model in first.model)
    )


def _counts(tree: _Tree, number: int, span: Span) -> bool:
    if tree.tokens[number]:
        return tree.verdicts[number] != _REPEATS and _tokens(span) == tree.tokens[number]
    return bool(span.calls[-1].flags & NO_COUNTS) and not tree.branches[number] and not tree.is_counted_above(number)


def _tokens(span: Span) -> int:
    return sum([call.prompt + call.output for call in span.calls]) if span.calls else 0
