"""Break a scenario into streams of calls, filling in what it leaves out."""

from decimal import Decimal

from msgspec import UNSET, Struct
from msgspec.structs import replace

from loopcost.core.limits import Limits
from loopcost.core.money import ZERO, to_json
from loopcost.core.refusals import Invalid, TooLarge
from loopcost.costing.caching import EVERY_HIT, lifetime
from loopcost.costing.planned.streams import Stream, StreamCosting, model_kind
from loopcost.prices.charges import list_total, total
from loopcost.prices.tariff import Tariff
from loopcost.scenario.model_kinds import UNKNOWN_MODEL, ModelKind
from loopcost.scenario.presets import filled_in, growth_at
from loopcost.scenario.schema import (
    Cache,
    Compact,
    ModelChoice,
    Restart,
    Scenario,
    Session,
    StatusLine,
    Subagent,
)
from loopcost.simulation.session import Plan, plan_of
from loopcost.simulation.status_line import Updates, plan_status_line

# Work is counted in simulated calls. Setting up a stream takes about as long as this many.
_WORK_OF_A_STREAM = 100


class Agent(Struct, frozen=True):
    """The streams of the main agent or of a subagent. Only one source of its status line is paid for."""

    session: Stream | None = None
    history: Stream | None = None
    notes: Stream | None = None
    status_line: Stream | None = None


class Guess(Struct, frozen=True, kw_only=True):
    """A stream whose steps are not known, at their 10th and 90th percentile."""

    few: Stream
    many: Stream
    size_spread: Decimal | None = None


