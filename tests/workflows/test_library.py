"""Importing with consent, a repository's workflows, and triggers."""

import json
import sqlite3
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from iwf.errors import Refusal
from iwf.triggers.service import next_time
from tests.support.instance import eventually
from tests.support.workflows import SHELL, approval, changed, flow, outputs, rest, start, step

FILE = """\
name: Greet  # for everybody
agents:
  - name: Greeter
    provider: custom
    command: echo "$WORD"
    env:
      WORD: hello-secret  # keep this private
      API_TOKEN: t0ken-of-mine
steps:
  - {id: a, name: A, agent: Greeter, prompt: Hi, check: test -d .}
"""


def test_import_shows_what_will_run_and_waits_for_agreement(own_iwf, tmp_path):
    iwf = own_iwf
    (file := tmp_path / "greet.yaml").write_text(FILE)
    refused = iwf.run("workflow", "import", file, check=False)
    assert refused.returncode == 1
    for shown in ("a new saved agent", '$ echo "$WORD"', "WORD=hello-secret", "$ test -d ."):
        assert shown in refused.stderr
    assert "API_TOKEN" in refused.stderr and "t0ken" not in refused.stderr
    assert iwf.client.agent.list() == []

    assert iwf.json("workflow", "import", file, "--yes")["id"] == "greet"
    assert outputs(rest(iwf, iwf.client.workflow.run(workflow="Greet")))["a"] == "hello-secret"
    shared = iwf.run("workflow", "export", "greet").stdout
    assert "hello-secret" not in shared
    assert "# for everybody" in shared and "# keep this private" in shared

    # An agent that exists is kept, with its secret, until it is edited in the workflow.
    file.write_text(shared.replace("Greeter", "GREETER").replace("echo", "echo other"))
    second = iwf.json("workflow", "import", file, "--yes")["id"]
    assert [agent.name for agent in iwf.client.agent.list()] == ["Greeter"]
    assert outputs(rest(iwf, iwf.client.workflow.run(workflow=second)))["a"] == "hello-secret"
    shown = iwf.client.workflow.show(second)
    iwf.client.workflow.save(shown.text.replace("other", "mine"), workflow=second)
    assert outputs(rest(iwf, iwf.client.workflow.run(workflow=second)))["a"] == "mine"
    with pytest.raises(Refusal, match="saved from elsewhere"):
        iwf.client.workflow.save(shown.text, workflow=second, revision=shown.revision)


def test_a_repositorys_workflow_needs_agreement_again_when_it_changes(iwf, repo):
    repo.commit({".iwf/workflows/tidy.json": flow(step("a", "touch tidy"))})
    key = f"{iwf.client.workspace.add(repo.path).name}:tidy.json"
    library = iwf.client.workflow
    assert key in [entry.id for entry in library.list()]
    with pytest.raises(Refusal, match="not agreed"):
        library.run(workflow=key)
    digest = library.preview(workflow=key).digest
    assert changed(iwf, rest(iwf, library.run(workflow=key, agree=digest)).task_id) == ["tidy"]
    assert library.preview(workflow=key).agreed
    repo.commit({".iwf/workflows/tidy.json": flow(step("a", "touch other"))})
    with pytest.raises(Refusal, match="changed since"):
        library.run(workflow=key, agree=digest)


def test_tasks_of_the_board_become_a_workflow(iwf, repo):
    first = iwf.add(repo, "Make it", start=False, command="echo one > made")
    iwf.add(repo, "2 reads", start=False, command="cat made", after=[first.id])
    saved = iwf.json("workflow", "from-tasks", "Pair", first.id, "--linked")
    run = rest(iwf, iwf.client.workflow.run(workflow=saved["id"], workspace=repo.path))
    assert outputs(run) == {"make-it": "", "step-2-reads": "one"}


