"""One contract for every runtime: five real CLIs on the scripted model, and two stand-ins.

Starting a CLI takes seconds, so each test tells a long story on one process or two.
"""

import pytest

from iwf.api.events import Context, Output, Thinking, ToolCall, ToolResult, Usage
from tests.support.instance import eventually
from tests.support.repo import Repo

NAMES = ["claude", "codex", "pi", "gemini", "opencode", "cursor", "gentle-shell"]
pytestmark = pytest.mark.parametrize("agent", NAMES, indirect=True)
DOLLARS_A_CALL = {"claude": 0.0008}


def assert_totals(agent, task, calls):
    """Each call of the scripted model reads 100 tokens and writes 20."""
    tokens = (100 * calls, 20 * calls) if "tokens" in agent.can else (0, 0)
    assert (task.input_tokens, task.output_tokens) == tokens
    if "cost" in agent.can:
        assert task.cost_usd == pytest.approx(calls * DOLLARS_A_CALL.get(agent.name, 0.0002))


def test_it_writes_and_counts_and_resumes(agent, repo):
    task = agent.wait(agent.add(repo, "@think hm\n@write a.txt hi\n@say done"), "idle")
    assert Repo(task.worktree).read("a.txt") == "hi\n"
    assert agent.said(task) == "done\n"
    assert "".join(event.text for event in agent.events(task, Thinking)).strip() == "hm"
    (call,), (result,) = agent.events(task, ToolCall), agent.events(task, ToolResult)
    assert (call.kind, call.summary, result.id, result.failed) == ("edit", "a.txt", call.id, False)
    assert [(edit.path, edit.old, edit.new) for edit in call.edits] == [("a.txt", "", "hi\n")]
    assert_totals(agent, task, calls=2)
    if "context" in agent.can:
        context = agent.events(task, Context)[-1]
        assert 100 <= context.used <= 120 and context.size >= 100_000
    assert all(usage.model for usage in agent.events(task, Usage))

    agent.task.finish(task.id)  # which ends the process
    task = agent.turn(task, "@recall")
    assert agent.said(task).count("done\n") == 1 and "@write a.txt hi" in agent.said(task)
    assert_totals(agent, task, calls=3)
    assert [event for event in agent.events(task, Output) if event.stream == "stdout"] == []
    agent.task.discard(task.id)


def test_it_asks_is_refused_is_steered_and_stops(agent, repo, tmp_path):
    task = agent.wait(agent.add(repo, '@run python3 -c \'open("no", "w")\''), "waiting")
    files = Repo(task.worktree)
    assert task.question.kind == "permission" and "python3 -c 'open(" in task.question.text
    task = agent.wait(agent.task.answer(task.id, "deny"), "idle")
    assert [event.failed for event in agent.events(task, ToolResult)] == [True]
    assert not (files.path / "no").exists()

    outside = tmp_path / "outside.txt"
    if agent.name == "gemini":  # which refuses by itself
        agent.turn(task, f"@write {outside} x")
        outside = files.path / ".gemini" / "outside.txt"
    assert "outside.txt" in agent.turn(task, f"@write {outside} x", "waiting").question.text
    task = agent.task.abort(task.id)
    assert (task.state, task.question, outside.exists()) == ("idle", None, False)

    # The question is asked of one server, and answered through the next.
    agent.turn(
        task,
        "@run python3 -c 'print(6 * 7)' && git commit -q --allow-empty -m mine\n@result",
        "waiting",
    )
    agent.iwf.restart()
    agent.wait(agent.task.answer(task.id, "allow"), "idle")
    assert "42" in agent.events(task, ToolResult)[-1].text and "42" in agent.said(task)
    assert files.git("log", "-1", "--format=%s").strip() == "mine"

    agent.turn(task, "@run python3 -c 'pass'\n@result", "waiting")
    agent.wait(agent.task.answer(task.id, "deny: use make"), "idle")
    assert "use make" in agent.said(task)

    if "questions" in agent.can:
        question = agent.turn(task, "@ask Which? | Left | Right\n@result", "waiting").question
        assert (question.text, question.options) == ("Which?", ["Left", "Right"])
        agent.wait(agent.task.answer(task.id, "Right"), "idle")
        assert "Right" in agent.said(task)

    agent.task.send(task.id, "@stream 20 0.1")
    eventually(lambda: "chunk0" in agent.said(task))
    agent.task.send(task.id, "@say first")
    agent.wait(agent.task.send(task.id, "@recall"), "idle")
    recalled = agent.said(task).partition("chunk0")[2]
    assert recalled.count("@say first") == recalled.count("@recall") == 1
    assert recalled.index("@say first") < recalled.index("@recall")

    calls = len(agent.events(task, ToolCall))
    agent.turn(task, "@run python3 -c 'import time; time.sleep(600)'", "waiting")
    agent.task.answer(task.id, "allow")
    assert len(agent.events(task, ToolCall)) == calls + 1
    assert agent.task.abort(task.id).state == "idle"
    assert agent.said(agent.turn(task, "@say still here")).endswith("still here\n")
    agent.task.discard(task.id)


def test_it_is_found_ready_with_its_models(agent):
    health = agent.iwf.client.runtime.check(agent.name)
    assert (health.state, health.problem) == ("ready", None) and health.version[0].isdigit()
    models = agent.iwf.client.runtime.models(agent.name)
    assert sum(model.default for model in models) == 1
