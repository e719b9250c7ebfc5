import re
import shlex
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from iwf.errors import Refusal
from iwf.network.addresses import http_url
from tests.support.browser import DESK, PHONE
from tests.support.devices import Device, key_in
from tests.support.instance import eventually
from tests.support.proxy import HOST, free_port, phone, tls_proxy
from tests.support.tailscale import ADDRESS, NAME, Tailscale

SERVE = shlex.join([sys.executable, str(Path(__file__).with_name("echo_server.py"))])


def listening(iwf, task):
    """The server's process, once it listens."""
    terminal = iwf.client.preview.show(task.id).terminal
    found = eventually(lambda: re.search(rb"as (\d+)\.", iwf.client.terminal.read(terminal).data))
    return psutil.Process(int(found[1]))


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_task_gets_a_port_and_its_preview_stops_with_it(iwf, repo):
    first, second = (iwf.reviewed(repo, f"touch {name}") for name in "ab")
    with pytest.raises(Refusal, match="no run command"):
        iwf.client.preview.start(first.id)
    iwf.client.workspace.add(repo.path, run=f"trap '' HUP; {SERVE} & wait")
    previews = [iwf.client.preview.start(task.id) for task in (first, second)]
    assert previews[0].port != previews[1].port
    assert iwf.client.preview.start(first.id) == previews[0]
    one, other = listening(iwf, first), listening(iwf, second)
    assert one.cwd() == str(Path(first.worktree).resolve())
    iwf.task.merge(first.id)
    eventually(lambda: gone(one))
    assert not gone(other)
    assert not iwf.client.preview.stop(second.id).running
    assert gone(other)


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_on_this_machine_it_gets_no_cookie(iwf, repo, visit, device):
    task = iwf.reviewed(repo, "true")
    page = visit(iwf, f"?task={task.id}&view=preview", device=device)
    page.get_by_label("Run command").fill("echo Oh no; exit 3")
    page.get_by_role("button", name="Start preview").click()
    expect(page.get_by_text("Ended with status 3")).to_be_visible()
    expect(page.locator(".xterm-rows")).to_contain_text("Oh no")
    page.get_by_role("button", name="Change the command").click()
    page.get_by_label("Run command").fill(SERVE)
    page.keyboard.press("Enter")
    expect(page.locator(".xterm-rows")).to_contain_text("Listening")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open preview").click()
    expect(opened.value.locator("body")).to_have_text("Cookies: []")
    opened.value.close()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_text("Stopped", exact=True)).to_be_visible()


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_it_ends_with_the_server_whatever_it_ignores(own_iwf, repo, ending):
    task = own_iwf.reviewed(repo, "true")
    own_iwf.client.workspace.add(repo.path, run=f"trap '' HUP TERM; {SERVE} & wait")
    own_iwf.client.preview.start(task.id)
    server = listening(own_iwf, task)
    own_iwf.run("stop") if ending == "stop" else own_iwf.kill()
    eventually(lambda: gone(server))


def started(iwf, repo):
    task = iwf.reviewed(repo, "true", title="A private title")
    iwf.client.workspace.add(repo.path, run=SERVE)
    iwf.client.preview.start(task.id)
    listening(iwf, task)
    return task


def open_preview(page, url, iwf, task):
    page.goto(f"{url}/login?token={iwf.server.token}&task={task.id}&view=preview")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open preview").click()
    expect(opened.value.locator("body")).to_have_text("Cookies: []")
    return opened.value


def test_a_preview_that_goes_to_iwf_s_host_name_gains_nothing(iwf, repo, browser):
    task = started(iwf, repo)
    with browser.new_context() as context:
        preview = open_preview(context.new_page(), iwf.server.url, iwf, task)
        preview.evaluate("location.href = '/leave?127.0.0.1'")
        expect(preview.locator("body")).to_contain_text("Storage: [{},{}]")
        assert preview.url.startswith("http://127.0.0.1:")
        received = preview.locator("pre").inner_text()
    assert received.startswith("iwf-")

    for path in ("/api/tasks", "/ws", "/notices", "/version", f"/preview/{task.id}", "/login"):
        for key in ("", received, received.partition("=")[2], received.rpartition(".")[2]):
            reply = iwf.http("GET", path, False, {"Cookie": received, "X-Iwf-Key": key})
            assert reply.status_code == 401, path
    page = iwf.http("GET", f"/?task={task.id}&iwf-claim=x", False, {"Cookie": received})
    assert key_in(page) == "" and task.title not in page.text
    with browser.new_context() as context:
        name, _, value = received.partition("=")
        context.add_cookies([{"name": name, "value": value, "url": iwf.server.url}])
        (other := context.new_page()).goto(f"{iwf.server.url}/?task={task.id}")
        expect(other.get_by_label("Code or token")).to_be_visible()
    iwf.client.preview.stop(task.id)


def listened_on(iwf):
    connections = psutil.Process(iwf.process.pid).net_connections("tcp")
    return [tuple(c.laddr) for c in connections if c.status == psutil.CONN_LISTEN]


