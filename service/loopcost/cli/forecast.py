"""`loopcost forecast`: a budget from logs, with a range."""

import re
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import click

from loopcost.cli.log_options import PATHS_HELP, ask_about_logs, log_options
from loopcost.cli.options import GroupedCommand, json_option, under
from loopcost.cli.scenario_input import value_of
from loopcost.cli.terminal import print_footer, print_json, print_list_cost, print_table, print_warnings, say
from loopcost.core.currencies import for_people
from loopcost.core.money import rounded
from loopcost.core.words import how_many
from loopcost.operations.forecast import FAR_AHEAD, USE_CHANGES, Forecast
from loopcost.operations.registry import FORECAST

_period, _sessions, _either = under("A period"), under("Or a number of sessions"), under("For either")


@click.command(cls=GroupedCommand, epilog=PATHS_HELP)
@_period("--from", "from_day", metavar="DAY", help="The period's first day: 2027-01-01.")
@_period("--to", "to_day", metavar="DAY", help="Its last day: 2027-03-31.")
@_period("--logged-users", metavar="N", help="How many people the logs hold. By default, those that they name, or 1.")
@_sessions("--sessions", metavar="N", help="Price this many more sessions like the logged ones, for each user.")
@_sessions("--at", metavar="DAY", help="The day whose rates price those sessions. Today by default.")
@_either("--users", metavar="N", help="How many people to forecast for. By default, a period is for the logged ones.")
@_either("--model", help="Move the work to come to another model, with its own cache rules and tiers.")
@log_options
@json_option
def forecast(paths: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Forecast a budget from logs: more sessions, or a period."""
    counts = {name: value_of(flags[name]) for name in ("sessions", "users", "logged_users") if flags[name] is not None}
    days = {name: flags[name] for name in ("at", "from_day", "to_day")}
    (print_json if as_json else print_forecast)(ask_about_logs(FORECAST, paths, flags, **counts, **days))


def print_forecast(answer: Forecast) -> None:
    money = partial(_roughly, currency=answer.currency)
    say(f"Expect about {money(answer.total)} for {_subject(answer)}.")
    if answer.by_month and USE_CHANGES not in answer.notes:
        say("The logs cover the whole period, so all of that is already spent.")
    else:
        spent = f"That includes {money(answer.spent)} that the logs show is already spent. " if answer.spent else ""
        odds = "About 3 times in 4, the total falls" if answer.by_month else "About 8 times in 10, the total falls"
        odds = "The total may well fall anywhere" if FAR_AHEAD in answer.notes else odds
        say(f"{spent}{odds} between {money(answer.p10)} and {money(answer.p90)}.")
    for note in sorted(answer.notes, key=lambda note: note not in (FAR_AHEAD, USE_CHANGES)):  # They explain that line.
        say(note)
    if answer.is_floor and not answer.may_be_high:
        say("The logs miss some of the cost, so all of these figures are likely too low. The warnings say why.")
    elif answer.may_be_high:
        say("The logs or the prices leave a doubt that this range does not hold. The warnings say which.")
    print_list_cost(answer.total, answer.list_cost, answer.currency)
    print_warnings(answer.warnings)
    say()
    logged = answer.logged
    if answer.by_month is None:
        say(f"It rests on {how_many(logged.sessions, 'logged session')}.")
        print_footer(answer.prices)
        return
    print_table(("Month", ">Days", ">Cost"), [(m.month, m.days, m.cost) for m in answer.by_month], answer.currency)
    say(
        f"It rests on {how_many(logged.sessions, 'session')} of {_people(logged.users)} in "
        f"{how_many(logged.days or 0, 'day')}, {logged.first_day} to {logged.last_day}. "
        f"At that pace the period has about {how_many(answer.sessions, 'session')}."
    )
    say(f"Each day is priced at its own rates, from table {answer.prices.version}, last updated {answer.prices.as_of}.")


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
