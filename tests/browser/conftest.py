"""One Chromium and one server for all the browser tests. The server runs as a public one only where a test asks."""

import os
from urllib.parse import urlsplit

import pytest
from app_driver import CHROMIUM, Server, Tab, open_browser
from playwright.sync_api import sync_playwright

OFFLINE_SCHEMES = ("data", "blob", "file", "about")


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield open_browser(playwright)


@pytest.fixture(scope="package")
def shared_server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture
def server(shared_server, request):
    public = getattr(request, "param", "private") == "public"
    if shared_server.public != public:
        shared_server.kill()
        shared_server.public = public
        shared_server.start()
    log_offset = len(shared_server.read_log())
    yield shared_server
    assert "Traceback" not in shared_server.read_log()[log_offset:], shared_server.read_log()[log_offset:]


@pytest.fixture
def new_tab(browser, server):
    """Makes a tab in a fresh browser profile. Any script error, or any request to another address, fails the test."""
    contexts = []
    errors = []

    def check_url(url):
        address = urlsplit(url)
        if address.scheme not in OFFLINE_SCHEMES and (address.port != server.port or "tracker" in address.path):
            errors.append(f"Requested {url}")

    def create_tab(url=server.url, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: check_url(request.url))
        page.on("websocket", lambda socket: check_url(socket.url))
        page.on("pageerror", lambda error: errors.append(error.stack))
        tab = Tab(page)
        if url:
            tab.open_url(url)
        return tab

    yield create_tab
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def tab(new_tab):
    return new_tab()
