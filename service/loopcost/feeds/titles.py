"""Give the models of a price list names for people, where it has none or writes them carelessly."""

import re

from msgspec.structs import replace

from loopcost.prices.sellers import is_makers_own
from loopcost.prices.spellings import key_of, plain_name
from loopcost.prices.table import Model


def titled(models: list[Model]) -> list[Model]:
    """A maker's model gets a title from its name. Another seller's listing with none takes the maker's."""
    models = [replace(model, title=_makers_title(model)) if is_makers_own(model) else model for model in models]
    titles = {key_of(plain_name(m.name)): m.display_name for m in reversed(models) if is_makers_own(m)}
    return [
        model if model.title else _with_makers_title(model, titles.get(key_of(plain_name(model.name))))
        for model in models
    ]


def _makers_title(model: Model) -> str | None:
    title = model.display_name
    if title[0].isupper() or re.search(r"[:/]|\.[a-z]", title):
        return model.title
    if model.title and not title.startswith(("gpt", "gemini")):
        return title
    first, *rest = re.split("[- ]", model.name)
    words = [word.upper() if word in ("api", "oss", "tts", "er") else word.capitalize() for word in rest]
    if first == "gpt" and rest:
        return f"GPT-{' '.join(words)}"
    return " ".join([first if re.match(r"o\d", first) else first.capitalize(), *words])


def _with_makers_title(model: Model, title: str | None) -> Model:
    variant = re.search(r"^(global|regional)\.|:(batch|free)$", model.name)
    return replace(model, title=f"{title} ({variant[1] or variant[2]})" if title and variant else title)
