import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from iwf.client.server import running_server
from tests.support.instance import eventually
from tests.support.programs import absent
from tests.support.releases import release_server

TEXT = """(function text(node) { return [...node.childNodes].map((child) =>
    child.data ?? text(child.shadowRoot ?? child)).join(" ") })(document.body ?? document)"""


@pytest.fixture(autouse=True)
def _qt():
    if not find_spec("PySide6"):
        absent("PySide6 is not installed")


class App:
    def __init__(self, iwf, display, **env):
        driver = [sys.executable, Path(__file__).with_name("driver.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = display.start(*driver, env=iwf.env | display.env | env, **pipes)

    def __call__(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline() or "null")

    def shows(self, text):
        return eventually(lambda: text in (self(f"script({TEXT!r})") or ""), 90)


def test_with_a_tray(new_iwf, repo, display, tmp_path):
    opened = tmp_path / "opened"
    (opener := tmp_path / "xdg-open").write_text(f"#!/bin/sh\necho \"$1\" >> '{opened}'\n")
    opener.chmod(0o755)
    display.add_tray()
    with release_server() as releases:
        releases.publish("v99.0", "iwf-99.0-py3-none-any.whl", b"new")
        iwf = new_iwf(IWF_RELEASES_URL=f"{releases.url}/latest", IWF_UPDATE_CHECK="off").start()
        app = App(iwf, display, PATH=f"{tmp_path}:{iwf.env['PATH']}")
        app.shows("Add your first repository")
        assert [device.name for device in iwf.client.device.list()] == ["Desktop app on Linux"]
        app("choose('Check for updates')")
        assert "Update iwf to 99.0?" in eventually(lambda: app("dialog() and dialog().text()"))
        app("dialog().close()")
    assert releases.asked == ["/latest"]

    task = iwf.add(repo, "Please ask", runtime="demo", title="Salt & pepper")
    eventually(lambda: app("tray.toolTip()") == "iwf: 1 needs you")
    entry = "Question: Salt && pepper"
    assert app("menu()") == [
        "1 needs you",
        entry,
        "Open",
        "Check for updates",
        "Quit and stop server",
    ]
    assert app("window.close(), window.isVisible()") == [True, False]
    app(f"choose({entry!r})")
    eventually(lambda: task.id in (app("script('location.search')") or ""))
    app.shows("brief or detailed?")
    assert app("window.isVisible()")

    for link in ("file:///etc/hostname", "https://example.invalid/pull/7"):
        app(f"script({f'void window.open({link!r})'!r})")
    app("""script('location.href = "https://example.invalid/docs"')""")
    eventually(lambda: opened.exists() and "docs" in opened.read_text())
    assert "file:" not in opened.read_text()
    assert task.id in app("window.url().toString()")

    iwf.client.token.renew()
    eventually(iwf.client.device.list)
    app.shows("brief or detailed?")
    app("choose('Quit and stop server')")
    assert app.process.wait(60) == 0
    assert not running_server(iwf.settings)


def test_without_a_tray_closing_quits_and_the_server_stays(own_iwf, display):
    app = App(own_iwf, display)
    app.shows("Add your first repository")
    app("window.close()")
    assert app.process.wait(60) == 0
    assert running_server(own_iwf.settings)


def test_the_command_starts_a_server_and_only_one_window(new_iwf, display):
    iwf = new_iwf()
    assert "no display" in iwf.run("desktop", check=False).stderr
    display.start(sys.executable, "-P", "-m", "iwf", "desktop", env=iwf.env | display.env)
    eventually(lambda: running_server(iwf.settings) and iwf.client.device.list(), 90)
    iwf.run("desktop", env=display.env)
    assert len(display.windows("--name", "iwf$")) == 1
