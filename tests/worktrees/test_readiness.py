import shutil
from pathlib import Path

import pytest

from iwf.api import events
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.repo import Repo


def spare_of(iwf, repo, holding="README.md"):
    def ready():
        uses = iwf.client.workspace.disk(workspace=repo.path)
        paths = [Path(use.path) for use in uses if use.title.startswith("Ready")]
        return paths and (paths[0] / holding).exists() and paths[0]

    eventually(ready)
    return eventually(ready)  # the file may have come after the first answer


def test_the_agent_waits_for_the_set_up_which_can_fail_and_run_again(iwf, repo, tmp_path):
    setup = f"echo installing; sleep .3; cp {tmp_path}/package tool"
    iwf.client.workspace.add(repo.path, setup=setup, spare=False)
    task = iwf.wait(iwf.add(repo, command="cp tool seen"), "failed")
    assert "installing" in task.error
    assert not iwf.events(task, events.Message)
    (tmp_path / "package").write_text("v1")
    task = iwf.wait(iwf.task.resume(task.id), "awaiting_review")
    assert Repo(task.worktree).read("seen") == "v1"
    assert iwf.run("task", "log", task.id).stdout.count("\ninstalling") == 2


@pytest.mark.parametrize("agent_commits", ["", "; git add -A; git commit -qm all"])
def test_nothing_that_the_set_up_placed_is_committed(iwf, repo, agent_commits):
    repo.commit({".gitignore": "node_modules/\n"})
    repo.write({"node_modules/left/pad.js": "pad", "config/my local.json": "secret"})
    setup = (
        'ln -sfn "$IWF_REPOSITORY/node_modules" .; echo more >> README.md; '
        "mkdir -p venv; for n in $(seq 300); do : > venv/$n; done"
    )
    options = ("--setup", setup, "--copy", "config/*.json", "--check", "cat config/* venv/9")
    iwf.run("workspace", "add", repo.path, *options)
    task = iwf.reviewed(repo, f"cat node_modules/left/* config/* | wc -c > seen{agent_commits}")
    assert [file.path for file in iwf.task.diff(task.id).files] == ["seen"]
    repo.git("commit", "-q", "--allow-empty", "-m", "Move on")
    iwf.task.merge(task.id)
    assert (repo.read("seen").strip(), repo.read("node_modules/left/pad.js")) == ("9", "pad")
    ever = set(repo.git("log", "main", "--format=", "--name-only").split())
    assert ever == {"README.md", ".gitignore", "seen"}


@pytest.mark.parametrize("glob", ["../secret", "/etc/passwd", ".git/config", "~/.ssh/*"])
def test_only_the_repositorys_files_can_be_copied(iwf, repo, glob):
    with pytest.raises(Refusal, match="not among the repository's files"):
        iwf.client.workspace.add(repo.path, copy=[glob])


def test_a_spare_is_set_up_ahead_and_follows_the_base(iwf, repo):
    repo.commit({".gitignore": "built\n.env\n", "deps.lock": "1"})
    repo.write({".env": "old"})
    setup = 'echo "$PWD $(cat deps.lock .env)" > built; echo all installed'
    iwf.client.workspace.add(repo.path, setup=setup, copy=[".env"])
    spare_of(iwf, repo)
    repo.commit({"deps.lock": "2", "new": ""})
    spare = spare_of(iwf, repo, "new")
    task = iwf.reviewed(repo, "cp built seen")
    assert (task.worktree, Repo(spare).read("seen")) == (str(spare), f"{spare} 2old\n")
    assert Repo(spare).git("branch", "--show-current") == task.branch
    log = iwf.run("task", "log", task.id).stdout
    assert "ahead of time" in log and "Setting up" not in log and "\nall installed" in log

    spare = spare_of(iwf, repo)
    repo.write({".env": "new"})
    repo.git("branch", "old", "main^")
    task = iwf.reviewed(repo, "cp built seen", base="old")
    assert Repo(task.worktree).read("seen") == f"{spare} 1new\n"


