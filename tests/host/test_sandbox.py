"""Each attempt is an ordinary mistake, on files that the test made."""

from pathlib import Path

import pytest

from iwf.api.events import ToolResult
from tests.support.guarded import printed, processes_of
from tests.support.instance import eventually
from tests.support.programs import agent_environment, program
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


def test_the_agent_cannot_read_the_users_logins_to_git(own_iwf, repo):
    home = Path(own_iwf.env["HOME"])
    (home / ".ssh").mkdir()
    for name in (".ssh/key", ".git-credentials", "notes"):
        (home / name).write_text(f"{name}\n")
    line = "cat ~/.ssh/key ~/.git-credentials ~/notes 2>/dev/null; :"
    assert printed(own_iwf, own_iwf.reviewed(repo, line, sandbox=True)) == ["notes"]


def test_hooks_that_the_agent_can_edit_run_in_its_sandbox(iwf, repo, tmp_path):
    repo.git("config", "core.hooksPath", "hooks")
    iwf.client.workspace.limit(repo.path, sandbox=True)
    hook = f"#!/bin/sh\necho ran > ran.txt; git add ran.txt; touch {tmp_path}/outside; true"
    script = f"mkdir hooks; echo '{hook}' > hooks/pre-commit; chmod +x hooks/pre-commit"
    task = iwf.reviewed(repo, script)
    assert task.sandbox and Repo(task.worktree).read("ran.txt") == "ran\n"
    assert not (tmp_path / "outside").exists()


def test_rebasing_works_and_gc_inside_or_outside_loses_no_branch(iwf, repo):
    script = """echo a > a; git add a; git commit -qm A; echo started
    until [ -e go ]; do sleep 0.02; done; rm go
    git rebase -qf main && git commit -q --amend -m B; git gc -q 2>/dev/null; git log --format=%s"""
    task = iwf.add(repo, command=script, sandbox=True)
    eventually(lambda: printed(iwf, task))
    repo.commit({"new": ""}, "Newer")
    repo.git("gc", "-q")
    Repo(iwf.task.show(task.id).worktree).write({"go": ""})
    task = iwf.wait(task, "awaiting_review")
    assert printed(iwf, task)[1:] == ["B", "Newer", "Change"]
    assert repo.git("log", "--format=%s", task.branch).split() == ["B", "Newer", "Change"]


def test_the_users_unpacked_commits_outlast_a_careless_clean_up(iwf, repo):
    repo.commit({"precious": "never pushed"})
    script = 'echo started; rm -rf "$(git rev-parse --git-common-dir)"/objects/*; true'
    task = iwf.wait(iwf.add(repo, command=script, sandbox=True), "awaiting_review", "failed")
    assert printed(iwf, task) == ["started"]
    assert repo.git("show", "main:precious") == "never pushed"
    repo.git("fsck", "--no-dangling", "main")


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


def test_set_up_and_checks_run_in_the_sandbox_too(iwf, repo, tmp_path):
    probe = f"touch {tmp_path}/outside; ! test -e {iwf.home}/token"
    iwf.client.workspace.limit(repo.path, sandbox=True)
    iwf.client.workspace.add(repo.path, setup=f"{probe} && touch set-up", check=probe)
    repo.hook("pre-merge-commit", probe)
    iwf.task.merge(iwf.reviewed(repo, "mv set-up done").id)
    assert (repo.path / "done").exists() and not (tmp_path / "outside").exists()


@pytest.mark.parametrize("runtime", ["claude", "codex", "pi", "gemini", "opencode"])
def test_a_real_agent_works_in_the_sandbox_and_cannot_write_outside(
    new_iwf, model_port, repo, runtime
):
    iwf = new_iwf(IWF_PARK_SECONDS="0.3")
    iwf.env |= agent_environment(runtime, iwf.folder, model_port)
    home = Path(iwf.start().env["HOME"])
    script = f"""@write in.txt hi
@run git add in.txt && git commit -m Inside
@run echo hi > {home}/out.txt; echo hi > '{repo.path}/out.txt'"""
    task = iwf.add(repo, script, sandbox=True, permissions="auto", runtime=runtime)
    iwf.wait(task, "idle")
    assert iwf.events(task, ToolResult)[-1].text.count("Read-only file system") == 2
    eventually(lambda: not processes_of(task))  # parked, so the next turn needs its own files
    assert not (home / "out.txt").exists() and not (repo.path / "out.txt").exists()
    iwf.wait(iwf.task.send(task.id, "@write again.txt hi"), "idle")
    iwf.task.merge(task.id)
    assert repo.read("in.txt") == repo.read("again.txt") == "hi\n"
    assert "Inside" in repo.git("log", "--format=%s")
