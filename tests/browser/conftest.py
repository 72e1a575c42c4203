import pytest
from playwright.sync_api import expect, sync_playwright

from scripts.chromium import find_chromium
from tests.browser.driver import PATIENCE_MS, App, Server


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("home")).start()
    yield server
    server.stop()


@pytest.fixture
def app(browser, server):
    """A new tab. Every test also proves that the page asked no other host and that the server logged no traceback."""
    logged = len(server.log.read_text())
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    app = App(server, context.new_page())
    yield app
    context.close()
    assert app.outside_requests == []
    assert "Traceback" not in server.log.read_text()[logged:], server.log.read_text()[logged:]
