from contextlib import suppress
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually


def after(iwf, repo, command, *sources, on="ready", **options):
    ids = [source.id for source in sources]
    return iwf.add(repo, command=command, after=ids, on=on, **options)


def stacked(iwf, repo, command, *sources):
    return iwf.wait(after(iwf, repo, command, *sources), "awaiting_review")


def own_files(iwf, task):
    return sorted(file.path for file in iwf.task.diff(task.id, stat=True).files)


def restacked(iwf, task):
    eventually(lambda: iwf.task.show(task.id).head != task.head)
    return iwf.wait(task, "awaiting_review")


def ever_on_base(repo):
    return set(repo.git("log", "-m", "--format=", "--name-only").split())


def test_a_dependant_starts_once_after_both_are_merged_and_sees_both(iwf, repo):
    a, b = (iwf.reviewed(repo, f"echo {name} > {name}") for name in "ab")
    c = after(iwf, repo, "cat a b >> c", a, b, on="merged")
    iwf.task.merge(a.id)
    iwf.task.discard(b.id)
    waiting = iwf.task.show(c.id)
    assert waiting.state == "todo" and "(discarded)" in waiting.waits_for
    iwf.task.restore(b.id)
    assert iwf.task.show(c.id).state == "todo"
    iwf.task.merge(b.id)
    assert Path(iwf.wait(c, "awaiting_review").worktree, "c").read_text() == "a\nb\n"


def test_a_chain_runs_unattended_and_lands_in_order(iwf, repo):
    a = iwf.add(repo, "First", runtime="demo", start=False)
    b = after(iwf, repo, "cp first.md b; echo b >> first.md", a)
    c = after(iwf, repo, "cp b c", b)
    iwf.task.start(a.id)
    iwf.wait(c, "awaiting_review")
    assert [own_files(iwf, task) for task in (a, b, c)] == [["first.md"], ["b", "first.md"], ["c"]]
    with pytest.raises(Refusal, match="has not landed"):
        iwf.task.merge(b.id)
    assert not any(iwf.task.show(task.id).conflicts_with for task in (a, b, c))
    for task in (a, b, c):
        iwf.task.merge(task.id)
    assert repo.read("c") + "b\n" == repo.read("first.md")
    assert own_files(iwf, c) == ["c"]


def test_new_work_below_is_taken_in_all_the_way_up(iwf, repo):
    a = iwf.reviewed(repo, "echo more >> a")
    b = stacked(iwf, repo, "echo b > b", a)
    c = stacked(iwf, repo, "echo c > c", b)
    iwf.task.send(a.id, "Again")
    c = restacked(iwf, c)
    assert Path(c.worktree, "a").read_text() == "more\nmore\n"
    assert (own_files(iwf, b), own_files(iwf, c), c.turns) == (["b"], ["c"], 1)


def test_it_starts_on_several_and_on_merged_work(iwf, repo):
    a, b, c = (iwf.reviewed(repo, f"echo {name} > {name}") for name in "abc")
    iwf.task.merge(c.id)
    top = stacked(iwf, repo, "cat a b c > all", a, b, c)
    assert own_files(iwf, top) == ["all"]
    iwf.task.discard(a.id)
    top = restacked(iwf, top)
    assert sorted(p.name for p in Path(top.worktree).glob("[abc]")) == ["b", "c"]
    for task in (b, top):
        iwf.task.merge(task.id)
    assert "a" not in ever_on_base(repo) and repo.read("all") == "a\nb\nc\n"


def test_discarded_work_leaves_files_and_history_and_own_commits_stay(iwf, repo):
    a = iwf.reviewed(repo, "echo a > a")
    b = stacked(iwf, repo, "echo b > b", a)
    c = stacked(iwf, repo, "echo c > c; git add c; git commit -qm 'Its own'; echo d > d", b)
    iwf.task.discard(b.id)
    c = restacked(iwf, c)
    assert c.stacked_on == {a.id: a.head} and own_files(iwf, c) == ["c", "d"]
    iwf.task.restore(b.id)
    c = restacked(iwf, c)
    assert Path(c.worktree, "b").exists()
    iwf.task.discard(a.id)
    c = restacked(iwf, c)
    for task in (b, c):
        iwf.task.merge(task.id)
    assert ever_on_base(repo) == {"README.md", "b", "c", "d"}
    assert "Its own" in repo.git("log", "--format=%s")


def test_a_task_at_work_is_restacked_when_it_finishes(iwf, repo, tmp_path):
    a = iwf.reviewed(repo, "echo a > a")
    b = after(iwf, repo, f"echo b > b; until [ -e '{tmp_path}/go' ]; do sleep 0.1; done", a)
    worktree = Path(iwf.wait(b, "running").worktree)
    iwf.task.discard(a.id)
    assert (worktree / "a").exists()
    (tmp_path / "go").touch()
    iwf.task.merge(iwf.wait(b, "awaiting_review").id)
    assert ever_on_base(repo) == {"README.md", "b"}


