"""Find the sellers whose part of a price list is more likely broken than right.

Real lists change a little each day, and now and then one model changes a lot. So a seller is at fault for
one rate in the wrong unit, or for the same large change to many models.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from msgspec import Struct

from loopcost.feeds.guard_changes import LIMITS, Move, lost_parts, moves, parts
from loopcost.feeds.guard_units import WRONG_UNIT, odd_arrival, oddities
from loopcost.feeds.price_list import TOO_DEAR, ZERO_PRICES, Imported
from loopcost.prices.sellers import is_makers_own
from loopcost.prices.table import Model

_LARGE_FACTOR = 2
_SLIPPED_DIGIT = 10
_TOKEN_RATES = ("input_per_mtok", "output_per_mtok")
_FEW, _SEVERAL, _MANY = 3, 5, 20


class _Check(Struct, frozen=True, order=True):
    """A large change that is ordinary for a few models, and a fault of the list for many."""

    change: str
    list_percent: int  # The share of all the list's models that it may happen to.


_DROPPED = _Check(change="are dropped", list_percent=10)
_RETIRED = _Check(change="are newly retired", list_percent=10)


def _loss(part: str) -> _Check:
    return _Check(change=f"with {part} lose that", list_percent=10)


def _large_move(part: str) -> _Check:
    return _Check(change=f"with {part} have that more than doubled or halved", list_percent=5)


def sellers_at_fault(old: Sequence[Model], new: Sequence[Model], origin: str, today: date) -> dict[str, str]:
    """The reason for each seller. `old` and `new` are whole catalogs, before and after the list `origin`."""
    before = {model.id.lower(): model for model in old}
    after = {model.id.lower(): model for model in new if model.origin == origin}
    faults: dict[str, str] = {}
    checked: dict[_Check, Counter[str]] = defaultdict(Counter)
    failed: dict[_Check, Counter[str]] = defaultdict(Counter)
    for key in sorted(after.keys() | {key for key, model in before.items() if model.origin == origin}):
        was, now = before.get(key), after.get(key)
        # Another list's history is not this one's to keep.
        moved = list(moves(was, now, date.min if was.origin == origin else today)) if was and now else []
        if now and now != was and (reason := _wrong_unit(was, now, moved)):
            faults.setdefault(now.provider, f"{now.name}: {reason}")
        if was:
            for check, has_failed in _outcomes(was, now, moved, origin, today):
                checked[check][was.provider] += 1
                failed[check][was.provider] += has_failed
    sizes = Counter(model.provider for model in old)
    sold = _by_seller(model for model in old if model.origin == origin)
    for seller, added in _by_seller(model for key, model in after.items() if key not in before).items():
        if reason := odd_arrival(added, sold[seller]):
            faults.setdefault(seller, reason)
    for check in sorted(checked):
        for seller, out_of in checked[check].items():
            if _seller_fails(check, count := failed[check][seller], out_of, sizes[seller]):
                faults.setdefault(seller, f"{count:,} of its {out_of:,} models {check.change}")
    pairs = [(before[key], now) for key, now in after.items() if key in before and before[key].origin == origin]
    faults = _rescaled(pairs, today) | faults
    alone = set(faults)
    for check in sorted(checked):
        faults = _list_failing(check, checked[check], failed[check], alone) | faults
    return dict(sorted(faults.items()))


def sellers_with_unusable_prices(old: Sequence[Model], imported: Imported) -> dict[str, str]:
    """An importer skips a model whose price cannot be right. For a known model, that must not pass as a withdrawal."""
    read = {model.id for model in imported.models}
    gone = [model for model in old if model.origin == imported.origin and model.id not in read]
    # Each list names its entries in its own way.
    by_name = {name: m for m in gone for name in (m.id, m.name, f"{m.provider}/{m.name}")}
    return {
        model.provider: f"{model.name}: {entry.reason}"
        for entry in imported.skipped
        if entry.reason in (ZERO_PRICES, TOO_DEAR) and (model := by_name.get(entry.name))
    }


def _rescaled(pairs: list[tuple[Model, Model]], today: date) -> dict[str, str]:
    """Nearly all prices moving by one factor, however small, is what another currency looks like."""
    factors: dict[str, Counter[str]] = defaultdict(Counter)
    for old, new in pairs:
        if was := sum(old.base_prices(today)):
            factors[new.provider][f"{sum(new.base_prices(today)) / was:.2f}"] += 1
    whole_list = sum(factors.values(), Counter[str]())
    return {
        seller: f"{count:,} of {among.total():,} models have their prices multiplied by {factor} at once"
        for seller, own in factors.items()
        for among in (whole_list, own)
        for factor, count in among.most_common(1)
        if factor != "1.00" and own[factor] and count >= _MANY and 4 * count > 3 * among.total()
    }


def _wrong_unit(old: Model | None, new: Model, moved: list[Move]) -> str | None:
    for move in moved:
        is_token_rate = move.name in _TOKEN_RATES
        # Most budgets rest on a maker's own rates, so even one slipped digit in them waits for a person.
        is_key_rate = is_token_rate and is_makers_own(new) and not new.specialist
        is_rate = move.name not in LIMITS and move.before and (move.after or is_token_rate)
        if is_rate and move.factor >= (_SLIPPED_DIGIT if is_key_rate else WRONG_UNIT):
            return str(move)
    accepted = oddities(old) if old else {}
    return next((said for name, said in oddities(new).items() if name not in accepted), None)


def _outcomes(
    old: Model, new: Model | None, moved: list[Move], origin: str, today: date
) -> Iterator[tuple[_Check, bool]]:
    """Each check that applies to the model, and whether the model fails it."""
    if old.origin == origin:
        yield _DROPPED, new is None
    if new is None:
        return
    own = parts(old, today)
    large = {part for move in moved if move.factor > _LARGE_FACTOR for part in (move.name, *move.kinds)}
    yield from ((_large_move(part), part in large) for part in own)
    if old.origin == origin:  # Whoever takes a model over from another list accepts what this one lacks.
        lost = set() if new == old else lost_parts(old, new, today)
        yield from ((_loss(part), part in lost) for part in own)
    # The first facts about an old model may well say that it has retired.
    if old.tool_use is not None and not old.is_retired(today):
        yield _RETIRED, new.is_retired(today)


def _seller_fails(check: _Check, count: int, out_of: int, sold: int) -> bool:
    """Of the `sold` models of a seller, the check applies to `out_of`, and `count` fail it."""
    if 2 * count <= out_of:
        return False
    if check is _DROPPED:
        return count >= _SEVERAL or count == out_of
    return count >= _SEVERAL or (count >= _FEW and (count == out_of or 2 * count >= sold))


def _list_failing(check: _Check, checked: Counter[str], failed: Counter[str], alone: set[str]) -> dict[str, str]:
    """A fault may be spread thinly over many sellers. Those at fault `alone` do not count against the others."""
    others = [seller for seller in checked if seller not in alone]
    count, out_of = sum(failed[seller] for seller in others), sum(checked[seller] for seller in others)
    is_widespread = count >= _MANY and 100 * count > check.list_percent * out_of
    if is_widespread or count == out_of or (count >= _SEVERAL and 2 * count > out_of):
        reason = f"across sellers, {count:,} of {out_of:,} models {check.change}"
        return {seller: reason for seller in others if failed[seller]}
    return {}


def _by_seller(models: Iterable[Model]) -> dict[str, list[Model]]:
    found = defaultdict(list)
    for model in models:
        found[model.provider].append(model)
    return found
