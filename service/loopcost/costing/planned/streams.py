"""Cost the streams of a scenario. A stream is a series of calls to one model, such as a session."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from loopcost.core.meters import CallColumns
from loopcost.core.warnings import CostWarning, distinct
from loopcost.costing.caching import cache_policy
from loopcost.costing.checks import Footprint, check_calls
from loopcost.costing.rates import RateResolver
from loopcost.prices.cache_rules import TWELVE_HOURS
from loopcost.prices.catalog import PriceSnapshot
from loopcost.prices.charges import Charge, price_tiers
from loopcost.prices.tariff import Tariff
from loopcost.scenario.model_kinds import UNKNOWN_MODEL, ModelKind, kind_of
from loopcost.scenario.presets import presets
from loopcost.scenario.schema import Cache, Compact, Requests, Scenario
from loopcost.simulation.prompts import Prompts, meter
from loopcost.simulation.session import Plan
from loopcost.simulation.status_line import Updates

PRESET_NOT_MEASURED = "preset_not_measured"
_REMEMBERED_ROWS = 100_000


class Stream(Struct, frozen=True, eq=False):
    """A series of calls to one model, and how many times the scenario makes it."""

    part: str
    field: str  # Where the request describes it.
    work: Plan | Updates | Requests
    cache: Cache | None
    tariff: Tariff | None  # None: the scenario's model.
    times: int
    preset: str | None = None


class StreamCosting:
    """Simulates, prices and checks streams at one request's rates. Each stream is simulated only once."""

    def __init__(self, prices: PriceSnapshot, scenario: Scenario) -> None:
        self.rates = RateResolver(prices, at=scenario.at, service_tier=scenario.service_tier, terms=scenario.terms)
        self._prompts: dict[Plan | Updates, Prompts] = {}
        self._rows = 0

    def prompts(self, work: Plan | Updates) -> Prompts:
        if (prompts := self._prompts.get(work)) is None:
            if self._rows > _REMEMBERED_ROWS:  # A search would otherwise hold every session that it tried.
                self._prompts, self._rows = {}, 0
            prompts = self._prompts[work] = work.prompts()
            self._rows += len(prompts.tokens)
        return prompts

    def calls(self, stream: Stream, tariff: Tariff) -> CallColumns:
        work = stream.work
        if isinstance(work, Requests):
            return CallColumns(
                prompt=[work.input_tokens],
                output=[work.output_tokens],
                cache_read=[work.cache_read_tokens],
                cache_write=[work.cache_write_tokens],
                repeats=[work.count],
            )
        return meter(self.prompts(work), cache_policy(stream.cache, tariff, stream.field))

    def charges(self, stream: Stream, tariff: Tariff) -> list[Charge]:
        """What the stream costs when it is made once."""
        return price_tiers(self.calls(stream, tariff).by_tier(tariff.thresholds), tariff)

    def footprint(self, stream: Stream) -> Footprint:
        work = stream.work
        if isinstance(work, Requests):
            reads, writes = work.cache_read_tokens > 0, work.cache_write_tokens > 0
            return Footprint(
                subject=stream.field,
                largest_prompt=work.input_tokens,
                largest_output=work.output_tokens,
                reads_cache=reads,
                writes_cache=writes,
                ignores_cache=work.count > 1 and not (reads or writes),
            )
        prompts = self.prompts(work)
        repeats_a_prompt = work.steps > 1 if isinstance(work, Plan) else work.count > 1 and not work.reads_notes
        return Footprint(
            subject=stream.field,
            largest_prompt=max(prompts.tokens, default=0),
            largest_output=max(prompts.output, default=0),
            steps=prompts if isinstance(work, Plan) else None,
            simulates_cache=stream.cache is not None,
            caches_for_12_hours=stream.cache is not None and stream.cache.ttl_seconds == TWELVE_HOURS,
            ignores_cache=stream.cache is None and repeats_a_prompt,
        )

    def warnings(self, streams: Iterable[Stream], tariff: Tariff) -> list[CostWarning]:
        found = list(self.rates.prices.warnings)
        for stream in streams:
            found += check_calls(stream.tariff or tariff, self.footprint(stream))
            found += check_plan(stream)
            found += check_preset(stream.preset, stream.tariff or tariff)
        return distinct(found)


def model_kind(tariff: Tariff) -> ModelKind:
    model = tariff.model
    return kind_of(model.provider, model.name, model.reasons) if model else UNKNOWN_MODEL


def check_preset(preset: str | None, tariff: Tariff) -> Iterator[CostWarning]:
    if preset and model_kind(tariff).family not in presets()[preset].measured_on:
        message = (
            f"The {preset} preset's tasks were not measured on a model like {tariff.id}. Any steps, sizes or hit rate "
            "that it fills in are inferred from other runs, and may be far off."
        )
        yield CostWarning(code=PRESET_NOT_MEASURED, message=message, model=tariff.id)


def check_plan(stream: Stream) -> Iterator[CostWarning]:
    """Warn of a session that is probably not what its author meant, on any model."""
    plan = stream.work
    if not isinstance(plan, Plan):
        return
    if late := [pause.before_step for pause in plan.pauses if pause.before_step > plan.steps]:
        message = f"{stream.field} ends at step {plan.steps}, so the pause before step {late[0]} never comes."
        yield CostWarning(code="pause_ignored", message=message)
    context = plan.context
    if isinstance(context, Compact) and plan.initial + context.summary_tokens >= context.trigger_tokens:
        message = (
            f"The initial prompt and the summary alone reach the trigger, so {stream.field} summarises "
            "before every step. Raise trigger_tokens."
        )
        yield CostWarning(code="compacts_every_step", message=message)
