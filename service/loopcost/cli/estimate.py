"""`loopcost estimate`: what a scenario costs."""

from decimal import Decimal
from functools import partial
from typing import IO, Any

import click

from loopcost import local
from loopcost.cli.options import GroupedCommand, json_option
from loopcost.cli.scenario_input import FILE_HELP, model_option, request_document, scenario_options
from loopcost.cli.terminal import print_footer, print_json, print_lines, print_list_cost, print_table, say
from loopcost.core.currencies import for_people
from loopcost.costing.checks import OVERFLOW
from loopcost.costing.planned.range import Range
from loopcost.operations.estimate.schema import Estimate, StatusLineCost
from loopcost.operations.registry import ESTIMATE
from loopcost.scenario.schema import Session


@click.command(cls=GroupedCommand, epilog=FILE_HELP)
@model_option
@scenario_options
@click.option("--include-steps", is_flag=True, default=None, help="Show the cost step by step.")
@json_option
def estimate(file: IO[bytes] | None, include_steps: bool | None, as_json: bool, **flags: Any) -> None:
    """Price a scenario."""
    answer = local.answer(ESTIMATE, request_document(file, flags, include_steps=include_steps))
    (print_json if as_json else print_estimate)(answer)


def print_estimate(answer: Estimate) -> None:
    money = partial(for_people, currency=answer.currency)
    session = answer.session
    if answer.range:
        _print_range(answer, answer.range)
    if session and session.steps:
        rows = [(step.step, step.input_tokens, step.cost, step.cumulative_cost) for step in session.steps]
        print_table((">Step", ">Input tokens", ">Cost", ">So far"), rows, answer.currency)
    print_lines(answer.lines, answer.cost, answer.currency)
    print_list_cost(answer.cost, answer.list_cost, answer.currency)
    if answer.per_day is not None and answer.per_month is not None and not answer.range:
        say(f"That is {money(answer.per_day)} a day, and {money(answer.per_month)} a month.")
    if (given := answer.scenario.session) and given.preset:
        _print_sizes(given)
        if answer.range:
            say("Presets come from few people's sessions, and yours may differ. With logs, use `loopcost forecast`.")
    if session:
        say(
            f"The session bills {session.input_tokens:,} input tokens: {session.reread_factor} times its final "
            f"prompt of {session.final_prompt_tokens:,}."
        )
        overflows = any(warning.code == OVERFLOW for warning in answer.warnings)
        if overflows and session.context_fits and Decimal(session.context_fits) <= 1:
            say("It does not fit the model's context window.")
        elif session.context_fits and session.context_window:
            say(f"It fits the {session.context_window:,}-token context window {session.context_fits} times.")
    if answer.status_line:
        _print_status_line(answer.status_line, answer.currency)
    print_footer(answer.prices, answer.warnings)


def _print_range(answer: Estimate, spread: Range) -> None:
    money = partial(for_people, currency=answer.currency)
    say(f"8 sessions in 10 cost between {money(spread.p10)} and {money(spread.p90)}.")
    say(f"The median session costs {money(spread.p50)}, and the mean is {money(spread.mean)}.")
    if spread.mean_per_month is not None:
        say(f"At the mean, a month costs {money(spread.mean_per_month)}.")
    say()
    say("The bill of the whole mix, run once:" if answer.mix else "The bill of the median session:")


def _print_sizes(session: Session) -> None:
    """What a preset left the session with, so that a reader can tell where theirs differs."""
    steps = " (8 in 10 take {:,} to {:,})".format(*session.steps_range) if session.steps_range else ""
    reasoning = session.reasoning_tokens_per_step
    hit_rate = session.cache.hit_rate if session.cache else None
    say(
        f"With the {session.preset} preset: {session.steps:,} steps{steps}, {session.initial_tokens:,} initial tokens, "
        f"{session.added_tokens_per_step:,} added a step, replies of {session.output_tokens_per_step:,}"
        f"{f' plus {reasoning:,} of reasoning' if reasoning else ''}, and "
        f"{'no cache' if hit_rate is None else f'{hit_rate:.1%} cache hits'}."
    )


def _print_status_line(line: StatusLineCost, currency: str) -> None:
    sources = {"history": line.history, "notes": line.notes}
    costs = " and ".join(f"{for_people(side.cost, currency)} from {name}" for name, side in sources.items() if side)
    saving = f" Notes save {line.saving_percent}%." if line.saving_percent else ""
    say(f"{line.updates:,} status updates cost {costs}.{saving} The total counts {line.source}.")
