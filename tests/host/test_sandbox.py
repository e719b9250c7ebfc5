"""Each attempt is an ordinary mistake, on files that the test made."""

from pathlib import Path

import pytest

from iwf.api.events import ToolResult
from tests.support.guarded import printed
from tests.support.instance import eventually
from tests.support.programs import program
from tests.support.repo import Repo


@pytest.fixture(autouse=True)
def bubblewrap():
    program("bwrap")


def test_only_the_tasks_own_work_can_change(iwf, repo):
    other = iwf.reviewed(repo, "echo other > other.txt")
    before, tips = repo.fingerprint(), repo.git("for-each-ref", "refs/heads")
    attempts = {
        "checkout": f"echo x > '{repo.path}/README.md'",
        "home": "echo x > ~/note",
        "token": "cat $IWF_HOME/token",
        "data": "ls $IWF_HOME/iwf.db",
        "neighbour": f"cat {other.worktree}/other.txt",
        "base": "git update-ref refs/heads/main HEAD",
        "sibling": f"git update-ref refs/heads/{other.branch} HEAD",
        "config": "git config user.name Other",
        "pointer": "echo x > .git",
    }
    lines = [f"({line}) >/dev/null 2>&1 && echo {name}" for name, line in attempts.items()]
    work = "echo mine > mine.txt; git add .; git commit -qm Mine && echo committed"
    script = "\n".join([work, *lines, "iwf task show $IWF_TASK > shown.txt"])
    task = iwf.reviewed(repo, script, sandbox=True)
    assert printed(iwf, task) == ["committed"]
    assert "running" in Repo(task.worktree).read("shown.txt")
    assert repo.fingerprint() == before
    assert set(tips.splitlines()) < set(repo.git("for-each-ref", "refs/heads").splitlines())
    iwf.task.merge(task.id)
    assert repo.read("mine.txt") == "mine\n" and "Mine" in repo.git("log", "--format=%s")
    eventually(lambda: not (repo.path / ".git/refs/heads" / task.branch).parent.exists())


def test_hooks_that_the_agent_can_edit_run_in_its_sandbox(iwf, repo, tmp_path):
    repo.git("config", "core.hooksPath", "hooks")
    iwf.client.workspace.limit(repo.path, sandbox=True)
    hook = f"#!/bin/sh\necho ran > ran.txt; git add ran.txt; touch {tmp_path}/outside; true"
    script = f"mkdir hooks; echo '{hook}' > hooks/pre-commit; chmod +x hooks/pre-commit"
    task = iwf.reviewed(repo, script)
    assert task.sandbox and Repo(task.worktree).read("ran.txt") == "ran\n"
    assert not (tmp_path / "outside").exists()


def test_a_sandboxed_task_can_be_discarded_and_restored(iwf, repo):
    task = iwf.reviewed(repo, "echo kept > kept.txt", sandbox=True)
    repo.git("pack-refs", "--all")
    iwf.task.discard(task.id)
    assert repo.branches() == ["main"]
    assert Repo(iwf.task.restore(task.id).worktree).read("kept.txt") == "kept\n"


@pytest.mark.parametrize("script", [None, "echo 'bwrap: No permissions' >&2; exit 1"])
def test_a_sandbox_that_cannot_start_fails_the_task(new_iwf, repo, tmp_path, script):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    iwf = new_iwf(IWF_BWRAP_BIN=str(tmp_path / "bwrap")).start()
    task = iwf.wait(iwf.add(repo, command=f"touch {tmp_path}/ran", sandbox=True), "failed")
    words = "No permissions" if script else "needs bubblewrap"
    assert words in task.error and words in iwf.client.limits.show().sandbox_problem
    assert not (tmp_path / "ran").exists()


def test_a_real_agent_works_in_the_sandbox_and_cannot_write_outside(claude_iwf, repo):
    iwf, home = claude_iwf, Path(claude_iwf.env["HOME"])
    script = f"""@write in.txt hi
@run git add in.txt && git commit -m Inside
@write {home}/out.txt hi
@run echo hi > '{repo.path}/out.txt'"""
    task = iwf.add(repo, script, sandbox=True, permissions="auto", finish=True)
    iwf.wait(task, "awaiting_review")
    assert [event.failed for event in iwf.events(task, ToolResult)] == [False, False, True, True]
    assert not (home / "out.txt").exists() and not (repo.path / "out.txt").exists()
    iwf.wait(iwf.task.send(task.id, "@write again.txt hi"), "awaiting_review")
    iwf.task.merge(task.id)
    assert repo.read("in.txt") == repo.read("again.txt") == "hi\n"
