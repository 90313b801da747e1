import json
import re
import shlex
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from loopcost.api.pages import STATIC
from loopcost.importers.cards import with_cards
from loopcost.store.folder import FolderStore
from loopcost.store.publishing import Publisher
from loopcost.store.serving import PriceServer
from tests.support.scenarios import card
from tests.support.servers import serving

VENDOR = "cheaptokens:GLM-5.3-Flash,cheaptokens:DeepSeek-V4-Flash,cheaptokens:MiniMax-M2.7"
MONTHS = {"en": ["$12.75", "$16.44", "$41.40"], "tr": ["$12,75", "$16,44", "$41,40"]}


def task(page):
    return page.locator(".totals dd").first


def settled(page):
    expect(page.locator(".app:not(.waiting) tbody")).to_be_visible()
    return page


def serious_violations(page):
    violations = Axe().run(page).response["violations"]
    return [
        (v["id"], [node["html"] for node in v["nodes"]]) for v in violations if v["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("lang", MONTHS)
def test_the_page_and_both_views_of_the_embed_read_the_contracts_figures(open_page, open_host, lang):
    expect(open_page(f"lang={lang}").locator("td.month")).to_contain_text(MONTHS[lang])
    for view in ("full", "table"):
        page = open_host(f'models="{VENDOR}" lang="{lang}" view="{view}"')
        expect(page.locator("td.month")).to_have_text(MONTHS[lang])
        expect(page.locator("#steps")).to_have_count(int(view == "full"))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 360), ("dark", 360)])
def test_axe_finds_nothing_serious_and_nothing_overflows(page, api, open_page, open_host, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for show in (
        lambda: settled(open_page("lang=tr&cache=on&context=mask&steps=150&model=claude-sonnet-4-5")),
        lambda: settled(open_host(f'models="{VENDOR}"')),
        lambda: page.goto(f"{api.base_url}/docs"),
    ):
        show()
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    ("lang", "right", "wrong", "cost"), [("en", "54,000", "54.000", "$0.00085"), ("tr", "54.000", "54,000", "$0,00085")]
)
def test_numbers_are_typed_as_the_language_writes_them(open_page, lang, right, wrong, cost):
    page = open_page(f"lang={lang}&mode=simple&input-tokens=1&model=cheaptokens:DeepSeek-V4-Flash")
    page.locator("#input-tokens").fill(wrong)
    expect(page.locator("#input-tokens-error")).to_contain_text(right)
    expect(page.locator(".totals")).to_have_count(0)
    page.locator("#input-tokens").fill(right)
    expect(task(page)).to_have_text(cost)
    expect(page.locator("#input-tokens-error")).to_be_hidden()


def test_a_bad_value_in_the_address_is_explained_beside_its_field(open_page):
    expect(open_page("steps=0").locator("#steps-error")).to_contain_text("from 1 to 10,000")
    expect(open_page("model=gpt4o").locator("#model-error")).to_contain_text("Did you mean openai:gpt-4o?")


@pytest.mark.parametrize(
    ("query", "situation"),
    [
        ("", "topic"),
        ("", "tools"),
        ("", "prompt"),
        ("status-counted=on", "prompt"),
        ("preset=codex&status-counted=on", "best"),
    ],
)
def test_one_click_applies_a_situation_at_the_cost_it_promised(open_page, query, situation):
    page = settled(open_page(query))
    before, after = re.findall(r"\$[\d.]+", page.locator(f".{situation} .verdict span").inner_text())
    page.locator(f".situation.{situation} button").click()
    expect(task(page)).to_have_text(after)
    page.reload()
    expect(task(page)).to_have_text(after)
    page.go_back()
    expect(task(page)).to_have_text(before)


def test_the_side_job_moves_the_status_line_to_notes_and_can_be_undone(open_page):
    page = settled(open_page())
    expect(page.locator(".situations .verdict").nth(1)).to_contain_text(">99.9%")
    page.get_by_role("button", name="Apply: A side job").click()
    expect(page.locator(".chosen .figure")).to_have_text("$0.0078")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".chosen .figure")).to_have_text("$21.65")


def test_the_keyboard_picks_a_model_moves_a_slider_and_opens_the_rest(open_page):
    page = open_page()
    page.locator("#model").fill("gpt-5.4")
    expect(page.locator("#model-list li").first).to_contain_text("openai:gpt-5.4")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(task(page)).to_have_text("$7.05")
    page.get_by_label("Steps in a task, slider").press("Home")
    expect(task(page)).to_have_text("$0.0185")
    page.locator("summary").press("Enter")
    expect(page.locator("#cache")).to_be_visible()


def test_a_preset_fills_the_inputs(open_page, api):
    filled = api.post("/estimate", json={"model": "gpt-5.4", "session": {"preset": "codex"}}).json()["scenario"][
        "session"
    ]
    page = settled(open_page("steps=7"))
    page.locator("#preset").select_option("codex")
    expect(page.locator("#steps")).to_have_value(str(filled["steps"]))


