"""`loopcost advice`: the ways to cut a scenario's cost."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from loopcost import local
from loopcost.cli.log_options import LOG_PATH, PATHS_HELP, ask_about_logs, reading_options
from loopcost.cli.options import GroupedCommand, json_option, under
from loopcost.cli.replay import print_log_advice
from loopcost.cli.scenario_input import FILE_HELP, model_option, request_document, scenario_document, scenario_flags
from loopcost.cli.terminal import print_footer, print_json, say
from loopcost.core.currencies import for_people
from loopcost.core.words import listed
from loopcost.operations.advice.schema import Advice, Option
from loopcost.operations.registry import ADVICE, LOG_ADVICE

_ONLY_FOR_LOGS = ("provider", "map", "since", "until", "timezone", "format")
_FOR_BOTH = ("model", "at", "discount", "fee", "regional", "currency", "fields")


@click.command(
    cls=GroupedCommand,
    epilog=f"{FILE_HELP} Pin an assumption with --set assume.notes_tokens=200.\n\nWith --logs: {PATHS_HELP}",
)
@click.argument("paths", metavar="[FILE | --logs [PATH]...]", nargs=-1, type=LOG_PATH)
@under("Real sessions")("--logs", is_flag=True, help="Advise on logged sessions, by replaying them with each change.")
@model_option
@scenario_flags
@reading_options
@json_option
def advice(paths: tuple[Path, ...], logs: bool, as_json: bool, **flags: Any) -> None:
    """Rank the ways to cut the cost of a scenario, or of logged sessions."""
    given = [f"no_{name}" if value is False else name for name, value in flags.items() if value not in (None, ())]
    if logs:
        _refuse([name for name in given if name not in _ONLY_FOR_LOGS + _FOR_BOTH], "Logs show their own sessions")
        own = scenario_document(None, {name: flags[name] for name in ("at", "fields")})
        (print_json if as_json else print_log_advice)(ask_about_logs(LOG_ADVICE, paths, flags, **own))
        return
    _refuse([name for name in given if name in _ONLY_FOR_LOGS], "Without --logs no log is read")
    if len(paths) > 1 or any(path.is_dir() for path in paths):
        raise click.UsageError("Give one scenario file. For advice on logs, add --logs.")
    with click.open_file(paths[0], "rb") if paths else nullcontext() as file:
        document = request_document(file, flags)
    (print_json if as_json else print_advice)(local.answer(ADVICE, document))


def _refuse(names: list[str], reason: str) -> None:
    if names:
        raise click.UsageError(f"{reason}, so leave out {listed('--' + name.replace('_', '-') for name in names)}.")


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
