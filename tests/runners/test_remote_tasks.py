"""What works for a local task works for one on a runner."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from iwf.api.events import Notice, Output
from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.programs import program

UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"


def printed(iwf, task):
    return [event.text for event in iwf.events(task, Output)]


def changed(iwf, task):
    return [file.path for file in iwf.task.diff(task.id).files]


def test_a_command_runs_there_and_its_work_merges_here(hub, far, repo):
    line = "echo $WHERE $SERVERS $IWF_RUNNER_TOKEN; cat > prompt; git add -A; git commit -qm Mine"
    task = hub.reviewed(repo, f"{line}; echo 1 > pending; pwd", runner="far")
    assert task.runs_on == "far"
    assert printed(hub, task) == ["far", str(far.twin(task))]
    assert hub.task.merge(task.id).state == "merged"
    assert (repo.read("prompt"), repo.read("pending")) == ("Do it", "1\n")
    assert "Test Mine" in repo.git("log", "--format=%an %s").splitlines()
    eventually(lambda: not [*far.data.glob(f"worktrees/*/{task.id}"), *far.data.glob("launches/*")])
    assert "has left" not in far.log


def test_a_task_that_names_no_runner_stays_here(hub, far, repo):
    task = hub.reviewed(repo, "echo $SERVERS")
    assert (task.runs_on, printed(hub, task)) == (None, ["own"])


def test_questions_messages_and_checkpoints(hub, far, repo):
    task = hub.wait(hub.add(repo, "ask", title="Note", runtime="demo", runner="far"), "waiting")
    hub.task.answer(task.id, "Brief")
    hub.wait(task, "idle")
    hub.task.send(task.id, "second")
    hub.wait(task, "idle")
    note = far.twin(task) / "note.md"
    assert note.read_text() == "# Note\n\n- ask\n- Style: Brief\n- second\n"
    assert [each.turn for each in hub.task.checkpoints(task.id).checkpoints] == [0, 1, 2]
    hub.task.rewind(task.id, 1)
    hub.task.send(task.id, "third")
    hub.wait(task, "idle")
    hub.task.merge(task.id)
    assert "second" not in repo.read("note.md")
    assert "- Style: Brief\n" in repo.read("note.md")
    assert repo.read("note.md").endswith("- third\n")


def test_the_diff_is_live_and_edits_go_both_ways(hub, far, repo):
    line = f"sed -i s/one/agent/ README.md; {UNTIL_GO}; rm go; cat README.md"
    task = hub.wait(hub.add(repo, command=line, runner="far"), "running")
    eventually(lambda: changed(hub, task) == ["README.md"])
    mirror = Path(task.worktree)
    (mirror / "README.md").write_text("agent\ntwo\nthree\nuser\n")
    eventually(lambda: "user" in (far.twin(task) / "README.md").read_text())
    (mirror / "go").touch()
    hub.wait(task, "awaiting_review")
    assert printed(hub, task) == ["agent", "two", "three", "user"]
    assert changed(hub, task) == ["README.md"]


def test_abort_ends_all_its_processes_and_resume_goes_on(hub, far, repo):
    line = "[ -e pid ] && exit; setsid sleep 300 & echo $! > pid; echo up; wait"
    task = hub.add(repo, command=line, runner="far")
    eventually(lambda: printed(hub, task) == ["up"])
    assert hub.task.abort(task.id).state == "interrupted"
    status = Path("/proc", (far.twin(task) / "pid").read_text().strip(), "status")
    assert not status.exists() or "zombie" in status.read_text()
    assert changed(hub, task) == ["pid"]
    hub.wait(hub.task.resume(task.id), "awaiting_review")


def test_set_up_and_checks_run_there_and_leave_nothing_in_the_work(hub, far, repo):
    repo.write({".env": "KEY=1\n"})
    setup, check = (
        "echo set up on $WHERE; touch tool",
        "test -e tool && echo $WHERE && touch report",
    )
    hub.client.workspace.add(repo.path, setup=setup, check=check, copy=[".env"], spare=False)
    line = "cat .env; echo 1 > work; git add -A; git commit -qm All"
    task = hub.reviewed(repo, line, runner="far")
    assert printed(hub, task) == ["set up on far", "KEY=1"]
    assert changed(hub, task) == ["work"]
    assert [report.output for report in hub.task.checks(task.id)] == ["far\n"]
    assert not Path(task.worktree, "tool").exists()
    hub.task.merge(task.id)
    assert [report.output for report in hub.task.checks(task.id)] == ["far\n", "\n"]
    assert set(repo.git("log", "--format=", "--name-only").split()) == {"README.md", "work"}


def test_a_failed_check_goes_back_to_the_agent(hub, far, repo):
    task = hub.reviewed(repo, "echo x >> log", runner="far", check="[ $(wc -l < log) = 2 ]")
    assert task.turns == 2


def test_a_conflict_is_resolved_there(hub, far, repo):
    line = "grep -q '^<<<<<<<' README.md && echo both > README.md || echo agent > README.md"
    task = hub.reviewed(repo, line, runner="far")
    repo.commit({"README.md": "user\n", "other": "1"})
    with pytest.raises(Refusal):
        hub.task.merge(task.id)
    hub.wait(hub.task.resume(task.id), "awaiting_review")
    hub.task.merge(task.id)
    assert (repo.read("README.md"), repo.read("other")) == ("both\n", "1")


def test_attachments_and_large_events_arrive_whole(hub, far, repo, tmp_path):
    (data := tmp_path / "ü data.bin").write_bytes(os.urandom(3_000_000))
    line = 'cp "$(sed -n "s/^- //p")" copy; head -c 5000000 /dev/zero | tr "\\0" x; echo; echo end'
    task = hub.reviewed(repo, line, runner="far", attach=[str(data)])
    assert Path(task.worktree, "copy").read_bytes() == data.read_bytes()
    (spool,) = hub.home.glob(f"launches/{task.id}-*/stdout")
    assert spool.read_bytes() == b"x" * 5_000_000 + b"\nend\n"
    big = hub.add(repo, "Big\n" + "y" * 3_000_000, title="Big", runtime="demo", runner="far")
    assert changed(hub, hub.wait(big, "idle")) == ["big.md"]


def test_iwf_inside_the_agent_has_an_agents_rights_until_the_task_leaves(hub, far, repo):
    line = "iwf task add Next >/dev/null; iwf task list 2>&1; echo $IWF_AGENT_TOKEN"
    task = hub.reviewed(repo, line, runner="far")
    refused, token = printed(hub, task)
    assert "An agent may not" in refused
    drafts = hub.task.list(workspace=task.workspace, state=["draft"])
    assert [draft.title for draft in drafts] == ["Next"]

    def status(prefix):
        headers = {"Authorization": f"Bearer {token}"}
        return hub.http("GET", f"{prefix}/api/tasks/{task.id}", headers=headers).status_code

    assert (status("/runners"), status("")) == (200, 401)
    hub.task.discard(task.id)
    eventually(lambda: status("/runners") == 401)


def test_the_memory_limit_holds_there(hub, far, repo):
    line = f"{sys.executable} -c 'import time; x = b\"x\" * 200_000_000; time.sleep(99)'"
    task = hub.wait(hub.add(repo, command=line, runner="far", max_memory=50), "failed")
    assert "memory limit of 50 MB" in task.error


def test_the_sandbox_holds_there(hub, far, repo):
    program("bwrap")
    line = "touch $HOME/escaped; echo 1 > work; git add work; git commit -qm Work"
    task = hub.reviewed(repo, line, runner="far", sandbox=True, check="! touch $HOME/escaped")
    assert not (far.folder / "user" / "escaped").exists()
    hub.task.merge(task.id)
    assert "Work" in repo.git("log", "--format=%s").split()


def test_secrets_of_either_side_stay_out_of_the_log_and_the_engine(hub, new_runner, repo):
    new_runner(hub, "keyed", ANTHROPIC_API_KEY="sk-runners-own-key").start()
    line = "echo $MY_TOKEN | wc -c; echo $ANTHROPIC_API_KEY"
    hub.client.agent.add(
        "keeper", command=line, env={"MY_TOKEN": "hunter2-hunter2"}, runner="keyed"
    )
    task = hub.wait(hub.add(repo, agent="keeper", check=line), "awaiting_review")
    assert printed(hub, task) == ["16", "*" * 18]
    assert hub.task.checks(task.id)[0].output == f"1\n{'*' * 18}\n"
    found = subprocess.run(["grep", "-rlE", "hunter2|runners-own", hub.home / "nats"])
    assert found.returncode == 1
    hub.client.runner.revoke("keyed")


def test_a_task_moves_to_a_runner_and_back(hub, far, repo):
    task = hub.reviewed(repo, "echo ${WHERE:-server} >> trail")
    for place in ("far", "local"):
        hub.task.move(task.id, runner=place)
        hub.wait(hub.task.send(task.id, "Again"), "awaiting_review")
    hub.task.merge(task.id)
    assert repo.read("trail") == "server\nfar\nserver\n"
    assert "Moved from far to the server." in [notice.text for notice in hub.events(task, Notice)]
