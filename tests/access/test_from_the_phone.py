"""Chromium at a phone's size, through a real TLS proxy, under a sub-path."""

import io
import json
import re

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.support.instance import eventually
from tests.support.local_http import push_service
from tests.support.proxy import HOST, phone, tls_proxy

# A browser's own push service is on the internet, so this one subscribes at the local one.
SUBSCRIBE = """PushManager.prototype.subscribe = async () =>
    ({ endpoint: %s, toJSON: () => ({ keys: %s }) })"""
SHOWN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
    .map(({ title, body }) => [title, body])"""
TAP = """async () => {
    const [notification] = await registration.getNotifications();
    dispatchEvent(new NotificationEvent("notificationclick", { notification }));
}"""
CACHED = """async () => {
    const opened = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
    return (await Promise.all(opened.map((cache) => cache.keys()))).flat().map(({ url }) => url);
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def scan(element):
    [code] = zxingcpp.read_barcodes(Image.open(io.BytesIO(element.screenshot())))
    return code.text


def deliver(page, url, notice):
    """Hand a decrypted push to the service worker, as the browser's push service would."""
    devtools, found = page.context.new_cdp_session(page), []
    devtools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda e: found.extend(e["registrations"])
    )
    devtools.send("ServiceWorker.enable")
    eventually(lambda: page.evaluate("1") and found)
    push = {"origin": url, "registrationId": found[0]["registrationId"], "data": json.dumps(notice)}
    devtools.send("ServiceWorker.deliverPushMessage", push)


@pytest.fixture
def proxied(request, own_iwf, tmp_path):
    with tls_proxy(request.param, tmp_path / "proxy", own_iwf.server.url, "/iwf") as port:
        yield f"https://{HOST}:{port}/iwf"


@pytest.mark.parametrize("proxied", ["caddy"], indirect=True)
def test_pair_be_notified_answer_merge_and_be_revoked(
    own_iwf, proxied, repo, visit, browser, tmp_path
):
    iwf, url = own_iwf, proxied
    iwf.client.workspace.add(repo.path)
    with phone(browser, tmp_path / "phone") as page, push_service() as push:
        page.goto(f"{url}/")
        expect(page.get_by_text("add it to IWF_ALLOWED_HOSTS")).to_be_visible()

        desk = visit(iwf, "?screen=settings&section=access")
        button(desk, "Pair a device").click()
        expect(desk.get_by_text("Only this computer can open this link")).to_be_visible()
        button(desk, "Done").click()
        desk.get_by_label("The proxy's address").fill(url)
        desk.keyboard.press("Enter")
        expect(desk.locator(".addresses")).to_have_text(url)
        button(desk, "Pair a device").click()
        expect(desk.get_by_label("Pairing link")).to_have_value(re.compile(f"^{url}/"))
        link = scan(desk.get_by_alt_text("QR code"))

        page.context.grant_permissions(["notifications"])
        page.add_init_script(SUBSCRIBE % (json.dumps(push.endpoint), json.dumps(push.keys)))
        page.goto(link)
        assert page.url == f"{url}/"
        expect(desk.get_by_text("Chrome on Android is signed in.")).to_be_visible()
        button(desk, "Done").click()
        [cookie] = page.context.cookies()
        assert (cookie["httpOnly"], cookie["secure"], cookie["path"]) == (True, True, "/iwf")

        page.evaluate("async () => void (await navigator.serviceWorker.ready)")
        devtools = page.context.new_cdp_session(page)
        assert devtools.send("Page.getInstallabilityErrors") == {"installabilityErrors": []}
        manifest = devtools.send("Page.getAppManifest")
        assert (manifest["errors"], manifest["parsed"]["scope"]) == ([], f"{url}/")

        page.goto(f"{url}/?screen=settings&section=notifications")
        page.get_by_role("switch", name="Notify this device").tap()
        expect(page.get_by_text("On, also while iwf is closed.")).to_be_visible()
        task = iwf.add(repo, "Please ask", title="Write the notes", runtime="demo")
        deliver(page, url, eventually(lambda: push.received)[0])
        shown = eventually(lambda: page.evaluate(SHOWN))
        assert shown == [["Write the notes", "Should the notes be brief or detailed?"]]
        with page.expect_navigation(url=f"{url}/?task={task.id}"):
            page.context.service_workers[0].evaluate(TAP)
        button(page, "Brief").first.tap()
        iwf.wait(task, "idle")
        iwf.task.finish(task.id)
        page.goto(f"{url}/?task={task.id}&view=diff")
        button(page, "Merge into main").tap()
        iwf.wait(task, "merged")
        assert page.evaluate(CACHED) == [f"{url}/offline"]

        button(desk, "Revoke").click()
        button(desk.get_by_role("dialog"), "Revoke").click()
        expect(page.get_by_role("heading", name="You are not signed in.")).to_be_visible()
        page.goto(link)
        expect(page.get_by_text("wrong, used or expired")).to_be_visible()
        assert iwf.client.notifications.show().subscribers == []


@pytest.mark.parametrize("proxied", ["nginx"], indirect=True)
def test_a_link_survives_signing_in_and_the_server_being_away(
    own_iwf, proxied, repo, browser, tmp_path
):
    iwf, url = own_iwf, proxied
    iwf.client.network.set(public_url=url)
    task = iwf.wait(iwf.add(repo, "Please ask", runtime="demo"), "waiting")
    with phone(browser, tmp_path / "phone") as page:
        elsewhere = []
        page.on(
            "request",
            lambda r: r.url.startswith((url, "data:", "blob:")) or elsewhere.append(r.url),
        )
        page.goto(f"{url}/?task={task.id}")
        page.get_by_label("Code or token").fill(iwf.client.device.pair().code.lower())
        button(page, "Sign in").tap()
        expect(button(page, "Brief").first).to_be_visible()
        assert page.url == f"{url}/?task={task.id}"

        page.evaluate("async () => void (await navigator.serviceWorker.ready)")
        iwf.kill()
        page.goto(page.url)
        expect(page.get_by_text("iwf is out of reach")).to_be_visible()
        iwf.start()
        button(page, "Brief").first.tap()
        iwf.wait(task, "idle")
        assert elsewhere == []
