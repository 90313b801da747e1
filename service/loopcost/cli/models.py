"""`loopcost models`: search the catalog."""

from decimal import Decimal

import click

from loopcost import local
from loopcost.cli.options import json_option
from loopcost.cli.terminal import print_json, print_table, print_warnings, say
from loopcost.core.money import plain
from loopcost.operations.models import ModelList, ModelSummary
from loopcost.operations.registry import MODELS


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--provider", help="Only this seller's models.")
@click.option("--limit", type=int, default=50, show_default=True, help="How many to show.")
@click.option("--offset", type=int, default=0, help="How many to skip.")
@click.option("--sort", type=click.Choice(["newest", "name"]), default="newest", show_default=True)
@json_option
def models(words: tuple[str, ...], provider: str | None, limit: int, offset: int, sort: str, as_json: bool) -> None:
    """Search the models, and show their prices."""
    query = {"q": " ".join(words), "provider": provider, "limit": limit, "offset": offset, "sort": sort}
    answer = local.answer(MODELS, query)
    (print_json if as_json else print_models)(answer)


def print_models(answer: ModelList) -> None:
    rows = [
        (
            model.id,
            model.title,
            _rate(model.rates.input_per_mtok),
            _rate(model.rates.cache_read_per_mtok),
            _rate(model.rates.output_per_mtok),
            model.max_input_tokens or model.context_window,
            _notes(model),
        )
        for model in answer.models
    ]
    if rows:
        print_table(("Model", "Title", ">Input", ">Cached", ">Output", ">Largest prompt", "Notes"), rows)
        say(f"{len(rows):,} of {answer.total:,} models. Rates are in US dollars a million tokens.")
    else:
        say(
            f"All {answer.total:,} models come before that offset."
            if answer.total
            else "No model's name has all of those words."
        )
    print_warnings(answer.warnings)


def _notes(model: ModelSummary) -> str:
    notes = {
        f"end of life {model.retired_on}": model.retired_on,
        "deprecated": model.deprecated and not model.retired_on,
        "no tools": model.tool_use is False,
        "not for agents": model.specialist,
        "an example": model.illustrative,
    }
    return "; ".join(note for note, applies in notes.items() if applies)


def _rate(rate: Decimal | None) -> str:
    return "" if rate is None else f"${plain(rate)}"
