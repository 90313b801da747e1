import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import answering

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH. Install it, or set CHROMIUM.")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[only_loopback, "--disable-quic"])


@pytest.fixture
def page(browser):
    """A page on which a script error, a breach of the security policy or a third party fails the test."""
    context = browser.new_context(locale="en-US", permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def open_page(page, api):
    return lambda query="": page.goto(f"{api.base_url}/?{query}") and page


@pytest.fixture
def open_host(page, api):
    """A shop's page on another origin, with a strict policy and styles that would wreck an unshielded embed."""
    site = {"/hostile.css": ("text/css", "td, dd, div, loopcost-calculator { color: #f0f !important; font-size: 3px }")}

    def respond(_, path, __):
        kind, text = site.get(path, ("text/plain", ""))
        policy = f"default-src 'self' {site['api']}"
        return 200, {"content-type": f"{kind}; charset=utf-8", "content-security-policy": policy}, text.encode()

    with answering(respond) as url:

        def show(attributes="", server=api, markup=None):
            site["api"] = server.base_url
            script = f'<script src="{server.base_url}/widget.js"></script>'
            markup = markup or f"{script}<loopcost-calculator {attributes}></loopcost-calculator>"
            head = '<!doctype html><html lang="en"><title>Shop</title><link rel="stylesheet" href="hostile.css">'
            site["/"] = ("text/html", f"{head}<main><h1>Pricing</h1>{markup}</main>")
            page.goto(url)
            return page

        yield show
