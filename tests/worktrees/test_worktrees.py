import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from iwf.errors import Refusal
from iwf.host.local import slug
from tests.support.repo import Repo

COMMIT = "git add -A && git commit -qm agent"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("echo a > a", ["a"]),
        (f"echo a > a; {COMMIT}", ["a"]),
        (f"echo a > a; {COMMIT}; echo b > b", ["a", "b"]),
        (f"git switch -q --detach; echo a > a; {COMMIT}; echo b > b", ["a", "b"]),
        ("true", []),
    ],
)
def test_all_work_reaches_review_committed_or_not(iwf, repo, command, files):
    task = iwf.reviewed(repo, command)
    assert [file.path for file in iwf.task.diff(task.id).files] == files
    assert task.files_changed == len(files)
    assert ("no changes" in iwf.run("task", "show", task.id).stdout) == (not files)
    iwf.task.merge(task.id)
    assert repo.git("ls-files").split() == ["README.md", *files]


def test_any_title_gets_a_short_branch_of_its_own(iwf, repo):
    repo.git("branch", "iwf")
    titles = ["fix: a/b..c?", "--help", "修复 登录", "🎉", "x" * 300, "same", "same"]
    tasks = [iwf.reviewed(repo, "true", title=title) for title in titles]
    assert [task.title for task in tasks] == titles
    assert sorted(repo.branches()) == sorted(["iwf", "main", *(task.branch for task in tasks)])
    assert max(len(task.branch) for task in tasks) < 50


def test_a_stale_folder_and_a_users_branch_are_left_alone(iwf, repo):
    task = iwf.add(repo, "Same", start=False, command="echo a > a")
    stale = iwf.home / "worktrees" / task.workspace / f"{slug(task.title)}-{task.id}"
    Repo(stale).write({"old.txt": "old"})
    repo.git("branch", f"iwf/{stale.name}-2")
    task = iwf.wait(iwf.task.start(task.id), "awaiting_review")
    iwf.task.discard(task.id)
    assert [path.name for path in stale.iterdir()] == ["old.txt"]
    assert repo.branches() == [f"iwf/{stale.name}-2", "main"]


def test_without_a_worktree_no_agent_runs(iwf, repo, tmp_path):
    hook = repo.hook("post-checkout", "echo no checkout for you; exit 1")
    task = iwf.wait(iwf.add(repo, command=f"touch {tmp_path}/ran"), "failed")
    assert "no checkout for you" in task.error
    assert not (tmp_path / "ran").exists()
    assert (repo.branches(), len(repo.git("worktree", "list").splitlines())) == (["main"], 1)
    hook.unlink()
    iwf.wait(iwf.task.resume(task.id), "awaiting_review")


def test_ten_tasks_start_at_once(iwf, repo):
    with ThreadPoolExecutor(10) as pool:
        tasks = list(pool.map(lambda n: iwf.reviewed(repo, f"echo {n} > {n}"), range(10)))
    assert len({task.worktree for task in tasks}) == 10
    assert sorted(repo.branches()) == sorted(["main", *(task.branch for task in tasks)])


def test_restore_brings_back_commits_and_uncommitted_work(iwf, repo, tmp_path):
    Repo(tmp_path / "outside").write({"precious": "yes"})
    command = f"echo a > a; {COMMIT}; echo b > b; ln -s {tmp_path}/outside link; echo up; sleep 600"
    task = iwf.add(repo, command=command)
    iwf.task.log(task.id, start=1, wait=60)
    task = iwf.task.discard(task.id)
    assert (Path(task.worktree).exists(), repo.branches()) == (False, ["main"])
    assert (tmp_path / "outside" / "precious").exists()
    repo.git("gc", "-q", "--prune=now")
    assert {file.path for file in iwf.task.diff(task.id).files} == {"a", "b", "link"}
    assert iwf.task.restore(task.id).state == "awaiting_review"
    iwf.task.merge(task.id)
    assert (repo.read("a"), repo.read("b")) == ("a\n", "b\n")
    assert "snapshot" not in repo.git("log", "--format=%s")


def test_a_vanished_worktree_is_rebuilt_from_the_last_turn(iwf, repo):
    task = iwf.wait(iwf.add(repo, "Notes", runtime="demo"), "idle")
    assert repo.git("show", f"refs/iwf/{task.id}/turn-1:notes.md").startswith("# Notes")
    shutil.rmtree(task.worktree)
    iwf.task.merge(task.id)
    assert repo.read("notes.md").startswith("# Notes")


def test_restarts_leave_resting_tasks_and_their_work_as_they_were(own_iwf, repo):
    iwf = own_iwf
    idle = iwf.wait(iwf.add(repo, "Notes", runtime="demo"), "idle")
    iwf.wait(iwf.add(repo, "Ask me", runtime="demo"), "waiting")
    committed = iwf.reviewed(repo, f"touch a; {COMMIT}; touch b; {COMMIT}")
    first, second = (iwf.reviewed(repo, f"echo {n} > README.md") for n in (1, 2))
    with pytest.raises(Refusal, match="1 of 2"):
        iwf.client.queue.add([first.id, second.id])

    def facts():
        return [(t.state, t.head, t.error, Path(t.worktree).exists()) for t in iwf.task.list()]

    before = facts()
    assert [f[0] for f in before] == ["idle", "waiting", "awaiting_review", "merged", "conflict"]
    for _ in range(2):
        iwf.restart()
        iwf.client.workspace.reclaim()
        assert facts() == before
    assert Path(idle.worktree, "notes.md").is_relative_to(iwf.home)
    assert Repo(idle.worktree).read("notes.md")
    assert repo.tip(committed.branch) == committed.head


def test_closed_tasks_leave_no_worktree_or_branch(iwf, repo):
    repo.commit({".gitignore": "build\n"})
    build = "mkdir -p build/cache; touch build/cache/x; chmod 0 build/cache; touch file-$$"
    tasks = [iwf.add(repo, command=build) for _ in range(6)]
    tasks = [iwf.wait(task, "awaiting_review") for task in tasks]
    iwf.client.queue.add([task.id for task in tasks[:3]])
    for task in tasks[3:]:
        iwf.task.discard(task.id)
    assert not any(Path(task.worktree).exists() for task in tasks)
    assert repo.branches() == ["main"]


def test_commits_in_a_vanished_worktree_come_back_after_a_discard(iwf, repo):
    task = iwf.reviewed(repo, "touch a")
    Repo(task.worktree).commit({"by hand": ""})
    shutil.rmtree(task.worktree)
    iwf.task.discard(task.id)
    iwf.task.restore(task.id)
    assert [file.path for file in iwf.task.diff(task.id).files] == ["a", "by hand"]
