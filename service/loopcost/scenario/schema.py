"""What a caller describes: the work that an agent does."""

from decimal import Decimal
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, force_setattr

from loopcost.core.fields import MAX_RATE, FieldError, Request, Tokens, check_decimal, decimal_input, doc, unit
from loopcost.scenario.terms import TermsField

MAX_STEPS = 10_000
MAX_UPDATES = 100_000
MAX_COUNT = 10**9
MAX_SECONDS = 10**9
MAX_SPREAD = 100
MAX_AMOUNT = 10**12
FREQUENCIES = ("per_day", "per_month", "sessions_per_day")

Steps = Annotated[int, Meta(ge=1, le=MAX_STEPS), unit("steps")]
Seconds = Annotated[int, Meta(ge=0, le=MAX_SECONDS), unit("seconds")]
SomeSeconds = Annotated[int, Meta(ge=1, le=MAX_SECONDS), unit("seconds")]
Count = Annotated[int, Meta(ge=1, le=MAX_COUNT)]
Rate = Annotated[Decimal, decimal_input("USD per million tokens", 0, MAX_RATE)]
Frequency = (
    Annotated[int, Meta(ge=0, le=MAX_COUNT), unit("runs")]
    | Annotated[Decimal, decimal_input("runs", 0, MAX_COUNT)]
    | UnsetType
)
ModelName = Annotated[str, Meta(min_length=1, max_length=200)]
PresetName = Literal["claude-code", "codex", "mini-swe-agent", "opencode", "support-agent", "tool-agent"]


class InlineRates(Request, frozen=True, kw_only=True):
    """Rates of your own. Their cache has no minimum, a block of one token and any lifetime."""

    input_per_mtok: Annotated[Rate, doc("Prompt tokens that are not cached.", "3")]
    output_per_mtok: Annotated[Rate, doc("Generated tokens.", "15")]
    cache_read_per_mtok: Annotated[Rate | None, doc("Cache reads. Left out: no cache.", "0.3")] = None
    cache_write_per_mtok: Annotated[Rate | None, doc("Cache writes. Left out: the input rate.", "3.75")] = None

    def __post_init__(self) -> None:
        for name, rate in asdict(self).items():
            check_decimal(name, rate, 0, MAX_RATE)


ModelChoice = ModelName | InlineRates


class Cache(Request, frozen=True, kw_only=True):
    """Prompt caching. `{}` is the model's shortest lifetime, with every reusable token a hit."""

    ttl_seconds: Annotated[SomeSeconds | None, doc("How long an entry lasts. A hit renews it.", 300)] = None
    hit_rate: Annotated[
        Annotated[Decimal, decimal_input("share", 0, 1)] | None,
        doc("The share of the reusable tokens that are really read from the cache. 1 by default.", "0.9"),
    ] = None
    warm_tokens: Annotated[
        Tokens | None, doc("How much of the initial prompt is cached before the first call. 0 by default.", 0)
    ] = None
    or_nearest_ttl: Annotated[
        bool,
        doc("Where a model does not offer `ttl_seconds`, take its nearest lifetime and do not refuse.", False),
    ] = False

    def __post_init__(self) -> None:
        check_decimal("hit_rate", self.hit_rate, 0, 1)


class Pause(Request, frozen=True, kw_only=True):
    """A wait, such as for a person. One that outlasts the cache empties it."""

    before_step: Annotated[Steps, doc("The step that waits.", 11)]
    seconds: Annotated[Seconds, doc("How long, on top of `seconds_per_step`.", 600)]


class PauseEvery(Request, frozen=True, kw_only=True):
    """A wait that comes again and again, for as long as the session lasts."""

    steps: Annotated[Steps, doc("How many steps run between waits. At 10, steps 11, 21 and so on wait.", 10)]
    seconds: Annotated[Seconds, doc("How long, on top of `seconds_per_step`.", 600)]


class Window(Request, frozen=True, kw_only=True, tag="window"):
    """Send only the initial prompt and the latest steps."""

    keep_steps: Annotated[Steps, doc("How many of the latest steps are sent.", 10)]


