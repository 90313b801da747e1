"""The public runs that presets are fitted on and tested against, from logs and from tables, in one form."""

import csv
import functools
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise
from statistics import median_low

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.meters import Usage
from loopcost.costing.caching import cache_policy
from loopcost.costing.logged.doubts import has_placeholder_output
from loopcost.logs.calls import Call
from loopcost.logs.histories import continues, gaps
from loopcost.operations.calibrate.shape import bend_of
from loopcost.prices.cache_rules import HOUR
from loopcost.prices.charges import price, price_call, total
from loopcost.prices.tariff import Tariff
from loopcost.scenario.model_kinds import ModelKind, kind_of
from loopcost.scenario.schema import Cache, Session
from loopcost.simulation.prompts import Prompts, meter
from tests.tools.accuracy.samples import FOLDERS, PRICES, expected_rows, model_of, read

# The tables date few of their runs. They are priced on this day, before the price of gpt-5.6-sol fell.
_DAY_OF_THE_TABLES = "2026-08-01"
_AGENTS = {"mini-swe-agent@programbench": "mini-swe-agent", "apiflow": "tool-agent"}
_WEEK = 7 * 86400
# How the tables spell a model, and how the catalog does. Each rule is applied in turn.
_SPELLINGS = (
    (r"^(fireworks/)?accounts/fireworks/models/", "fireworks:"),
    (r"^(anthropic|openai|openai-codex|github-copilot|gemini)/|^chatgpt-|-x?high$", ""),
    (r"^(opus|sonnet|haiku)", r"claude-\1"),
    (r"^gemini-3-([156])", r"gemini-3.\1"),
    (r"^gemini-3(\.1-pro|-flash)$", r"\g<0>-preview"),
    (r"^(openrouter/)?x-ai/", "x-ai:"),
    (r"^(openrouter/)?([\w-]+/)", r"openrouter:\2"),
)


class Detail(Struct, frozen=True, kw_only=True):
    """What only a list of calls tells, about the main agent of a session that was never compacted."""

    size: Session  # What a forecast that is told the size is told.
    bill: Decimal
    front_load: Decimal
    first_cache_read: int
    seconds_per_step: int | None
    reasoning: int  # A step's, where the source reports it.


class Run(Struct, frozen=True, kw_only=True, eq=False):
    source: str  # The set that it comes from.
    agent: str
    person: str
    model: str
    kind: ModelKind
    day: str
    steps: int  # 0 where the source does not tell.
    output: int | None  # A step's, with its reasoning.
    prompt: int = 0  # Of all its calls.
    cache_read: int = 0
    could_read: int = 0  # What a cache that never missed would have read. 0 where that cannot be known.
    bill: Decimal | None = None  # Of the whole session, with its subagents.
    ttl_seconds: int | None = None
    detail: Detail | None = None


@functools.cache
def tariff(model, day) -> Tariff:
    return PRICES.catalog.find(model).tariff(datetime.fromisoformat(day).date())


@functools.cache
def all_runs(logs, sessions):
    """Runs on a model that the catalog does not list are left out."""
    totals = _with_could_read(list(_from_totals(sessions / "totals.tsv")))
    return [*_from_logs(logs), *_from_calls(sessions / "calls.tsv"), *totals]


def _from_logs(logs):
    for agent, folder in FOLDERS.items():
        for row in expected_rows(logs, folder):
            with read(logs / row["path"]) as ledger:
                (session,) = ledger.sessions()
            calls = [replace(call, model=model_of(row) or call.model) for call in session.calls]
            day = datetime.fromtimestamp(calls[0].at, UTC).date().isoformat()
            owner = row["repository"].partition("/")[0]
            run = _run(calls, session.compacted, source="logs", agent=agent, person=owner, day=day)
            bill = Decimal(row["cost_usd"])
            has_subagents = any(call.thread for call in calls)
            detail = run.detail if has_subagents or not run.detail else replace(run.detail, bill=bill)
            yield replace(run, bill=bill, detail=detail, output=None if has_placeholder_output(session) else run.output)


def _from_calls(path):
    by_session = defaultdict(list)
    for row in _rows(path):
        by_session[row["agent"], row["session"]].append(_call(row))
    # The table names no people. Sessions of one agent with less than a week between them count as one person's.
    person, last = 0, (None, 0)
    for (agent, _), calls in sorted(by_session.items(), key=lambda item: (item[0][0], item[1][0].at or 0)):
        started = calls[0].at or 0
        person += agent != last[0] or started - last[1] > _WEEK
        last = (agent, started)
        if len(calls) > 1 and all(call.model for call in calls):
            compacted = not all(map(continues, calls, calls[1:]))
            yield _run(calls, compacted, source="calls", agent=agent, person=f"person {person}", day=_DAY_OF_THE_TABLES)


