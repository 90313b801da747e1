"""Find the words by which a rate card names another currency or unit than US dollars per million tokens.

Many currencies are also ordinary words, so the more ordinary a word is, the more its neighbours must speak of money.
"""

import functools
import re
import unicodedata
from enum import Enum, auto

from babel import Locale
from babel.core import get_global
from babel.numbers import get_currency_name, get_territory_currencies
from msgspec import Struct

from loopcost.core.currencies import USD, currency_codes

# The languages in which the names of currencies and months are known.
LANGUAGES = ("en", "tr", "de", "fr", "es", "pt", "it", "pl", "cs", "hu", "sv", "ru", "id", "ja", "zh")


class _Word(Enum):
    ALWAYS_MONEY = auto()  # EUR
    OFTEN_MONEY = auto()  # CAD, lira
    SELDOM_MONEY = auto()  # ALL, real


_CODES_WITH_OTHER_MEANINGS = (
    "AED AMD BAM BOB BSD CAD CDF COP CRC CUP CVE GEL KES KGS MAD MOP MRU NOK NPR PEN PHP RON RUB SAR SDG SOS TRY YER"
)
_ORDINARY_WORDS = "ALL TOP cent cg credit credits dong dram ft gold kip lei leone mark marks rand real sol som won"
_NOT_IN_THE_CLDR = {"TL": _Word.ALWAYS_MONEY, "RMB": _Word.ALWAYS_MONEY} | dict.fromkeys(
    ("tl", "rmb", "renminbi", "avro", "sterling", "cents", "millicents", "pence", "kuruş"), _Word.OFTEN_MONEY
)
_YUAN_AND_YEN_PER = ("(元", ":元", "(円", "円/")  # Alone, 元 is also a part of 美元, the US dollar.

_WORD = re.compile(r"[^\W\d_]+")
_OTHER_DOLLAR = re.compile(r"\b(?!USD?\$)[A-Z]{1,3}\$|\$(?:CA|AU|NZ|HK|SG|MX)\b")
_MONEY = (
    r"pric(?:e|ing)|costs?\b|rates?\b|fees?\b|amount|currenc|tarif|bill(?:ed|ing)|charge|figures|values|quoted|usd\b"
    r"|preis|währung|prix|devise|precio|moneda|preço|prezz|fiyat|ücret|birim|başına"
)
_SPEAKS_OF_MONEY = re.compile(rf"(?i)\$|\b(?:{_MONEY}|million|mtok)")
_MONEY_FOLLOWS = re.compile(rf"(?i)\s+(?:{_MONEY})")
_PER = r"(?:\b(?:per|pro|por|par|je|each|every)\s|/)\s*"
_UNIT_FOLLOWS = re.compile(rf"(?i)\s*{_PER}(?:1|one|million|mtok|thousand|tok)")
_PHRASE_ENDS = re.compile(
    r"(?i)\s*(?:$|[^\w\s-]|-\s|(?:per|pro|por|par|excl\w*|incl\w*|plus|before|unless|only|cinsinden\w*|olarak)\b)"
)
_AFTER_IN = re.compile(r"(?i)(?:\b(?:in|en|em)\s+(?:US\s+)?|\bcurrency\W+)$")
_AFTER_ANOTHER_PREPOSITION = re.compile(r"(?i)\b(?:of|on|for|to|at|with|by)\s+$")

_SIZES = {
    "k": 10**3,
    "mil": 10**3,
    "m": 10**6,
    "b": 10**9,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
}
_QUANTITY = (
    r"(?:(?P<count>\d{1,4}(?:[., ']\d{3}){1,3}|\d{1,12})(?![.,]?\d)\s*|(?:one|a)\s+)?"
    r"(?P<size>hundred|thousand|million|billion|mil\b|mio\.?|[kmb](?=\b|tok))?\s*"
)
_COUNTED = r"(?:(?:input|output|prompt|cached|of)\s+)?(?P<counted>tok(?:ens?|s)?|characters?|chars?|words?)\b"
_PER_QUANTITY = re.compile(rf"(?i){_PER}{_QUANTITY}(?:{_COUNTED})?")
_THOUSAND_TOKENS = re.compile(r"(?i)(?<![\d.,])(?<!\d )(?:1 ?k|1[., ]?000|\bthousand|\bbin) ?tok(?:ens?)?\b")
_A_MILLION = re.compile(r"(?i)million|mtok|\b1 ?m\b")
_NOT_TOKENS = re.compile(r"(?i)(?:\w+ )?(?:req|call|search|quer|message|image|page|user|seat|context|window|[rt]pm)")
_NOT_A_PRICE = re.compile(r"(?i)(?:ms|\bs|seconds?|latency|time|speed|pay|paid|\d[km])\s*$")


class _Vocabulary(Struct, frozen=True):
    words: dict[str, _Word]  # Codes in capitals, and everything else in small letters.
    full_names: dict[str, list[tuple[str, ...]]]  # Those of several words, by their first.
    unspaced_names: tuple[str, ...]  # Chinese and Japanese put no spaces between words.


def other_currency_or_unit(text: str, *, is_name: bool = False) -> str | None:
    """The words at fault, if there are any. A model may be called Yuan, so one word as a name is never at fault."""
    text = unicodedata.normalize("NFKC", text).replace("_", " ").replace("TL;DR", "")
    if is_name and _WORD.fullmatch(text):
        return None
    return _other_sign(text) or _other_currency(text) or _other_unit(text)


