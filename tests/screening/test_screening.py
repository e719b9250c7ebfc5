import json
import shlex

import pytest

from iwf.advisers.answer import last_json
from iwf.errors import Refusal
from iwf.screening.reviewer import Opinion
from tests.support.instance import eventually


def reviewer(*comments, before="true"):
    opinion = {"summary": "Read it.", "comments": [*comments]}
    return f"command:{before}; echo Here it is:; echo {shlex.quote(json.dumps(opinion))}"


def held(iwf, task):
    return iwf.task.screening(task.id).held or ""


def advice(iwf, task):
    eventually(lambda: iwf.task.screening(task.id).reviewer.state != "working")
    return iwf.task.screening(task.id).reviewer


def test_only_checked_low_risk_work_merges_by_itself_and_only_by_a_rule(iwf, repo):
    early = iwf.reviewed(repo, "echo a > a", check="true")
    iwf.run("rules", "set", "--auto-merge", "LOW", cwd=repo.path)
    unchecked = iwf.reviewed(repo, "echo b > b")
    risky = iwf.reviewed(repo, "echo c > c.config.js", check="true")
    failing = iwf.wait(
        iwf.add(repo, command="echo d > d", check="false", check_retries=0), "failed"
    )
    good = iwf.wait(iwf.add(repo, command="echo e > e", check="true"), "merged")
    assert good.merge_rule == "checks pass and risk is LOW"
    assert repo.git("ls-files").split() == ["README.md", "e"]
    assert "once" in held(iwf, early) and "No check" in held(iwf, unchecked)
    assert "MEDIUM" in iwf.run("task", "screening", risky.id).stdout
    assert iwf.task.show(failing.id).state == "failed"


def test_a_stacked_task_merges_by_the_rule_after_the_one_below(own_iwf, repo):
    iwf = own_iwf
    iwf.client.rules.set(workspace=repo.path, auto_merge="LOW")
    below = iwf.reviewed(repo, "echo a > auth", check="true")
    top = iwf.reviewed(repo, "echo b > b", check="true", after=[below.id], on="ready")
    assert "not landed" in held(iwf, top)
    iwf.restart()
    iwf.task.merge(below.id)
    assert iwf.wait(top, "merged").merge_rule


def test_a_resolved_conflict_waits_for_a_person(iwf, repo):
    task = iwf.reviewed(repo, "echo mine > README.md", check="true")
    repo.commit({"README.md": "theirs\n"})
    iwf.client.rules.set(workspace=repo.path, auto_merge="LOW")
    iwf.task.update(task.id)
    assert "resolved a conflict" in held(iwf, iwf.wait(task, "awaiting_review"))


def test_the_reviewer_comments_holds_the_rule_and_leaves_nothing(iwf, repo, tmp_path):
    remarks = [
        {"path": "./a", "line": 2, "text": "Off by one"},
        {"path": "../../etc/nothing", "line": 1, "text": "Lost remark"},
        {"path": "a", "line": 99, "text": "Past the end"},
    ]
    meddle = f"cat - a > {shlex.quote(str(tmp_path))}/saw; echo meddled > a"
    iwf.client.rules.set(
        workspace=repo.path, auto_merge="LOW", reviewer=reviewer(*remarks, before=meddle)
    )
    task = iwf.reviewed(repo, "seq 3 > a", prompt="Count to three", check="true")
    given = advice(iwf, task)
    assert given.state == "given" and "Lost remark" in given.text and "Past the end" in given.text
    (comment,) = iwf.task.comments(task.id)
    assert (comment.path, comment.line, comment.quote, comment.author) == ("a", 2, "2", "Reviewer")
    saw = (tmp_path / "saw").read_text()
    assert "Count to three" in saw and "+3" in saw and saw.endswith("1\n2\n3\n")
    assert "open comments" in held(iwf, task)
    assert iwf.task.wait(given.task).state == "discarded"
    iwf.task.merge(task.id)
    assert repo.read("a") == "1\n2\n3\n"


def test_the_rule_waits_for_a_clean_review_across_a_restart(own_iwf, repo, tmp_path):
    wait = f"until [ -e {shlex.quote(str(tmp_path))}/go ]; do sleep 0.1; done"
    own_iwf.client.rules.set(workspace=repo.path, auto_merge="LOW", reviewer=reviewer(before=wait))
    task = own_iwf.reviewed(repo, "echo a > a", check="true")
    assert "reviewer has not" in held(own_iwf, task)
    own_iwf.kill()
    (tmp_path / "go").touch()
    own_iwf.start().wait(task, "merged")


@pytest.mark.parametrize("command", ["cat", "echo '{\"comments\": []}'; false"])
def test_a_reviewer_that_fails_approves_nothing(iwf, repo, command):
    iwf.client.rules.set(workspace=repo.path, auto_merge="LOW", reviewer=f"command:{command}")
    task = iwf.reviewed(repo, "echo '{\"comments\": []}' > a", check="true")
    assert advice(iwf, task).state == "failed"
    assert iwf.task.show(task.id).state == "awaiting_review" and held(iwf, task)


def test_claude_code_reviews_on_request(claude_iwf, repo):
    # The scripted model obeys the task's prompt, which the reviewer is shown.
    opinion = json.dumps({"comments": [{"path": "a", "line": 1, "text": "Why?"}]})
    task = claude_iwf.reviewed(repo, "echo a > a", prompt=f"@say ```json\\n{opinion}\\n```")
    claude_iwf.run("task", "ask-reviewer", task.id)
    assert advice(claude_iwf, task).state == "given"
    assert [comment.text for comment in claude_iwf.task.comments(task.id)] == ["Why?"]
    with pytest.raises(Refusal, match="no changes in review"):
        claude_iwf.task.ask_reviewer(claude_iwf.reviewed(repo, "true").id)


@pytest.mark.parametrize("text", ['{"a": ' * 3000, '{"comments": 3}', '{"comments": ["\\ud800"]}'])
def test_a_reply_of_the_wrong_shape_is_no_opinion(text):
    assert last_json(text, Opinion) is None
