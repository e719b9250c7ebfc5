import pytest

from iwf.errors import Refusal
from tests.support.repo import Repo


def test_each_bad_link_has_its_own_message(iwf, repo, tmp_path):
    a, b, c = (iwf.add(repo, start=False, command="true").id for _ in range(3))
    elsewhere = iwf.add(Repo.create(tmp_path / "other"), start=False, command="true").id
    started = iwf.reviewed(repo, "true").id
    iwf.task.link(a, b)
    iwf.task.link(b, c)
    for pair, message in {
        (a, a): "itself",
        (a, b): "already waits",
        (c, a): "cycle",
        (elsewhere, a): "different workspaces",
        (a, started): "already started",
        (a, "nope"): "no task 'nope'",
    }.items():
        with pytest.raises(Refusal, match=message):
            iwf.task.link(*pair)
    with pytest.raises(Refusal, match="cannot start yet"):
        iwf.task.start(b)


def test_changing_the_graph_never_starts_a_task(iwf, repo):
    merged = iwf.task.merge(iwf.reviewed(repo, "true").id).id
    a, b, task = (iwf.add(repo, start=False, command="true").id for _ in range(3))
    for source in (merged, a, b):
        assert iwf.task.link(source, task).state == "todo"
    iwf.task.unlink(a, task)
    iwf.task.delete(b)
    assert (iwf.task.show(task).state, iwf.task.show(task).after) == ("todo", {merged: "merged"})
    iwf.wait(iwf.add(repo, start=False, command="true", after=[merged]), "awaiting_review")


def test_a_task_says_that_its_predecessor_was_discarded(iwf, repo):
    first = iwf.reviewed(repo, "true", title="First")
    second = iwf.add(repo, command="true", after=[first.id])
    iwf.task.discard(first.id)
    assert iwf.task.show(second.id).waits_for == "Waits for “First” (discarded)."


def test_only_the_title_changes_after_the_start(iwf, repo):
    task = iwf.add(repo, start=False, runtime="demo")
    iwf.task.edit(task.id, prompt="new words", command="cat > got")
    task = iwf.wait(iwf.task.start(task.id), "awaiting_review")
    assert Repo(task.worktree).read("got") == "new words"
    with pytest.raises(Refusal, match="only its title"):
        iwf.task.edit(task.id, prompt="again")
    with pytest.raises(Refusal, match="Discard it instead"):
        iwf.task.delete(task.id)
    assert iwf.task.edit(task.id, title="Renamed").title == "Renamed"


def test_the_limit_queues_tasks_and_priority_orders_them(own_iwf, repo, tmp_path):
    own_iwf.client.config.set(max_agents=1)
    blocker = own_iwf.wait(own_iwf.add(repo, command="sleep 600"), "running")
    queued = [
        own_iwf.add(repo, command=f"echo {n} >> {tmp_path}/order", priority=p)
        for n, p in enumerate([0, 5, 0])
    ]
    assert all("free slot" in task.waits_for for task in queued)
    own_iwf.restart()
    assert own_iwf.task.abort(blocker.id).state == "interrupted"
    for task in queued:
        own_iwf.wait(task, "awaiting_review")
    assert (tmp_path / "order").read_text().split() == ["1", "0", "2"]


def test_each_unusable_folder_has_its_own_message(iwf, tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "unborn").mkdir()
    Repo(tmp_path / "unborn").git("init", "-q")
    before = set(tmp_path.rglob("*"))
    for name, message in {
        "absent": "no folder",
        "plain": "not in a git",
        "unborn": "no commits",
    }.items():
        with pytest.raises(Refusal, match=message):
            iwf.client.workspace.add(tmp_path / name)
    assert set(tmp_path.rglob("*")) == before


def test_a_workspace_is_removed_only_when_it_holds_no_work(iwf, repo):
    task = iwf.reviewed(repo, "echo a > a")
    with pytest.raises(Refusal, match=task.id):
        iwf.client.workspace.remove(task.workspace)
    iwf.task.merge(task.id)
    iwf.client.workspace.remove(task.workspace)
    assert task.id not in [other.id for other in iwf.task.list()]
    assert (repo.read("a"), len(repo.git("worktree", "list").splitlines())) == ("a\n", 1)


def test_the_stream_gives_each_changed_task_once(iwf, repo):
    kept = iwf.add(repo, start=False, command="true")
    start = iwf.client.changes.read(workspace=kept.workspace)
    assert (start.reset, [task.id for task in start.tasks]) == (True, [kept.id])
    gone = iwf.task.delete(iwf.add(repo, start=False, command="true").id)
    for title in ("One", "Two"):
        iwf.task.edit(kept.id, title=title)
    news = iwf.client.changes.read(after=start.number, workspace=kept.workspace)
    assert (news.reset, [t.title for t in news.tasks], news.removed) == (False, ["Two"], [gone.id])


def test_workspaces_keep_their_order_through_a_restart(own_iwf, tmp_path):
    for name in ("shop", "archive"):
        own_iwf.client.workspace.add(Repo.create(tmp_path / name).path)
    own_iwf.client.workspace.add(tmp_path / "shop", check="true")
    own_iwf.restart()
    assert [workspace.name for workspace in own_iwf.client.workspace.list()] == ["shop", "archive"]
