"""`loopcost replay`: logged sessions, priced another way."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from loopcost.cli.log_options import PATHS_HELP, ask_about_logs, log_options
from loopcost.cli.options import json_option
from loopcost.cli.scenario_input import cache_option, context_option, field_options, scenario_document
from loopcost.cli.terminal import print_footer, print_json, print_lines, print_list_cost, say
from loopcost.core.currencies import for_people
from loopcost.operations.registry import REPLAY
from loopcost.operations.replay import Replay


@click.command(epilog=PATHS_HELP)
@click.option("--model", help="Another model, with its own cache rules and tiers.")
@cache_option
@field_options("ttl_seconds", "hit_rate", "at")
@context_option
@log_options
@json_option
def replay(paths: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Price logged sessions on another model, cache lifetime or context strategy."""
    changes = scenario_document(None, flags).get("session", {})
    answer = ask_about_logs(REPLAY, paths, flags, **changes, no_cache=flags["cache"] is False, at=flags["at"])
    (print_json if as_json else print_replay)(answer)


def print_replay(answer: Replay) -> None:
    money = partial(for_people, currency=answer.currency)
    print_lines(answer.lines, answer.cost, answer.currency)
    print_list_cost(answer.cost, answer.list_cost, answer.currency)
    if answer.is_floor and not answer.may_be_high:
        say("The total is a floor: the real cost is likely higher, and a saving smaller. The warnings say why.")
    elif answer.may_be_high:
        say("The total is rough, and so is a saving. The warnings say why.")
    if answer.logged_cost is not None:
        say(f"At the rates of {answer.prices.at}, the logged calls cost {money(answer.logged_cost)}.")
    if answer.saving == 0:
        say("The total is the same as with no change. Try --model, --ttl-seconds or --context.")
    elif answer.unchanged_cost is not None and answer.saving is not None:
        effect = f"costs {money(-answer.saving)} more" if answer.saving < 0 else f"saves {money(answer.saving)}"
        say(f"Replayed with no change, they cost {money(answer.unchanged_cost)}. Against that, this {effect}.")
    print_footer(answer.prices, answer.warnings)
