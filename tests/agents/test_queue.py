import pytest

from iwf.errors import Refusal
from tests.support.guarded import printed, said, with_fake_claude


def test_follow_ups_wait_for_the_turn_and_can_be_withdrawn(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    task = iwf.add(repo, f"! until('{tmp_path}/go')", finish=True)
    for text in ("one", "two", "three"):
        iwf.task.send(task.id, text, follow_up=True)
    iwf.wait(task, "running")
    iwf.task.send(task.id, "now")
    iwf.restart()
    queue = iwf.task.queue(task.id)
    assert [(message.text, message.sent) for message in queue] == [
        ("one", False), ("two", False), ("three", False), ("now", True),
    ]  # fmt: skip
    iwf.task.withdraw(task.id, queue[1].id)
    with pytest.raises(Refusal, match="already has"):
        iwf.task.withdraw(task.id, queue[3].id)
    (tmp_path / "go").touch()
    iwf.wait(task, "awaiting_review")
    assert said(iwf, task) == "Read: nowRead: oneRead: three" and not iwf.task.queue(task.id)


def test_a_command_runs_again_for_a_follow_up(iwf, repo, tmp_path):
    line = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done; cat; echo"
    task = iwf.wait(iwf.add(repo, "first", command=line), "running")
    iwf.task.send(task.id, "second", follow_up=True)
    (tmp_path / "go").touch()
    iwf.wait(task, "awaiting_review")
    assert printed(iwf, task) == ["first", "first", "", "second"]
    page = iwf.task.raw(task.id, limit=7)
    assert (page.text, page.start, page.total) == ("second\n", 7, 14)
