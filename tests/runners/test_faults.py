"""Runners that fall silent, come back late, or are cut off."""

import shutil
import signal
from pathlib import Path

import psutil
import pytest

from iwf.api.events import Notice, Output
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.runners import engines_of


def printed(iwf, task):
    return [event.text for event in iwf.events(task, Output)]


def until(file):
    return f"until [ -e {file} ]; do sleep 0.05; done"


def test_a_late_result_never_overwrites_the_retry(own_hub, new_runner, repo, tmp_path):
    iwf, go = own_hub, tmp_path / "go"
    first, second = new_runner(iwf, "first").launch(), new_runner(iwf, "second").start()
    eventually(lambda: first.shown.state == "online")
    late = f"{until(go)}; echo late > result; git add -A; git commit -qm Late; echo late; sleep 300"
    line = f"echo $WHERE >> trail; if [ $WHERE = first ]; then {late}; else echo retry > result; fi"
    task = iwf.add(repo, command=line, runner="first")
    eventually(lambda: iwf.task.show(task.id).files_changed)
    twin = first.twin(task)
    first.process.send_signal(signal.SIGSTOP)
    eventually(lambda: iwf.task.show(task.id).unreachable)
    assert (first.shown.state, iwf.task.show(task.id).state) == ("unreachable", "running")
    go.touch()
    eventually((twin / "result").exists)

    assert iwf.json("task", "move", task.id, "--runner", "second")["runs_on"] == "second"
    head = iwf.wait(task, "awaiting_review").head
    first.process.send_signal(signal.SIGCONT)
    eventually(lambda: "has left" in first.log and not list(first.data.glob("launches/*")))
    assert iwf.task.show(task.id).head == head
    assert "late" not in printed(iwf, task)
    iwf.task.merge(task.id)
    assert (repo.read("trail"), repo.read("result")) == ("first\nsecond\n", "retry\n")
    assert list(first.data.glob(f"clones/*/refs/iwf/{task.id}/late-*"))
    assert second.shown.tasks == []


def test_work_done_after_an_abort_arrives_when_the_runner_is_back(own_hub, new_runner, repo):
    iwf, far = own_hub, new_runner(own_hub, "far").start()
    task = iwf.add(repo, command="echo $$; exec sleep 300", runner="far")
    agent = psutil.Process(int(eventually(lambda: printed(iwf, task))[0]))
    far.kill()
    (far.twin(task) / "work").write_text("1")
    assert iwf.task.abort(task.id).state == "interrupted"
    assert "far, which is unreachable" in iwf.task.resume(task.id).waits_for
    iwf.task.abort(task.id)
    assert agent.is_running()
    far.start()
    eventually(lambda: Path(iwf.task.show(task.id).worktree, "work").exists())
    eventually(lambda: not agent.is_running() or agent.status() == "zombie")


def test_a_message_and_output_outlast_the_engines_store(own_hub, new_runner, repo):
    iwf, far = own_hub, new_runner(own_hub, "far").start()
    task = iwf.wait(iwf.add(repo, "ask", title="Note", runtime="demo", runner="far"), "waiting")
    far.process.send_signal(signal.SIGSTOP)
    iwf.task.answer(task.id, "Brief")
    eventually(lambda: far.shown.state == "unreachable")
    far.kill()
    iwf.kill()
    shutil.rmtree(iwf.home / "nats" / "jetstream")
    iwf.start()
    far.start()
    iwf.wait(task, "idle")
    assert Path(task.worktree, "note.md").read_text() == "# Note\n\n- ask\n- Style: Brief\n"


def test_output_that_the_server_lost_is_sent_again(own_hub, new_runner, repo, tmp_path):
    iwf, go = own_hub, tmp_path / "go"
    new_runner(iwf, "far").start()
    task = iwf.add(repo, command=f"seq 3; {until(go)}; seq 4 6", runner="far")
    eventually(lambda: len(printed(iwf, task)) == 3)
    (engine,) = engines_of(iwf)
    iwf.kill()
    eventually(lambda: not engine.is_running() or engine.status() == "zombie")
    next(iwf.home.glob("launches/*/stdout")).write_text("1")  # as a power cut may leave it
    go.touch()
    iwf.start().wait(task, "awaiting_review")
    assert printed(iwf, task) == list("123456")


def test_a_runner_that_lost_its_disk_gets_the_work_back(own_hub, new_runner, repo):
    iwf, far = own_hub, new_runner(own_hub, "far").start()
    task = iwf.add(repo, command="cat work && exit; echo kept > work; sleep 300", runner="far")
    eventually(lambda: iwf.task.show(task.id).files_changed)
    far.close()
    shutil.rmtree(far.data)
    far.start()
    iwf.wait(task, "interrupted")
    iwf.wait(iwf.task.resume(task.id), "awaiting_review")
    assert printed(iwf, task)[-1] == "kept"


def test_a_check_outlasts_its_runner(own_hub, new_runner, repo, tmp_path):
    iwf, far = own_hub, new_runner(own_hub, "far").start()
    began, go = tmp_path / "began", tmp_path / "go"
    check = f"touch {began} report; {until(go)}"
    task = iwf.add(repo, command="echo 1 > work", runner="far", check=check)
    eventually(began.exists)
    far.restart()
    go.touch()
    assert iwf.wait(task, "awaiting_review").files_changed == 1


def test_another_iwf_at_the_address_ends_no_agent(own_hub, new_hub, new_runner, repo, tmp_path):
    iwf, far, go = own_hub, new_runner(own_hub, "far").start(), tmp_path / "go"
    task = iwf.wait(iwf.add(repo, command=f"{until(go)}; echo Done", runner="far"), "running")
    iwf.kill()
    other = new_hub(IWF_PORT=iwf.env["IWF_PORT"]).start()
    eventually(lambda: "Another iwf answers" in far.log)
    other.kill()
    go.touch()
    iwf.start().wait(task, "awaiting_review")
    assert printed(iwf, task) == ["Done"]


def test_revoking_cuts_a_runner_off_at_once(own_hub, new_runner, repo):
    iwf, far = own_hub, new_runner(own_hub, "far").start()
    task = iwf.add(repo, command="echo $$; echo 1 > work; exec sleep 300", runner="far")
    agent = psutil.Process(int(eventually(lambda: printed(iwf, task))[0]))
    eventually(lambda: iwf.task.show(task.id).files_changed)
    (engine,) = engines_of(iwf)
    assert iwf.json("runner", "revoke", "far", "--yes")["state"] == "revoked"
    assert iwf.task.show(task.id).state == "interrupted"
    assert "was revoked" in iwf.events(task, Notice)[-1].text
    assert far.process.wait(30) == 1
    assert "wrong, or was revoked" in far.log
    assert not agent.is_running() or agent.status() == "zombie"
    eventually(lambda: not engine.is_running() or engine.status() == "zombie")
    with pytest.raises(Refusal, match="No other machine"):
        iwf.task.move(task.id, runner="far")
    iwf.task.merge(iwf.task.finish(task.id).id)
    assert repo.read("work") == "1\n"
