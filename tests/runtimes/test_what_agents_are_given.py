"""Instructions, images, models, permission levels and tool servers, on the real CLIs."""

import ast
import json
import sys
from pathlib import Path

import msgspec
import pytest

from iwf.agents.codec import Image, McpServer, Session
from iwf.api.events import Asked, Event, Todos, ToolResult, TurnEnded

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


def other_shapes(value):
    """Every way of dropping one part of a JSON value, or of giving it another type."""
    yield from (None, 7, "x", [], {}, [[]])
    if isinstance(value, dict):
        for key, part in value.items():
            yield {k: v for k, v in value.items() if k != key}
            yield from (value | {key: other} for other in other_shapes(part))
    elif isinstance(value, list) and value:
        yield from ([other] for other in other_shapes(value[0]))


def assert_survives_other_shapes(agent):
    """Whatever a newer CLI makes of a line, the transcript and the checkpoint stay readable."""
    kind, tried = type(agent.codec), 0
    for state, line in agent.lines:
        for shape in other_shapes(json.loads(line)):
            codec = msgspec.json.decode(state, type=kind)
            events = [o for o in codec.decode(json.dumps(shape).encode()) if isinstance(o, Event)]
            msgspec.json.decode(msgspec.json.encode(events), type=list[Event])
            msgspec.json.decode(msgspec.json.encode(codec), type=kind)
            tried += 1
    assert tried > 1000


every_real_cli = pytest.mark.parametrize("name", REAL)


@every_real_cli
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

    agent.answer(agent.send("@think hm\n@run python3 -c 'pass'"), "deny: no")
    assert_survives_other_shapes(agent)


@every_real_cli
def test_planning_changes_nothing_unasked(converse, name, repo):
    agent = converse({"permissions": "plan"})
    before = repo.git("status", "--porcelain")
    for script in ("@write a.txt hi", "@run touch b.txt"):
        if isinstance(asked := agent.send(script), Asked):
            agent.answer(asked, "deny: The user refused this.")
    assert repo.git("status", "--porcelain") == before


@every_real_cli
def test_auto_never_asks_and_a_service_error_is_no_success(converse, name, repo):
    agent = converse({"permissions": "auto"})
    assert agent.send('@run python3 -c \'open("made", "w")\'') == TurnEnded("completed")
    assert (repo.path / "made").exists()
    ended = agent.send("@fail 400")
    assert ended.outcome == "failed" and "Scripted failure" in ended.error


@pytest.mark.parametrize(
    ("name", "model", "effort", "found"),
    [
        ("claude", "sonnet", "low", ['"effort": "low"', '"model": "claude-sonnet']),
        ("codex", "gpt-5.5", "low", ['"effort": "low"', '"model": "gpt-5.5']),
        ("pi", "scripted/scripted", "off", ['"model": "scripted', '"type": "disabled"']),
    ],
)
def test_the_model_and_the_effort_reach_the_service(converse, name, model, effort, found):
    agent = converse({"model": model, "effort": effort})
    agent.send(r'@find "effort": "\w+"|"model": "(?:claude-)?[\w.]+(?:-5\.5)?|"type": "disabled"')
    assert set(ast.literal_eval(agent.text().removeprefix("Found "))) == set(found)


@pytest.mark.parametrize("name", ["claude", "pi", "gemini", "opencode"])
def test_a_model_that_does_not_exist_is_named(converse, name):
    ended = converse({"model": "scripted/missing"}).send("hello")
    assert ended.outcome == "failed" and "missing" in ended.error


@every_real_cli
def test_a_conversation_that_is_gone_is_given_up(converse, name):
    agent = converse({"conversation": "0b6e1a52-77a4-4d39-9c3e-5f0f3f1f7c11"})
    assert "new conversation" in agent.send("hello").error
    assert Session(None) in agent.seen


@pytest.mark.parametrize("name", ["codex", "pi"])
def test_a_rate_limit_is_told_from_a_failure(converse, name):
    assert converse({}).send("@fail 429").outcome == "rate_limited"


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("claude", '@tool Bash {"command": "%s", "run_in_background": true}'),
        ("codex", "@tool exec \"text(await tools.exec_command({cmd: '%s', yield_time_ms: 250}))\""),
    ],
)
def test_a_background_command_is_known_until_it_ends(converse, name, script, repo):
    agent = converse({"permissions": "auto"})
    assert agent.send(script % "until [ -e go ]; do sleep 0.1; done").outcome == "completed"
    assert agent.codec.in_background
    (repo.path / "go").touch()
    while agent.codec.in_background:
        agent.read()


@pytest.mark.parametrize("name", ["codex"])
def test_a_question_that_codex_does_not_wait_for_keeps_the_turn_open(converse, name):
    agent = converse({})
    asked = agent.send("@ask Which? | A | B")
    while agent.codec.running:
        agent.read()
    assert not any(isinstance(outcome, TurnEnded) for outcome in agent.seen)
    assert agent.answer(asked, "B") == TurnEnded("completed")
    assert agent.text() == "You said: My answer to “Which?”: B\n"


@pytest.mark.parametrize("name", ["cursor"])
def test_cursor_leaves_its_planning_mode_when_the_plan_is_approved(converse, name):
    agent = converse({"permissions": "plan", "model": "composer[effort=high]"})
    asked = agent.send("@plan Tidy up\n@result")
    assert asked.question.detail == "Tidy up"
    assert [o.items[0].status for o in agent.seen if isinstance(o, Todos)] == ["in_progress"]
    assert agent.answer(asked, "allow") == TurnEnded("completed")
    assert agent.text() == "accepted, from plan to agent on composer[effort=high]\n"


@pytest.mark.parametrize("name", ["claude", "codex", "pi"])
def test_reading_through_the_shell_needs_no_permission(converse, name, repo):
    repo.commit({"notes.txt": "first\nsecond\n"})
    agent = converse({"permissions": "ask"})
    assert agent.send("@run cat notes.txt | head -1") == TurnEnded("completed")
    assert agent.text(ToolResult).strip() == "first"