class Mask(Request, frozen=True, kw_only=True, tag="mask"):
    """Drop the tool output of old steps, and keep their replies."""

    keep_steps: Annotated[Steps, doc("How many of the latest steps always stay whole.", 10)]
    every_steps: Annotated[Steps, doc("How many steps are masked at a time.", 20)] = 1


class Compact(Request, frozen=True, kw_only=True, tag="compact"):
    """Replace the history with a summary when the prompt grows too large. The summary call is billed."""

    trigger_tokens: Annotated[Tokens, doc("Summarise before a step that would send more than this.", 50000)]
    summary_tokens: Annotated[Tokens, doc("The size of the summary.", 2000)]


class Restart(Request, frozen=True, kw_only=True, tag="restart"):
    """Start a new session from notes at regular steps. The call that writes them is billed."""

    every_steps: Annotated[Steps, doc("How many steps each session runs.", 10)]
    notes_tokens: Annotated[Tokens, doc("The size of the notes.", 200)]


Context = Window | Mask | Compact | Restart


class SoFar(Request, frozen=True, kw_only=True):
    """How far a session has come. The answer prices only what is still to come."""

    steps: Annotated[Steps, doc("How many steps have run.", 20)]
    prompt_tokens: Annotated[Tokens, doc("The last prompt that was sent.", 43000)]
    idle_seconds: Annotated[
        Seconds | None,
        doc("The wait before the next step. One that outlasts the cache empties it. By default, a step's wait.", 0),
    ] = None
    compact_to_tokens: Annotated[
        Tokens | None, doc("Before the next step, replace the history with a summary of this size.", 2000)
    ] = None


class Session(Request, frozen=True, kw_only=True):
    """An agent's loop. Step n sends `initial_tokens + added_tokens_per_step × n`.

    It needs `steps` or `steps_range`, and the three sizes that follow them, unless a preset gives them.
    """

    steps: Annotated[Steps | None, doc("How many times the model is called.", 50)] = None
    steps_range: Annotated[
        Annotated[tuple[Steps, ...], Meta(min_length=2, max_length=2)] | None,
        doc("The 10th and 90th percentile of the steps. `steps` is then their median, and may be left out.", [20, 120]),
    ] = None
    initial_tokens: Annotated[Tokens | None, doc("The instructions, tools and task.", 3000)] = None
    added_tokens_per_step: Annotated[
        Tokens | None, doc("All that a step adds to the history: the reply, its reasoning and the tool output.", 2000)
    ] = None
    output_tokens_per_step: Annotated[Tokens | None, doc("Each reply.", 400)] = None
    reasoning_tokens_per_step: Annotated[
        Tokens | None,
        doc("Billed as output, on top of each reply. It stays in the history. 0 by default.", 600),
    ] = None
    size_spread: Annotated[
        Annotated[Decimal, decimal_input("times", 1, MAX_SPREAD)] | None,
        doc(
            "Widens the range of a `steps_range`. Of sessions with the same steps, one in ten costs more than this "
            "many times their median. It leaves the mean alone. 1 by default.",
            "1.5",
        ),
    ] = None
    growth_taper: Annotated[
        Annotated[Decimal, decimal_input("exponent", 0, 1)] | None,
        doc(
            "Longer sessions add less a step. At n steps of a `steps_range`, `added_tokens_per_step` is multiplied "
            "by `steps / n` to this power. 0 by default.",
            "0.3",
        ),
    ] = None
    cache: Annotated[
        Cache | UnsetType | None,
        doc("Left out: no caching, or the preset's. `null`: none, whatever the preset."),
    ] = UNSET
    seconds_per_step: Annotated[Seconds | None, doc("The time between calls. 15 by default.", 15)] = None
    pauses: Annotated[tuple[Pause, ...], doc("Longer waits between steps.")] = ()
    pause_every: Annotated[PauseEvery | None, doc("A longer wait at regular steps.")] = None
    context: Annotated[Context | None, doc("How the history is cut. Left out: all of it is sent.")] = None
    max_tool_output_tokens: Annotated[Tokens | None, doc("A cap on each step's tool output.", 500)] = None
    front_load: Annotated[
        Annotated[Decimal, decimal_input("share", -1, 1)] | None,
        doc(
            "Bends the growth and keeps the first and last prompts. At 0.5, early steps add half as much "
            "again as the mean, and late steps half of it. 0 by default.",
            "0.5",
        ),
    ] = None
    preset: Annotated[PresetName | None, doc("Measured values for whatever is left out.", "claude-code")] = None
    tool_output_taper: Annotated[
        Annotated[Decimal, decimal_input("exponent", 0, 1)] | None,
        doc(
            "Early steps add more tool output than late ones. The first n steps add `n / steps`, to the power of 1 "
            "less this, of what all `steps` add. 0 by default.",
            "0.4",
        ),
    ] = None
    so_far: Annotated[SoFar | None, doc("For a session that is under way. Steps still count from its start.")] = None
    max_steps: Annotated[Steps | None, doc("A cap: the session stops after this step.", 200)] = None
    max_cost: Annotated[
        Annotated[Decimal, decimal_input("the answer's currency", 0, MAX_AMOUNT)] | None,
        doc("A cap: the session stops before the step that would take what is still to come past this.", "20"),
    ] = None

    def __post_init__(self) -> None:
        check_decimal("tool_output_taper", self.tool_output_taper, 0, 1)
        check_decimal("max_cost", self.max_cost, 0, MAX_AMOUNT)
        check_decimal("front_load", self.front_load, -1, 1)
        check_decimal("size_spread", self.size_spread, 1, MAX_SPREAD)
        check_decimal("growth_taper", self.growth_taper, 0, 1)
        if self.steps_range and list(self.steps_range) != sorted(self.steps_range):
            raise FieldError("steps_range", "Give the smaller number of steps first.")


