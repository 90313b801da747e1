"""The embed never makes its host's page worse, whatever the API or the host's own attributes do."""

import json
import re

import pytest
from playwright.sync_api import expect

from loopcost.store.folder import FolderStore
from loopcost.store.publishing import Publisher
from loopcost.store.serving import PriceServer
from tests.browser.screen import PRICING, VENDOR, clipboard, hold_replies, month, settled, wait_until_held
from tests.support.scenarios import SESSION, card
from tests.support.servers import serving
from tests.support.tables import with_cards

PLAIN = '<table class="loopcost-table"><tr><td>$1.23</td></tr></table>'
MINUTE = 60_000
OPEN = {"access-control-allow-origin": "*"}
FAILURES = {
    "refuses to connect": lambda route: route.abort(),
    "is broken": lambda route: route.fulfill(status=500, headers=OPEN),
    "refuses the request": lambda route: route.fulfill(status=400, headers=OPEN, json={"code": "too_much_work"}),
    "is answered for by a proxy": lambda route: route.fulfill(headers=OPEN, json={}),
}
# Notes every text that the embed ever draws, and every event.
WATCH = """window.drawn = ""; window.told = [];
    addEventListener("loopcost-change", ({ detail }) => told.push(detail));
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function (options) {
        const root = attach.call(this, options);
        const note = () => (drawn += root.textContent + root.querySelector("#model")?.value);
        new MutationObserver(note).observe(root, { subtree: true, childList: true, characterData: true });
        return root;
    };"""


def embed(server, attributes, plain=PLAIN):
    element = f"<loopcost-calculator {attributes}>{plain}</loopcost-calculator>"
    return f'<script async defer src="{server.base_url}/widget.js"></script>{element}'


def console_says(page, words):
    return page.expect_console_message(lambda message: words in message.text)


def only_the_plain_table_shows(page):
    expect(page.locator(".loopcost-table")).to_be_visible()
    expect(page.locator(".app, [part=notes]")).to_have_count(0)


def test_the_copied_code_does_not_hold_up_the_hosts_page(page, open_page, host):
    address = host(markup=clipboard(open_page("steps=50"), "Copy embed code"))
    held = hold_replies(page, "**/widget.js")
    page.goto(address, wait_until="domcontentloaded")
    wait_until_held(page, held)
    only_the_plain_table_shows(page)
    held[0].continue_()
    expect(month(page)).to_have_text("$2,520.00")
    expect(page.locator(".loopcost-table")).to_be_hidden()


@pytest.mark.parametrize("view", ["full", "table"])
def test_the_plain_table_stays_while_the_api_hangs(page, api, host, view):
    held = hold_replies(page)
    page.goto(host(markup=embed(api, f'view="{view}"')))
    wait_until_held(page, held)
    only_the_plain_table_shows(page)


@pytest.mark.parametrize("view", ["full", "table"])
@pytest.mark.parametrize("failure", FAILURES)
def test_the_plain_table_stays_however_the_api_fails(page, api, host, view, failure):
    page.add_init_script(WATCH)
    page.route(PRICING, FAILURES[failure])
    page.goto(host(markup=embed(api, f'view="{view}"')))
    # An embed with nothing inside it does say that it has no figures, so this one marks the end of the wait.
    page.evaluate("document.querySelector('h1').after(document.createElement('loopcost-calculator'))")
    expect(page.locator("[part=notes]")).to_have_text("No figures can be shown right now.")
    expect(page.locator(".loopcost-table")).to_be_visible()
    assert not re.search("Models|reached", page.evaluate("drawn"))


def test_a_long_outage_brings_the_plain_table_back_to_a_calculator_that_nobody_is_using(page, api, host):
    page.clock.install()
    page.goto(host(markup=embed(api, "")))
    settled(page).route(f"{api.base_url}/**", lambda route: route.abort())
    page.clock.fast_forward(5 * MINUTE)
    only_the_plain_table_shows(page)


def test_an_outage_keeps_a_visitors_entries_and_brings_the_plain_table_back_until_it_ends(page, api, host):
    page.goto(host(markup=embed(api, "")))
    settled(page).route(PRICING, lambda route: route.abort())
    page.locator("#steps").fill("2")
    expect(page.locator(".loopcost-table")).to_be_visible()
    expect(settled(page).locator("#steps")).to_be_focused()
    page.unroute_all()
    held = hold_replies(page, re.compile("/compare"))
    page.locator("#steps").fill("1")
    wait_until_held(page, held)
    expect(page.locator(".loopcost-table")).to_be_visible()  # It does not come and go with each key.
    held[0].continue_()
    expect(month(page)).to_have_text("$6.30")
    expect(page.locator(".loopcost-table")).to_be_hidden()


def test_the_plain_table_does_not_widen_a_phones_page(page, api, host):
    page.set_viewport_size({"width": 320, "height": 600})
    plain = api.post("/compare?format=html", json={"models": VENDOR.split(","), "session": SESSION, "volume": {}}).text
    held = hold_replies(page)
    page.goto(host(markup=embed(api, "", plain), css="th, td, div { font-size: 16px }"))
    wait_until_held(page, held)
    assert page.locator("table").bounding_box()["width"] > 320 >= page.evaluate("document.documentElement.scrollWidth")


