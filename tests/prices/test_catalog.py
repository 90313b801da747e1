from datetime import date

import pytest

from loopcost.core.refusals import Unpriceable
from loopcost.prices.cache_rules import cache_rule
from loopcost.prices.catalog import bundled_catalog
from tests.support.scenarios import ask

catalog = bundled_catalog()


@pytest.mark.parametrize(
    ("name", "model"),
    [
        (" Anthropic: Claude-Sonnet-4.6 ", "anthropic:claude-sonnet-4-6"),
        ("claude-opus-4-1-20250805", "anthropic:claude-opus-4-1"),
        ("google:claude-sonnet-4-5@20250929", "google:claude-sonnet-4-5"),
        ("gpt-4o-2024-08-06", "openai:gpt-4o"),
        ("gpt-4o-20240513", "openai:gpt-4o-2024-05-13"),  # A snapshot with a price of its own.
        ("aws:us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws:regional.anthropic.claude-sonnet-4-5-20250929-v1:0"),
        ("openrouter:anthropic/claude-sonnet-4.6:batch", "openrouter:anthropic/claude-sonnet-4.6:batch"),
        ("ft:gpt-4o", "openai:ft:gpt-4o"),
        ("GLM-5.3-Flash", "zai:GLM-5.3-Flash"),  # The maker's, and never the example's.
    ],
)
def test_exact_names_aliases_and_snapshots_resolve(name, model):
    assert catalog.find(name).id == model


@pytest.mark.parametrize(
    "name",
    [
        "claude-sonnet-4-5-mini",
        "claude-sonnet-4-5-20251399",
        "claude-sonnet",
        "gpt-5.4-turbo",
        "groq:gpt-5.4",  # Another seller's price is not this one's.
        "zai-org/GLM-5.3-Flash",
        "github-copilot:gpt-4o",  # Listed with no price, which is not a price of zero.
        "anthropic:",
    ],
)
def test_nothing_else_does(name):
    with pytest.raises(Unpriceable, match="No model is named"):
        catalog.find(name)


def test_every_model_is_found_by_its_own_id():
    assert [model.id for model in catalog.models if catalog.find(model.id).model is not model] == []


@pytest.mark.parametrize(
    ("name", "minimum", "block", "lifetimes"),
    [
        *((f"claude-{n}", 512, 1, (300, 3600)) for n in ("opus-5", "fable-5", "opus-5-5", "sonnet-5-5", "haiku-5-5")),
        *(
            (f"claude-{n}", 1024, 1, (300, 3600))
            for n in ("sonnet-4", "sonnet-4-6", "sonnet-5", "opus-4-1", "opus-4-8")
        ),
        *((f"claude-{n}", 2048, 1, (300, 3600)) for n in ("opus-4-7", "3-5-haiku")),
        *((f"claude-{n}", 4096, 1, (300, 3600)) for n in ("opus-4-5", "opus-4-6", "haiku-4-5")),
        ("aws:global.anthropic.claude-opus-4-6-v1:0", 4096, 1, (300, 3600)),
        ("aws:global.anthropic.claude-sonnet-4-20250514-v1:0", 1024, 1, (300,)),  # It lists no one-hour rate.
        ("gpt-5.6", 1024, 1, (1800, 43200)),
        ("gpt-6-luna", 1024, 1, (1800, 43200)),
        ("gpt-5.5", 1024, 128, (86400,)),
        ("gpt-5.4", 1024, 128, (86400,)),
        ("gpt-5.4-mini", 1024, 128, (1800,)),
        ("claude-fable-5-2", 512, 1, (300, 3600)),
        ("claude-mythos-5-2", 512, 1, (300, 3600)),
        ("o3", 1024, 128, (1800,)),
    ],
)
def test_published_cache_rules(name, minimum, block, lifetimes):
    rule = catalog.find(name).tariff(date(2026, 12, 1)).cache
    assert (rule.minimum_tokens, rule.block_tokens, rule.lifetimes, rule.assumed) == (minimum, block, lifetimes, ())


@pytest.mark.parametrize(("name", "minimum"), [("claude-mythos-5", 512), ("claude-mythos-preview", 2048)])
def test_a_model_that_only_a_card_prices_has_its_published_minimum(name, minimum):
    assert (cache_rule("anthropic", name).minimum_tokens, cache_rule("anthropic", name).assumed) == (minimum, ())


@pytest.mark.parametrize(("ttl", "cost"), [(None, "0.03746"), (1800, "0.0605")])
def test_gpt_5_5_keeps_a_prompt_for_a_day_unless_a_plan_counts_on_less(ttl, cost):
    # Prompts of 5,120 and 6,980 tokens, two hours apart, at $5. The first is read at $0.50 if it has lasted.
    session = {"steps": 2, "initial_tokens": 3260, "added_tokens_per_step": 1860, "output_tokens_per_step": 0}
    session |= {"seconds_per_step": 7200, "cache": {"ttl_seconds": ttl}}
    assert ask("estimate", model="gpt-5.5", session=session)["cost"] == cost
