"""Break a scenario into streams of calls, filling in what it leaves out."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import replace

from loopcost.core.limits import Limits
from loopcost.core.money import to_json
from loopcost.core.refusals import Invalid, TooLarge
from loopcost.costing.caching import EVERY_HIT, lifetime
from loopcost.costing.checks import fits
from loopcost.costing.planned.lengths import Lengths
from loopcost.costing.planned.outcomes import simulated_calls
from loopcost.costing.planned.streams import Stream, StreamCosting, model_kind
from loopcost.prices.tariff import Tariff
from loopcost.scenario.model_kinds import UNKNOWN_MODEL, ModelKind
from loopcost.scenario.presets import filled_in
from loopcost.scenario.schema import MAX_UPDATES, Cache, MixEntry, ModelChoice, Scenario, Session, StatusLine, Subagent
from loopcost.simulation.session import Plan, plan_of
from loopcost.simulation.status_line import Updates, plan_status_line

_PASSES_OF_AN_ANSWER = 4
_Holder = TypeVar("_Holder", Scenario, Subagent, MixEntry)


class Agent(Struct, frozen=True):
    """The streams of the main agent or of a subagent. Only one source of its status line is paid for."""

    session: Stream | None = None
    history: Stream | None = None
    notes: Stream | None = None
    status_line: Stream | None = None


class Workload:
    """A scenario, ready to price.

    Without a `tariff`, its model is left open for a comparison, and presets are filled in for models of one `kind`.
    """

    def __init__(
        self, scenario: Scenario, costing: StreamCosting, tariff: Tariff | None, kind: ModelKind = UNKNOWN_MODEL
    ) -> None:
        self._kind = kind
        self.costing = costing
        self._tariff = tariff
        self.streams: list[Stream] = []  # Those that count in the total.
        self.mix: list[list[Stream]] = []  # Each kind of session, with the entries that are more of its work.
        self.subagents: list[Agent] = []
        self.requests: Stream | None = None

        self.main, (main_session, main_line) = self._agent(scenario.session, scenario.status_line, "", None, 1)
        if scenario.requests:
            self.requests = Stream(part="requests", field="requests", work=scenario.requests)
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
            model=costing.rates.echo(scenario.model, tariff) if tariff and scenario.model else scenario.model,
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

    @property
    def work(self) -> int:
        """The calls that it takes to simulate every session of a quote once."""
        return sum(map(simulated_calls, self.streams))

    @property
    def work_of_an_answer(self) -> int:
        """Simulating, pricing and checking the limits each go over every call. A cap is also priced without it."""
        return _PASSES_OF_AN_ANSWER * sum(simulated_calls(s) * (2 if s.has_cap else 1) for s in self.streams)

    def check_work(self, limits: Limits, work: int, or_else: str = "") -> None:
        """Refuse, before any of it is done, work that would take too long."""
        # The answer echoes the scenario, and posting that again must not be refused.
        limits.check_scenario_size(len(to_json(self.scenario)), ", with its defaults filled in")
        if work > limits.work:
            detail = (
                f"This needs about {work:,} simulated calls or more, and the limit is {limits.work:,}. "
                f"Send fewer steps, a narrower steps_range, or fewer entries in mix and subagents{or_else}."
            )
            raise TooLarge("too_much_work", detail, max(self.streams, key=simulated_calls).field)

    def with_sessions(self, change: Callable[[str, Session], Session]) -> "Workload":
        """`change` is given each session's field, and the session."""

        def changed(holder: _Holder, prefix: str = "") -> _Holder:
            return replace(holder, session=change(f"{prefix}session", holder.session) if holder.session else None)

        subagents = tuple(changed(each, f"subagents[{index}].") for index, each in enumerate(self.scenario.subagents))
        mix = tuple(changed(each, f"mix[{index}].") for index, each in enumerate(self.scenario.mix))
        scenario = replace(changed(self.scenario), subagents=subagents, mix=mix)
        return Workload(scenario, self.costing, self._tariff, self._kind)

    def _model(self, choice: ModelChoice | None, field: str) -> tuple[Tariff | None, ModelChoice | None]:
        if choice is None:
            return None, None
        tariff = self.costing.rates.tariff(choice, field)
        return tariff, self.costing.rates.echo(choice, tariff)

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
        plan = plan_status_line(line, stream.work if stream and isinstance(stream.work, Plan) else None, field)
        if line.updates is None and plan.count > MAX_UPDATES:
            detail = f"That is {plan.count:,} updates, and the limit is 100,000 ({MAX_UPDATES}). Lengthen the interval."
            raise Invalid("too_many_updates", detail, f"{field}.interval_seconds")
        notes_tariff, notes_model = self._model(line.notes_model, f"{field}.notes_model")
        follows = (stream, line) if stream and stream.has_open_end else None

        def source(work: Updates | None, cache: Cache | None, tariff: Tariff | None) -> Stream | None:
            if work is None:
                return None
            return Stream(part=part, field=field, work=work, cache=cache, tariff=tariff, times=times, follows=follows)

        history, notes = source(plan.history, line.cache, own), source(plan.notes, None, notes_tariff or own)
        paid = history if plan.source == "history" else notes
        self.streams += [paid] if paid else []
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
        if tariff and session.so_far and fits(tariff, session.so_far.prompt_tokens) is False:
            detail = (
                f"{tariff.id} cannot have been sent {session.so_far.prompt_tokens:,} tokens: its window is smaller."
            )
            raise Invalid("invalid_field", detail, f"{field}.so_far.prompt_tokens")
        stream = Stream(
            part=part,
            field=field,
            work=plan,
            cache=cache,
            tariff=own,
            times=times,
            session=session,
            lengths=_lengths(session, plan, field),
        )
        self.streams.append(stream)
        if given.preset and tariff is None:  # Each model of a comparison fills in its own part of the preset.
            return stream, replace(filled_in(given, None, field), seconds_per_step=plan.seconds_per_step)
        filled = self._cache(cache, own, field) if cache else session.cache
        return stream, replace(session, seconds_per_step=plan.seconds_per_step, cache=filled)

    def _cache(self, cache: Cache, own: Tariff | None, field: str) -> Cache:
        tariff = own or self._tariff
        ttl = lifetime(cache, tariff, field) if tariff else cache.ttl_seconds
        return replace(cache, ttl_seconds=ttl, hit_rate=EVERY_HIT if cache.hit_rate is None else cache.hit_rate)


def _lengths(session: Session, plan: Plan, field: str) -> Lengths | None:
    if not session.steps_range:
        return None
    few, many = session.steps_range
    lengths = Lengths(few=few, median=plan.steps, many=many, done=plan.steps_done)
    if not lengths.is_possible:
        detail = f"No session of {few:,} to {many:,} steps goes on after step {plan.steps_done:,}. Widen steps_range."
        raise Invalid("invalid_field", detail, f"{field}.so_far.steps")
    return lengths
