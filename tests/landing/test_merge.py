from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.repo import Repo


def test_a_merge_never_touches_the_users_edits(iwf, repo):
    repo.commit({"staged.txt": "a\n"})
    task = iwf.reviewed(repo, "echo agent >> README.md")
    repo.write({"staged.txt": "b\n"})
    repo.git("add", "staged.txt")
    repo.write({"README.md": "mine\n", "untracked.txt": "c\n"})
    before, tip = repo.fingerprint(), repo.tip()
    with pytest.raises(Refusal, match=r"my shop: README\.md, staged\.txt"):
        iwf.task.merge(task.id)
    assert (repo.fingerprint(), repo.tip()) == (before, tip)
    assert iwf.task.show(task.id).state == "awaiting_review"


@pytest.mark.parametrize("ignored", [False, True])
def test_a_merge_never_overwrites_a_file_that_git_does_not_track(iwf, repo, ignored):
    repo.commit({".gitignore": "local.cfg\n" if ignored else "\n"})
    task = iwf.reviewed(repo, "echo agent > local.cfg; git add -f local.cfg")
    repo.write({"local.cfg": "mine\n"})
    tip = repo.tip()
    with pytest.raises(Refusal, match=r"local\.cfg"):
        iwf.task.merge(task.id)
    assert (repo.read("local.cfg"), repo.tip()) == ("mine\n", tip)


def test_the_checkout_follows_the_branch(iwf, repo):
    start = repo.tip()
    repo.write({"scratch.txt": "unrelated\n"})
    task = iwf.task.merge(iwf.reviewed(repo, "echo new > new.txt").id)
    assert (repo.read("new.txt"), repo.git("status", "--porcelain")) == ("new\n", "?? scratch.txt")
    assert repo.git("log", "-1", "--format=%H %P") == f"{task.merge_commit} {start} {task.head}"
    assert not Path(task.worktree).exists()
    assert repo.branches() == ["main"]
    assert [file.path for file in iwf.task.diff(task.id).files] == ["new.txt"]


def test_a_base_that_is_not_checked_out_gains_the_work(iwf, repo):
    task = iwf.reviewed(repo, "echo new > new.txt")
    repo.git("switch", "-qc", "feature")
    repo.write({"README.md": "mine\n"})
    before, feature = repo.fingerprint(), repo.tip()
    iwf.task.merge(task.id)
    assert repo.git("show", "main:new.txt") == "new"
    assert (repo.fingerprint(), repo.tip("feature")) == (before, feature)


def test_simultaneous_merges_both_land(iwf, repo):
    tasks = [iwf.reviewed(repo, f"echo {name} > {name}") for name in "ab"]
    repo.commit({"c": "c\n"})
    assert [[f.path for f in iwf.task.diff(task.id).files] for task in tasks] == [["a"], ["b"]]
    with ThreadPoolExecutor() as pool:
        assert {task.state for task in pool.map(iwf.task.merge, [t.id for t in tasks])} == {
            "merged"
        }
    assert [repo.read(name) for name in "abc"] == ["a\n", "b\n", "c\n"]


def test_a_conflict_leaves_the_base_alone_and_can_be_resolved(iwf, repo):
    first = iwf.reviewed(repo, "echo first > README.md")
    second = iwf.reviewed(
        repo, "if grep -q markers; then echo both; else echo second; fi > README.md"
    )
    dependant = iwf.add(repo, command="cat README.md > seen", after=[second.id])
    iwf.task.merge(first.id)
    tip = repo.tip()
    with pytest.raises(Refusal, match=r"conflicts with main in README\.md"):
        iwf.task.merge(second.id)
    assert (repo.tip(), repo.git("status", "--porcelain")) == (tip, "")
    assert [iwf.task.show(t.id).state for t in (second, dependant)] == ["conflict", "todo"]
    iwf.wait(iwf.task.resume(second.id), "awaiting_review")
    iwf.task.merge(second.id)
    assert Repo(iwf.wait(dependant, "awaiting_review").worktree).read("seen") == "both\n"


def test_conflict_markers_are_never_committed(iwf, repo):
    task = iwf.reviewed(repo, "grep -q markers || echo agent > README.md; git add -A")
    repo.commit({"README.md": "user\n"})
    with pytest.raises(Refusal):
        iwf.task.merge(task.id)
    assert "markers remain in README.md" in iwf.wait(iwf.task.resume(task.id), "failed").error
    assert ">>>>>>> refs/heads/main" in Repo(task.worktree).read("README.md")


def test_only_the_reviewed_files_are_merged(iwf, repo):
    task = iwf.reviewed(repo, "echo a > a")
    seen = iwf.task.diff(task.id).tree
    Repo(task.worktree).write({"a": "changed\n"})
    with pytest.raises(Refusal, match="changed since it was finished"):
        iwf.task.merge(task.id)
    iwf.task.finish(task.id)
    with pytest.raises(Refusal, match="changed since you saw"):
        iwf.task.merge(task.id, tree=seen)
    iwf.task.merge(task.id, tree=iwf.task.diff(task.id).tree, message="# Mine")
    assert (repo.read("a"), repo.git("log", "-1", "--format=%s")) == ("changed\n", "# Mine")


def test_hooks_run_and_can_refuse(iwf, repo):
    hook = repo.hook("pre-commit", "echo lint says no; exit 1")
    task = iwf.wait(iwf.add(repo, "Title\n\nprivate words", command="echo a > a"), "failed")
    assert "lint says no" in task.error
    hook.unlink()
    iwf.task.finish(task.id)
    hook, tip = repo.hook("pre-merge-commit", "echo not today; exit 1"), repo.tip()
    with pytest.raises(Refusal, match="not today"):
        iwf.task.merge(task.id)
    assert repo.tip() == tip
    hook.unlink()
    iwf.task.merge(task.id)
    assert repo.read("a") == "a\n"
    assert "private" not in repo.git("log", "--all", "--format=%B")


def test_an_idle_task_is_finished_and_merged(iwf, repo):
    task = iwf.wait(iwf.add(repo, "Write it up", runtime="demo"), "idle")
    assert iwf.task.merge(task.id).state == "merged"
    assert repo.read("write-it-up.md").startswith("# Write it up")
    with pytest.raises(Refusal, match="follow-up"):
        iwf.task.send(task.id, "One more thing")


@pytest.mark.parametrize("hook", ["pre-merge-commit", "post-merge"])
def test_a_merge_cut_short_by_a_crash_lands_once(own_iwf, repo, tmp_path, hook):
    task = own_iwf.reviewed(repo, "echo a > a")
    # The second post-merge call is the one in the user's checkout, after the base has moved.
    where = f'[ "$PWD" = "{repo.path}" ] || exit 0' if hook == "post-merge" else ""
    once = f"mkdir {tmp_path}/once || exit 0; kill -9 {own_iwf.process.pid}; sleep 1"
    repo.hook(hook, f"{where}\n{once}")
    with pytest.raises(Refusal, match="connection"):
        own_iwf.task.merge(task.id)
    eventually((tmp_path / "once").exists)
    own_iwf.restart()
    assert own_iwf.wait(task, "merged").merge_commit == repo.tip()
    assert repo.git("rev-list", "--merges", "--count", "main") == "1"
    assert repo.git("status", "--porcelain") == ""
