"""`loopcost compare`: rank models by what a scenario costs on each."""

from functools import partial
from typing import IO, Any

import click

from loopcost import local
from loopcost.cli.options import GroupedCommand, json_option, under
from loopcost.cli.scenario_input import FILE_HELP, request_document, scenario_options
from loopcost.cli.terminal import print_footer, print_json, print_table, say
from loopcost.core.codes import WARNINGS
from loopcost.core.currencies import for_people
from loopcost.operations.compare.schema import Comparison, ComparisonRow, Reference
from loopcost.operations.registry import COMPARE
from loopcost.reports.compare_csv import comparison_csv

_FILTER_FLAGS = ("name", "min_context_window", "makers_only", "tool_use", "include_retired")
_which = under("Which models")


@click.command(cls=GroupedCommand, epilog=FILE_HELP)
@_which("--models", "--model", multiple=True, help="Models to compare, with commas. Left out: the catalog.")
@_which("--provider", multiple=True, help="Only this seller's models. Repeat it, or use commas, for several.")
@_which("--makers-only", is_flag=True, default=None, help="Only makers' own general models, each once.")
@_which("--tool-use", is_flag=True, default=None, help="Only models known to call tools.")
@_which("--include-retired", is_flag=True, default=None, help="Rank retired models too.")
@_which("--name", help="Only names that hold all of these words.")
@_which("--min-context-window", type=int, help="Only models known to take a prompt of this size.")
@_which("--limit", type=int, help="How many rows to show.  [default: 50]")
@scenario_options
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
def compare(file: IO[bytes] | None, models: tuple[str, ...], as_csv: bool, as_json: bool, **flags: Any) -> None:
    """Rank models by what a scenario costs on each."""
    narrowing = {f"filter__{name}": flags[name] for name in _FILTER_FLAGS}
    if sellers := [name for listed in flags["provider"] for name in listed.split(",")]:
        narrowing |= {"filter__provider": sellers[0], "filter__providers": sellers[1:]}
    names = [name for listed in models for name in listed.split(",")] or None
    document = request_document(file, flags, models=names, limit=flags["limit"], **narrowing)
    answer = local.answer(COMPARE, document)
    if as_csv:
        click.echo(comparison_csv(answer).encode(), nl=False)
    elif as_json:
        print_json(answer)
    else:
        print_comparison(answer, is_whole_catalog=not (document.get("models") or document.get("filter")))


_FITS = {True: "yes", False: "NO", None: "unknown"}
_UNPRICED_SHOWN = 10


def print_comparison(answer: Comparison, *, is_whole_catalog: bool = False) -> None:
    money = partial(for_people, currency=answer.currency)
    rows = answer.results
    is_guess = any(row.range for row in rows)
    columns: dict[str, list[object]] = {
        "Model": [row.title for row in rows],
        "Name": [row.model for row in rows],
        ">Median" if is_guess else ">Cost": [row.cost for row in rows],
        ">8 in 10": [row.range and f"{money(row.range.p10)} to {money(row.range.p90)}" for row in rows],
        ">A month": [row.range.mean_per_month if row.range else row.per_month for row in rows],
        "Fits": [_FITS[row.fits_context] for row in rows],
        "Notes": [_notes(row, answer.currency) or None for row in rows],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cell is not None for cell in cells)}
    if rows:
        print_table(list(columns), zip(*columns.values(), strict=True), answer.currency)
    unpriced = f" {answer.unpriced_total:,} could not be priced." if answer.unpriced_total else ""
    say(f"{len(rows):,} of {answer.total:,} models.{unpriced}")
    if not rows and not answer.unpriced_total:
        say("No listed model passes the filter. Retired ones need --include-retired, and --models takes any name.")
    if is_guess and ">A month" in columns:
        say("A month is at the mean session, which costs more than the median.")
    if is_whole_catalog:
        say("This ranks every seller's models. For makers' own that can run an agent, add --makers-only --tool-use.")
    for entry in answer.unpriced[:_UNPRICED_SHOWN]:
        say(f"Not priced ({entry.model}): {entry.detail}")
    if answer.unpriced_total > _UNPRICED_SHOWN:
        say("--csv lists more of them, up to --limit.")
    explained = {warning.code for warning in answer.warnings}
    unexplained = dict.fromkeys(code for row in rows for code in row.warnings if code not in explained)
    for code in unexplained:
        say(f"Note: {WARNINGS[code]} ({code})")
    if unexplained:
        say("For a note's full message, run `loopcost estimate` on that model.")
    print_footer(answer.prices, answer.warnings)


def _notes(row: ComparisonRow, currency: str) -> str:
    return "; ".join([*(_against(reference, currency) for reference in row.references), *row.warnings])


def _against(reference: Reference, currency: str) -> str:
    if reference.cost is None or reference.saving_percent is None:
        return f"no saving against {reference.model} can be given"
    percent = reference.saving_percent
    change = f"costs {percent[1:]}% more than" if percent.startswith("-") else f"saves {percent}% against"
    return f"{change} {for_people(reference.cost, currency)} on {reference.model}"
