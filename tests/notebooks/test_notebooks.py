"""The notebooks, run to their end, and the components live in JupyterLab and in a Panel app."""

import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.support.browser import watched
from tests.support.instance import ROOT, eventually

BIN = Path(sys.executable).parent
APP = """
import panel as pn, iwf
inbox = iwf.Inbox(height=300)
pn.Column(inbox, iwf.Console(task_id=inbox.param.task_id), sizing_mode="stretch_width").servable()
"""


@pytest.fixture
def notebooks(tmp_path):
    return Path(shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks"))


def environment(iwf, folder):
    return iwf.env | {"PATH": f"{BIN}:{iwf.env['PATH']}", "TMPDIR": str(folder.parent)}


def printed(iwf, notebook):
    command = [sys.executable, "-m", "jupyter", "execute", "--inplace", notebook.name]
    env = environment(iwf, notebook.parent)
    done = subprocess.run(command, cwd=notebook.parent, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    cells = nbformat.read(notebook, 4).cells
    return "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", ()))


@contextmanager
def serving(iwf, folder, *args):
    """A Python module that serves on the loopback port which replaces PORT in its arguments."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *(arg.replace("PORT", str(port)) for arg in args)]

    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=folder, env=environment(iwf, folder)) as process:
        try:
            eventually(listens, 90)
            yield f"http://localhost:{port}"
        finally:
            process.terminate()


def test_the_fan_out_merges_every_task_and_leaves_nothing_behind(iwf, notebooks):
    text = printed(iwf, notebooks / "fan_out.ipynb")
    assert re.findall(r"bakery's (\w+)", text) == ["orders", "ovens", "prices"]
    eventually(lambda: not list(notebooks.parent.glob("iwf-playground-*")))


def test_the_cost_analysis_sums_what_is_known(claude_iwf, repo, notebooks):
    assert "$0.0000 for 0 of 0 tasks" in printed(claude_iwf, notebooks / "costs.ipynb")
    task = claude_iwf.wait(claude_iwf.add(repo, "Say hello"), "idle")
    claude_iwf.reviewed(repo, "true")
    assert task.cost_usd > 0
    assert f"${task.cost_usd:.4f} for 1 of 2" in printed(claude_iwf, notebooks / "costs.ipynb")


def test_the_tour_is_live_in_jupyterlab(iwf, notebooks, browser):
    lab = ["jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=PORT"]
    lab += ["--IdentityProvider.token=test", "--expose-app-in-browser", "--LabApp.news_url=None"]
    lab += ["--LabApp.extension_manager=readonly"]
    tall = {"viewport": {"width": 1440, "height": 2600}}
    with serving(iwf, notebooks, *lab) as url, watched(browser, tall) as page:
        page.goto(f"{url}/lab/tree/tour.ipynb?token=test")
        page.get_by_text(re.compile(r"\| Idle")).wait_for(timeout=90_000)
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        answer = page.get_by_label("Your answer")
        answer.click(timeout=60_000)
        # These letters are JupyterLab's shortcuts for adding and cutting cells.
        page.keyboard.type("a box, baked\n")
        merged = page.locator(".task", has=page.get_by_text("Set the opening hours", exact=True))
        expect(merged).to_contain_text("Merged")
        page.locator(".task", has=page.get_by_text("Plan the menu and ask me", exact=True)).click()
        expect(page.get_by_role("log")).to_contain_text("Should the notes be brief")
        expect(page.locator(".added-line").last).to_contain_text("Style: a box, baked")
        page.get_by_role("button", name="Merge into main").click()
        expect(page.locator(".item")).to_contain_text(["Write the launch notes"])
    eventually(lambda: not list(notebooks.parent.glob("iwf-playground-*")))


def test_components_are_linked_in_a_users_own_panel_app(own_iwf, repo, tmp_path, browser):
    (tmp_path / "mine.py").write_text(APP)
    serve = ["panel", "serve", "mine.py", "--address=127.0.0.1", "--port=PORT"]
    serve += ["--allow-websocket-origin=localhost:PORT"]
    with serving(own_iwf, tmp_path, *serve) as url, watched(browser) as page:
        page.goto(f"{url}/mine")
        expect(page.get_by_text("Nothing needs you")).to_be_visible()
        own_iwf.add(repo, "Count the loaves", command="echo 12 loaves")
        page.get_by_role("button", name="Review changes").click()
        expect(page.get_by_role("log")).to_contain_text("12 loaves")
