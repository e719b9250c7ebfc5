import json
from pathlib import Path

import pytest

from tests.support.programs import program

CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "task_show"}}


@pytest.mark.parametrize("runner", [None, "far"])
def test_mcp_answers_in_a_sandbox_here_and_on_a_runner(hub, far, repo, runner):
    program("bwrap")
    line = f"(sleep 7; echo '{json.dumps(CALL)}') | iwf mcp > answer.json"
    task = hub.reviewed(repo, line, runner=runner, sandbox=True)
    reply = json.loads(Path(task.worktree, "answer.json").read_text())
    assert json.loads(reply["result"]["content"][0]["text"])["id"] == task.id
