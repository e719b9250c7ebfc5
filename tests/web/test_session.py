"""The page's session: it is replaced in place after a sleep, a restart or a dead network."""

import time

from playwright.sync_api import expect

from tests.support.browser import PHONE, signed_in, watched
from tests.support.devices import Device
from tests.support.instance import eventually
from tests.support.panel_serve import panel_serve
from tests.support.relay import relayed

LOST = "The connection to iwf is lost"
# Playwright keeps every page visible, so the browser's own report of it is stood in for.
SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""
BRIEF_SESSIONS = [
    *("--unused-session-lifetime", "1", "--check-unused-sessions", "200"),
    *("--session-ids", "signed", "--session-token-expiration", "5", "--log-level", "debug"),
]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_phone_locked_for_ten_minutes_wakes_with_every_event_once(new_iwf, repo, browser):
    iwf = new_iwf(BOKEH_SECRET_KEY="a key that only this test uses, of 32 bytes")
    panel_serve(iwf, "--warm", *BRIEF_SESSIONS)
    task = iwf.wait(iwf.add(repo, "Hello", runtime="demo"), "idle")
    with (
        relayed(iwf.server) as (network, server),
        signed_in(browser, server, f"?task={task.id}", device=PHONE) as page,
    ):
        page.get_by_label("Message", exact=True).fill("Half a thought")
        page.evaluate("window.sameDocument = true")
        devtools, expired = page.context.new_cdp_session(page), iwf.log.count("Discarding session")
        page.evaluate(SET_HIDDEN, True)
        devtools.send("Page.setWebLifecycleState", {"state": "frozen"})
        network.cut()
        iwf.task.send(task.id, "Now ask me")
        iwf.wait(task, "waiting")
        network.time_out()
        eventually(lambda: iwf.log.count("Discarding session") > expired)

        devtools.send("Page.setWebLifecycleState", {"state": "active"})
        page.clock.set_system_time(time.time() + 600)
        assert page.get_by_text(LOST).count() == button(page, "Detailed").count() == 0
        page.evaluate(SET_HIDDEN, False)
        expect(page.get_by_text(LOST)).to_be_visible()
        network.up = True

        expect(button(page, "Detailed")).to_be_visible()
        expect(page.get_by_text(LOST)).to_have_count(0)
        transcript = page.get_by_role("log").inner_text()
        assert (transcript.count("Now ask me"), transcript.count("I will look at")) == (1, 2)
        expect(page.get_by_label("Answer", exact=True)).to_have_value("Half a thought")
        assert page.evaluate("window.sameDocument")
        button(page, "Detailed").tap()
        iwf.wait(task, "idle")


def test_a_live_session_is_kept_and_a_restart_is_resumed_in_place(own_iwf, repo, visit):
    task = own_iwf.reviewed(repo, "echo new > a.txt")
    page = visit(own_iwf, f"?task={task.id}&view=diff")
    line = page.locator(".added-line").element_handle()
    page.evaluate("window.sameDocument = true")
    with page.expect_console_message(lambda message: message.text == "checked"):
        page.evaluate(
            "addEventListener('iwf-connection', () => console.log('checked')), iwf.check()"
        )
    assert line.evaluate("element => element.isConnected")

    for _ in range(2):
        own_iwf.kill()
        expect(page.get_by_text(LOST)).to_be_visible()
        own_iwf.start()
        expect(page.get_by_text(LOST)).to_have_count(0)
        expect(page.locator(".added-line")).to_have_text("new")
    button(page, "Merge into main").click()
    own_iwf.wait(task, "merged")
    assert page.evaluate("window.sameDocument") and page.get_by_role("main").count() == 1


def test_a_page_of_an_older_version_reloads(iwf, visit):
    page = visit(iwf)
    expect(page.get_by_role("main")).to_be_visible()
    page.route("**/version", lambda route: route.fulfill(json="another"), times=1)
    with page.expect_navigation():
        page.evaluate("dispatchEvent(new Event('offline'))")
    expect(page.get_by_role("main")).to_be_visible()


def test_a_revoked_page_leaves_on_a_slow_line_too(own_iwf, browser):
    with (
        relayed(own_iwf.server, round_trip=0.2) as (_, server),
        signed_in(browser, server) as page,
    ):
        expect(page.get_by_role("main")).to_be_visible()
        own_iwf.client.token.renew()
        expect(page.get_by_role("heading", name="You are not signed in.")).to_be_visible()


def test_a_device_with_only_a_cookie_is_told_how_to_get_in_and_stays_itself(iwf, repo, browser):
    task, device = iwf.reviewed(repo, "true", title="Waited"), Device(iwf)
    name, _, value = device.cookie["Cookie"].partition("=")
    devices = {found.id for found in iwf.client.device.list()}
    with watched(browser, PHONE) as page:
        page.context.add_cookies([{"name": name, "value": value, "url": iwf.server.url}])
        page.goto(f"{iwf.server.url}/?task={task.id}", wait_until="commit")
        expect(page.get_by_role("heading")).to_have_text("Sign in again on this device.")
        expect(page.get_by_text("iwf pair")).to_be_visible()
        page.get_by_label("Code or token").fill("mistyped")
        button(page, "Sign in").tap()
        expect(page.get_by_text("wrong, used or expired")).to_be_visible()
        page.get_by_label("Code or token").fill(iwf.client.server.code())
        button(page, "Sign in").tap()
        expect(page.get_by_label("Task title")).to_have_value("Waited")
        assert page.url == f"{iwf.server.url}/?task={task.id}"
    assert {found.id for found in iwf.client.device.list()} == devices


def test_a_proxy_that_drops_websockets_is_named(iwf, browser):
    with watched(browser) as page:
        page.route_web_socket("**/ws*", lambda socket: socket.close())
        page.goto(iwf.server.login_url)
        expect(page.get_by_text("must pass websockets on")).to_be_visible()


def test_a_handshake_that_died_holds_up_no_new_session(iwf, repo, browser):
    task = iwf.wait(iwf.add(repo, "Hello", runtime="demo"), "idle")
    with (
        relayed(iwf.server) as (network, server),
        signed_in(browser, server, f"?task={task.id}", device=PHONE) as page,
    ):
        page.get_by_label("Message", exact=True).wait_for()
        network.cut()
        page.evaluate("void iwf.socket('notices', 'iwf')")
        iwf.task.send(task.id, "Now ask me")
        iwf.wait(task, "waiting")
        network.up = True
        page.evaluate("dispatchEvent(new Event('online'))")
        expect(button(page, "Detailed")).to_be_visible()