class Workload:
    """A scenario, ready to price.

    Without a `tariff`, its model is left open for a comparison, and presets are filled in for models of one `kind`.
    """

    def __init__(
        self, scenario: Scenario, costing: StreamCosting, tariff: Tariff | None, kind: ModelKind = UNKNOWN_MODEL
    ) -> None:
        self._kind = kind
        self._costing = costing
        self._tariff = tariff
        self.streams: list[Stream] = []  # Those that count in the total.
        self.guesses: dict[Stream, Guess] = {}
        self.mix: list[list[Stream]] = []  # Each kind of session, with the entries that are more of its work.
        self.subagents: list[Agent] = []
        self.requests: Stream | None = None

        self.main, (main_session, main_line) = self._agent(scenario.session, scenario.status_line, "", None, 1)
        if scenario.requests:
            self.requests = Stream(
                part="requests", field="requests", work=scenario.requests, cache=None, tariff=None, times=1
            )
            self.streams.append(self.requests)
        subagents = []
        for index, given in enumerate(scenario.subagents):
            own, model = self._model(given.model, f"subagents[{index}].model")
            agent, (own_session, line) = self._agent(
                given.session, given.status_line, f"subagents[{index}].", own, given.count
            )
            self.subagents.append(agent)
            subagents.append(Subagent(count=given.count, model=model, session=own_session, status_line=line))
        mix = []
        for index, entry in enumerate(scenario.mix):
            own, model = self._model(entry.model if tariff else None, f"mix[{index}].model")
            stream, session = self._session(entry.session, "mix", f"mix[{index}].session", own, entry.count)
            if not entry.same_session:
                self.mix.append([])
            elif not self.mix:
                detail = "The first entry of a mix has no session above it. Leave out same_session."
                raise Invalid("invalid_field", detail, "mix[0].same_session")
            self.mix[-1].append(stream)
            mix.append(replace(entry, session=session, model=model))
        if not self.streams:
            detail = "Describe some work: add a session, status_line, requests, subagents or mix."
            raise Invalid("missing_field", detail, "session")

        # Posting this gives the same answer, whatever the day and the current table.
        self.scenario = Scenario(
            model=tariff.id if tariff and tariff.model else scenario.model,
            session=main_session,
            status_line=main_line,
            requests=scenario.requests,
            subagents=tuple(subagents),
            mix=tuple(mix),
            volume=scenario.volume,
            terms=scenario.terms,
            service_tier=costing.rates.service_tier,
            at=costing.rates.at_text,
            price_table=costing.rates.prices.catalog.version,
            include_steps=scenario.include_steps,
        )

    def tariffs(self, tariff: Tariff) -> list[Tariff]:
        return [stream.tariff or tariff for stream in self.streams]

    def list_cost(self, tariff: Tariff) -> Decimal:
        return sum((list_total(self._costing.charges(s, s.tariff or tariff)) * s.times for s in self.streams), ZERO)

    def cost(self, tariff: Tariff) -> Decimal:
        return self.cost_of(self.streams, tariff)

    def cost_of(self, streams: list[Stream], tariff: Tariff) -> Decimal:
        return sum((total(self._costing.charges(s, s.tariff or tariff)) * s.times for s in streams), ZERO)

    @property
    def work(self) -> int:
        return sum(_WORK_OF_A_STREAM + _rows(stream) for stream in self.streams)

    @property
    def range_work(self) -> int:
        return sum(2 * _WORK_OF_A_STREAM + _rows(guess.few) + _rows(guess.many) for guess in self.guesses.values())

    def check_work(self, limits: Limits, passes: int, or_else: str = "", *, range_passes: int = 0) -> None:
        """Refuse, before any of it is done, work that would take too long."""
        # The answer echoes the scenario, and posting that again must not be refused.
        limits.check_scenario_size(len(to_json(self.scenario)), ", with its defaults filled in")
        work = passes * self.work + range_passes * self.range_work
        if work > limits.work:
            detail = (
                f"This needs about {work:,} simulated calls, and the limit is {limits.work:,}. "
                f"Send fewer steps, or fewer entries in mix and subagents{or_else}."
            )
            raise TooLarge("too_much_work", detail, max(self.streams, key=_rows).field)

    def _model(self, choice: ModelChoice | None, field: str) -> tuple[Tariff | None, ModelChoice | None]:
        if choice is None:
            return None, None
        tariff = self._costing.rates.tariff(choice, field)
        return tariff, tariff.id if tariff.model else choice

    def _agent(
        self, session: Session | None, line: StatusLine | None, prefix: str, own: Tariff | None, times: int
    ) -> tuple[Agent, tuple[Session | None, StatusLine | None]]:
        stream = None
        if session is not None:
            stream, session = self._session(
                session, "subagents" if prefix else "session", f"{prefix}session", own, times
            )
        if line is None:
            return Agent(session=stream), (session, None)
        part, field = "subagents" if prefix else "status_line", f"{prefix}status_line"
        plan = plan_status_line(line, _plan(stream), field)
        notes_tariff, notes_model = self._model(line.notes_model, f"{field}.notes_model")
        history = (
            Stream(part=part, field=field, work=plan.history, cache=line.cache, tariff=own, times=times)
            if plan.history
            else None
        )
        notes = (
            Stream(part=part, field=field, work=plan.notes, cache=None, tariff=notes_tariff or own, times=times)
            if plan.notes
            else None
        )
        paid = history if plan.source == "history" else notes
        self.streams += [paid] if paid else []
        if paid and stream and (guess := self.guesses.get(stream)):
            self.guesses[paid] = Guess(few=_beside(guess.few, paid, line), many=_beside(guess.many, paid, line))
        cache = self._cache(line.cache, own, field) if line.cache else None
        return Agent(session=stream, history=history, notes=notes, status_line=paid), (
            session,
            replace(plan.filled, notes_model=notes_model, cache=cache),
        )

    def _session(
        self, session: Session, part: str, field: str, own: Tariff | None, times: int
    ) -> tuple[Stream, Session]:
        given, tariff = session, own or self._tariff
        session = filled_in(given, model_kind(tariff) if tariff else self._kind, field)
        plan = plan_of(session, field)
        cache = None if session.cache is UNSET else session.cache
        stream = Stream(part=part, field=field, work=plan, cache=cache, tariff=own, times=times, preset=given.preset)
        self.streams.append(stream)
        if session.steps_range:
            few, many = (
                replace(stream, work=replace(plan, steps=steps, added=growth_at(steps, session) or 0))
                for steps in session.steps_range
            )
            self.guesses[stream] = Guess(few=few, many=many, size_spread=session.size_spread)
        if given.preset and tariff is None:  # Each model of a comparison fills in its own part of the preset.
            return stream, replace(filled_in(given, None, field), seconds_per_step=plan.seconds_per_step)
        filled = self._cache(cache, own, field) if cache else session.cache
        return stream, replace(session, seconds_per_step=plan.seconds_per_step, cache=filled)

    def _cache(self, cache: Cache, own: Tariff | None, field: str) -> Cache:
        tariff = own or self._tariff
        ttl = lifetime(cache, tariff, field) if tariff else cache.ttl_seconds
        return replace(cache, ttl_seconds=ttl, hit_rate=EVERY_HIT if cache.hit_rate is None else cache.hit_rate)


def _plan(stream: Stream | None) -> Plan | None:
    return stream.work if stream and isinstance(stream.work, Plan) else None


def _beside(session: Stream, status_line: Stream, line: StatusLine) -> Stream:
    """The same status line beside a shorter or a longer session."""
    plan = plan_status_line(line, _plan(session), status_line.field)
    return replace(status_line, work=plan.history if plan.source == "history" else plan.notes)


def _rows(stream: Stream) -> int:
    work = stream.work
    if isinstance(work, Updates) and isinstance(work.reads, Plan):
        return 3 * work.reads.steps
    if isinstance(work, Plan):
        return work.steps * (2 if isinstance(work.context, Compact | Restart) else 1)
    return 1