def check_relay(page):
    posted = "fetch('x', {method: 'POST', body: 'Hello'}).then(reply => reply.text())"
    assert page.evaluate(posted) == "Cookies: [theirs=1] Hello"
    talk = """new Promise(done => {
        const socket = new WebSocket(`${origin.replace("http", "ws")}/socket`);
        socket.onopen = () => socket.send("Hi");
        socket.onmessage = ({data}) => done(data);
    })"""
    assert page.evaluate(talk) == "Hi [theirs=1]"
    assert page.evaluate("localStorage.length") == 0
    assert "iwf-forged" not in [cookie["name"] for cookie in page.context.cookies()]


def test_by_another_name_it_is_relayed_for_paired_browsers(new_iwf, repo, browser):
    iwf = new_iwf(IWF_ALLOWED_HOSTS="desk.localhost").start()
    task, url = started(iwf, repo), iwf.server.url.replace("127.0.0.1", "desk.localhost")
    with browser.new_context() as context:
        page = open_preview(context.new_page(), url, iwf, task)
        assert page.url.startswith("http://desk.localhost:")
        check_relay(page)
        port = urlsplit(page.url).port
        address = next(a for a in ("127.0.0.1", "::1") if (a, port) in listened_on(iwf))
        relay = http_url(address, port)
        assert httpx.get(relay, trust_env=False).status_code == 403
        passes = [c["value"] for c in context.cookies() if "preview" in c["name"]]
        assert (
            iwf.http(
                "GET", "/api/tasks", False, {"Authorization": f"Bearer {passes[0]}"}
            ).status_code
            == 401
        )
        iwf.client.device.revoke(iwf.client.device.list()[0].id)
        assert page.reload().status == 403
        expect(context.pages[0].get_by_label("Code or token")).to_be_visible()
    iwf.client.preview.stop(task.id)
    with pytest.raises(httpx.ConnectError):
        httpx.get(relay, trust_env=False)


def test_behind_a_proxy_it_opens_at_a_second_address(own_iwf, repo, browser, tmp_path):
    iwf, target = own_iwf, own_iwf.server.url
    with (
        tls_proxy("caddy", tmp_path / "first", target, "/iwf") as first,
        tls_proxy("caddy", tmp_path / "second", target) as second,
        phone(browser, tmp_path / "phone") as page,
    ):
        iwf.client.network.set(public_url=(url := f"https://{HOST}:{first}/iwf"))
        task = started(iwf, repo)
        page.goto(f"{url}/login?token={iwf.server.token}&task={task.id}&view=preview")
        expect(page.get_by_role("alert")).to_contain_text("set IWF_PREVIEW_URL")

        iwf.env["IWF_PREVIEW_URL"] = f"https://{HOST}:{second}"
        iwf.restart()
        preview = open_preview(page, url, iwf, started(iwf, repo))
        assert preview.url == f"https://{HOST}:{second}/"
        check_relay(preview)
        assert (
            iwf.http("GET", "/api/tasks", headers={"Host": f"{HOST}:{second}"}).status_code == 403
        )


def test_where_only_iwf_s_port_is_passed_on_it_opens_on_that(new_iwf, repo, browser):
    port = free_port()
    iwf = new_iwf(IWF_PORT=str(port), IWF_PREVIEW_URL=f"http://*.localhost:{port}").start()
    task = started(iwf, repo)
    with browser.new_context() as context:
        page = open_preview(context.new_page(), iwf.server.url, iwf, task)
        assert page.url == f"http://{task.id}.localhost:{port}/"
        check_relay(page)


def link_through(iwf, task, name):
    headers = Device(iwf).headers | {"Host": name, "X-Forwarded-Proto": "https"}
    return iwf.http("POST", f"/preview/{task.id}", False, headers).json()


def test_behind_tailscale_serve_it_opens_on_the_tailnet(new_iwf, repo, tmp_path):
    iwf = new_iwf(IWF_TAILSCALE_BIN=str(Tailscale(tmp_path).program)).start()
    iwf.client.tailscale.on()
    link = link_through(iwf, started(iwf, repo), NAME)
    assert link.startswith(f"http://{ADDRESS}:")
    assert httpx.get(link, trust_env=False, follow_redirects=True).text == "Cookies: [] "


@pytest.mark.parametrize("named", ["https://*.try.example", "https://iwf.example"])
def test_each_task_can_have_a_name_but_never_iwf_s_own(new_iwf, repo, named):
    iwf = new_iwf(IWF_PUBLIC_URL="https://iwf.example/x", IWF_PREVIEW_URL=named).start()
    link = link_through(iwf, task := started(iwf, repo), "iwf.example")
    if "*" not in named:
        assert "an address of its own" in link["error"]["cause"]
        return
    host, _, path = link.removeprefix("https://").partition("/")
    assert host == f"{task.id}.try.example"
    cookie = iwf.http("GET", f"/{path}", False, {"Host": host}).headers["Set-Cookie"]
    headers = {"Host": host, "Cookie": cookie.partition(";")[0]}
    assert iwf.http("GET", "/", False, headers).text == "Cookies: [] "
