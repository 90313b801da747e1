"""`loopcost now`: the session that is under way, as a report or as one line for a status bar."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec

from loopcost.cli.advice import payback_of
from loopcost.cli.log_options import as_model_option, ask_about_logs, hedged, reading_options
from loopcost.cli.options import GroupedCommand, json_option, terms_options
from loopcost.cli.terminal import print_footer, print_json, say
from loopcost.core.currencies import for_people
from loopcost.core.refusals import Refusal
from loopcost.core.words import how_many
from loopcost.operations.now import Now
from loopcost.operations.registry import NOW
from loopcost.store.protocol import StoreError

_NO_CALL = "No call is logged yet."
_SOON = 20  # Steps. A summary loses detail, so the line suggests none that takes longer to pay.


class _StatusInput(msgspec.Struct):
    """What Claude Code writes to a status line command: code.claude.com/docs/en/statusline."""

    transcript_path: str


@click.command(
    cls=GroupedCommand,
    epilog="PATH is a session's log, or a folder to take the newest session from. With no PATH, the agents' usual "
    "folders are searched, unless --line gets the JSON of Claude Code's status line on standard input.",
)
@click.argument("path", required=False, type=click.Path(allow_dash=True, path_type=Path))
@as_model_option
@reading_options
@terms_options
@click.option("--line", is_flag=True, help="Print one short line, for a status bar.")
@json_option
def now(path: Path | None, line: bool, as_json: bool, **flags: Any) -> None:
    """Price the session that is under way, and its next steps."""
    if line and as_json:
        raise click.UsageError("Give --line or --json, not both.")
    if line:
        say(_status_line(path, flags))
    elif _is_missing(path):
        raise click.BadParameter(f"{click.format_filename(path or '')!r} does not exist.", param_hint="PATH")
    else:
        (print_json if as_json else print_now)(ask_about_logs(NOW, [path] if path else [], flags))


def _is_missing(path: Path | None) -> bool:
    return path is not None and str(path) != "-" and not path.exists()


def _status_line(path: Path | None, flags: dict[str, Any]) -> str:
    """Claude Code shows nothing of a command that fails, so a fault becomes the line."""
    try:
        if path is None and not sys.stdin.isatty() and (given := sys.stdin.buffer.read().strip()):
            path = Path(msgspec.json.decode(given, type=_StatusInput).transcript_path or "-").expanduser()
    except (ValueError, RuntimeError):
        return "loopcost: standard input has no transcript_path."
    try:
        if _is_missing(path):  # Claude Code names a new session's log before it writes it.
            return _NO_CALL
        return " | ".join(_parts_of_line(ask_about_logs(NOW, [path] if path else [], flags)))
    except (Refusal, StoreError, OSError) as error:
        return f"loopcost: {str(error).split('. ')[0].removesuffix('.')}."


def _parts_of_line(answer: Now) -> Iterator[str]:
    money = partial(for_people, currency=answer.currency)
    if answer.session is None:
        yield _NO_CALL
        return
    yield f"{hedged(answer.spent, answer)} spent" if answer.spent or not answer.is_floor else "no price known"
    if answer.prompt_tokens:
        yield f"{answer.prompt_tokens:,} tokens"
    if answer.next_step_cost is not None and answer.range:
        yield f"next step {money(answer.next_step_cost)}"
        yield f"rest {money(answer.range.p10)} to {money(answer.range.p90)}"  # Most rests cost far less than the mean.
    if (option := answer.compact_now) and option.saving > 0 and 0 < (steps := option.pays_after_steps or 0) <= _SOON:
        yield f"compacting pays in {how_many(steps, 'step')}"


def print_now(answer: Now) -> None:
    if answer.session is None:
        say(_NO_CALL)
    else:
        steps = f" in {how_many(answer.steps, 'step')}" if answer.steps else ""
        say(f"The session has cost {hedged(answer.spent, answer)}{steps}.")
        _print_outlook(answer)
        say()
        say(f"This is session {answer.session}{_idle(answer.idle_seconds)}.")
    for note in answer.notes:
        say(note)
    print_footer(answer.prices, answer.warnings)


def _print_outlook(answer: Now) -> None:
    money, spread, option = partial(for_people, currency=answer.currency), answer.range, answer.compact_now
    if answer.next_step_cost is None or answer.expected_cost is None or spread is None:
        return
    say(
        f"Its prompt has {answer.prompt_tokens:,} tokens, and the next step costs about {money(answer.next_step_cost)}."
    )
    preset = answer.scenario and answer.scenario.session and answer.scenario.session.preset
    say(
        f"Going by how long {preset} sessions last, 8 times in 10 the rest costs between {money(spread.p10)} and "
        f"{money(spread.p90)}. On average it costs {money(answer.expected_cost)}."
    )
    if option and option.saving == 0 and option.pays_after_steps == 1 and answer.next_step_cost:
        say("The agent is about to compact by itself, and the next step's cost includes that.")
    elif option is None or option.saving <= 0:
        say("Compacting now does not pay.")
    else:
        say(f"Compacting saves {money(option.saving)} of that ({option.saving_percent}%). {payback_of(option)}")
        say(f"{option.summary} {option.trade_off}")


def _idle(seconds: int | None) -> str:
    if seconds is None:
        return ""
    units = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next((each for each in units if seconds >= 2 * each[1]), units[-1])
    return f", whose last call was {how_many(seconds // size, unit)} ago"
