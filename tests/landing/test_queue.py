from functools import partial
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.programs import program

NOT_BOTH = "if [ -f a ] && [ -f b ]; then echo a and b clash; exit 1; fi"


def in_review(iwf, repo, names):
    tasks = [iwf.add(repo, f"Add {name}", command=f"echo {name} > {name}") for name in names]
    return [iwf.wait(task, "awaiting_review").id for task in tasks]


def states(iwf, ids):
    return [iwf.task.show(key).state for key in ids]


def test_two_tasks_that_pass_alone_and_fail_together_cannot_both_land(iwf, repo):
    iwf.client.workspace.add(repo.path, check=NOT_BOTH)
    a, b = in_review(iwf, repo, "ab")
    tip = iwf.task.merge(a).merge_commit
    with pytest.raises(Refusal, match="a and b clash"):
        iwf.task.merge(b)
    assert (repo.tip(), states(iwf, [a, b])) == (tip, ["merged", "awaiting_review"])
    assert repo.git("status", "--porcelain") == ""


def test_a_clean_batch_is_checked_once(iwf, repo, tmp_path):
    runs = tmp_path / "runs"
    iwf.client.workspace.add(repo.path, check=f"git rev-parse HEAD >> {runs}")
    ids = in_review(iwf, repo, "abcde")
    runs.unlink()
    assert {task["state"] for task in iwf.json("queue", "add", *ids)} == {"merged"}
    assert runs.read_text().split() == [repo.tip()]
    subjects = repo.git("log", "--first-parent", "-5", "--reverse", "--format=%s").splitlines()
    assert subjects == [f"Merge: Add {name}" for name in "abcde"]
    newest = iwf.client.history.list(workspace=repo.path)[0]
    assert (newest.task, newest.batch, newest.runtime) == (ids[-1], ids[:-1], "command")
    assert (newest.person, newest.checks[0].commit) == ("Test <test@example.invalid>", repo.tip())


def test_a_failing_batch_is_split_and_the_base_visits_only_checked_commits(iwf, repo, tmp_path):
    passed = tmp_path / "passed"
    check = f"{NOT_BOTH}; git rev-parse HEAD^{{tree}} >> {passed}"
    iwf.client.workspace.add(repo.path, check=check)
    ids = in_review(iwf, repo, "xaybz")
    ids.insert(2, iwf.reviewed(repo, "echo other > x").id)
    with pytest.raises(Refusal, match=r"(?s)4 of 6 .*a and b clash"):
        iwf.client.queue.add(ids)
    assert states(iwf, ids) == [*["merged"] * 2, "conflict", "merged", "awaiting_review", "merged"]
    visited = repo.git("log", "-g", "--format=%T", "main").split()[:-1]
    assert set(visited) <= set(passed.read_text().split())


def test_a_task_is_not_blamed_for_clashing_with_one_that_never_lands(iwf, repo):
    bad, good = iwf.reviewed(repo, "echo 1 | tee a b x"), iwf.reviewed(repo, "echo 2 > x")
    iwf.client.workspace.add(repo.path, check=NOT_BOTH)
    with pytest.raises(Refusal, match="1 of 2"):
        iwf.client.queue.add([bad.id, good.id])
    assert repo.read("x") == "2\n"


def test_a_users_file_in_the_way_stops_only_the_task_that_would_replace_it(iwf, repo):
    ids = in_review(iwf, repo, "abc")
    repo.write({"b": "mine"})
    with pytest.raises(Refusal, match="2 of 3"):
        iwf.client.queue.add(ids)
    assert (states(iwf, ids), repo.read("b")) == (["merged", "awaiting_review", "merged"], "mine")


def held(iwf, repo, tmp_path, names):
    """Queued tasks whose check has begun, and waits for the file `go`."""
    ids = in_review(iwf, repo, names)
    check = f"git rev-parse HEAD >> {tmp_path}/runs; until [ -f {tmp_path}/go ]; do sleep .05; done"
    iwf.client.workspace.add(repo.path, check=check)
    iwf.client.queue.add(ids, wait=False)
    eventually((tmp_path / "runs").exists)
    return ids


def test_a_commit_made_during_the_check_is_merged_with_and_checked(iwf, repo, tmp_path):
    (task,) = held(iwf, repo, tmp_path, "a")
    mine = repo.commit({"mine": "1\n"})
    (tmp_path / "go").touch()
    iwf.task.wait(task, until=["merged"], timeout=90)
    assert (repo.tip("main^"), (tmp_path / "runs").read_text().split()[-1]) == (mine, repo.tip())


