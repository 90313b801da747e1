"""`loopcost forecast`: a budget from logs, with a range."""

import re
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import click

from loopcost.cli.log_options import PATHS_HELP, ask_about_logs, log_options
from loopcost.cli.options import json_option
from loopcost.cli.scenario_input import value_of
from loopcost.cli.terminal import print_footer, print_json, print_list_cost, print_table, print_warnings, say
from loopcost.core.currencies import for_people
from loopcost.core.money import rounded
from loopcost.core.words import how_many
from loopcost.operations.forecast.schema import Forecast
from loopcost.operations.registry import FORECAST


@click.command(epilog=PATHS_HELP)
@click.option("--sessions", metavar="N", help="Price this many more sessions like the logged ones, for each user.")
@click.option("--at", metavar="DAY", help="The day whose rates price those sessions. Today by default.")
@click.option("--from", "from_day", metavar="DAY", help="Or price a period at the logs' pace, from this day.")
@click.option("--to", "to_day", metavar="DAY", help="The period's last day: 2027-03-31.")
@click.option("--users", metavar="N", help="How many people to forecast for. By default, as many as were logged.")
@click.option("--logged-users", metavar="N", help="How many people's work the logs hold. 1 by default.")
@click.option("--model", help="Move the work to another model, with its own cache rules and tiers.")
@log_options
@json_option
def forecast(paths: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Forecast a budget from logs: more sessions, or a period."""
    counts = {name: value_of(flags[name]) for name in ("sessions", "users", "logged_users") if flags[name] is not None}
    days = {name: flags[name] for name in ("at", "from_day", "to_day")}
    (print_json if as_json else print_forecast)(ask_about_logs(FORECAST, paths, flags, **counts, **days))


def print_forecast(answer: Forecast) -> None:
    money = partial(_roughly, currency=answer.currency)
    is_floor = answer.is_floor and not answer.may_be_high
    say(f"Expect {'at least' if is_floor else 'about'} {money(answer.total)} for {_subject(answer)}.")
    say(f"About 8 times in 10, the total falls between {money(answer.p10)} and {money(answer.p90)}.")
    if is_floor:
        say("The logs miss some of the cost, so all three figures are floors. The warnings say why.")
    elif answer.may_be_high:
        say("The logs or the prices leave a doubt that this range does not hold. The warnings say which.")
    for note in answer.notes:
        say(note)
    print_list_cost(answer.total, answer.list_cost, answer.currency)
    say()
    logged = answer.logged
    if answer.by_month is None:
        say(f"It rests on {how_many(logged.sessions, 'logged session')}.")
        print_footer(answer.prices, answer.warnings)
        return
    print_table(("Month", ">Days", ">Cost"), [(m.month, m.days, m.cost) for m in answer.by_month], answer.currency)
    say(
        f"It rests on {how_many(logged.sessions, 'session')} of {_people(logged.users)} in "
        f"{how_many(logged.days or 0, 'day')}, {logged.first_day} to {logged.last_day}. "
        f"At that pace the period has about {how_many(answer.sessions, 'session')}."
    )
    say(f"Each day is priced at its own rates, from table {answer.prices.version}, last updated {answer.prices.as_of}.")
    print_warnings(answer.warnings)


def _roughly(amount: Decimal, currency: str) -> str:
    """Cents would claim more than a forecast knows."""
    return (
        re.sub(r"\.0+$", "", for_people(rounded(amount, 0), currency))
        if amount >= 100
        else for_people(amount, currency)
    )


def _subject(answer: Forecast) -> str:
    if answer.by_month is not None:
        return f"{_people(answer.users)}, from {answer.from_day} to {answer.to_day}"
    each = f" ({answer.sessions // answer.users:,} for each of {_people(answer.users)})" if answer.users > 1 else ""
    return f"{how_many(answer.sessions, 'more session')}{each}"


def _people(count: int) -> str:
    return "one person" if count == 1 else f"{count:,} people"