def _call(row):
    counts = {name: int(row[name] or 0) for name in ("input", "cache_read", "cache_write", "output", "reasoning")}
    return Call(
        session=row["session"],
        thread="",
        key=None,
        family="",
        at=int(row["time"]) if row["time"] else None,
        model=_listed_as(row["model"]),
        service_tier="standard",
        flags=0,
        cache_write_1h=0,
        web_searches=0,
        **counts,
    )


def _run(calls, compacted, *, source, agent, person, day):
    main = [call for call in calls if not call.thread]
    model = PRICES.catalog.find(Counter(call.model for call in main).most_common(1)[0][0]).id
    output = round(sum(call.output for call in main) / len(main))
    ttl = HOUR if sum(call.cache_write_1h - call.cache_write for call in main) > 0 else None
    detail = None
    if not compacted:
        added = round((main[-1].prompt - main[0].prompt) / (len(main) - 1))
        detail = Detail(
            size=Session(
                steps=len(main),
                initial_tokens=max(main[0].prompt - added, 0),
                added_tokens_per_step=added,
                output_tokens_per_step=output,
                cache=Cache(ttl_seconds=ttl),
            ),
            bill=_bill(main, day),
            front_load=bend_of(len(main), Decimal(sum(call.prompt for call in main)), main[0].prompt, main[-1].prompt),
            first_cache_read=main[0].cache_read,
            seconds_per_step=median_low(gaps(main)[1:]) if main[0].at else None,
            reasoning=round(sum(call.reasoning for call in main) / len(main)),
        )
    pairs = [(before, call) for before, call in pairwise(main) if continues(before, call)]
    return Run(
        source=source,
        agent=agent,
        person=person,
        model=model,
        kind=model_kind(model),
        day=day,
        steps=len(calls),
        output=output,
        cache_read=sum(call.cache_read for _, call in pairs),
        could_read=_could_read([min(before.prompt, call.prompt) for before, call in pairs], tariff(model, day)),
        bill=_bill(calls, day),
        ttl_seconds=ttl,
        detail=detail,
    )


def _could_read(unchanged, on: Tariff):
    """What the model's cache rule lets calls read of these unchanged prefixes."""
    zeros = [0] * len(unchanged)
    prompts = Prompts(tokens=unchanged, reusable=unchanged, gaps=zeros, output=zeros)
    return sum(meter(prompts, cache_policy(Cache(), on, "session")).cache_read)


def _bill(calls, day):
    meters = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
    usages = [(Usage(requests=1, **{name: getattr(call, name) for name in meters}), call.model) for call in calls]
    return sum(total(price_call(usage, tariff(model, day))) for usage, model in usages)


def _from_totals(path):
    for row in _rows(path):
        if not (model := _listed_as(row["model"])):
            continue
        names = ("calls", "prompt_tokens", "cache_read", "cache_write", "output")
        steps, prompt, cached, written, output = (int(row[name] or 0) for name in names)
        usage = Usage(input=prompt - cached - written, cache_read=cached, cache_write=written, output=output)
        agent, _, benchmark = row["agent"].partition("@")
        at_list = total(price(usage, tariff(model, _DAY_OF_THE_TABLES), 0))
        yield Run(
            source=benchmark or agent,
            agent=_AGENTS.get(row["agent"], row["agent"]),
            person=row["model"],  # A benchmark has no people. Each model or effort is one submission.
            model=model,
            kind=model_kind(model),
            day=_DAY_OF_THE_TABLES,
            steps=steps,
            output=round(output / steps) if steps else None,
            prompt=prompt,
            cache_read=cached,
            bill=at_list if prompt else Decimal(row["cost_usd"]),
        )


def _with_could_read(runs):
    """Totals do not show what could have been read. Claude hardly misses, so its share on a benchmark stands in."""
    shares = defaultdict(list)
    for run in runs:
        if run.prompt and run.kind.cache == "claude":
            shares[run.source].append(run.cache_read / run.prompt)
    most = {source: median_low(values) for source, values in shares.items()}
    for run in runs:
        is_evidence = run.prompt and run.kind.cache != "claude"
        yield replace(run, could_read=round(run.prompt * most[run.source])) if is_evidence else run


@functools.cache
def _listed_as(name):
    for pattern, replacement in _SPELLINGS:
        name = re.sub(pattern, replacement, name)
    listing = PRICES.catalog.lookup(name)
    return listing and listing.id


@functools.cache
def model_kind(name):
    model = PRICES.catalog.find(name).model
    return kind_of(model.provider, model.name, model.reasons)


def _rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