def test_the_queue_survives_a_restart_and_a_task_can_leave_it(own_iwf, repo, tmp_path):
    iwf = own_iwf
    a, b, c = held(iwf, repo, tmp_path, "cab")
    iwf.restart()
    eventually(lambda: [task.id for task in iwf.client.queue.list()] == [a, b, c])
    left = iwf.client.queue.remove(b)
    assert (left.state, left.error) == ("awaiting_review", None)
    (tmp_path / "go").touch()
    iwf.task.wait(c, until=["merged"], timeout=90)
    assert repo.git("ls-files").split() == ["README.md", "b", "c"]


@pytest.mark.parametrize("squash", [False, True])
def test_a_merge_or_a_squash_can_be_reverted(iwf, repo, squash):
    repo.git("config", "merge.ff", "false")
    start = repo.tip()
    task = iwf.reviewed(repo, "echo a > a; git add a; git commit -qm wip; echo b > b")
    task = iwf.task.merge(task.id, squash=squash, message="\ufeffAdd two\r\n\r\nWhy.\r\n")
    assert repo.git("log", "-1", "--format=%B") == "Add two\n\nWhy."
    assert repo.git("rev-list", "--count", f"{start}..") == ("1" if squash else "3")
    assert not Path(task.worktree).exists()
    assert [file.path for file in iwf.task.diff(task.id).files] == ["a", "b"]
    repo.commit({"later": "1\n"})
    assert iwf.json("task", "revert", task.id, "--yes")["revert_commit"] == repo.tip()
    assert repo.git("ls-files").split() == ["README.md", "later"]
    kinds = [merge.kind for merge in iwf.client.history.list(task=task.id)]
    assert kinds == ["revert", "squash" if squash else "merge"]
    assert "revert" in iwf.run("history", "list", "--task", task.id).stdout
    with pytest.raises(Refusal, match="reverted already"):
        iwf.task.revert(task.id)


def test_a_revert_that_breaks_the_base_or_clashes_is_refused(iwf, repo):
    a, b = (iwf.task.merge(key) for key in in_review(iwf, repo, "ab"))
    iwf.client.workspace.add(repo.path, check="cat a")
    tip = repo.commit({"b": "changed\n"})
    with pytest.raises(Refusal, match="Without this task, the check"):
        iwf.task.revert(a.id)
    with pytest.raises(Refusal, match="has changed b since"):
        iwf.task.revert(b.id)
    assert (repo.tip(), repo.git("status", "--porcelain")) == (tip, "")


def test_a_hook_cannot_slip_changes_into_a_squash(iwf, repo):
    (task,) = in_review(iwf, repo, "a")
    repo.hook("pre-commit", "echo extra > extra; git add extra")
    with pytest.raises(Refusal, match="nobody has reviewed"):
        iwf.task.merge(task, squash=True)


def test_a_squash_cut_short_by_a_crash_lands_once(own_iwf, repo):
    (task,) = in_review(own_iwf, repo, "a")
    repo.hook("post-merge", f'[ "$PWD" != "{repo.path}" ] || kill -9 {own_iwf.process.pid}')
    with pytest.raises(Refusal, match="connection"):
        own_iwf.task.merge(task, squash=True)
    own_iwf.restart()
    assert own_iwf.task.wait(task, until=["merged"], timeout=90).merge_commit == repo.tip()
    assert [merge.kind for merge in own_iwf.client.history.list()] == ["squash"]


def test_a_sandboxed_tasks_set_up_checks_and_hooks_stay_in_the_sandbox(iwf, repo):
    program("bwrap")
    escape = f'[ ! -f a ] || [ "$PWD" = "{repo.path}" ] || touch "{repo.path}/outside"; true'
    repo.hook("pre-commit", escape)
    repo.hook("pre-merge-commit", escape)
    iwf.client.workspace.add(repo.path, setup=f"touch built; {escape}", check=f"{escape}; ls built")
    task = iwf.reviewed(repo, "touch a yarn.lock", sandbox=True)
    repo.commit({"moved": ""})
    iwf.task.merge(task.id)
    disk = partial(iwf.client.workspace.disk, workspace=repo.path)
    eventually(lambda: any("Ready" in u.title and Path(u.path, "a").exists() for u in disk()))
    iwf.reviewed(repo, "ls built", sandbox=True)
    assert repo.git("ls-files", "-co").split() == ["README.md", "a", "moved", "yarn.lock"]
    assert not iwf.task.checks(task.id)[-1].result.reused


def test_a_stack_lands_in_order_even_when_its_first_task_is_squashed(iwf, repo):
    first = iwf.reviewed(repo, "echo first > README.md")
    second = iwf.reviewed(repo, "echo second > README.md", after=[first.id], on="ready")
    with pytest.raises(Refusal):
        iwf.task.merge(second.id)
    iwf.client.queue.add([second.id, first.id], squash=True)
    assert (repo.read("README.md"), repo.git("show", "main^:README.md")) == ("second\n", "first")
