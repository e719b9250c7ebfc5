"""Cancelling, retrying, rerunning and following up."""

import json

from tests.support.instance import eventually
from tests.support.workflows import (
    SHELL,
    approval,
    changed,
    finish,
    flow,
    outputs,
    reach,
    rest,
    start,
    states,
    step,
)


def test_cancel_keeps_the_work_and_retry_goes_on(iwf, repo, tmp_path):
    slow = f"touch half; test -e {tmp_path}/go || {{ touch {tmp_path}/go; sleep 600; }}"
    steps = [step("a", "touch a"), step("slow", slow, "a"), step("last", "ls", "slow")]
    run = start(iwf, repo, *steps)
    eventually((tmp_path / "go").exists)
    run = iwf.client.run.cancel(run.id)
    assert run.state == "cancelled"
    assert states(run) == {"a": "done", "slow": "cancelled", "last": "skipped"}
    assert changed(iwf, run.steps[1].task_id) == ["half"]
    assert "did not succeed" in iwf.run("run", "merge", run.id, check=False).stderr
    assert changed(iwf, iwf.client.run.gather(run.id).task_id) == ["a"]
    run = rest(iwf, iwf.client.run.retry(run.id))
    assert run.state == "succeeded"
    assert changed(iwf, run.task_id) == ["a", "half"]


def test_retry_repeats_only_what_failed(iwf, repo, tmp_path):
    flaky = {"name": "flaky", "provider": "custom", "command": f"test -e {tmp_path}/ok"}
    steps = [step("a", "true"), step("b", "Go", "a", agent="flaky"), step("c", "true", "b")]
    run = finish(iwf, repo, *steps, agents=[SHELL, flaky])
    assert iwf.run("run", "wait", run.id, check=False).returncode == 1
    (tmp_path / "ok").touch()
    assert iwf.client.run.retry(run.id).state == "running"
    again = rest(iwf, run)
    assert (again.state, set(states(again).values())) == ("succeeded", {"done"})
    assert [len(one.attempts) for one in again.steps] == [1, 1, 1]


def test_rerun_drops_a_steps_work_and_again_makes_a_new_run(iwf, repo, tmp_path):
    counted = f"echo >> {tmp_path}/n; touch b$(wc -l < {tmp_path}/n)"
    run = finish(iwf, repo, step("a", "touch a"), step("b", counted, "a"), step("c", "true", "b"))
    rerun = rest(iwf, iwf.client.run.rerun(run.id, "b"))
    assert changed(iwf, rerun.task_id) == ["a", "b2"]
    assert rerun.steps[0].task_id == run.steps[0].task_id
    assert iwf.task.show(run.task_id).state == "discarded"
    again = rest(iwf, iwf.client.run.again(run.id))
    assert changed(iwf, again.task_id) == ["a", "b3"]
    listed = iwf.client.run.list(workspace=repo.path, state=["succeeded"])
    assert [one.id for one in listed] == [again.id, run.id]


def test_a_follow_up_joins_the_result(iwf, repo):
    run = finish(iwf, repo, step("a", "touch a"), step("b", "touch b", "a"))
    assert iwf.client.run.send(run.id, "a", "touch more; echo added").state == "running"
    run = rest(iwf, run)
    assert outputs(run)["a"] == "added"
    assert changed(iwf, run.task_id) == ["a", "b", "more"]


def test_the_critical_path_is_the_chain_that_ended_last(iwf, repo):
    steps = [step("quick", "true"), approval("slow"), step("join", "true", "quick", "slow")]
    run = start(iwf, repo, *steps)
    reach(iwf, run, "quick", "done")
    run = rest(iwf, iwf.client.run.approve(run.id))
    assert [(one.critical, one.stage) for one in run.steps] == [(False, 0), (True, 0), (True, 1)]


def test_the_command_line_shows_progress_and_exits_truly(iwf, repo, tmp_path):
    file = tmp_path / "flow.json"
    file.write_text(flow(step("a", "touch a; exit {{inputs.code}}"), inputs=[{"key": "code"}]))
    refused = iwf.run("workflow", "run", file, cwd=repo.path, check=False)
    assert refused.returncode and "$ sh" in refused.stderr and "--yes" in refused.stderr
    good = iwf.run(
        "workflow", "run", file, "--input=code=0", "--wait", "--json", "-y", cwd=repo.path
    )
    assert "done" in good.stderr
    assert changed(iwf, json.loads(good.stdout)["task_id"]) == ["a"]
    assert not (repo.path / "a").exists()
    # It has been agreed to once, and is not asked about again.
    bad = iwf.run("workflow", "run", file, "--input=code=7", "--wait", cwd=repo.path, check=False)
    assert bad.returncode == 1 and "code 7" in bad.stderr
    assert "Flow" in iwf.run("run", "list").stdout


def test_a_run_survives_kills_while_it_works_waits_and_backs_off(own_iwf, repo, tmp_path):
    iwf, log = own_iwf, tmp_path / "log"
    flaky = {
        "name": "flaky",
        "provider": "custom",
        "command": f"echo b >> {log}; test -e once || ! touch once",
    }
    run = start(
        iwf,
        repo,
        step("a", f"echo a >> {log}; until test -e {tmp_path}/go; do sleep 0.05; done; echo out"),
        approval("ok", "a"),
        step("b", "Go", "ok", agent="flaky", retries=1),
        agents=[SHELL, flaky],
    )
    eventually(log.exists)
    iwf.kill()
    (tmp_path / "go").touch()
    assert outputs(rest(iwf.start(), run))["a"] == "out"
    iwf.restart()
    iwf.client.run.approve(run.id)
    eventually(lambda: iwf.client.run.step(run.id, "b").step.attempts[0].error)
    iwf.restart()
    assert rest(iwf, run).state == "succeeded"
    assert log.read_text().split() == ["a", "b", "b"]
