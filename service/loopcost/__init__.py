"""Forecast what an AI agent will cost, as providers really bill it.

    import loopcost

    answer = loopcost.estimate({"model": "claude-sonnet-4-6", "session": {"preset": "claude-code"}})
    answer.cost  # a Decimal

The names in `__all__` are the whole public API, and they keep working in later releases. Every submodule is internal.
"""

from loopcost.core.refusals import Refusal
from loopcost.operations.advice.schema import Advice, AdviceRequest, Assumptions
from loopcost.operations.budget import Budget, BudgetRequest
from loopcost.operations.calibrate import Calibration
from loopcost.operations.compare.candidates import Filter
from loopcost.operations.compare.schema import CompareRequest, Comparison
from loopcost.operations.diff import Diff
from loopcost.operations.estimate.schema import Estimate
from loopcost.operations.forecast.schema import Forecast
from loopcost.operations.models import ModelList
from loopcost.operations.replay import Replay
from loopcost.operations.usage.schema import UsageReport
from loopcost.python_api import advice, budget, calibrate, compare, diff, estimate, forecast, models, replay, usage
from loopcost.scenario.schema import (
    Cache,
    Compact,
    InlineRates,
    Mask,
    MixEntry,
    Pause,
    PauseEvery,
    Requests,
    Restart,
    Scenario,
    Session,
    StatusLine,
    Subagent,
    Volume,
    Window,
)
from loopcost.scenario.terms import Currency, Terms

__all__ = [
    "Advice",
    "AdviceRequest",
    "Assumptions",
    "Budget",
    "BudgetRequest",
    "Cache",
    "Calibration",
    "Compact",
    "CompareRequest",
    "Comparison",
    "Currency",
    "Diff",
    "Estimate",
    "Filter",
    "Forecast",
    "InlineRates",
    "Mask",
    "MixEntry",
    "ModelList",
    "Pause",
    "PauseEvery",
    "Refusal",
    "Replay",
    "Requests",
    "Restart",
    "Scenario",
    "Session",
    "StatusLine",
    "Subagent",
    "Terms",
    "UsageReport",
    "Volume",
    "Window",
    "advice",
    "budget",
    "calibrate",
    "compare",
    "diff",
    "estimate",
    "forecast",
    "models",
    "replay",
    "usage",
]
