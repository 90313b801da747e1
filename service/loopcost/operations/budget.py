"""How many steps, runs or users fit a budget."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import UNSET
from msgspec.structs import replace

from loopcost.core.currencies import for_people
from loopcost.core.fields import Answer, Money, check_decimal, decimal_input, doc, unit
from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import ZERO, exact
from loopcost.core.refusals import Invalid
from loopcost.core.warnings import CostWarning
from loopcost.costing.planned.range import check_range, range_of
from loopcost.costing.planned.streams import StreamCosting
from loopcost.costing.planned.volume import at_volume, check_volume, sessions_in_a_run
from loopcost.costing.planned.workload import Workload
from loopcost.operations.answers import CurrencyCode, ListCost, PricesUsed, Warnings
from loopcost.prices.catalog import PriceSnapshot
from loopcost.prices.charges import total
from loopcost.prices.tariff import Tariff
from loopcost.scenario.model_kinds import UNKNOWN_MODEL
from loopcost.scenario.presets import filled_in
from loopcost.scenario.schema import FREQUENCIES, MAX_COUNT, MAX_STEPS, Scenario, Volume
from loopcost.simulation.session import Plan, plan_of
from loopcost.simulation.status_line import plan_status_line

SolveFor = Literal["steps", "per_day", "per_month", "users"]
COUNTS_MEDIAN = "budget_counts_median"
_MAX_BUDGET = 10**12
_ONE = {"steps": "one step", "per_day": "one run a day", "per_month": "one run a month", "users": "one user"}
_PASSES = 2 * (MAX_STEPS.bit_length() + 4)
_MAX_LATER_WORK = 300_000
# With front_load, one more step can move the summaries and lower the cost. The search allows for this much.
_MOST_OVERSHOOT = Decimal("1.25")
_WHOLE_MIX = CostWarning(
    code="volume_multiplies_mix",
    message="A run is the whole mix, with all of its sessions. sessions_per_month counts single sessions.",
)


class BudgetRequest(Scenario, frozen=True, kw_only=True):
    """A scenario, a budget and what to solve for. The scenario may leave that field out."""

    budget: Annotated[
        Decimal,
        decimal_input("the answer's currency", 0, _MAX_BUDGET),
        doc("For `steps`, the budget of one run. Otherwise, that of a month.", "5"),
    ]
    solve_for: Annotated[SolveFor, doc("`session.steps`, or that field of `volume`.", "steps")]

    def __post_init__(self) -> None:
        check_decimal("budget", self.budget, 0, _MAX_BUDGET)


class Budget(Answer, frozen=True, kw_only=True):
    """The most that fits."""

    currency: CurrencyCode
    solve_for: Annotated[SolveFor, doc("What was solved for.", "steps")]
    value: Annotated[int, unit("steps, runs or users"), doc("The largest that fits: 0 if none does.", 112)]
    value_at_mean: Annotated[
        Annotated[int, unit("runs or users")] | None,
        doc("Where the steps are a guess, `value` counts median sessions. This many fit at the mean.", 64),
    ] = None
    runs_per_month: Annotated[
        Annotated[int, unit("runs")] | None,
        doc("For `per_day`: the runs a month that fit for each user, at the mean where the steps are a guess.", 13),
    ] = None
    sessions_per_month: Annotated[
        Annotated[int, unit("sessions")] | None,
        doc("For `per_day` and `per_month` with a `mix`: the single sessions a month that fit for each user.", 2),
    ] = None
    cost: Annotated[Money, doc("Its cost: of one run for `steps`, otherwise of a month.", "4.97")]
    list_cost: ListCost
    next_cost: Annotated[Money | None, doc("The cost of one more. `null` at the field's limit.", "5.05")]
    scenario: Annotated[Scenario | None, doc("The scenario with that value. `null` if none fits.")]
    prices: Annotated[PricesUsed, doc("The prices used.")]
    warnings: Warnings


@exact
def budget(request: BudgetRequest, prices: PriceSnapshot, limits: Limits = LOCAL_LIMITS) -> Budget:
    costing = StreamCosting(prices, request)
    tariff = costing.rates.tariff(request.model)

    def workload(value: int) -> Workload:
        return Workload(_with_value(request, value), costing, tariff)

    first = workload(1)
    if request.solve_for == "steps":
        limit = bisect_right(range(1, MAX_STEPS + 1), False, key=lambda steps: _too_long(request, steps))
        workload(limit).check_work(limits, _PASSES)

        def cost(value: int) -> Decimal:
            return workload(value).cost(tariff)

    else:
        limit = MAX_COUNT
        first.check_work(limits, 4, range_passes=4)
        run = first.cost(tariff)

        def cost(value: int) -> Decimal:
            return at_volume(run, _with_value(request, value))[1] or ZERO

    value = bisect_right(range(1, limit + 1), request.budget, key=cost)
    if request.solve_for == "steps":
        value = max([value, *_later_fits(map(workload, range(value + 2, limit + 1)), tariff, request.budget)])
    found = workload(max(value, 1))
    next_cost = cost(value + 1) if value < limit else None
    currency = costing.rates.currency
    warnings = [*check_volume(found.scenario), *costing.warnings(found.streams, tariff)]
    value_at_mean = None
    if request.solve_for != "steps" and first.guesses:
        value_at_mean = _fitting(request.budget, _mean_month(first, costing, tariff))
        warnings += check_range(first, costing, tariff)
        if value_at_mean != value:
            message = (
                f"{value:,} fit if every session is the median one. A few long sessions raise the mean, and at the "
                f"mean {value_at_mean:,} fit."
            )
            warnings.append(CostWarning(code=COUNTS_MEDIAN, message=message))
    runs_per_month, sessions_per_month = _fitting_a_month(request, costing, tariff)
    if sessions_per_month is not None:
        warnings = [_WHOLE_MIX if warning.code == _WHOLE_MIX.code else warning for warning in warnings]
    if next_cost is None:
        warnings.append(
            CostWarning(code="limit_reached", message=f"The budget covers {limit:,}, the most that can be priced.")
        )
    elif not value:
        given, needed = for_people(request.budget, currency), for_people(next_cost, currency)
        message = f"{given} is too little: {_ONE[request.solve_for]} costs {needed}."
        warnings.append(CostWarning(code="budget_too_small", message=message))
    list_cost = found.list_cost(tariff)
    if request.solve_for != "steps":
        list_cost = at_volume(list_cost, found.scenario)[1] or ZERO
    spent, scenario = (cost(value), found.scenario) if value else (ZERO, None)
    return Budget(
        currency=currency,
        solve_for=request.solve_for,
        value=value,
        value_at_mean=value_at_mean,
        runs_per_month=runs_per_month,
        sessions_per_month=sessions_per_month,
        cost=spent,
        list_cost=list_cost if value else ZERO,
        next_cost=next_cost,
        scenario=scenario,
        prices=PricesUsed.by(costing.rates, found.tariffs(tariff)),
        warnings=warnings,
    )


def _fitting_a_month(request: BudgetRequest, costing: StreamCosting, tariff: Tariff) -> tuple[int | None, int | None]:
    """The runs a month that fit, where runs a day were asked for; and the single sessions, where a run is a mix."""
    if request.solve_for not in ("per_day", "per_month"):
        return None, None
    monthly = Workload(_with_value(replace(request, solve_for="per_month"), 1), costing, tariff)
    run, sessions = _mean_month(monthly, costing, tariff), sessions_in_a_run(request)
    return (
        _fitting(request.budget, run) if request.solve_for == "per_day" else None,
        _fitting(request.budget * sessions, run) if sessions > 1 else None,
    )


def _mean_month(workload: Workload, costing: StreamCosting, tariff: Tariff) -> Decimal:
    spread = range_of(workload, lambda stream: total(costing.charges(stream, stream.tariff or tariff)))
    return (spread.mean_per_month if spread else at_volume(workload.cost(tariff), workload.scenario)[1]) or ZERO


def _fitting(budget: Decimal, each: Decimal) -> int:
    return min(int(budget // each), MAX_COUNT) if each else MAX_COUNT


def _later_fits(longer: Iterable[Workload], tariff: Tariff, budget: Decimal) -> Iterator[int]:
    """More steps can cost less: a status line may then read a shorter prompt, and a bend moves the summaries."""
    work = 0
    for workload in longer:
        session, line = workload.main.session, workload.main.status_line
        work += workload.work
        if session is None or not isinstance(plan := session.work, Plan) or work > _MAX_LATER_WORK:
            return
        steady = workload.cost_of([stream for stream in workload.streams if stream is not line], tariff)
        if steady > budget * (_MOST_OVERSHOOT if plan.front_load else 1):
            return
        if steady + workload.cost_of([line] if line else [], tariff) <= budget:
            yield plan.steps


def _with_value(request: BudgetRequest, value: int) -> Scenario:
    volume = request.volume or Volume()
    if request.solve_for == "users":
        return replace(request, volume=replace(volume, users=value))
    if request.solve_for != "steps":
        frequencies = dict.fromkeys(FREQUENCIES, UNSET) | {request.solve_for: value}
        return replace(request, volume=replace(volume, **frequencies))
    if request.session is None:
        raise Invalid("missing_field", "Add a session: solve_for is steps, which are a session's.", "session")
    return replace(request, session=replace(request.session, steps=value, steps_range=None))


def _too_long(request: BudgetRequest, steps: int) -> bool:
    """A status line that lasts as long as its session may reach its own limit first."""
    session = _with_value(request, steps).session
    if session is None or request.status_line is None:
        return False
    try:
        plan = plan_of(filled_in(session, UNKNOWN_MODEL, "session"), "session")
        plan_status_line(request.status_line, plan, "status_line")
    except Invalid:
        return True
    return False