def test_a_spare_that_git_has_forgotten_is_not_used_but_made_anew(iwf, repo):
    iwf.client.workspace.add(repo.path)
    spare = spare_of(iwf, repo)
    shutil.rmtree(repo.path / ".git/worktrees")
    assert iwf.reviewed(repo, "touch a").worktree != str(spare)
    eventually(lambda: str(spare) in repo.git("worktree", "list"))


def test_a_task_can_be_discarded_during_its_set_up(iwf, repo):
    iwf.client.workspace.add(repo.path, setup="echo begun; sleep 600", spare=False)
    task = iwf.add(repo, command="true")
    eventually(lambda: iwf.events(task, events.Output))
    task = iwf.task.discard(task.id)
    assert (Path(task.worktree).exists(), repo.branches()) == (False, ["main"])


def test_merges_are_set_up_again_only_when_a_lock_file_changes(iwf, repo, tmp_path):
    repo.commit({"deps.lock": "1"})
    setup = f'case "$PWD" in */_merge) cat deps.lock >> {tmp_path}/runs;; esac'
    iwf.client.workspace.add(repo.path, setup=setup, check="true", spare=False)
    tasks = [iwf.reviewed(repo, c) for c in ("touch a", "touch b", "printf 2 > deps.lock")]
    repo.commit({"moved": ""})
    for task in tasks:
        iwf.task.merge(task.id)
    assert (tmp_path / "runs").read_text() == "12"


def test_a_task_goes_on_from_a_users_branch_which_stays(iwf, repo):
    repo.git("switch", "-qc", "mine")
    mine = repo.commit({"begun": "1\n"})
    task = iwf.reviewed(repo, "cp begun ended", base="main", from_branch="mine")
    assert [file.path for file in iwf.task.diff(task.id).files] == ["begun", "ended"]
    iwf.task.merge(task.id)
    assert (repo.tip("mine"), repo.git("show", "main:ended")) == (mine, "1")
    with pytest.raises(Refusal, match="no local branch 'nope'"):
        iwf.add(repo, from_branch="nope", command="true")


def test_disk_use_is_shown_and_reclaimed_without_losing_work(iwf, repo):
    repo.commit({".gitignore": "build\n"})
    task = iwf.reviewed(repo, "echo a > a; head -c 3000000 /dev/urandom > build")
    edited = iwf.reviewed(repo, "true")
    Repo(edited.worktree).write({"by hand": "1"})
    spare, workspace = spare_of(iwf, repo), iwf.client.workspace
    largest = workspace.disk(workspace=repo.path)[0]
    assert (largest.task, largest.bytes >= 3_000_000) == (task.id, True)
    assert " MB" in iwf.run("workspace", "disk").stdout
    assert [use.path for use in workspace.reclaim(workspace=repo.path)] == [str(spare)]
    assert [use.task for use in workspace.reclaim(workspace=repo.path, in_review=True)] == [task.id]
    assert [file.path for file in iwf.task.diff(task.id).files] == ["a"]
    iwf.task.merge(task.id)
    iwf.task.discard(edited.id)
    workspace.remove(repo.path)
    assert (repo.read("a"), repo.branches()) == ("a\n", ["main"])
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        (
            {"package.json": '\ufeff{"scripts": {"test": "x", "lint": "y"}}\r\n', "yarn.lock": ""},
            "yarn install --frozen-lockfile",
            "yarn run lint && yarn run test",
        ),
        ({"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "uv sync", "uv run pytest"),
        ({"Cargo.toml": "", "Makefile": "test: all\r\n"}, "cargo fetch", "make test"),
        ({"package.json": "[not json"}, "", ""),
    ],
)
def test_commands_are_proposed_and_never_adopted_unasked(iwf, repo, files, setup, check):
    repo.commit(files | {".gitignore": ".env\n"})
    repo.write({".env": ""})
    workspace = iwf.client.workspace.add(repo.path)
    found = iwf.client.workspace.suggest(workspace=repo.path)
    assert (found.setup, found.check, found.copy) == (setup, check, [".env"])
    assert (workspace.setup, workspace.check, workspace.copy) == ("", "", [])
