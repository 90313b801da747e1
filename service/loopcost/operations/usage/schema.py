"""The answer of `/usage`."""

from datetime import datetime
from typing import Annotated

from loopcost.core.fields import Answer, Dollars, Money, Percent, doc, unit
from loopcost.costing.bill import Line, TokensByMeter
from loopcost.costing.logged.unpriced import CallCount, UnpricedCalls
from loopcost.operations.answers import CurrencyCode, ListCost, PricesUsed, Warnings
from loopcost.operations.log_request import LogRequest
from loopcost.operations.usage.groups import Grouping

Floor = Annotated[bool, doc("Whether the real bill is likely higher. The warnings say why.", False)]
MayBeHigh = Annotated[bool, doc("Whether the real bill may be lower. The warnings say why.", False)]
ReportedCost = Annotated[
    Dollars | None,
    doc(
        "The log's own figure, for the calls that have one: in US dollars, whatever the terms. `null` if none has.",
        "0.52",
    ),
]


class UsageRequest(LogRequest, frozen=True, kw_only=True):
    """`model` prices every call as that model, with its tokens as logged."""

    by: Grouping | None = None


class Spend(Answer, frozen=True):
    """The calls that could be priced."""

    cost: Annotated[Money, doc("Their cost, at the prices of their day.", "0.5000895")]
    calls: Annotated[CallCount, doc("How many there are.", 15)]
    tokens: Annotated[TokensByMeter, doc("Their tokens.")]
    reread_cost: Annotated[Money, doc("What went on prompt tokens that had been sent before.", "0.29")]
    reread_percent: Annotated[Percent, doc("The same, as a share of the cost.", "58.0")]
    cache_miss_cost: Annotated[Money, doc("What a cache that never missed would have saved.", "0.17")]


class ModelSpend(Spend, frozen=True):
    """The calls to one model."""

    model: Annotated[str, doc("The model.", "anthropic:claude-sonnet-4-5")]


class SessionSpend(Spend, frozen=True):
    """One session, with its subagents."""

    session: Annotated[str, doc("Its id, or the name of its file.", "dc3223221bae")]
    started_at: Annotated[datetime | None, doc("The time of its first call.", "2026-09-01T12:00:00Z")]
    models: Annotated[list[str], doc("The models that it called.", ["anthropic:claude-sonnet-4-5"])]
    unpriced_calls: Annotated[CallCount, doc("Its calls that are left out of the cost.", 0)]
    is_floor: Floor
    may_be_high: MayBeHigh
    reported_cost: ReportedCost


class GroupSpend(Spend, frozen=True):
    """The calls of one day, week, month, project or user."""

    key: Annotated[
        str,
        doc(
            "The day, a week's Monday, the month as `2026-09`, or `undated`. Or the project or the user, which is "
            "empty where the log names none.",
            "2026-09-01",
        ),
    ]
    unpriced_calls: Annotated[CallCount, doc("Its calls that are left out of the cost.", 0)]
    is_floor: Floor


class UsageReport(Spend, frozen=True):
    """What logged calls cost."""

    currency: CurrencyCode
    list_cost: ListCost
    reported_cost: ReportedCost
    is_floor: Floor
    may_be_high: MayBeHigh
    groups: Annotated[
        list[GroupSpend], doc("With `by`: in the order of time, or else the costliest first. They sum to `cost`.")
    ]
    by_model: Annotated[list[ModelSpend], doc("By model, costliest first.")]
    sessions: Annotated[int, unit("sessions"), doc("How many sessions there are.", 1)]
    by_session: Annotated[list[SessionSpend], doc("By session, costliest first: over HTTP, at most 1,000.")]
    unpriced: Annotated[list[UnpricedCalls], doc("What could not be priced.")]
    unreadable_lines: Annotated[int, unit("lines"), doc("How many lines could not be read.", 0)]
    lines: Annotated[list[Line], doc("The bill. The lines sum exactly to `cost`.")]
    prices: Annotated[PricesUsed, doc("The table used. `at` is the day given to calls that have no time.")]
    notes: Annotated[
        list[str],
        doc(
            "What holds for every log of this kind, in English.", ["Claude Code bills some calls that it does not log."]
        ),
    ]
    warnings: Warnings
