from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from scripts.chromium import find_chromium
from tests.browser.driver import PATIENCE_MS, App, Server

_FLAGS = [
    # A new tab joins the process of an earlier one, which has compiled Streamlit and Plotly already.
    "--process-per-site",
    "--disable-site-isolation-trials",
    # No page lives long enough for the best compiler, or an emulated GPU, to pay.
    "--js-flags=--no-turbofan --no-flush-bytecode --min-semi-space-size=64",
    "--disable-gpu",
    # The mock provider's page links a style sheet on another site.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


@pytest.fixture
def new_browser(browser):
    """Gives a tab on a site, each time in another profile, which keeps only its cache from earlier tests."""
    numbers = count()

    def new_browser(site):
        if (number := next(numbers)) == len(browser.contexts):
            browser.new_context(viewport={"width": 1280, "height": 720}, ignore_https_errors=True).new_page()
        profile = browser.contexts[number]
        # Its first tab stays open, and so keeps the process alive.
        profile.pages[0].goto(f"{site.url}/_stcore/health")
        profile.pages[0].evaluate("localStorage.clear()")
        profile.clear_cookies()
        return App(site, profile.new_page())

    yield new_browser
    for page in [page for profile in browser.contexts for page in profile.pages[1:]]:
        page.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture
def app(new_browser, server):
    """A new tab. Every test also proves that the page asked no other host and that the server logged no traceback."""
    logged = len(server.log.read_text())
    app = new_browser(server)
    yield app
    app.page.close()
    assert app.outside_requests == []
    assert "Traceback" not in server.log.read_text()[logged:], server.log.read_text()[logged:]
