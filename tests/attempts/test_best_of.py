from pathlib import Path

import pytest

from iwf.api.task import Task
from iwf.attempts.ranking import ranked
from iwf.errors import Refusal
from tests.support.instance import eventually

# Picks the attempt whose diff has the word "thorough".
JUDGE = (
    "command:awk -F'\"' '/^<attempt/ {id=$2} /^\\+thorough/ "
    '{print "{\\"best\\": \\"" id "\\", \\"summary\\": \\"Close.\\", '
    '\\"reasons\\": {\\"" id "\\": \\"It is thorough.\\"}}"}\''
)


def contest(iwf, repo, first, *others, **options):
    rival = [f"command:{line}" for line in others]
    task = iwf.add(repo, command=first, rival=rival, check_retries=0, **options)
    return [task, *map(iwf.task.show, task.rivals)]


def rested(iwf, attempts):
    return [iwf.wait(task) for task in attempts]


def test_attempts_are_ranked_and_successors_follow_the_one_kept(iwf, repo):
    lines = ("seq 9 > a", "touch bad", "seq 2 > a", "true")
    large, failing, small, idle = attempts = contest(iwf, repo, *lines, check="test ! -e bad")
    stacked = iwf.add(repo, command="cp a b", after=[large.id], on="ready")
    later = iwf.add(repo, command="cp a c", after=[failing.id, idle.id])
    rested(iwf, attempts)
    order = [attempt.task.id for attempt in iwf.client.attempts.show(idle.id).attempts]
    assert order == [task.id for task in (small, large, idle, failing)]
    assert iwf.run("attempts", "show", large.id).stdout.splitlines()[1].startswith(small.id)
    assert "one to be kept" in iwf.task.show(stacked.id).waits_for
    assert not iwf.task.show(large.id).conflicts_with

    iwf.run("attempts", "keep", small.id, "--yes")
    assert {iwf.task.show(task.id).state for task in (large, failing, idle)} == {"discarded"}
    assert Path(iwf.wait(stacked, "awaiting_review").worktree, "b").read_text() == "1\n2\n"
    assert iwf.task.show(later.id).after == {small.id: "merged"}
    iwf.task.merge(small.id)
    iwf.wait(later, "awaiting_review")
    latecomer = iwf.add(repo, command="true", after=[large.id])
    assert iwf.wait(latecomer, "awaiting_review").after == {small.id: "merged"}
    with pytest.raises(Refusal, match="kept already"):
        iwf.client.attempts.keep(large.id)
    assert iwf.task.restore(large.id).state == "awaiting_review"


def test_cost_decides_between_equals():
    alike = {"title": "", "workspace": "w", "base": "main", "files_changed": 1}
    tasks = [Task(id=str(cost), cost_usd=cost, **alike) for cost in (None, 2, 0.5)]
    assert [task.id for task in ranked(tasks)] == ["0.5", "2", "None"]


def test_merging_one_keeps_it_and_stops_the_rest(iwf, repo):
    quick, slow = contest(iwf, repo, "echo a > a", "sleep 600")
    iwf.task.merge(iwf.wait(quick, "awaiting_review").id)
    assert iwf.task.wait(slow.id).state == "discarded"
    assert iwf.client.attempts.show(slow.id).kept == quick.id


def test_the_judges_pick_is_kept_with_its_reasons_after_a_restart(own_iwf, repo, tmp_path):
    thorough = f"until [ -e '{tmp_path}/go' ]; do sleep 0.1; done; (echo thorough; seq 5) > a"
    small, large = contest(own_iwf, repo, "echo a > a", thorough, judge=JUDGE, keep_best=True)
    own_iwf.wait(small, "awaiting_review")
    own_iwf.kill()
    (tmp_path / "go").touch()
    own_iwf.start().wait(small, "discarded")
    result = own_iwf.client.attempts.show(small.id)
    assert (result.kept, result.judges_pick, result.judge.text) == (large.id, large.id, "Close.")
    assert result.attempts[0].reason == "It is thorough."
    assert len(own_iwf.task.list()) == 3


def test_a_judge_can_be_asked_later_and_may_fail(iwf, repo):
    first, _ = rested(iwf, contest(iwf, repo, "echo a > a", "echo b > b"))
    iwf.client.attempts.judge(first.id, agent='command:echo \'{"best": "mine"}\'')
    eventually(lambda: iwf.client.attempts.show(first.id).judge.state == "failed")
    assert iwf.client.attempts.show(first.id).kept is None


def test_attempts_start_together_and_a_rescue_needs_all_to_fail(iwf, repo, tmp_path):
    late = f"until [ -e '{tmp_path}/go' ]; do sleep 0.1; done; false"
    first, second, third = contest(iwf, repo, "false", late, "true", start=False, max_minutes=9)
    assert second.max_minutes == 9
    iwf.task.delete(third.id)
    rescue = iwf.add(repo, command="true", after=[first.id], on="failed")
    iwf.task.start(second.id)
    iwf.wait(first, "failed")
    assert iwf.task.show(rescue.id).state == "todo"
    (tmp_path / "go").touch()
    iwf.wait(rescue, "awaiting_review")


def test_agents_that_take_messages_go_to_review_and_each_gets_the_attachment(iwf, repo):
    task = iwf.add(repo, runtime="demo", attempts=2, attach=[repo.path / "README.md"])
    other = iwf.task.wait(task.rivals[0], until=["awaiting_review"], timeout=90)
    assert other.attachments == ["README.md"]
    iwf.task.discard(task.id)
    assert iwf.client.attempts.show(task.id).kept == other.id


@pytest.mark.parametrize(
    "options",
    [{"rival": ["nobody"]}, {"attempts": 17}, {"judge": "demo"}, {"attempts": 2, "judge": "no"}],
)
def test_a_bad_request_adds_nothing(iwf, repo, options):
    with pytest.raises(Refusal):
        iwf.add(repo, command="true", **options)
    assert iwf.task.list(workspace=repo.path) == []
