"""The data that comes with the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.repo import Repo


def test_a_reload_is_sent_the_last_workspace_and_no_other(own_iwf, repo, tmp_path, visit):
    own_iwf.add(repo, "In the first", start=False, command="true")
    own_iwf.add(Repo.create(tmp_path / "second"), "In the second", start=False, command="true")
    page = visit(own_iwf, "?workspace=second")
    page.wait_for_function("localStorage['iwf.workspace'] === '\"second\"'")
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda one: frames.append(one)))
    page.goto(own_iwf.server.url)
    expect(page.get_by_text("In the second")).to_be_visible()
    assert "In the first" not in str(frames)


@pytest.mark.parametrize("slowness", [2, 3, 4] * 2)
def test_lines_printed_while_the_page_loads_show_once_and_in_order(iwf, repo, visit, slowness):
    line = "n=0; until [ -e stop ]; do n=$((n+1)); echo line $n.; sleep 0.02; done; echo end"
    page = visit(iwf)
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowness})
    task = iwf.wait(iwf.add(repo, command=line), "running")
    page.goto(f"{iwf.server.url}/?task={task.id}")
    expect(log := page.get_by_role("log")).to_contain_text("line")
    Repo(task.worktree).write({"stop": ""})
    expect(log).to_contain_text("end")
    numbers = [int(number) for number in re.findall(r"line (\d+)\.", log.inner_text())]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