def _other_sign(text: str) -> str | None:
    if "$" in text and (dollar := _OTHER_DOLLAR.search(text)):
        return dollar[0]
    if text.isascii():
        return None
    signs = (sign for sign in text if sign != "$" and unicodedata.category(sign) == "Sc")
    return next(signs, None) or next((name for name in _vocabulary().unspaced_names if name in text), None)


def _other_currency(text: str) -> str | None:
    known = _vocabulary()
    words = list(_WORD.finditer(text))
    lowered = tuple(word[0].lower() for word in words)
    for index, word in enumerate(words):
        for name in known.full_names.get(lowered[index], ()):
            if lowered[index : index + len(name)] == name:
                return text[word.start() : words[index + len(name) - 1].end()]
        kind = known.words.get(word[0]) or known.words.get(lowered[index])
        if kind and _means_money(kind, text, word):
            return word[0]
    return None


def _means_money(kind: _Word, text: str, word: re.Match[str]) -> bool:
    before, after = text[max(word.start() - 40, 0) : word.start()], text[word.end() : word.end() + 40]
    if kind is _Word.ALWAYS_MONEY or _UNIT_FOLLOWS.match(after) or re.search(r"\d[.,]\d\d+\s*$", before):
        return True
    ends_phrase = bool(_PHRASE_ENDS.match(after))
    speaks_of_money = bool(_SPEAKS_OF_MONEY.search(before + after))
    is_priced_in = bool(_AFTER_IN.search(before)) and (
        speaks_of_money or before.strip(" (#").lower() in ("in", "in us")
    )
    if kind is _Word.SELDOM_MONEY:
        return is_priced_in and ends_phrase
    stands_alone = not _WORD.search(before + after) and not re.search(r"\d", after)
    return (
        is_priced_in
        or stands_alone
        or (before.endswith("(") and after.startswith(")"))
        or bool(_MONEY_FOLLOWS.match(after) or re.match(r"\s*\d+[.,]\d\d", after))
        or (ends_phrase and before.rstrip()[-1:].isdigit())
        or (ends_phrase and speaks_of_money and not _AFTER_ANOTHER_PREPOSITION.search(before))
    )


def _other_unit(text: str) -> str | None:
    speaks_of_money, says_million = bool(_SPEAKS_OF_MONEY.search(text)), bool(_A_MILLION.search(text))
    for found in _PER_QUANTITY.finditer(text):
        count = int(re.sub(r"\D", "", found["count"] or "1"))
        quantity = count * _SIZES.get((found["size"] or "").lower().replace("mio", "m").rstrip("."), 1)
        counted = (found["counted"] or "").lower()
        if not counted and _NOT_TOKENS.match(text, found.end()):
            continue
        before = text[max(found.start() - 20, 0) : found.start()]
        if re.fullmatch(r"(?i)/\s*[kb]\s*", found[0]) and not _SPEAKS_OF_MONEY.search(before[-4:]):
            continue  # Such as "A/B".
        if _NOT_A_PRICE.search(before):
            continue  # Such as "20 ms per token", or "8K/100K".
        if counted and not counted.startswith("tok"):
            is_other = quantity > 1 or speaks_of_money
        elif quantity == 1:
            is_other = bool(counted) and not says_million  # "Billed per token, and quoted per million."
        else:
            is_round = str(quantity).rstrip("0") == "1"
            is_other = quantity != 10**6 and is_round and (bool(counted) or quantity >= 1000)
        if is_other:
            return found[0].strip()
    thousand = _THOUSAND_TOKENS.search(text)
    if thousand and (thousand[0] == text or speaks_of_money):
        return thousand[0]
    return None


@functools.cache
def _vocabulary() -> _Vocabulary:
    in_use = {code for land in get_global("territory_currencies") for code in get_territory_currencies(land)} - {USD}
    names = {
        get_currency_name(code, count, locale).lower()
        for locale in map(Locale, LANGUAGES)
        for code in in_use
        for count in (None, 2)
    }
    nouns = {get_currency_name(code, count, "en").lower().split()[-1] for code in in_use for count in (1, 2)}
    signs = {
        sign.lower()
        for language in LANGUAGES
        for code, sign in Locale(language).currency_symbols.items()
        if code in in_use and sign != code
    }
    with_other_meanings = set(_CODES_WITH_OTHER_MEANINGS.split())
    distinct = in_use - with_other_meanings - set(_ORDINARY_WORDS.split())
    words = dict.fromkeys((code.lower() for code in currency_codes() - {USD, "USN", "USS"}), _Word.SELDOM_MONEY)
    words |= dict.fromkeys(
        names | nouns | signs | with_other_meanings | set(map(str.lower, distinct)), _Word.OFTEN_MONEY
    )
    words |= dict.fromkeys(distinct, _Word.ALWAYS_MONEY)
    words |= dict.fromkeys(_ORDINARY_WORDS.split(), _Word.SELDOM_MONEY)
    full_names: dict[str, list[tuple[str, ...]]] = {}
    for first, *rest in filter(None, map(_WORD.findall, sorted(names))):
        if rest:
            full_names.setdefault(first, []).append((first, *rest))
    return _Vocabulary(
        words={word: kind for word, kind in (words | _NOT_IN_THE_CLDR).items() if word not in ("dollar", "dollars")},
        full_names=full_names,
        unspaced_names=tuple(sorted(name for name in names if unicodedata.east_asian_width(name[0]) == "W"))
        + _YUAN_AND_YEN_PER,
    )
