"""Instructions, images, models, permission levels and tool servers, on the real CLIs."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from iwf.agents.codec import Image, McpServer, Start, Write
from iwf.agents.runtimes import RUNTIMES
from iwf.api.events import Asked, Text, ToolResult, TurnEnded
from iwf.api.task import Task
from tests.support.instance import PATH
from tests.support.programs import agent_environment

REAL = ["claude", "codex", "pi", "gemini", "opencode"]
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
SERVER = Path(__file__).parents[1] / "support" / "stand_ins" / "mcp_server.py"
MCP_CALLS = {
    "codex": '@tool exec "text(await tools.mcp__own__tell({}))"',
    "gemini": "@tool mcp_own_tell",
    "opencode": "@tool own_tell",
}


class Conversation:
    """A CLI and its codec, with no server between them."""

    def __init__(self, name, tmp_path, port, repo, task, **given):
        runtime, env = RUNTIMES[name], {"PATH": PATH} | agent_environment(name, tmp_path, port)
        task = Task(id="t", title="", workspace="", base="", worktree=str(repo.path), **task)
        start = Start(task, env[f"IWF_{name.upper()}_BIN"], "", tmp_path, env=env, **given)
        call, self.codec, pipe = runtime.invocation(start), runtime.codec(), subprocess.PIPE
        self.process = subprocess.Popen(
            call.argv,
            cwd=repo.path,
            env=env | call.env,
            stdin=pipe,
            stdout=pipe,
            start_new_session=True,
        )
        self.seen = []
        self.take(self.codec.begin(start))

    def take(self, outcomes):
        for outcome in outcomes:
            self.seen.append(outcome)
            if isinstance(outcome, Write):
                self.process.stdin.write(outcome.data)
                self.process.stdin.flush()

    def until_it_rests(self, outcomes):
        self.seen = []
        self.take(outcomes)
        while not (last := [o for o in self.seen if isinstance(o, Asked | TurnEnded)]):
            line = self.process.stdout.readline()
            assert line, self.seen
            self.take(self.codec.decode(line))
        return last[0]

    def send(self, text, images=()):
        return self.until_it_rests(self.codec.send(os.urandom(16).hex(), text, images))

    def answer(self, asked, text):
        return self.until_it_rests(self.codec.answer(asked.question, text))

    def text(self, kind=Text):
        return "".join(outcome.text for outcome in self.seen if isinstance(outcome, kind))


@pytest.fixture(params=REAL)
def name(request):
    return request.param


@pytest.fixture
def converse(name, tmp_path, model_port, repo):
    made = []

    def make(task, **given):
        made.append(Conversation(name, tmp_path, model_port, repo, task, **given))
        return made[-1]

    yield make
    for conversation in made:
        with conversation.process as process:
            os.killpg(process.pid, signal.SIGKILL)


def test_instructions_images_and_tool_servers_reach_it(converse, name, repo):
    repo.commit({"AGENTS.md": "\ufeffRULE-agents\r\n", "CLAUDE.md": "Be brief.\n"})
    server = McpServer("own", sys.executable, ["-I", str(SERVER)], {"TOLD": "so"})
    agent = converse({"permissions": "ask"}, instructions="RULE-role", mcp_servers=[server])
    assert agent.send("@find RULE-[a-z]+").outcome == "completed"
    assert agent.text() == "Found ['RULE-agents', 'RULE-role']\n"

    agent.send("@find iVBORw0K[G]", [Image("image/png", PNG)])
    assert agent.text() == "Found ['iVBORw0KG']\n"

    assert agent.send(MCP_CALLS.get(name, "@tool mcp__own__tell")) == TurnEnded("completed")
    assert "told so" in agent.text(ToolResult)

    asked = agent.send("@write a.txt hi")
    assert [(edit.path, edit.new) for edit in asked.question.edits] == [("a.txt", "hi\n")]
    assert not (repo.path / "a.txt").exists()
    assert agent.answer(asked, "allow").outcome == "completed"
    assert repo.read("a.txt") == "hi\n"


def test_planning_changes_nothing_unasked(converse, repo):
    agent = converse({"permissions": "plan"})
    before = repo.git("status", "--porcelain")
    for script in ("@write a.txt hi", "@run touch b.txt"):
        if isinstance(asked := agent.send(script), Asked):
            agent.answer(asked, "deny: The user refused this.")
    assert repo.git("status", "--porcelain") == before


def test_auto_never_asks_and_a_service_error_is_no_success(converse, name, repo):
    agent = converse({"permissions": "auto"})
    assert agent.send('@run python3 -c \'open("made", "w")\'') == TurnEnded("completed")
    assert (repo.path / "made").exists()
    ended = agent.send("@fail 400")
    assert ended.outcome == "failed" and "Scripted failure" in ended.error
