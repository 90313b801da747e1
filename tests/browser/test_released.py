"""Addresses, attributes and CSS variables of earlier releases keep their meaning.

released_addresses.json holds what release 0de6fec asked the API for each address.
"""

import json
from html import escape
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect

from tests.browser.screen import PRICING, VENDOR, dollars, month, month_of, task
from tests.support.servers import ROOT

RELEASED = json.loads(Path(__file__).with_name("released_addresses.json").read_bytes())
EMBED = json.loads((ROOT / "tests/frozen/release-928c45a/embed.json").read_bytes())


@pytest.mark.parametrize("place", ["address", "attributes"])
def test_every_released_parameter_prices_the_same_work(api, open_page, open_host, place):
    for case in RELEASED:
        attributes = " ".join(f'{name}="{escape(value)}"' for name, value in parse_qsl(case["address"], True))
        page = open_page(case["address"]) if place == "address" else open_host(attributes)
        estimate = api.post("/estimate", json=case["estimate"]).json()
        # An embed's rows all get the sizes of its headline's model.
        models = list(dict.fromkeys([case["estimate"]["model"], *case["compared"]]))
        table = {**case["estimate"], "model": None, "models": models, "same_tokens": place == "attributes"}
        months = [*map(month_of, api.post("/compare", json=table).json()["results"])]
        shown = (task(page).inner_text(), month(page).inner_text(), page.locator("td.month").all_inner_texts())
        assert shown == (dollars(estimate["expected_cost"]), month_of(estimate), months), case["address"]


def test_every_released_attribute_part_and_detail_is_there(page, open_host):
    page.add_init_script("addEventListener('loopcost-change', ({ detail }) => (window.told = Object.keys(detail)))")
    defaults = " ".join(f'{name}="{value}"' for name, value in EMBED["attributes"].items() if value and name != "share")
    expect(month(open_host(f"share {defaults}"))).to_have_text("$2,520.00")
    assert set(page.evaluate("customElements.get('loopcost-calculator').observedAttributes")) >= set(
        EMBED["attributes"]
    )
    assert set(page.evaluate("told")) >= set(EMBED["events"]["loopcost-change"])
    for name in ("preset", "context", "status-source", "cache", "status-cache"):
        assert set(page.locator(f"#{name} option").evaluate_all("all => all.map(o => o.value)")) >= set(
            EMBED["choices"][name]
        )
    page.route(PRICING, lambda route: route.abort())
    page.locator("#steps").fill("2")
    expect(page.locator(".banner")).to_be_visible()
    assert set(page.locator("[part]").evaluate_all("all => all.flatMap(each => [...each.part])")) >= set(EMBED["parts"])


def test_an_embed_with_no_attributes_keeps_the_worked_example(open_host):
    page = open_host()
    expect(page.locator(".totals dd")).to_have_text(["$8.40", "$84.00", "$2,520.00"])
    expect(page.locator(".figure")).to_have_text(["$21.65", "$0.234"])


@pytest.mark.parametrize(
    ("lang", "months"), [("en", ["$12.75", "$16.44", "$41.40"]), ("tr", ["$12,75", "$16,44", "$41,40"])]
)
def test_both_views_read_the_vendors_figures(open_host, lang, months):
    for view in ("full", "table"):
        page = open_host(f'models="{VENDOR}" lang="{lang}" view="{view}"')
        expect(page.locator("td.month")).to_have_text(months)
        expect(page.locator("#steps")).to_have_count(int(view == "full"))


def test_every_css_variable_reaches_the_embed_and_the_hosts_styles_do_not(open_host):
    expect(task(open_host('theme="light"'))).to_have_css("color", "rgb(22, 27, 38)")
    variables = {
        "accent": (".month dd", "color", "rgb(1, 0, 0)"),
        "on-accent": (".primary", "color", "rgb(2, 0, 0)"),
        "surface": (".card", "background-color", "rgb(3, 0, 0)"),
        "background": (".situation", "background-color", "rgb(4, 0, 0)"),
        "text": (".totals dd", "color", "rgb(5, 0, 0)"),
        "muted": (".hint", "color", "rgb(6, 0, 0)"),
        "border": (".card", "border-top-color", "rgb(7, 0, 0)"),
        "radius": (".card", "border-top-left-radius", "3px"),
        "font": (".card", "font-family", "Georgia"),
        "saving": (".good", "color", "rgb(8, 0, 0)"),
        "error": (".bad", "color", "rgb(9, 0, 0)"),
        "warning": (".warnings", "color", "rgb(10, 0, 0)"),
        "warning-background": (".warnings", "background-color", "rgb(11, 0, 0)"),
    }
    theme = ";".join(f"--loopcost-{name}: {value}" for name, (*_, value) in variables.items())
    page = open_host(css=f"loopcost-calculator {{ {theme} }} ::part(caption) {{ color: rgb(12, 0, 0) }}")
    for selector, style, value in [*variables.values(), ("caption", "color", "rgb(12, 0, 0)")]:
        expect(page.locator(selector).first).to_have_css(style, value)
