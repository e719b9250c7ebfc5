import time

import pytest

from iwf.errors import Refusal
from tests.support.guarded import notices, printed, processes_of, said, with_fake_claude
from tests.support.instance import eventually
from tests.support.repo import Repo


@pytest.fixture
def iwf(new_iwf, tmp_path):
    return with_fake_claude(new_iwf, tmp_path, IWF_RATE_LIMIT_SECONDS="1")


def test_another_runtime_goes_on_in_the_worktree_with_a_summary(iwf, repo):
    task = iwf.wait(iwf.add(repo, "! open('half', 'w').write('half done')"), "idle")
    iwf.task.send(task.id, "! say('Tests are ' + 'left.'); time.sleep(600)")
    eventually(lambda: said(iwf, task))
    with pytest.raises(Refusal, match="no runtime"):
        iwf.task.handover(task.id, runtime="nope")
    assert iwf.task.show(task.id).state == "running"
    iwf.run("task", "handover", task.id, "--command", "cat half -", "--note", "Be brief")
    done = iwf.wait(task, "awaiting_review")
    given = "\n".join(printed(iwf, task))
    assert given.startswith("half done! open('half'") and given.endswith("Be brief")
    assert "> The agent wrote: Tests are left." in given and "from Claude Code" in given
    assert done.worktree == task.worktree and not processes_of(task)
    assert notices(iwf, task) == ["Handed over from Claude Code to Shell command."]


def test_another_model_keeps_the_conversation(iwf, repo):
    task = iwf.wait(iwf.add(repo, "Hello"), "idle")
    iwf.task.handover(task.id, model="opus", note="! say(' '.join(sys.argv))")
    iwf.wait(task, "idle")
    assert "--resume=talk" in said(iwf, task) and "--model=opus" in said(iwf, task)


def test_a_rate_limited_task_resumes_at_the_reset_time_through_a_restart(iwf, repo):
    later = iwf.wait(iwf.add(repo, "! rate_limited(3600)"), "rate_limited")
    assert later.resumes_at == pytest.approx(time.time() + 3600, abs=120)
    task = iwf.wait(iwf.add(repo, "! rate_limited(3)"), "rate_limited")
    iwf.restart()
    back = iwf.wait(task, "idle")
    assert back.changed_at >= task.resumes_at and back.resumes_at is None
    assert iwf.task.show(later.id).state == "rate_limited"


def test_a_fallback_takes_over_once(iwf, repo):
    iwf.client.agent.add("Spare", command="cat > brief")
    task = iwf.add(repo, "! say('So ' + 'far'); rate_limited(3600)", fallback="Spare")
    task = iwf.wait(task, "awaiting_review")
    assert (task.agent, task.fallback) == ("Spare", None)
    assert "The agent wrote: So far" in Repo(task.worktree).read("brief")