def test_a_webhooks_token_starts_its_workflow_and_nothing_else(iwf, repo):
    library = iwf.client.workflow
    text = flow(step("a", "echo {{inputs.v}}"), inputs=[{"key": "v", "required": True}])
    mine, other = library.save(text).id, library.save(text).id
    path = library.hook(mine, workspace=repo.path).path
    token = path.rpartition("/")[2]

    def post(to, body='{"inputs": {"v": 1.10}, "name": "Hooked"}'):
        return iwf.http("POST", to, signed_in=False, content=body)

    run = rest(iwf, iwf.client.run.show(post(path).json()["id"]))
    assert (run.name, run.trigger, outputs(run)) == ("Hooked", "webhook", {"a": "1.10"})
    assert [post(path, body).status_code for body in ("{}", "[", '{"inputs": 1}')] == [400] * 3
    assert post(f"/api/hooks/{other}/{token}").status_code == 404
    bearer = {"Authorization": f"Bearer {token}"}
    assert iwf.http("GET", "/api/runs", signed_in=False, headers=bearer).status_code == 401
    library.hook(mine)
    assert post(path).status_code == 404


def test_a_schedule_keeps_local_time_across_a_clock_change():
    paris = ZoneInfo("Europe/Paris")
    saturday = datetime(2027, 3, 27, 9, tzinfo=paris).timestamp()
    assert next_time("0 9 * * *", "Europe/Paris", saturday) - saturday == 23 * 3600
    for cron, zone in [("61 * * * *", "UTC"), ("0 0 30 2 *", "UTC"), ("@daily", "../Paris")]:
        with pytest.raises(Refusal):
            next_time(cron, zone, saturday)


def restart_with_schedule_moved(iwf, seconds):
    iwf.kill()
    database = sqlite3.connect(iwf.settings.database)
    with database:
        entry = json.loads(database.execute("SELECT document FROM workflow").fetchone()[0])
        entry["schedule"]["next_at"] += seconds
        database.execute("UPDATE workflow SET document = ?", [json.dumps(entry)])
    database.close()
    iwf.start()


def test_times_missed_while_no_server_ran_give_one_run(own_iwf):
    iwf = own_iwf
    key = iwf.client.workflow.save(flow(step("a", "echo {{inputs.v}}"))).id
    iwf.run("workflow", "schedule", key, "0 0 1 1 *", "--timezone=Asia/Tokyo", "--input=v=due")
    restart_with_schedule_moved(iwf, -3 * 366 * 86400)
    (run,) = eventually(iwf.client.run.list)
    assert (run.trigger, outputs(rest(iwf, run))) == ("schedule", {"a": "due"})
    iwf.restart()
    assert len(iwf.client.run.list()) == 1


def test_a_schedule_fires_while_the_server_runs_and_skips_a_time_that_overlaps(own_iwf):
    workflows = own_iwf.client.workflow
    key = workflows.save(flow(approval("hold"))).id
    workflows.schedule(key, "* * * * * *")  # with a sixth field, for seconds
    assert "had not ended" in eventually(lambda: workflows.show(key).schedule.problem)
    (run,) = own_iwf.client.run.list()
    assert run.trigger == "schedule"
    own_iwf.client.run.approve(run.id)
    eventually(lambda: len(own_iwf.client.run.list()) == 2)


def test_a_schedule_recovers_from_a_clock_that_ran_ahead(own_iwf):
    key = own_iwf.client.workflow.save(flow(step("a", "true"))).id
    due = own_iwf.client.workflow.schedule(key, "0 0 1 1 *").schedule.next_at
    restart_with_schedule_moved(own_iwf, 3 * 366 * 86400)
    eventually(lambda: own_iwf.client.workflow.show(key).schedule.next_at == due)


def test_a_task_gains_no_power_by_becoming_a_step(iwf, repo):
    iwf.client.agent.add("Bold", runtime="demo", permissions="auto")
    task = iwf.add(repo, start=False, agent="Bold", permissions="plan", sandbox=True)
    saved = iwf.client.workflow.from_tasks("Careful", [task.id])
    run = iwf.client.workflow.run(workflow=saved.id, workspace=repo.path)
    made = iwf.task.show(run.steps[0].task_id)
    assert (made.permissions, made.sandbox) == ("plan", True)
    shy = [SHELL | {"permissions": "ask"}]
    wider = start(iwf, repo, step("a", "true", permissions="auto"), agents=shy)
    assert iwf.task.show(wider.steps[0].task_id).permissions == "ask"


def test_renaming_an_agent_follows_its_name_in_any_case(iwf):
    text = iwf.client.workflow.rename(flow(step("a", "true", agent="SH")), "agents", 0, "Shell")
    assert iwf.client.workflow.check(text).definition["steps"][0]["agent"] == "Shell"
