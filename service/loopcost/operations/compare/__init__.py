"""One scenario over many models, each with its own cache rules and tiers."""

import heapq
from decimal import Decimal

from msgspec.structs import replace

from loopcost.core.limits import LOCAL_LIMITS, Limits
from loopcost.core.money import exact, saving_percent
from loopcost.core.refusals import Unpriceable
from loopcost.core.warnings import CostWarning, distinct
from loopcost.costing.checks import CACHE_NOT_MODELLED, EQUAL_TOKENS, WINDOW_UNKNOWN
from loopcost.costing.planned.range import RANGE_OVERFLOW
from loopcost.costing.planned.streams import PRESET_NOT_MEASURED, StreamCosting, model_kind
from loopcost.costing.planned.volume import at_volume, check_volume
from loopcost.costing.planned.workload import Workload
from loopcost.operations.answers import PricesUsed
from loopcost.operations.compare.candidates import Filter, Unpriced, from_catalog, from_list
from loopcost.operations.compare.costs import CostPerModel
from loopcost.operations.compare.schema import CompareRequest, Comparison, ComparisonRow, Reference
from loopcost.prices.catalog import PriceSnapshot
from loopcost.prices.tariff import Tariff
from loopcost.scenario.model_kinds import UNKNOWN_MODEL, ModelKind

_ROWS_IN_A_PASS = 4  # Pricing the ranges of this many rows is about as much work as simulating the scenario once.
# A row lists only the codes of its warnings. These are explained once, for all rows.
_SHARED_WARNINGS = (
    CostWarning(
        code=CACHE_NOT_MODELLED,
        message=(
            "Some of these models have a cache price, and the scenario ignores it. The real bill of an agent that "
            "caches is often 3 to 5 times lower, and the order may change."
        ),
    ),
    CostWarning(
        code=WINDOW_UNKNOWN,
        message=(
            "The prompts are large, and some of these models list no context window. filter.min_context_window "
            "keeps only those that are known to fit."
        ),
    ),
    CostWarning(
        code=PRESET_NOT_MEASURED,
        message=(
            "The preset's tasks were not measured on some of these models. Their sizes and hit rate are "
            "taken from other runs, and may be far off."
        ),
    ),
    CostWarning(
        code=RANGE_OVERFLOW,
        message="On some of these models, the median session fits the context window and a long one does not.",
    ),
)


@exact
def compare(request: CompareRequest, prices: PriceSnapshot, limits: Limits = LOCAL_LIMITS) -> Comparison:
    costing = StreamCosting(prices, request)
    workload = Workload(request, costing, None)
    if request.models is None:
        candidates = from_catalog(request.filter or Filter(), costing.rates)
    else:
        candidates = from_list(request.models, costing.rates)
    table = _Table(request, costing, workload)
    table.check_work(list(candidates.tariffs.values()), limits)

    ranked, unpriced = [], candidates.unpriced
    for name, tariff in candidates.tariffs.items():
        costs = table.costs_on(tariff)
        try:
            ranked.append((costs.fits(tariff) is False, costs.cost(tariff), name, tariff))
        except Unpriceable as refusal:
            unpriced.append(Unpriced.because(name, refusal))
    shown = heapq.nsmallest(request.limit, ranked)  # Names are unique, so tariffs are never compared.
    tariffs = [tariff for *_, tariff in shown]
    rows = [table.row(name, tariff, cost) for _, cost, name, tariff in shown]

    warnings = [*check_volume(request), *prices.warnings, *candidates.warnings, *table.warnings]
    warnings += [warning for tariff in tariffs for warning in tariff.warnings]
    warnings += [shared for shared in _SHARED_WARNINGS if any(shared.code in row.warnings for row in rows)]
    if len(ranked) > 1:
        warnings.append(EQUAL_TOKENS)
    return Comparison(
        currency=costing.rates.currency,
        total=len(ranked),
        results=rows,
        unpriced_total=len(unpriced),
        unpriced=unpriced[: request.limit],
        prices=PricesUsed.by(costing.rates, tariffs),
        scenario=replace(workload.scenario, model=None),
        warnings=distinct(warnings),
    )


class _Table:
    """The rows of a comparison. A preset gives each kind of model a workload of its own."""

    def __init__(self, request: CompareRequest, costing: StreamCosting, workload: Workload) -> None:
        self._request, self._costing, self._workload = request, costing, workload
        self._catalog = costing.rates.prices.catalog
        self._has_preset = any(stream.preset for stream in workload.streams if stream.tariff is None)
        self._costs: dict[ModelKind, CostPerModel] = {}
        self.warnings: list[CostWarning] = []

    def check_work(self, tariffs: list[Tariff], limits: Limits) -> None:
        references = [self._reference(name) for t in tariffs if t.model for name in t.model.compare_to]
        is_cached = any(stream.cache for stream in self._workload.streams if stream.tariff is None)
        groups = {
            (self._has_preset and model_kind(tariff), is_cached and tariff.cache, tariff.thresholds)
            for tariff in (*tariffs, *references)
            if tariff
        }
        passes = 4 + len(groups)
        if self._workload.guesses:
            passes += (min(self._request.limit, len(tariffs)) + len(references)) // _ROWS_IN_A_PASS
        self._workload.check_work(limits, passes, ", or compare fewer models", range_passes=passes)

    def costs_on(self, tariff: Tariff) -> CostPerModel:
        kind = model_kind(tariff) if self._has_preset else UNKNOWN_MODEL
        if (costs := self._costs.get(kind)) is None:
            workload = Workload(self._request, self._costing, None, kind) if self._has_preset else self._workload
            costs = self._costs[kind] = CostPerModel(self._costing, workload)
            self.warnings += costs.warnings
        return costs

    def row(self, name: str, tariff: Tariff, cost: Decimal) -> ComparisonRow:
        model, costs = tariff.model, self.costs_on(tariff)
        per_day, per_month = at_volume(cost, self._request)
        return ComparisonRow(
            model=name,
            title=model.display_name if model else name,
            seller=self._catalog.provider(model).name if model else None,
            cost=cost,
            list_cost=costs.list_cost(tariff),
            per_day=per_day,
            per_month=per_month,
            range=costs.range(tariff),
            rates=tariff.rates[0],
            as_of=self._catalog.as_of(model, self._costing.rates.day) if model else None,
            fits_context=costs.fits(tariff),
            context_window=model.context_window if model else None,
            references=[self._against(other, cost) for other in (model.compare_to if model else ())],
            warnings=costs.warning_codes(tariff),
        )

    def _reference(self, name: str) -> Tariff | None:
        listing = self._catalog.lookup(name)
        try:
            return self._costing.rates.tariff_of(listing) if listing else None
        except Unpriceable:
            return None

    def _against(self, name: str, cost: Decimal) -> Reference:
        tariff = self._reference(name)
        try:
            theirs = self.costs_on(tariff).cost(tariff) if tariff else None
        except Unpriceable:
            theirs = None
        if tariff is None or tariff.model is None or theirs is None:
            return Reference(
                model=name,
                title=name,
                seller=None,
                cost=None,
                per_month=None,
                saving_percent=None,
                fits_context=None,
                warnings=[],
            )
        costs = self.costs_on(tariff)
        self.warnings += tariff.warnings
        return Reference(
            model=tariff.id,
            title=tariff.model.display_name,
            seller=self._catalog.provider(tariff.model).name,
            cost=theirs,
            per_month=at_volume(theirs, self._request)[1],
            range=costs.range(tariff),
            saving_percent=saving_percent(theirs, cost),
            fits_context=costs.fits(tariff),
            warnings=costs.warning_codes(tariff),
        )
