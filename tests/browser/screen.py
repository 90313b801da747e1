"""Reading the calculator's screen, and what the API says it should show."""

import os
import re
import shutil
from decimal import ROUND_HALF_UP, Decimal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

VENDOR = "cheaptokens:GLM-5.3-Flash,cheaptokens:DeepSeek-V4-Flash,cheaptokens:MiniMax-M2.7"
PRICING = re.compile(r"\?scenario=")
# Markup and styles of hosts' wrappers that are only as wide as their content.
WRAPPERS = {
    "flex": ("<div><div>{}</div></div>", "main > div { display: flex; justify-content: center }"),
    "column": ("<div><div>{}</div></div>", "main > div { display: flex; flex-direction: column; align-items: center }"),
    "grid": ("<div><div>{}</div></div>", "main > div { display: grid; place-items: center }"),
    "dialog": ("<dialog open>{}</dialog>", ""),
}


def program(setting, *names):
    path = next(filter(None, map(shutil.which, (os.environ.get(setting, names[0]), *names))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{names[0]} is not on PATH. Install it, or set {setting}."
        )
    return path


def settled(page):
    """Wait until no answer is due. `aria-busy` is drawn from the state, so there is no gap between two requests."""
    expect(page.locator(".app[aria-busy=false]")).to_be_attached()
    return page


def task(page):
    return page.locator(".totals dd").first


def month(page):
    return page.locator(".totals .month dd")


def dollars(amount):
    """As the page writes an amount in English: cents, or three significant digits below $1."""
    amount = Decimal(amount)
    places = max(2, 2 - amount.adjusted()) if amount else 2
    whole, fraction = f"{amount.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,f}".split(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


def month_of(answer):
    return dollars(answer["per_month"])


def broken_amounts(page):
    """The amounts that run over two lines, or past the edge of what holds them."""
    return page.locator(".app").evaluate(r"""app => {
        const broken = [], texts = document.createTreeWalker(app, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) {
            const node = texts.currentNode;
            const holder = node.parentElement.closest(".side, .situation, .rows, .card, .ticker p");
            for (const found of node.data.matchAll(/(?:[$₺]|[A-Z]{3}\u00a0)[\d.,]*\d/g)) {
                const range = new Range();
                range.setStart(node, found.index);
                range.setEnd(node, found.index + found[0].length);
                const lines = [...range.getClientRects()], edge = holder.getBoundingClientRect();
                const isOut = ({ top, left, right }) => top !== lines[0].top || left < edge.left || right > edge.right;
                if (lines.some(isOut)) broken.push(found[0]);
            }
        }
        return broken;
    }""")


def watch_requests(page):
    """Gives a list, which fills with the route of each request for prices."""
    routes = []
    page.on("request", lambda request: PRICING.search(request.url) and routes.append(urlsplit(request.url).path))
    return routes


def hold_replies(page, pattern=PRICING):
    """Gives a list, which fills with the requests that are kept waiting."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def wait_until_held(page, held):
    for _ in range(600):
        if held:
            return
        page.wait_for_timeout(50)
    pytest.fail("No request was held.")


def clipboard(page, button):
    page.get_by_role("button", name=button).click()
    expect(page.locator(".share [role=status]")).to_have_text("Copied.")
    return page.evaluate("navigator.clipboard.readText()")
