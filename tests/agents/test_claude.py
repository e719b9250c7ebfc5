"""The real Claude Code CLI against the scripted model."""

import shutil
from pathlib import Path

import pytest

from iwf.api.events import Text, ToolCall, ToolResult
from iwf.errors import Refusal
from tests.support.repo import Repo


def said(iwf, task):
    return "".join(event.text for event in iwf.events(task, Text))


def test_questions_permissions_and_totals(claude_iwf, repo):
    iwf = claude_iwf
    script = "@write a.txt hi\n@ask Which? | A | B\n@result\n@run python3 -c 'print(1)'\n@result"
    task = iwf.wait(iwf.add(repo, script), "waiting")
    assert (task.question.text, task.question.options) == ("Which?", ["A", "B"])
    iwf.task.answer(task.id, "B")
    assert iwf.wait(task, "waiting").question.text == "Allow Bash: python3 -c 'print(1)'"
    with pytest.raises(Refusal, match="Answer allow"):
        iwf.task.answer(task.id, "maybe")
    iwf.task.answer(task.id, "Deny: not now")
    task = iwf.wait(task, "idle")
    assert '"Which?"="B"' in said(iwf, task) and said(iwf, task).count("not now") == 1
    assert [event.failed for event in iwf.events(task, ToolResult)] == [False, False, True]
    assert (task.input_tokens, task.output_tokens, task.cost_usd) == (400, 80, 0.0032)
    assert Repo(task.worktree).read("a.txt") == "hi\n"


def test_a_message_mid_turn_abort_and_resume(claude_iwf, repo):
    iwf = claude_iwf
    task = iwf.add(repo, "@stream 20 0.1", permissions="auto")
    iwf.task.log(task.id, start=1, wait=60)
    iwf.task.send(task.id, "@say second")
    iwf.wait(task, "idle")
    assert said(iwf, task).endswith("chunk19 second\n")
    iwf.task.send(task.id, "@run python3 -c 'import time; time.sleep(600)'")
    while not iwf.events(task, ToolCall):
        iwf.task.log(task.id, start=iwf.task.log(task.id).total, wait=0.2)
    assert iwf.task.abort(task.id).state == "idle"
    iwf.task.finish(task.id)
    iwf.task.send(task.id, "@recall")
    iwf.wait(task, "idle")
    assert "@stream 20 0.1" in said(iwf, task)


def test_aborting_withdraws_the_open_question(claude_iwf, repo):
    task = claude_iwf.wait(claude_iwf.add(repo, "@write a.txt hi", permissions="ask"), "waiting")
    assert '"content": "hi\\n"' in task.question.detail
    task = claude_iwf.task.abort(task.id)
    assert (task.state, task.question, task.files_changed) == ("idle", None, 0)


@pytest.mark.parametrize(("status", "state"), [(401, "failed"), (429, "rate_limited")])
def test_a_service_error_is_no_success(claude_iwf, repo, status, state):
    task = claude_iwf.wait(claude_iwf.add(repo, f"@fail {status}", finish=True), state)
    assert task.error
    claude_iwf.wait(claude_iwf.task.send(task.id, "@say fine"), "awaiting_review")


def test_a_lost_conversation_is_named_and_a_new_one_offered(claude_iwf, repo):
    iwf = claude_iwf
    task = iwf.wait(iwf.add(repo, "@say one", finish=True), "awaiting_review")
    shutil.rmtree(Path(iwf.env["HOME"], ".claude", "projects"))
    assert "new conversation" in iwf.wait(iwf.task.send(task.id, "@say two"), "failed").error
    iwf.wait(iwf.task.resume(task.id), "awaiting_review")
    assert said(iwf, task).endswith("two\n")
