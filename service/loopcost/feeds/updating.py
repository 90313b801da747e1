"""What the daily refresh and `prices import` both do: merge a list, but for the sellers that look broken."""

from collections.abc import Collection, Iterable
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from loopcost.core.refusals import Invalid, Refusal, quoted
from loopcost.feeds.corrections import additions
from loopcost.feeds.facts import with_facts, with_facts_of
from loopcost.feeds.guard import sellers_at_fault
from loopcost.feeds.litellm import read_facts
from loopcost.feeds.price_list import NO_NAME, TOO_DEAR, ZERO_PRICES, Imported, Skipped
from loopcost.feeds.sources import fetch
from loopcost.prices.catalog import Catalog, bundled_catalog
from loopcost.prices.table import CORRECTION, Model, Period, PriceTable

_SHOWN_SELLERS = 10
_STALLED_DAYS = 14
_LIST_WITHOUT_FACTS = "genai-prices"  # The other lists bring their own.


class Update(Struct, frozen=True):
    table: PriceTable
    skipped: list[Skipped]
    held_back: dict[str, str]  # The sellers that keep their old models, and why.
    unread: dict[str, str]  # The models that keep their old prices because their entries were skipped, and why.
    facts_fault: str | None  # Why some or all of the facts are still the old ones.
    stalled: str | None  # Says so, if the list has stopped moving.

    def raise_if_held_back(self, advice: str) -> None:
        """Call it after publishing: one seller's fault must not freeze the others' prices."""
        kept = {
            "These sellers are held back as they were": self.held_back,
            "These models cannot be read from the list, and keep their prices": self.unread,
        }
        if said := [f"{what}: {_listed(reasons)}." for what, reasons in kept.items() if reasons]:
            raise Invalid("implausible_feed", " ".join((*said, advice)))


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
    unread = {} if force else _unread_models(current.table, imported)
    # A price that cannot be right casts doubt on the seller's others, as a new shape does not.
    wrong = {name.partition(":")[0]: f"{name}: {why}" for name, why in unread.items() if why in (ZERO_PRICES, TOO_DEAR)}

    def faults_of(candidate: Imported) -> dict[str, str]:
        new = merged(current, candidate, today, take_over, unread)[0].models
        return {} if force else sellers_at_fault(current.table.models, new, imported.origin, today) | wrong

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
    table, skipped = merged(current, chosen, today, take_over, {*held_back, *unread})
    moved_on = table.last_change(imported.origin)
    stalled = f"No price from {imported.origin} has changed since {moved_on}, so the list may have stopped moving."
    return Update(
        table=table,
        skipped=skipped,
        held_back=held_back,
        unread={name: why for name, why in unread.items() if name.partition(":")[0] not in held_back},
        facts_fault=facts_fault,
        stalled=stalled if (today - moved_on).days >= _STALLED_DAYS else None,
    )


def _unread_models(table: PriceTable, imported: Imported) -> dict[str, str]:
    """A known model whose entry was skipped is still listed, so it must not pass for one that was withdrawn."""
    reasons = {entry.name.lower(): entry.reason for entry in imported.skipped}
    reasons = {name.partition("/")[2]: why for name, why in reasons.items() if imported.origin == "litellm"} | reasons
    read, unread = {model.id.lower() for model in imported.models}, {}
    for model in table.models:
        if model.origin == imported.origin and model.id.lower() not in read:
            # Each list names its entries in its own way. One that has lost its name could be any model.
            names = (model.id, model.name, f"{model.provider}:{NO_NAME}", NO_NAME)
            if why := next(filter(None, (reasons.get(name.lower()) for name in names)), None):
                unread[model.id] = why
    return unread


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
    The sellers and the models that are `held_back` stay as they are.
    """
    if not imported.models:
        why = "".join(f" {quoted(entry.name)} is skipped because {entry.reason}." for entry in imported.skipped[:1])
        raise Invalid(
            "empty_feed", f"The {imported.origin} list has no model with a price.{why} Nothing was published."
        )
    table = current.table
    kept = {
        model.id.lower(): model
        for model in table.models
        if model.origin != CORRECTION
        and (model.origin != imported.origin or model.provider in held_back or model.id in held_back)
    }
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
    read |= {model.id.lower(): model for model in missing_additions(table, (kept | read).values())}
    if set((kept | read).values()) == set(table.models):
        return table, skipped  # The same prices keep their date, and so their version.
    # The table takes today's date, and the models that were not read today keep their own.
    models = {key: replace(model, as_of=model.as_of or table.as_of) for key, model in kept.items()} | read
    providers = {provider.id: provider for provider in table.providers}
    providers |= {p.id: p for p in imported.providers if p.id not in held_back and (p.source or p.id not in providers)}
    origins = {model.origin for model in models.values()}
    sources = {source.partition(" ")[0]: source for source in (*table.source.split(", "), imported.source)}
    lists = [origin for origin in sources if origin in origins]
    unmoved = [
        origin for origin in lists if _prices_from(origin, models.values()) == _prices_from(origin, table.models)
    ]
    changed = replace(
        table,
        as_of=today,
        changed_on={origin: table.last_change(origin) for origin in unmoved},
        facts_source=imported.facts_source or table.facts_source,
        source=", ".join(sources[origin] for origin in lists),
        providers=tuple(providers.values()),
        models=tuple(sorted(models.values(), key=lambda model: (model.provider, model.name))),
    )
    return changed, skipped


def _prices_from(origin: str, models: Iterable[Model]) -> set[tuple[str, Period]]:
    """Without the facts, which come from another list and move without it."""
    return {(m.id, period) for m in models if m.origin == origin for period in m.prices if not period.origin}


def missing_additions(table: PriceTable, listed: Iterable[Model]) -> list[Model]:
    """The additions, this release's and those stored before, that none of the `listed` models has a name of."""
    catalog = Catalog(replace(table, models=tuple(listed), cards=()), "")
    added = {model.id: model for model in (*table.models, *additions()) if model.origin == CORRECTION}
    return [model for model in added.values() if catalog.lookup(model.id) is None]
