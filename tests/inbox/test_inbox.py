import time

import pytest


def test_what_blocks_most_comes_first_across_workspaces(own_iwf, repo, tmp_path):
    iwf, other = own_iwf, type(repo).create(tmp_path / "other")
    review = iwf.reviewed(repo, "touch a")
    failure = iwf.wait(iwf.add(repo, command="false"), "failed")
    question = iwf.wait(iwf.add(other, "Ask me", runtime="demo"), "waiting")
    blocker = iwf.reviewed(other, "touch b")
    later = iwf.add(other, command="true", after=[blocker.id])
    iwf.add(other, command="true", after=[later.id, blocker.id])
    running = iwf.wait(iwf.add(repo, command="sleep 600"), "running")

    inbox = iwf.client.inbox.list()
    assert [(item.task.id, item.reason, item.blocks) for item in inbox.items] == [
        (blocker.id, "review", 2),
        (question.id, "question", 0),
        (failure.id, "failure", 0),
        (review.id, "review", 0),
    ]
    assert [task.id for task in inbox.running] == [running.id]
    few = iwf.json("inbox", "list", "--limit", "1")
    assert (len(few["items"]), few["total"]) == (1, 4)
    assert blocker.id in iwf.run("inbox", "list").stdout


def test_only_waiting_for_a_person_counts_as_waiting(iwf, repo):
    task = iwf.add(repo, start=False, command="touch a")
    time.sleep(0.2)
    assert task.started_at is None
    started = iwf.task.start(task.id)
    assert started.started_at >= task.created_at + 0.2
    reviewed = iwf.wait(task, "awaiting_review")
    assert reviewed.waited_seconds == pytest.approx(0, abs=0.01)
    time.sleep(0.2)
    merged = iwf.task.merge(task.id)
    assert 0.2 <= merged.waited_seconds <= merged.changed_at - reviewed.changed_at
    assert merged.started_at == started.started_at
