"""Why the cost of a log may be too low or too high. Whatever bears on the bill is either priced or named here."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from loopcost.core.warnings import CostWarning
from loopcost.core.words import how_many
from loopcost.logs import calls
from loopcost.logs.calls import LoggedSession
from loopcost.logs.findings import Findings


class Doubt(Struct, frozen=True, kw_only=True):
    code: str
    words: str  # The braces take how many, as in "3 calls".
    noun: str = "call"


_OF_FLAGS = {
    calls.NO_OUTPUT: Doubt(code="missing_output", words="Only the prompt is priced for {} with no output count."),
    calls.OTHER_REGION: Doubt(code="regional_pricing", words="{} ran in a named region, which may cost more."),
    calls.MEDIA: Doubt(code="media_tokens", words="{} had audio, image or video tokens. They are priced as text."),
    calls.TOOL_FEE: Doubt(code="tool_fees", words="{} used a hosted tool whose fee is not counted."),
    calls.UNKNOWN_COUNTS: Doubt(code="unknown_counts", words="{} had a count that is not known, and is not priced."),
    calls.RUNNING_TOTAL: Doubt(
        code="summed_calls", words="In {}, the counts of the last turn are taken to include the others'.", noun="thread"
    ),
    calls.MAYBE_FREE: Doubt(
        code="refusal_may_be_free",
        words="The total has {} before any output, which may have been free.",
        noun="refusal",
    ),
    calls.MAYBE_TWICE: Doubt(
        code="may_count_twice", words="The total has {} whose counts may repeat those of others.", noun="span"
    ),
    calls.PARTS_NOT_LOGGED: Doubt(
        code="unknown_counts",
        words="The log does not say how much of {} was cached, or was thinking. The real cost may differ either way.",
    ),
}
_ANY_DOUBT = sum(_OF_FLAGS) | calls.PLACEHOLDER
_PLACEHOLDERS = Doubt(
    code="placeholder_output",
    words="In {}, many replies were logged as they began, before their output was counted.",
    noun="session",
)
_UNFINISHED = Doubt(code="unfinished_counts", words="The output count of {} seems to be from before the reply ended.")
_COMPACTED = Doubt(
    code="compaction_not_logged", words="In {}, the call that compacted the history is not logged.", noun="session"
)
SUM_PAST_A_TIER = Doubt(
    code="summed_calls", words="Base rates are used for {} of calls, some of which may have been long.", noun="sum"
)
LONG_WRITES = Doubt(
    code="long_cache_writes", words="{} used a 12-hour cache with no listed rate. The usual one stands in."
)
REGION_ASSUMED = Doubt(
    code="seller_price_assumed",
    words="{} went through Bedrock or Vertex AI, in a region that is not logged. Bedrock's regional price and "
    "Vertex AI's global one are assumed, and a region costs 10% more. Use --map to name another.",
)
_NOTES_OF_FORMATS = {
    "claude-code": "Claude Code bills some calls that it does not log, such as titles, recaps and permission checks. "
    "Its users have measured those at 9% to 15% of the bill.",
    "claude-code-events": "Claude Code's events do not give a cache write's lifetime. Five minutes is assumed.",
    "anthropic-console": "A row of the Console's export sums many calls, and counts as one call here.",
}
_DAYS_KEPT = 30
_DELETED = (
    f"Claude Code deletes transcripts after {_DAYS_KEPT} days, unless cleanupPeriodDays says otherwise. "
    "Earlier days may be incomplete."
)

# The warnings that mean that the real bill is likely higher, and those that mean that it may be lower.
_EITHER_WAY = {"unknown_counts", "seller_price_assumed", "time_of_day_prices"}
_TOO_LOW = _EITHER_WAY | {
    *("unpriced_model", "unreadable_lines", "files_passed_over", "missing_counts", "undated_calls_left_out"),
    *("placeholder_output", "unfinished_counts", "compaction_not_logged", "missing_output", "summed_calls"),
    *("regional_pricing", "media_tokens", "tool_fees", "long_cache_writes", "reported_cost_higher"),
    *("no_cache_write_price", "price_caveat", "regional_surcharge_unknown"),
}
_TOO_HIGH = _EITHER_WAY | {
    *("refusal_may_be_free", "may_count_twice", "reported_cost_lower", "no_cache_price", "cache_price_disputed")
}


class Caveats(Struct, frozen=True, kw_only=True):
    warnings: list[CostWarning]
    notes: list[str]  # What is true of every log of its kind, and so is no warning.

    @property
    def is_floor(self) -> bool:
        return lowers(warning.code for warning in self.warnings)

    @property
    def may_be_high(self) -> bool:
        return raises(warning.code for warning in self.warnings)


def lowers(codes: Iterable[str]) -> bool:
    """Whether these warnings make a total a floor."""
    return not _TOO_LOW.isdisjoint(codes)


def raises(codes: Iterable[str]) -> bool:
    return not _TOO_HIGH.isdisjoint(codes)


def has_placeholder_output(session: LoggedSession) -> bool:
    """A few unfinished counts are interrupted replies. In a log of first streamed counts, a large share of them are."""
    return 5 * len([call for call in session.calls if call.flags & calls.PLACEHOLDER]) >= len(session.calls)


def doubts_of(session: LoggedSession) -> Iterator[tuple[Doubt, int]]:
    """The warnings that the session earns, and how often."""
    if session.compacted:
        yield _COMPACTED, 1
    if flagged := [call.flags for call in session.calls if call.flags & _ANY_DOUBT]:
        for flags, times in Counter(flagged).items():
            yield from ((doubt, times) for flag, doubt in _OF_FLAGS.items() if flags & flag)
        if unfinished := sum(bool(flags & calls.PLACEHOLDER) for flags in flagged):
            yield (_PLACEHOLDERS, 1) if has_placeholder_output(session) else (_UNFINISHED, unfinished)


def warnings_of_doubts(doubts: Counter[Doubt], findings: Findings) -> list[CostWarning]:
    found = []
    for doubt, times in doubts.items():
        is_named = doubt is _OF_FLAGS[calls.UNKNOWN_COUNTS] and findings.unknown_count
        example = f" The first is {findings.unknown_count!r}." if is_named else ""
        found.append(CostWarning(code=doubt.code, message=doubt.words.format(how_many(times, doubt.noun)) + example))
    return found


def notes_of(findings: Findings, days_back: int) -> list[str]:
    notes = [note for name, note in _NOTES_OF_FORMATS.items() if name in findings.formats]
    return [*notes, _DELETED] if findings.from_claude_folder and days_back > _DAYS_KEPT else notes


def warnings_of_reading(findings: Findings) -> list[CostWarning]:
    """What was missed before it could become a call."""
    unreadable, files, left_out = findings.unreadable, findings.passed_over, findings.left_out
    uncounted = [
        ("The token counts of {} are not logged.", left_out.calls_without_counts, "call"),
        ("The logs lack {} that ran. Give the whole folder.", len(findings.missing_subagents()), "subagent"),
        ("In {}, a span counts more tokens than the spans below it.", findings.incomplete_traces, "trace"),
        ("The logs are pages of a longer list, and lack {} or more.", findings.missing_pages(), "page"),
    ]
    said = {
        "unreadable_lines": unreadable.count and unreadable.sentences("line"),
        "files_passed_over": files.count and files.sentences("file"),
        "missing_counts": " ".join(words.format(how_many(times, noun)) for words, times, noun in uncounted if times),
        "tool_fees": left_out.searches
        and f"Claude Code searched the web {how_many(left_out.searches, 'time')}. The fees and tokens are not logged.",
        "undated_calls_left_out": left_out.undated_calls
        and f"The period leaves out {how_many(left_out.undated_calls, 'call')} with no time.",
        "may_count_twice": "anthropic-console" in findings.formats
        and not findings.formats.isdisjoint({"claude-code", "claude-code-events"})
        and "The Console's export may include the calls of the other logs. Price them apart.",
    }
    return [CostWarning(code=code, message=message) for code, message in said.items() if message]
