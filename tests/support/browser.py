"""Chromium on iwf's page. A page error or a request to another host fails the test."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

DESK = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *localhost",
]

expect.set_options(timeout=30_000)


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        yield browser
        browser.close()


@contextmanager
def watched(browser, device=DESK, **options):
    faults = []

    def check_host(request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname not in ("127.0.0.1", "localhost"):
            faults.append(f"A request to {request.url}")

    with browser.new_context(**device, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("request", check_host)
        yield page
    assert not faults, faults


@contextmanager
def signed_in(browser, server, query="", device=DESK, **options):
    with watched(browser, device, **options) as page:
        page.goto(f"{server.url}/login?token={server.token}&{query.removeprefix('?')}")
        yield page
