"""Find the listed model behind the name that a log gives it."""

from collections.abc import Mapping

from msgspec import Struct

from loopcost.core.refusals import Unpriceable, quoted
from loopcost.core.warnings import CostWarning
from loopcost.prices.catalog import Catalog
from loopcost.prices.listing import Listing
from loopcost.prices.sellers import has_open_weights, is_makers_own

_OWN_MACHINES = ("ollama", "lmstudio", "oss", "llama.cpp", "vllm")
_SDK_MAKERS = ("anthropic", "openai")
# Their makers publish the weights and hardly sell them, so a log that has them is nearly always from someone else.
_SOLD_BY_OTHERS = ("gpt-oss", "gemma")


class Match(Struct, frozen=True, kw_only=True):
    listing: Listing
    warning: CostWarning | None = None


class ModelNames:
    """The most exact instruction wins: a mapped name, one model for all, one seller for all, then the log's seller."""

    def __init__(
        self,
        catalog: Catalog,
        *,
        model: str | None = None,
        provider: str | None = None,
        mapped: Mapping[str, str] | None = None,
    ) -> None:
        self._catalog = catalog
        self._provider = None if provider is None else catalog.resolve_seller(provider)
        if provider is not None and self._provider is None:
            detail = f"No seller is named {quoted(provider)}. Use the part before the colon in a model's id."
            raise Unpriceable("unknown_provider", detail, "provider")
        self.one_for_all = None if model is None else catalog.find(model, at_seller=self._provider)
        self._mapped = {
            name.strip().lower(): catalog.find(to, "map", at_seller=self._provider)
            for name, to in (mapped or {}).items()
        }
        self._used: set[str] = set()
        self._at_makers: set[str] = set()  # Open models that are taken to have been bought from their makers.

    def match(self, name: str, seller: str) -> Match | str:
        """The listing to price a call at, or the reason that there is none."""
        if listing := self._mapped.get(name.strip().lower()):
            self._used.add(name.strip().lower())
            return Match(listing=listing)
        return Match(listing=self.one_for_all) if self.one_for_all else self._own_model(name, seller)

    def replaces(self, name: str, seller: str) -> bool:
        """Whether the one model for all takes the place of a model that the call really ran on."""
        if self.one_for_all is None or name.strip().lower() in self._mapped:
            return False
        own = self._own_model(name, seller)
        return isinstance(own, Match) and own.listing is not self.one_for_all

    def unused(self) -> list[str]:
        return [name for name in self._mapped if name not in self._used]

    def notes(self) -> list[str]:
        if self.one_for_all or not self._at_makers:
            return []
        models = ", ".join(sorted(self._at_makers)[:5])
        return [f"The maker's own price is used for {models}. If you bought it elsewhere, give --provider."]

    def _own_model(self, name: str, seller: str) -> Match | str:
        if not name:
            return "The log names no model."
        seller = self._provider or seller
        if seller.lower() in _OWN_MACHINES:
            return f"{quoted(name)} ran on {quoted(seller)}, which has no price."
        seller_id = self._catalog.resolve_seller(seller) if seller else None
        listing = self._catalog.lookup(name)
        # A maker's SDK also calls other sellers. The log then names the SDK, and the model's name tells the seller.
        if listing and seller_id in _SDK_MAKERS and not self._provider and not is_makers_own(listing.model):
            return Match(listing=listing)
        if seller_id and (at_seller := self._catalog.lookup(f"{seller_id}:{name}")):
            return Match(listing=at_seller)
        if listing is None:
            return self._catalog.why_unknown(name)
        if seller and seller_id != listing.model.provider:
            said = f"{quoted(seller)} lists no price for {quoted(name)}"
        elif seller or not has_open_weights(listing.model) or self._catalog.resolve_seller(name.partition(":")[0]):
            return Match(listing=listing)
        elif listing.model.name.lower().startswith(_SOLD_BY_OTHERS):
            said = f"The log does not say who sold {quoted(name)}, and sellers' prices differ several times over"
        else:
            self._at_makers.add(listing.id)
            return Match(listing=listing)
        advice = "Name another with --map." if self._provider else "Give the seller with --provider, or use --map."
        message = f"{said}. That of {listing.id} is assumed. {advice}"
        return Match(
            listing=listing, warning=CostWarning(code="seller_price_assumed", message=message, model=listing.id)
        )