def test_the_chart_splits_by_meter_and_marks_the_limit(open_page):
    page = open_page("model=claude-sonnet-4-5&steps=150&cache=on")
    expect(page.locator(".limit:not(.far)")).to_have_text("Context limit: 200,000")
    expect(page.locator(".legend li")).to_contain_text(["Read from the cache", "Written to the cache", "Replies"])
    expect(page.locator(".results .warnings")).to_contain_text("From step 99")


def test_what_is_copied_and_downloaded_gives_the_same_figure(open_page, open_host, api):
    page = settled(open_page("cache=on"))
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    assert "anthropic:claude-sonnet-4-6,1.46535," in Path(download.value.path()).read_text()
    page.get_by_text("Copy as curl").click()
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert api.post(words[1], content=words[-1]).json()["cost"] == "1.46535"
    page.get_by_text("Copy embed code").click()
    expect(task(open_host(markup=page.evaluate("navigator.clipboard.readText()")))).to_have_text("$1.47")


def test_a_slow_old_reply_never_overwrites_a_newer_one(open_page):
    page, held = settled(open_page()), []
    page.route(re.compile("steps%22%3A10%2C"), lambda route: held.append(route))
    with page.expect_request(re.compile("estimate.*steps%22%3A10%2C")):
        page.locator("#steps").fill("10")
    page.locator("#steps").fill("1")
    expect(task(page)).to_have_text("$0.021")
    assert held
    for route in held:
        route.continue_()
    page.wait_for_timeout(300)
    expect(task(page)).to_have_text("$0.021")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=429), "too many requests"),
    ],
)
def test_an_api_that_is_down_or_throttling_says_so_and_shows_no_old_figure(open_page, fault, message):
    page = settled(open_page())
    page.route(re.compile(r"\?scenario="), fault)
    page.locator("#steps").fill("1")
    expect(page.locator(".banner")).to_contain_text(message)
    expect(page.locator(".app")).not_to_contain_text("$")
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(task(page)).to_have_text("$0.021")


def test_the_embed_uses_only_get_ignores_the_hosts_styles_and_takes_its_theme(page, open_host):
    methods = set()
    page.on("request", lambda request: methods.add(request.method))
    element = settled(open_host('theme="light" steps="1"')).locator("loopcost-calculator")
    expect(task(page)).to_have_css("color", "rgb(22, 27, 38)")
    element.evaluate("element => element.style.setProperty('--loopcost-text', 'rgb(1, 2, 3)')")
    expect(task(page)).to_have_css("color", "rgb(1, 2, 3)")
    element.evaluate("element => element.setAttribute('steps', '50')")
    expect(task(page)).to_have_text("$8.40")
    assert methods == {"GET"}


def test_a_model_name_from_a_rate_card_stays_text(open_host, tmp_path):
    name = "<img src=x onerror=alert(1)>'&"
    publisher = Publisher(FolderStore(tmp_path))
    publisher.publish(with_cards(publisher.current(), {"acme.csv": card(f"acme,{name},1,1")}), "publish")
    with serving(PriceServer(FolderStore(tmp_path))) as server:
        page = open_host(f'models="acme:{name}"', server)
        expect(page.locator("tbody th")).to_have_text(f"acme:{name}")
        expect(page.locator("img")).to_have_count(0)
        page.get_by_text("Copy as curl").click()
        assert json.loads(shlex.split(page.locator("textarea").input_value())[-1])["model"] == f"acme:{name}"


def test_every_language_has_every_phrase_with_the_same_blanks():
    def blanks(path):
        return {key: sorted(re.findall(r"{\w+}", text)) for key, text in json.loads(path.read_bytes()).items()}

    assert all(blanks(path) == blanks(STATIC / "locales/en.json") for path in STATIC.glob("locales/*.json"))


def test_the_embed_fills_a_flex_parent_and_splits_no_amount(page, open_host):
    page.set_viewport_size({"width": 375, "height": 800})
    settled(open_host('per-day="100"')).evaluate(
        "document.querySelector('main').style = 'display: flex; flex-wrap: wrap'"
    )
    assert page.locator(".app").bounding_box()["width"] > 340
    assert len({cell.bounding_box()["height"] for cell in page.locator("td.amount").all()}) == 1


def test_the_status_line_shows_its_own_warnings(open_page):
    expect(open_page("status-history-tokens=2000000").locator(".status .warnings")).to_contain_text("longer than")


def test_models_named_without_their_seller_can_be_chosen_and_removed(open_page):
    page = open_page("models=gpt-5.4,claude-haiku-4-5")
    expect(page.locator("tr.chosen")).to_contain_text("openai:gpt-5.4")
    settled(page).get_by_label("Remove anthropic:claude-haiku-4-5").click()
    expect(page.locator("tbody tr")).to_have_count(1)


def test_applying_by_keyboard_leaves_the_focus_on_undo(open_page):
    page = settled(open_page())
    page.locator(".best button").press("Enter")
    expect(task(page)).not_to_have_text("$8.40")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
