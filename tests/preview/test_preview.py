import re
import shlex
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from iwf.errors import Refusal
from tests.support.browser import DESK, PHONE
from tests.support.instance import eventually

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


def test_by_another_name_it_is_relayed_without_the_cookie(new_iwf, repo, browser):
    iwf = new_iwf(IWF_ALLOWED_HOSTS="desk.localhost").start()
    task = iwf.reviewed(repo, "true")
    iwf.client.workspace.add(repo.path, run=SERVE)
    port = iwf.client.preview.start(task.id).port
    listening(iwf, task)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(iwf.server.login_url.replace("127.0.0.1", "desk.localhost"))
        page.goto(f"{iwf.server.url.replace('127.0.0.1', 'desk.localhost')}/preview/{task.id}")
        expect(page.locator("body")).to_have_text("Cookies: []")
        assert page.url.startswith("http://desk.localhost:")
        posted = "fetch('x', {method: 'POST', body: 'Hello'}).then(reply => reply.text())"
        assert page.evaluate(posted) == "Cookies: [theirs=1] Hello"
        talk = """new Promise(done => {
            const socket = new WebSocket(`ws://${location.host}/socket`);
            socket.onopen = () => socket.send("Hi");
            socket.onmessage = ({data}) => done(data);
        })"""
        assert page.evaluate(talk) == "Hi [theirs=1]"
        direct = f"""fetch("//desk.localhost:{port}/", {{mode: "no-cors", credentials: "include"}})
            .then(() => "sent", () => "blocked")"""
        assert page.evaluate(direct) == "blocked"
        assert "iwf-forged" not in [cookie["name"] for cookie in context.cookies()]
        relay = page.url.replace("desk.localhost", "127.0.0.1")
    assert httpx.get(relay, trust_env=False).status_code == 403
    iwf.client.preview.stop(task.id)
    with pytest.raises(httpx.ConnectError):
        httpx.get(relay, trust_env=False)
