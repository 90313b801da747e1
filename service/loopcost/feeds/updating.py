"""What the daily refresh and `prices import` both do: merge a list, but for the sellers that look broken."""

from collections.abc import Collection, Iterable
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.refusals import Invalid, Refusal, quoted
from loopcost.feeds.corrections import additions
from loopcost.feeds.facts import with_facts, with_facts_of
from loopcost.feeds.guard import sellers_at_fault, sellers_with_unusable_prices
from loopcost.feeds.litellm import read_facts
from loopcost.feeds.price_list import Imported, Skipped
from loopcost.feeds.sources import fetch
from loopcost.prices.catalog import Catalog, bundled_catalog
from loopcost.prices.table import CORRECTION, Model, PriceTable

_SHOWN_SELLERS = 10
_LIST_WITHOUT_FACTS = "genai-prices"  # The other lists bring their own.


class Update(Struct, frozen=True):
    table: PriceTable
    skipped: list[Skipped]
    held_back: dict[str, str]  # The sellers that keep their old models, and why.
    facts_fault: str | None  # Why some or all of the facts are still the old ones.

    def raise_if_held_back(self, advice: str) -> None:
        """Call it after publishing: one seller's fault must not freeze the others' prices."""
        if self.held_back:
            detail = f"These sellers are held back as they were: {_listed(self.held_back)}. {advice}"
            raise Invalid("implausible_feed", detail)


def updated(
    current: Catalog,
    imported: Imported,
    today: date,
    *,
    take_over: bool,
    force: bool = False,
    facts_place: str | None = None,
) -> Update:
    """Facts that cannot be read, or look broken, never keep a price out: the known ones stay in their place."""

    def faults_of(candidate: Imported) -> dict[str, str]:
        if force:
            return {}
        old, new = current.table.models, merged(current, candidate, today, take_over)[0].models
        return sellers_at_fault(old, new, imported.origin, today) | sellers_with_unusable_prices(old, imported)

    chosen = with_old_facts = _with_known_facts(imported, current)
    facts_fault = None
    if facts_place and imported.origin == _LIST_WITHOUT_FACTS:
        try:
            chosen = _with_known_facts(with_facts(imported, read_facts(fetch(facts_place))), current)
        except Refusal as refusal:
            facts_fault = f"The facts about models were not updated. {refusal.detail}"
    held_back = faults_of(chosen)
    if held_back and chosen is not with_old_facts:
        of_prices = faults_of(with_old_facts)
        if of_facts := {seller: reason for seller, reason in held_back.items() if seller not in of_prices}:
            facts_fault = (
                f"The new facts about these sellers' models look wrong, and were left out: {_listed(of_facts)}."
            )
            pairs = zip(with_old_facts.models, chosen.models, strict=True)
            chosen = replace(chosen, models=tuple(old if old.provider in of_facts else new for old, new in pairs))
        held_back = {seller: reason for seller, reason in of_prices.items() if seller in held_back}
    table, skipped = merged(current, chosen, today, take_over, held_back)
    return Update(table=table, skipped=skipped, held_back=held_back, facts_fault=facts_fault)


def _with_known_facts(imported: Imported, current: Catalog) -> Imported:
    if imported.origin != _LIST_WITHOUT_FACTS:
        return imported
    known = with_facts_of(imported, current.table)
    # A table from before there were facts takes those of the package.
    return known if current.table.facts_source else with_facts_of(known, bundled_catalog().table)


def _listed(reasons: dict[str, str]) -> str:
    shown = [f"{seller} ({reason})" for seller, reason in reasons.items()][:_SHOWN_SELLERS]
    return "; ".join(shown) + (f"; and {len(reasons) - len(shown)} more" if len(reasons) > len(shown) else "")


def merged(
    current: Catalog, imported: Imported, today: date, take_over: bool = False, held_back: Collection[str] = ()
) -> tuple[PriceTable, list[Skipped]]:
    """A list replaces the models that came from it, and adds those that the catalog lacks.

    Models from another list stay, unless it is to `take_over`: they may have a history that it has not.
    The sellers that are `held_back` stay as they are.
    """
    if not imported.models:
        why = "".join(f" {quoted(entry.name)} is skipped because {entry.reason}." for entry in imported.skipped[:1])
        raise Invalid(
            "empty_feed", f"The {imported.origin} list has no model with a price.{why} Nothing was published."
        )
    table = current.table
    listed = [model for model in table.models if model.origin != CORRECTION]
    kept = {m.id.lower(): m for m in listed if m.origin != imported.origin or m.provider in held_back}
    rest = Catalog(replace(table, models=tuple(kept.values()), cards=()), "")
    skipped, read = list(imported.skipped), {}
    for model in imported.models:
        if model.provider in held_back:
            continue
        if take_over or (owner := rest.listed(model.id)) is None:
            read[model.id.lower()] = model
        else:
            reason = f"{owner.model.origin} prices it already (--take-over replaces that)"
            skipped.append(Skipped(name=model.id, reason=reason))
    read |= {m.id.lower(): m for m in missing_additions(table, (kept | read).values())}
    if set((kept | read).values()) == set(table.models):
        return table, skipped  # The same prices keep their date, and so their version.
    models = {key: _dated(model, table.as_of) for key, model in kept.items()} | read
    providers = {provider.id: provider for provider in table.providers}
    providers |= {p.id: p for p in imported.providers if p.id not in held_back and (p.source or p.id not in providers)}
    origins = {model.origin for model in models.values()}
    sources = {source.partition(" ")[0]: source for source in (*table.source.split(", "), imported.source)}
    changed = replace(
        table,
        as_of=today,
        facts_source=imported.facts_source or table.facts_source,
        source=", ".join(source for origin, source in sources.items() if origin in origins),
        providers=tuple(providers.values()),
        models=tuple(sorted(models.values(), key=lambda model: (model.provider, model.name))),
    )
    return changed, skipped


def missing_additions(table: PriceTable, listed: Iterable[Model] | None = None) -> list[Model]:
    """The additions, this release's and those stored before, that none of the `listed` models has a name of."""
    catalog = Catalog(replace(table, models=tuple(table.models if listed is None else listed), cards=()), "")
    added = {model.id: model for model in (*table.models, *additions()) if model.origin == CORRECTION}
    return [model for model in added.values() if catalog.lookup(model.id) is None]


def _dated(model: Model, day: date) -> Model:
    """The table is about to take today's date, and this model was not read today."""
    return model if model.as_of else replace(model, as_of=day)