def test_an_embed_goes_live_by_itself_once_the_api_is_back(page, api, host):
    page.clock.install()
    page.route(PRICING, lambda route: route.abort())
    page.goto(host('view="table"'))
    expect(page.locator("[part=notes]")).to_contain_text("No figures")
    page.unroute_all()
    page.clock.fast_forward(MINUTE)
    expect(page.locator("td.month")).to_have_count(5)


@pytest.mark.parametrize("view", ["full", "table"])
def test_a_wrong_name_never_shows_an_error_or_another_sellers_model(page, api, host, view):
    page.add_init_script(WATCH)
    for attributes in ('models="nope"', 'model="nope"'):
        with console_says(page, "nope is left out"):
            page.goto(host(markup=embed(api, f'view="{view}" {attributes}')))
        only_the_plain_table_shows(page)
    page.goto(host(markup=embed(api, f'view="{view}" models="nope,{VENDOR}"')))
    expect(settled(page).locator("td.month")).to_have_count(3)
    assert not re.search("nope|no price|Sonnet", page.evaluate("drawn"))


@pytest.mark.parametrize("attributes", ["", 'view="table"', 'model="acme:fast"'])
def test_without_models_a_vendors_embed_never_shows_or_tells_of_a_competitor(
    page, open_host, own_models_only, attributes
):
    page.add_init_script(WATCH)
    expect(open_host(attributes, own_models_only).locator("tbody th")).to_contain_text(["Acme Fast"])
    (told,) = page.evaluate("told")
    assert [row["model"] for row in told["comparison"]["results"]] == ["acme:fast"]
    assert told["estimate"] is None or told["estimate"]["scenario"]["model"] == "acme:fast"
    assert not re.search(r"(?i)sonnet.4.6|cheaptokens", page.evaluate("drawn"))


@pytest.mark.parametrize("view", ["full", "table"])
def test_withdrawn_prices_leave_an_open_page_and_the_plain_table_does_not_bring_them_back(page, host, tmp_path, view):
    publisher = Publisher(FolderStore(tmp_path))
    without = publisher.current()

    def publish(*rows):
        publisher.publish(with_cards(without, {"acme.csv": card(*rows)}) if rows else without.table, "publish")
        page.clock.fast_forward(MINUTE)

    def shows_no_prices():
        expect(page.locator("[part=notes]")).to_have_text("No figures can be shown right now.")
        expect(page.locator(".loopcost-table")).to_be_hidden()

    page.clock.install()
    publish("acme,fast,1,1", "acme,smart,2,2")
    with serving(PriceServer(FolderStore(tmp_path), ttl_seconds=0)) as server:
        scenario = {"models": ["acme:fast", "acme:smart"], "requests": {"input_tokens": 1, "output_tokens": 1}}
        plain = server.get("/compare", params={"scenario": json.dumps(scenario), "format": "html"}).text
        page.goto(host(server=server, markup=embed(server, f'view="{view}" models="acme:fast,acme:smart"', plain)))
        expect(settled(page).locator("td.month")).to_have_text(["$816.00", "$1,632.00"])
        publish("acme,smart,2,2")
        expect(page.locator("td.month")).to_have_text(["$1,632.00"])
        expect(page.locator(".veil, .error:visible")).to_have_count(0)
        settled(page)
        publish()
        shows_no_prices()
        page.route(PRICING, lambda route: route.continue_())  # This turns the cache off, as for a new visitor.
        page.reload()
        shows_no_prices()
        publish("acme,fast,1,1", "acme,smart,2,2")
        expect(page.locator("td.month")).to_have_text(["$816.00", "$1,632.00"])


def test_an_embed_in_turkish_waits_for_its_words_and_never_speaks_english(page, api, host):
    page.clock.install()
    page.add_init_script(WATCH)
    page.route("**/tr.json", lambda route: route.abort())
    with page.expect_event("requestfailed"), page.expect_request_finished(lambda request: "/compare" in request.url):
        page.goto(host(markup=embed(api, 'view="table" lang="tr"')))
    only_the_plain_table_shows(page)
    page.unroute_all()
    page.clock.fast_forward(MINUTE)
    expect(page.locator("h2")).to_have_text("Modeller yan yana")
    assert "Models" not in page.evaluate("drawn")


def test_the_hosts_language_is_found_through_its_own_shadow_roots(page, host):
    page.goto(host(around='<div lang="tr-TR"><template shadowrootmode="open"><p>{}</p></template></div>'))
    expect(page.locator(".app")).to_have_attribute("lang", "tr")


def test_a_computed_attribute_counts(open_host):
    expect(month(open_host(f'per-day="{100 / 3}"'))).to_have_text("$8,400.00")  # 1,000 tasks at $8.40
