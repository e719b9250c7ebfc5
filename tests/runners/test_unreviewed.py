"""The server runs a runner's files only once a person has seen them, or has said that it may."""

import pytest

from tests.support import teams, workflows
from tests.support.instance import eventually

WRITE = "echo 1 > work"


@pytest.fixture
def trust(hub, far):
    yield lambda: hub.run("runner", "trust", "far")
    hub.client.runner.trust("far", undo=True)


def stacked_on(hub, repo, below, **options):
    return hub.add(repo, after=[below.id], on="ready", start=False, **options)


def test_a_stacked_task_follows_the_work_to_its_runner(hub, far, repo):
    below = hub.reviewed(repo, WRITE, runner="far")
    above = hub.wait(stacked_on(hub, repo, below, command=":"), "awaiting_review")
    assert (above.runs_on, above.work_from) == ("far", ["far"])
    assert stacked_on(hub, repo, below, command=":", runner="local").runs_on is None
    hub.task.merge(below.id)
    assert stacked_on(hub, repo, below, command=":").runs_on is None


def test_a_task_on_the_server_is_not_restacked_on_it_unasked(hub, far, repo, tmp_path):
    ran = tmp_path / "ran"
    below = hub.reviewed(repo, f'echo "${{WHERE:+touch {ran}}}" > check.sh')
    above = stacked_on(hub, repo, below, command=WRITE, check="sh check.sh")
    hub.wait(above, "awaiting_review")
    hub.task.move(below.id, runner="far")
    hub.task.send(below.id, "Again")
    assert "unreviewed work" in hub.wait(above, "failed").error and not ran.exists()
    hub.task.finish(above.id)
    assert ran.exists()


def test_one_that_needs_the_server_waits_for_a_person(hub, repo, trust):
    hub.client.agent.add("keeper", command=":", env={"MY_TOKEN": "hunter2"})
    below = hub.reviewed(repo, WRITE, runner="far")
    first, second = (stacked_on(hub, repo, below, agent="keeper") for _ in range(2))
    assert f"iwf task move {first.id} --runner local" in first.waits_for
    hub.task.move(first.id, runner="local")
    assert hub.wait(first, "awaiting_review").runs_on is None
    assert hub.task.show(second.id).state == "queued"
    trust()
    assert hub.wait(second, "awaiting_review").runs_on is None


def test_the_work_of_a_revoked_runner_stays_held_through_a_restart(own_hub, new_runner, repo):
    new_runner(own_hub, "gone").start()
    own_hub.client.runner.trust("gone")
    below = own_hub.reviewed(repo, WRITE, runner="gone")
    own_hub.client.runner.revoke("gone")
    own_hub.restart()
    assert "gone was revoked" in stacked_on(own_hub, repo, below, command=":").waits_for


def test_only_the_steps_that_build_on_its_changes_follow(hub, far, repo):
    step = workflows.step
    steps = [step("writes", WRITE, runner="far"), step("reads", ":", runner="far")]
    steps += [step("a", ":", "writes"), step("b", ":", "a"), step("c", ":", "reads")]
    run = workflows.finish(hub, repo, *steps)
    places = [hub.task.show(step.task_id).runs_on for step in run.steps]
    assert places == ["far", "far", "far", "far", None]


def test_a_teams_later_roles_and_its_result_follow(hub, far, repo):
    repo.write({"specs/A-1-login.md": "# A-1: Log in by link\n\nSend a link.\n"})
    name = teams.team(hub, repo)
    hub.client.agent.edit(f"builder of {name}", runner="far")
    spec = teams.run(hub, repo)
    assert [task.runs_on for task in hub.task.list(workspace=name)] == [None, *["far"] * 4]
    assert hub.json("spec", "merge", spec.key)["state"] == "merged"
    assert repo.read("A-1.txt") == "2\n"


def test_a_projects_credentials_do_not_follow(hub, far, repo):
    config = "credentials: [{bitwarden_entry: db, env_vars: [{name: DB}]}]"
    teams.team(hub, repo, config=config)
    hub.client.agent.add("plain", command=WRITE, without=["DB"], runner="far")
    below = hub.wait(hub.add(repo, agent="plain"), "awaiting_review")
    assert "needs the server" in stacked_on(hub, repo, below, command=":").waits_for


def test_the_reviewer_follows_and_a_rule_merges_only_a_trusted_runners_work(hub, repo, trust):
    reviewer = """command:echo "{\\"comments\\": [], \\"summary\\": \\"${WHERE:-server}\\"}" """
    hub.client.rules.set(workspace=repo.path, auto_merge="LOW", reviewer=reviewer)

    def opinion(task):
        advice = hub.task.screening(task.id).reviewer
        return advice and advice.state == "given" and advice.text

    task = hub.reviewed(repo, WRITE, runner="far", check="true")
    assert eventually(lambda: opinion(task)) == "far"
    assert "not trusted" in hub.task.screening(task.id).held
    assert hub.task.show(task.id).state == "awaiting_review"
    trust()
    task = hub.wait(hub.add(repo, command=WRITE, runner="far", check="true"), "merged")
    assert opinion(task) == "server"