def test_changes_that_depended_on_discarded_work_wait_for_the_agent(iwf, repo):
    a = iwf.reviewed(repo, "echo dropped > a; echo dropped >> README.md")
    redo = "grep -q depended && echo redone > README.md || { echo b >> a; echo b >> README.md; }"
    b = stacked(iwf, repo, redo, a)
    iwf.task.discard(a.id)
    b = iwf.wait(b, "conflict")
    assert b.unresolved == ["README.md", "a"] and not Path(b.worktree, "a").exists()
    with pytest.raises(Refusal, match="unresolved"):
        iwf.task.merge(b.id)
    repo.commit({"other": "The base moves on\n"})
    iwf.task.resume(b.id)
    iwf.task.merge(iwf.wait(b, "awaiting_review").id)
    assert repo.read("README.md") == "redone\n"
    assert "dropped" not in repo.git("log", "-m", "-p")


def test_markers_from_a_restack_are_never_committed(iwf, repo):
    a = iwf.reviewed(repo, "echo dropped >> README.md")
    b = stacked(iwf, repo, "echo b >> README.md", a)
    iwf.task.discard(a.id)
    iwf.wait(b, "conflict")
    with pytest.raises(Refusal, match="markers remain in README"):
        iwf.task.finish(b.id)


def test_rewinding_cannot_bring_dropped_work_back(iwf, repo):
    a = iwf.reviewed(repo, "[ -e a ] && echo late > late; echo a > a")
    iwf.task.send(a.id, "Again")
    b = stacked(iwf, repo, "echo b > b", iwf.wait(a, "awaiting_review"))
    iwf.task.rewind(a.id, 1)
    iwf.task.finish(a.id)
    b = restacked(iwf, b)
    iwf.task.rewind(b.id, 1)
    assert Path(b.worktree, "late").exists() and own_files(iwf, b) == ["b"]
    fork = iwf.wait(iwf.task.fork(b.id, "Again", agent="command:echo f > f"), "awaiting_review")
    assert own_files(iwf, fork) == ["b", "f"]
    for task in (a, b, fork):
        iwf.task.merge(task.id)
    assert ever_on_base(repo) == {"README.md", "a", "b", "f"}


def test_a_rescue_starts_only_on_failure_and_is_told_of_it(iwf, repo):
    good = iwf.add(repo, command="echo good > good", start=False)
    bad = iwf.add(repo, "Mend the pump", command="echo half > half; echo oops; false", start=False)
    spare = after(iwf, repo, "true", good, on="failed")
    rescue = iwf.json(
        "task", "add", "Save it", "--after", bad.id, "--on", "failed", "--command", "cat > told"
    )
    for task in (good, bad):
        iwf.task.start(task.id)
    rescue = iwf.task.wait(rescue["id"], until=["awaiting_review"], timeout=90)
    told = Path(rescue.worktree, "told").read_text()
    assert told.startswith("Save it") and "Mend the pump" in told and "oops" in told
    assert own_files(iwf, rescue) == ["told"]
    eventually(lambda: "+half" in repo.git(*told.rpartition("git ")[2].split()))
    iwf.task.merge(iwf.wait(good, "awaiting_review").id)
    assert "to fail" in iwf.task.show(spare.id).waits_for


def test_drawing_or_changing_an_arrow_starts_nothing(iwf, repo):
    a, b = iwf.reviewed(repo, "echo a > a"), iwf.add(repo, command="cp a b", start=False)
    iwf.task.link(a.id, b.id)
    changed = iwf.task.link(a.id, b.id, on="ready")
    assert (changed.state, changed.after) == ("todo", {a.id: "ready"})
    iwf.task.start(b.id)
    assert own_files(iwf, iwf.wait(b, "awaiting_review")) == ["b"]


def test_one_that_waits_for_a_slot_does_not_start_without_its_footing(own_iwf, repo):
    iwf = own_iwf
    a = iwf.reviewed(repo, "echo a > a")
    iwf.client.config.set(max_agents=1)
    busy = iwf.add(repo, command="sleep 600")
    b = after(iwf, repo, "cp a b", a)
    assert b.state == "queued"
    iwf.task.discard(a.id)
    iwf.task.discard(busy.id)
    assert iwf.task.show(b.id).state == "todo"
    iwf.task.restore(a.id)
    assert own_files(iwf, iwf.wait(b, "awaiting_review")) == ["b"]


def test_it_lands_on_a_squashed_predecessor(iwf, repo):
    a = iwf.reviewed(repo, "echo a >> README.md")
    b = stacked(iwf, repo, "echo b >> README.md", a)
    iwf.task.merge(a.id, squash=True)
    late = iwf.reviewed(repo, "echo late >> README.md")
    eventually(lambda: iwf.task.show(late.id).conflicts_with == [b.id])
    assert iwf.task.show(b.id).base_conflicts == []
    iwf.task.merge(b.id)
    assert repo.read("README.md").endswith("three\na\nb\n")


def test_a_restack_cut_short_is_completed(own_iwf, repo):
    a = own_iwf.reviewed(repo, "echo a > a")
    b = stacked(own_iwf, repo, "echo b > b", a)
    ours = f'[ "$1" = committed ] && grep -q refs/heads/{b.branch} && rm "$0"'
    repo.hook("reference-transaction", f"{ours} && kill -9 {own_iwf.process.pid}; true")
    with suppress(Refusal):
        own_iwf.task.discard(a.id)
    own_iwf.process.wait(60)
    own_iwf.start().task.merge(restacked(own_iwf, b).id)
    assert ever_on_base(repo) == {"README.md", "b"}
