"""Bring a price list into the table."""

from collections.abc import Collection, Iterable
from datetime import date

from msgspec.structs import replace

from loopcost.core.refusals import Invalid, quoted
from loopcost.feeds.corrections import additions
from loopcost.feeds.price_list import Imported, Skipped
from loopcost.prices.catalog import Catalog
from loopcost.prices.table import CORRECTION, Model, PriceTable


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
