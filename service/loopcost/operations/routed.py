"""What an operation is, and those that have a route. A cold start imports these, and not the whole registry."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from loopcost.core.limits import Limits
from loopcost.logs.selection import SelectedLogs
from loopcost.operations.advice import advise
from loopcost.operations.advice.schema import Advice, AdviceRequest
from loopcost.operations.budget import Budget, BudgetRequest, budget
from loopcost.operations.compare import compare
from loopcost.operations.compare.schema import CompareRequest, Comparison
from loopcost.operations.estimate import estimate
from loopcost.operations.estimate.schema import Estimate
from loopcost.operations.models import ModelList, ModelQuery, list_models
from loopcost.operations.usage import usage
from loopcost.operations.usage.schema import UsageReport, UsageRequest
from loopcost.prices.catalog import PriceSnapshot
from loopcost.scenario.schema import Scenario

_R = TypeVar("_R")
_A = TypeVar("_A")


class _Listed(Struct, Generic[_R, _A], frozen=True, kw_only=True):
    name: str  # Of its command, its Python function and its route.
    summary: str
    request_type: type[_R]
    answer_type: type[_A]
    http_methods: tuple[Literal["GET", "POST"], ...] = ()  # With none, it has no route.


class Operation(_Listed[_R, _A], frozen=True, kw_only=True):
    """A question that needs only its request and the prices."""

    run: Callable[[_R, PriceSnapshot, Limits], _A]


class LogOperation(_Listed[_R, _A], frozen=True, kw_only=True):
    """A question about logs, which the caller reads into a ledger."""

    run: Callable[[_R, PriceSnapshot, SelectedLogs, Limits], _A]
    of_newest_session: bool = False  # Only that session's files are read.


AnyOperation = Operation[Any, Any] | LogOperation[Any, Any]

ESTIMATE = Operation(
    name="estimate",
    summary="Price a scenario",
    request_type=Scenario,
    answer_type=Estimate,
    run=estimate,
    http_methods=("POST", "GET"),
)
COMPARE = Operation(
    name="compare",
    summary="Rank models by cost",
    request_type=CompareRequest,
    answer_type=Comparison,
    run=compare,
    http_methods=("POST", "GET"),
)
ADVICE = Operation(
    name="advice",
    summary="Rank ways to cut the cost",
    request_type=AdviceRequest,
    answer_type=Advice,
    run=advise,
    http_methods=("POST", "GET"),
)
BUDGET = Operation(
    name="budget",
    summary="Find what fits a budget",
    request_type=BudgetRequest,
    answer_type=Budget,
    run=budget,
    http_methods=("POST",),
)
USAGE = LogOperation(
    name="usage",
    summary="Price an agent's log",
    request_type=UsageRequest,
    answer_type=UsageReport,
    run=usage,
    http_methods=("POST",),
)
MODELS: Operation[ModelQuery, ModelList] = Operation(
    name="models",
    summary="Search the models",
    request_type=ModelQuery,
    answer_type=ModelList,
    run=lambda query, prices, _: list_models(query, prices),
    http_methods=("GET",),
)

ROUTED: tuple[AnyOperation, ...] = (ESTIMATE, COMPARE, ADVICE, BUDGET, USAGE, MODELS)
