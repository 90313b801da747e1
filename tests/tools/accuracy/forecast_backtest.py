"""`python -m tests.tools.accuracy.forecast_backtest LOGS SESSIONS`: how often a forecast's range holds the true total.

Every total is of sessions or days that the forecast did not see. The draws are seeded.
"""

import random
import sys
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from loopcost.costing.rates import RateResolver
from loopcost.operations.forecast import forecast
from loopcost.operations.forecast.ranges import range_factors
from loopcost.operations.forecast.schema import ForecastRequest
from tests.tools.accuracy.forecast_samples import (
    LOGGED_NAMES,
    PRICES,
    InMemoryLedger,
    logged_sessions,
    read_sessions,
    rows_of,
    tabled_sessions,
)


class Outcome(Struct, frozen=True, kw_only=True):
    p10: Decimal
    p90: Decimal
    true: Decimal


def outcome(seen, unseen):
    """The command's own arithmetic, on costs that are already known."""
    total = sum(seen) * len(unseen) / len(seen)
    low, high = range_factors(seen, Decimal(len(unseen)))
    return Outcome(p10=total * low, p90=total * high, true=sum(unseen))


def coverage(outcomes):
    return sum(each.p10 <= each.true <= each.p90 for each in outcomes) / len(outcomes)


def pilots(costs, size, draws, seed=0):
    """A random pilot forecasts all the other sessions."""
    chance = random.Random(seed)
    orders = [chance.sample(costs, len(costs)) for _ in range(draws)]
    return [outcome(order[:size], order[size:]) for order in orders]


def made_calendars(costs, draws, seed=0):
    """28 days forecast the next 91. A person works on weekdays, takes one in ten off, and runs 1 to 7 real sessions."""
    chance = random.Random(seed)

    def days(count):
        works = [day % 7 < 5 and chance.random() > 0.1 for day in range(count)]
        return [sum(chance.choices(costs, k=chance.randint(1, 7) * at_work), Decimal(0)) for at_work in works]

    return [outcome(days(28), days(91)) for _ in range(draws)]


def real_calendar(sessions):
    """Cut the logs after each day that has calls, and forecast the rest of them with the command itself."""
    days = sorted({_day(call) for session in sessions for call in session.calls})
    outcomes = []
    for last_seen in days[1:-1]:
        first = last_seen + timedelta(days=1)
        request = ForecastRequest(from_day=first, to_day=days[-1])
        answer = forecast(request, PRICES, InMemoryLedger(_between(sessions, date.min, last_seen)))
        costing = request.costing(RateResolver(PRICES))
        true = sum(group.cost for session in _between(sessions, first, date.max) for group in costing.price(session))
        outcomes.append(Outcome(p10=answer.p10, p90=answer.p90, true=true))
    return outcomes


def _day(call):
    return datetime.fromtimestamp(call.at, UTC).date()


def _between(sessions, first, last):
    parts = (replace(s, calls=[call for call in s.calls if first <= _day(call) <= last]) for s in sessions)
    return [part for part in parts if part.calls]


def session_costs(sessions):
    costing = ForecastRequest(sessions=1, map=LOGGED_NAMES).costing(RateResolver(PRICES), PRICES.today)
    return [sum(group.cost for group in costing.price(session)) for session in sessions]


def benchmark_costs(tables, agent):
    """Each model's runs, if it has 100 or more. All are priced alike, since only their spread matters here."""
    by_model = defaultdict(list)
    for row in rows_of(tables / "totals.tsv"):
        if row["agent"] == agent:
            sent, read, output = (int(row[name] or 0) for name in ("prompt_tokens", "cache_read", "output"))
            by_model[row["model"]].append(Decimal(10 * (sent - read) + read + 50 * output))
    return [costs for costs in by_model.values() if len(costs) >= 100]


def people(logs, tables):
    """The sessions of each repository, and of each agent that people used for their own work."""
    paths = defaultdict(list)
    for row in rows_of(logs / "expected.tsv"):
        if not row["path"].startswith("openai-chat"):
            paths[row["repository"]].append(logs / row["path"])
    tabled = tabled_sessions(tables)
    return [read_sessions(*own) for own in paths.values()] + [tabled["codex (table)"], tabled["opencode (table)"]]


def _print_row(name, outcomes):
    above = sum(each.true > each.p90 for each in outcomes) / len(outcomes)
    width = median(each.p90 / each.p10 for each in outcomes if each.p10)
    print(f"| {name} | {len(outcomes):,} | {coverage(outcomes):.0%} | {above:.0%} | {width:.1f} |")


def main(logs, tables):
    print("| Sample | Forecasts | In the range | Above p90 | Median p90 / p10 |")
    costs = {name: session_costs(sessions) for name, sessions in logged_sessions(logs).items()}
    coding = costs["claude-code"] + costs["codex"]
    pools = {
        "Billed mini-swe-agent runs": [costs["openai-chat"]],
        "Claude Code and Codex": [coding],
        "ProgramBench": benchmark_costs(tables, "mini-swe-agent@programbench"),
        "apiflow": benchmark_costs(tables, "apiflow"),
    }
    for name, groups in pools.items():
        for size in (5, 20):
            draws = 1000 // len(groups)
            outcomes = [each for seed, group in enumerate(groups) for each in pilots(group, size, draws, seed)]
            _print_row(f"{name} ({len(groups)}), a pilot of {size}", outcomes)
    _print_row("Made calendars", made_calendars(coding, 1000))
    calendars = [real_calendar(sessions) for sessions in people(logs, tables)]
    _print_row(f"Real calendars ({sum(map(bool, calendars))})", [each for own in calendars for each in own])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