class StatusLine(Request, frozen=True, kw_only=True):
    """A side job that says, again and again, what the agent is doing."""

    updates: Annotated[
        Annotated[int, Meta(ge=0, le=MAX_UPDATES), unit("updates")] | None,
        doc("How many updates. Beside a session, leave it out to cover that session's duration.", 120),
    ] = None
    duration_seconds: Annotated[Seconds | None, doc("How long it runs, instead of `updates`.", 3600)] = None
    interval_seconds: Annotated[SomeSeconds | None, doc("The time between updates. 30 by default.", 30)] = None
    output_tokens: Annotated[Tokens | None, doc("The size of one update. 30 by default.", 30)] = None
    history_tokens: Annotated[
        Tokens | None,
        doc("The history that each update reads. Beside a session, leave it out to follow its prompt.", 60000),
    ] = None
    notes_tokens: Annotated[Tokens | None, doc("The notes that each update could read instead.", 500)] = None
    source: Annotated[
        Literal["history", "notes"] | None,
        doc("Which of the two counts in the total. By default the history, if it is known.", "history"),
    ] = None
    notes_model: Annotated[
        ModelChoice | None, doc("Another model for reading the notes.", "anthropic:claude-haiku-5-5")
    ] = None
    cache: Annotated[Cache | None, doc("Caching of the history. Left out: it is re-read at full price.")] = None

    def __post_init__(self) -> None:
        if self.updates is not None and self.duration_seconds is not None:
            raise FieldError("duration_seconds", "Give updates or duration_seconds, not both.")


class Requests(Request, frozen=True, kw_only=True, omit_defaults=False):
    """Plain calls, all of one size."""

    input_tokens: Annotated[Tokens, doc("Each call's whole prompt, cached tokens included.", 54000)]
    output_tokens: Annotated[Tokens, doc("Each call's reply.", 400)]
    count: Annotated[Count, unit("calls"), doc("How many calls.", 50)] = 1
    cache_read_tokens: Annotated[Tokens, doc("The part of `input_tokens` read from the cache.", 0)] = 0
    cache_write_tokens: Annotated[Tokens, doc("The part of `input_tokens` written to the cache.", 0)] = 0

    def __post_init__(self) -> None:
        cached = self.cache_read_tokens + self.cache_write_tokens
        if cached > self.input_tokens >= 0:
            detail = f"Cache reads and writes are parts of input_tokens, so it must be at least {cached}."
            raise FieldError("cache_read_tokens" if self.cache_read_tokens else "cache_write_tokens", detail)


