"""iwf's tools in each real CLI, before and after its relay has come to rest."""

import psutil
import pytest

from iwf.api.events import ToolResult
from tests.support.instance import eventually

SHOW = {
    "claude": "@tool mcp__iwf__task_show",
    "codex": '@tool exec "text(await tools.mcp__iwf__task_show({}))"',
    "pi": "@tool mcp__iwf__task_show",
    "gemini": "@tool mcp_iwf_task_show",
    "opencode": "@tool iwf_task_show",
}


def resting_relays(agent):
    found = [process.info for process in psutil.process_iter(["cmdline", "environ"])]
    home = str(agent.iwf.home)
    lines = [
        one["cmdline"] or [] for one in found if (one["environ"] or {}).get("IWF_HOME") == home
    ]
    return [line for line in lines if line[:1] == ["sh"] and line[-1] == "mcp"]


@pytest.mark.parametrize("agent", SHOW, indirect=True)
def test_it_reads_its_task(agent, repo):
    task = agent.wait(agent.add(repo, SHOW[agent.name]), "idle")
    eventually(lambda: resting_relays(agent))
    agent.turn(task, SHOW[agent.name])
    assert sum(task.branch in result.text for result in agent.events(task, ToolResult)) == 2
    agent.task.discard(task.id)
    assert not resting_relays(agent)
