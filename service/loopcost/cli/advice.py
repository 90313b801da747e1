"""`loopcost advice`: the ways to cut a scenario's cost."""

from functools import partial
from typing import IO, Any

import click

from loopcost import local
from loopcost.cli.options import GroupedCommand, json_option
from loopcost.cli.scenario_input import FILE_HELP, model_option, request_document, scenario_options
from loopcost.cli.terminal import print_footer, print_json, say
from loopcost.core.currencies import for_people
from loopcost.operations.advice.schema import Advice, Option
from loopcost.operations.registry import ADVICE


@click.command(cls=GroupedCommand, epilog=f"{FILE_HELP} Pin an assumption with --set assume.notes_tokens=200.")
@model_option
@scenario_options
@json_option
def advice(file: IO[bytes] | None, as_json: bool, **flags: Any) -> None:
    """Rank the ways to cut a scenario's cost."""
    answer = local.answer(ADVICE, request_document(file, flags))
    (print_json if as_json else print_advice)(answer)


def print_advice(answer: Advice) -> None:
    money = partial(for_people, currency=answer.currency)
    say(f"As it is, the scenario costs {money(answer.cost)}.{_month(answer, answer.currency)}")
    if answer.options:
        say("The savings below do not add.")
    say()
    known = {(warning.code, warning.model) for warning in answer.warnings}
    for option in answer.options:
        effect = f"COSTS {money(-option.saving)} MORE" if option.costs_more else f"saves {money(option.saving)}"
        share = f" ({option.saving_percent.lstrip('-')}%)" if option.saving_percent else ""
        say(f"{option.change}: {money(option.cost)}, {effect}{share}.{_month(option, answer.currency)}")
        say(f"  {option.summary}")
        say(f"  Trade-off: {option.trade_off}")
        for warning in option.warnings:
            if (warning.code, warning.model) not in known:  # The scenario's own are printed once, at the end.
                say(f"  Warning: {warning.message} ({warning.code})")
        say()
    if not answer.options:
        say("No change that loopcost tries makes a difference to it.")
    print_footer(answer.prices, answer.warnings)


def _month(priced: Advice | Option, currency: str) -> str:
    """Where the size is a guess, `per_month` is a month of median sessions, which is too little to budget with."""
    if priced.range and priced.range.mean_per_month is not None:
        return f" A month at the mean costs {for_people(priced.range.mean_per_month, currency)}."
    return "" if priced.per_month is None else f" A month costs {for_people(priced.per_month, currency)}."
