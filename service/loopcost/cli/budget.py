"""`loopcost budget`: the most that fits a budget."""

from functools import partial
from typing import IO, Any, get_args

import click

from loopcost import local
from loopcost.cli.options import GroupedCommand, json_option, under
from loopcost.cli.scenario_input import FILE_HELP, model_option, request_document, scenario_options, value_of
from loopcost.cli.terminal import print_footer, print_json, say
from loopcost.core.currencies import for_people
from loopcost.operations.budget import COUNTS_MEDIAN, Budget, SolveFor
from loopcost.operations.registry import BUDGET


@click.command(cls=GroupedCommand, epilog=FILE_HELP)
@under("The question")("--budget", "amount", metavar="AMOUNT", help="Of one run for steps, and otherwise of a month.")
@under("The question")("--solve-for", type=click.Choice(get_args(SolveFor)), help="What to find the most of.")
@model_option
@scenario_options
@json_option
def budget(file: IO[bytes] | None, amount: str | None, solve_for: str | None, as_json: bool, **flags: Any) -> None:
    """Find how many steps, runs or users fit a budget."""
    document = request_document(file, flags, budget=amount and value_of(amount.removeprefix("$")), solve_for=solve_for)
    answer = local.answer(BUDGET, document)
    (print_json if as_json else print_budget)(answer)


_NOUNS = {
    "steps": ("step", "steps"),
    "per_day": ("run a day", "runs a day"),
    "per_month": ("run a month", "runs a month"),
    "sessions": ("session a month", "sessions a month"),
    "users": ("user", "users"),
}


def print_budget(answer: Budget) -> None:
    money = partial(for_people, currency=answer.currency)
    period = "" if answer.solve_for == "steps" else " a month"
    if answer.sessions_per_month is not None:
        say(f"{_fit(answer.sessions_per_month, 'sessions')}, at the mean cost of a session of the mix.")
    if answer.value_at_mean is None:
        say(f"{_fit(answer.value, answer.solve_for)}, at {money(answer.cost)}{period}.")
        if answer.next_cost is not None:
            say(f"One more makes it {money(answer.next_cost)}{period}.")
    else:
        say(f"{_fit(answer.value_at_mean, answer.solve_for)}, at the mean cost of a session.")
    if answer.runs_per_month is not None:
        say(f"Counted by the month, {_fit(answer.runs_per_month, 'per_month')}.")
    if answer.value_at_mean not in (None, answer.value):
        say(f"If every session were the median one: {answer.value:,}, at {money(answer.cost)}{period}.")
    print_footer(answer.prices, [warning for warning in answer.warnings if warning.code != COUNTS_MEDIAN])


def _fit(count: int, what: str) -> str:
    one, many = _NOUNS[what]
    return f"1 {one} fits" if count == 1 else f"{count:,} {many} fit"
