import pytest
from playwright.sync_api import expect, sync_playwright

from loopcost.store.folder import FolderStore
from loopcost.store.publishing import Publisher
from loopcost.store.serving import PriceServer
from tests.browser.screen import program, settled
from tests.support.servers import answering, serving
from tests.support.tables import with_cards

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    path = program("CHROMIUM", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[only_loopback, "--disable-quic"])


@pytest.fixture(scope="package")
def own_models_only(tmp_path_factory):
    """A vendor's deployment. Its references are among the calculator's default models, so those are still priced."""
    store = FolderStore(tmp_path_factory.mktemp("prices"))
    header = "provider,model,title,input_per_mtok,output_per_mtok,compare_to"
    card = f"{header}\nacme,fast,Acme Fast,1,4,anthropic:claude-sonnet-5-5|openai:gpt-5.4\n"
    Publisher(store).publish(with_cards(Publisher(store).current(), {"acme.csv": card.encode()}), "publish")
    with serving(PriceServer(store, providers=("acme",))) as server:
        yield server


@pytest.fixture
def page(browser):
    """A page on which a script error, a breach of the security policy or a third party fails the test."""
    context = browser.new_context(locale="en-US", permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1:", "blob:")) or faults.append(request.url)
    )
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def open_page(page, api):
    return lambda query="", server=api: page.goto(f"{server.base_url}/?{query}") and settled(page)


@pytest.fixture
def host(api):
    """A shop's page on another origin, with a strict policy and styles that would wreck an unshielded embed.

    Call it with the embed's attributes, or with markup of your own. It gives the page's address.
    """
    site = {}

    def respond(_, path, __):
        kind, text = site.get(path, ("text/plain", ""))
        policy = f"default-src 'self' {site['api']}"
        return 200, {"content-type": f"{kind}; charset=utf-8", "content-security-policy": policy}, text.encode()

    with answering(respond) as url:

        def publish(attributes="", server=api, markup=None, around="{}", css="", script=""):
            site["api"] = server.base_url
            element = around.format(f"<loopcost-calculator {attributes}></loopcost-calculator>")
            markup = markup or f'<script {script} src="{server.base_url}/widget.js"></script>{element}'
            hostile = "td, dd, div, loopcost-calculator { color: #f0f !important; font-size: 3px }"
            site["/shop.css"] = ("text/css", hostile + css)
            head = '<!doctype html><html lang="en"><title>Shop</title><link rel="stylesheet" href="shop.css">'
            site["/"] = ("text/html", f"{head}<main><h1>Pricing</h1>{markup}</main>")
            return url

        yield publish


@pytest.fixture
def open_host(page, host):
    return lambda *arguments, **options: page.goto(host(*arguments, **options)) and settled(page)
