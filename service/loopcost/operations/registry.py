"""The list of operations. The command line and the Python API have them all, and HTTP has those of `routed`."""

from loopcost.operations.calibrate import CalibrateRequest, Calibration, calibrate
from loopcost.operations.diff import Diff, DiffRequest, diff
from loopcost.operations.forecast import forecast
from loopcost.operations.forecast.schema import Forecast, ForecastRequest
from loopcost.operations.log_advice import LogAdvice, LogAdviceRequest, advise_on_logs
from loopcost.operations.log_request import LogRequest
from loopcost.operations.now import Now, now
from loopcost.operations.replay import Replay, ReplayRequest, replay
from loopcost.operations.routed import ADVICE as ADVICE
from loopcost.operations.routed import BUDGET as BUDGET
from loopcost.operations.routed import COMPARE as COMPARE
from loopcost.operations.routed import ESTIMATE as ESTIMATE
from loopcost.operations.routed import MODELS as MODELS
from loopcost.operations.routed import USAGE as USAGE
from loopcost.operations.routed import AnyOperation
from loopcost.operations.routed import LogOperation as LogOperation
from loopcost.operations.routed import Operation as Operation

DIFF = Operation(
    name="diff", summary="Show how a change moves the cost", request_type=DiffRequest, answer_type=Diff, run=diff
)
REPLAY = LogOperation(
    name="replay", summary="Price logs another way", request_type=ReplayRequest, answer_type=Replay, run=replay
)
CALIBRATE = LogOperation(
    name="calibrate",
    summary="Turn logs into a scenario",
    request_type=CalibrateRequest,
    answer_type=Calibration,
    run=calibrate,
)
FORECAST = LogOperation(
    name="forecast",
    summary="Forecast a budget from logs",
    request_type=ForecastRequest,
    answer_type=Forecast,
    run=forecast,
)
NOW = LogOperation(
    name="now",
    summary="Price the session that is under way",
    request_type=LogRequest,
    answer_type=Now,
    run=now,
    of_newest_session=True,
)
# It shares the command and the function of ADVICE, so the list below leaves it out.
LOG_ADVICE = LogOperation(
    name="advice",
    summary="Rank ways to cut the cost of logs",
    request_type=LogAdviceRequest,
    answer_type=LogAdvice,
    run=advise_on_logs,
)

OPERATIONS: tuple[AnyOperation, ...] = (
    ESTIMATE,
    COMPARE,
    ADVICE,
    BUDGET,
    DIFF,
    USAGE,
    REPLAY,
    CALIBRATE,
    FORECAST,
    NOW,
    MODELS,
)