class Subagent(Request, frozen=True, kw_only=True):
    """Agents that the main one starts. Each has a history of its own."""

    count: Annotated[Count, unit("subagents"), doc("How many alike.", 3)] = 1
    model: Annotated[
        ModelChoice | None, doc("Their model. Left out: the scenario's.", "anthropic:claude-haiku-5-5")
    ] = None
    session: Annotated[Session | None, doc("What each one does.")] = None
    status_line: Annotated[StatusLine | None, doc("Each one's status line.")] = None

    def __post_init__(self) -> None:
        if self.session is None and self.status_line is None:
            raise FieldError("session", "Give a subagent a session, a status_line or both.")


class MixEntry(Request, frozen=True, kw_only=True):
    """One kind of session in a workload."""

    session: Annotated[Session, doc("The session.")]
    count: Annotated[Count, unit("sessions"), doc("How many alike.", 5)] = 1
    model: Annotated[
        ModelChoice | None,
        doc("Their model. Left out: the scenario's. A comparison replaces it.", "anthropic:claude-opus-4-6"),
    ] = None
    same_session: Annotated[
        bool,
        doc(
            "This is more work of the sessions in the entry above, such as their subagents'. It adds to their cost, "
            "and is no session of its own.",
            False,
        ),
    ] = False


class Volume(Request, frozen=True, kw_only=True, omit_defaults=False):
    """How often the work runs. Give one of `per_day`, `per_month` and `sessions_per_day`."""

    per_day: Annotated[
        Frequency, doc("Runs of the whole scenario a day, for each user. 1 if no other is given.", 10)
    ] = UNSET
    per_month: Annotated[Frequency, doc("Runs of the whole scenario a month, for each user.", 200)] = UNSET
    sessions_per_day: Annotated[Frequency, doc("Sessions a day drawn from the `mix`, for each user.", 4)] = UNSET
    users: Annotated[int, Meta(ge=0, le=MAX_COUNT), unit("users"), doc("How many users.", 1)] = 1
    days_per_month: Annotated[int, Meta(ge=1, le=31), unit("days"), doc("Days of use in a month.", 30)] = 30

    def __post_init__(self) -> None:
        given = [name for name in FREQUENCIES if getattr(self, name) is not UNSET]
        if len(given) > 1:
            raise FieldError(given[1], f"Give {given[0]} or {given[1]}, not both.")
        if not given:
            force_setattr(self, "per_day", 1)
        elif isinstance(value := getattr(self, given[0]), Decimal):
            check_decimal(given[0], value, 0, MAX_COUNT)
            if value == int(value):  # A whole number is echoed as a JSON number, however it was written.
                force_setattr(self, given[0], int(value))


class Scenario(Request, frozen=True, kw_only=True):
    """Give a model and at least one of `session`, `status_line`, `requests`, `subagents` and `mix`."""

    model: Annotated[
        ModelChoice | None,
        doc(
            "`provider:model`, a bare name for the maker's own price, or rates.",
            "anthropic:claude-sonnet-4-6",
        ),
    ] = None
    session: Annotated[Session | None, doc("An agent's loop.")] = None
    status_line: Annotated[StatusLine | None, doc("A status line, from history and from notes.")] = None
    requests: Annotated[Requests | None, doc("Plain calls.")] = None
    subagents: Annotated[tuple[Subagent, ...], Meta(max_length=1000), doc("Subagents, one level deep.")] = ()
    mix: Annotated[tuple[MixEntry, ...], Meta(max_length=1000), doc("A workload of unlike sessions.")] = ()
    volume: Annotated[Volume | None, doc("How often it runs, for the cost of a day and a month.")] = None
    terms: TermsField = None
    service_tier: Annotated[
        Annotated[str, Meta(min_length=1, max_length=40)] | None,
        doc(
            "`standard` by default, or one that the model offers: `batch`, `flex`, `priority`, `fast`.",
            "batch",
        ),
    ] = None
    at: Annotated[
        Annotated[str, Meta(max_length=40)] | None,
        doc("A date (today in UTC by default), or an instant such as `2026-12-23T02:00:00Z`.", "2026-12-01"),
    ] = None
    price_table: Annotated[
        Annotated[str, Meta(max_length=64)] | None,
        doc(
            "A version of the price table, to reproduce a quote. Left out: the current one.",
            "3f2a9c1b7d4e8a60",
        ),
    ] = None
    include_steps: Annotated[bool, doc("Whether the answer traces `session` step by step.", True)] = False
