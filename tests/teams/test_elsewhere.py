"""Roles that work on a runner, or in the sandbox."""

import pytest

from tests.support.programs import program
from tests.support.runners import RunnerMachine, nats_server
from tests.support.teams import handoff, run, team, told
from tests.support.workflows import finish, step

STRAY = f"{told('has undone', 'test ! -e fix.py || exit 1', 'touch fix.py')}; {handoff('tester')}"


def assert_kept_in_lane_and_merged(iwf, repo):
    spec = run(iwf, repo)
    assert spec.state == "review", spec.reason
    assert [len(turn.setbacks) for turn in spec.turns] == [0, 0, 1, 0]
    iwf.client.spec.merge(spec.key)
    assert repo.read("A-1.txt") == "2\n" and not (repo.path / "fix.py").exists()
    return [iwf.task.show(turn.task) for turn in spec.turns]


def test_a_role_on_a_runner(new_iwf, repo, tmp_path):
    iwf = new_iwf(IWF_NATS_BIN=nats_server()).start()
    machine = RunnerMachine(iwf, tmp_path / "far", "far").start()
    try:
        iwf.client.runner.trust("far")
        name = team(iwf, repo, reviewer=STRAY)
        iwf.client.agent.edit(f"reviewer of {name}", runner="far")
        turns = assert_kept_in_lane_and_merged(iwf, repo)
        assert [task.runs_on for task in turns] == [None, None, "far", None]
    finally:
        machine.close()


def test_a_busy_server_passes_every_role_to_a_runner_but_the_deployer(new_iwf, repo, tmp_path):
    iwf = new_iwf(IWF_NATS_BIN=nats_server()).start()
    machine = RunnerMachine(iwf, tmp_path / "far", "far").start()
    try:
        iwf.client.runner.trust("far")
        team(iwf, repo, count=5)
        iwf.client.config.set(max_agents=1)
        busy = iwf.wait(iwf.add(repo, command="sleep 600", runner="local"), "running")
        spec = iwf.client.spec.approve(run(iwf, repo).key)
        *roles, _gate, deployer = (iwf.task.show(turn.task) for turn in spec.turns)
        assert [task.runs_on for task in roles] == ["far"] * 4
        assert (deployer.step, deployer.state) == ("deployer", "queued")
        iwf.task.discard(busy.id)
        assert iwf.wait(deployer, "done").runs_on is None
    finally:
        machine.close()


def test_a_team_in_the_sandbox(iwf, repo):
    program("bwrap")
    iwf.client.workspace.limit(team(iwf, repo, reviewer=STRAY), sandbox=True)
    assert all(task.sandbox for task in assert_kept_in_lane_and_merged(iwf, repo))


@pytest.mark.parametrize("start", [run, lambda iwf, repo: finish(iwf, repo, step("a", "touch a"))])
def test_the_result_of_sandboxed_work_is_checked_in_the_sandbox(iwf, repo, start):
    program("bwrap")
    name, outside = team(iwf, repo), repo.path / "escaped"
    iwf.client.workspace.limit(name, sandbox=True)
    iwf.client.workspace.add(repo.path, check=f"touch '{outside}' || true")
    ended = start(iwf, repo)
    result = iwf.task.show(getattr(ended, "result", None) or ended.task_id)
    assert [check.passed for check in result.checks] == [True]
    assert iwf.task.merge(result.id).state == "merged" and not outside.exists()
