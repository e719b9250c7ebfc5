"""The ops register, from a handoff to a person or an agent."""

import hashlib
import json
import re

import pytest

from iwf.api.specs import Handoff
from iwf.errors import Refusal
from iwf.ops import mirror
from iwf.ops.extraction import action_for, fingerprint, steps_in
from iwf.teams.documents import Fault
from tests.support.instance import eventually
from tests.support.teams import HANDOFFS, handoff, rest, run, team

FILE = f"{HANDOFFS}/.ops-actions.json"


@pytest.mark.parametrize(
    ("text", "priority", "category"),
    [
        ("Must run migration 0007 on production", "critical", "migration"),
        ("The STRIPE secret is missing", "critical", "secret"),
        ("Add a CNAME record for mail", "critical", "dns"),
        ("Human action required: register the webhook", "warning", "webhook"),
        ("Run wrangler tail and verify the log", "info", "verification"),
        ("The cache config is not yet applied", "critical", "config"),
        ("Human action required: ask about the bug", "info", "bug"),
        ("Human action required: warm up the SMTP host", "info", "email_infra"),
        ("Human action required: tell support", "info", "other"),
    ],
)
def test_steps_are_found_and_sorted(text, priority, category):
    said = [text, "The naming could be better", "None", "It keeps a record of each order"]
    found = steps_in(Handoff(spec="A", sequence=1, role="", target="", outcome="", unresolved=said))
    assert found == [text]
    assert (action_for("A", text).priority, action_for("A", text).category) == (priority, category)


def test_the_fingerprint_is_the_orchestrators():
    expected = "sha256:" + hashlib.sha256(b"A-1:must run it from").hexdigest()[:16]
    assert fingerprint("A-1", "Must  run it #12 from Sequence 4") == expected


def test_steps_come_from_every_handoff_once(iwf, repo):
    secret = {"unresolvedIssues": ["Must set the MAIL secret #1"]}
    team(
        iwf,
        repo,
        5,
        planner=handoff("builder", status=secret),
        builder=handoff(
            "deployer",
            status={"unresolvedIssues": [{"issue": "Slow"}, "must set the mail  secret #2"]},
            deploymentInstructions={"noNewMigrations": False, "manualSteps": ["Tell sales", "n/a"]},
        ),
        deployer=handoff("human", action="Human action required: add the DNS record"),
    )
    spec = run(iwf, repo)
    assert "- Must set the MAIL secret" in iwf.task.show(spec.task).question.text
    assert [step.stale_since for step in iwf.client.ops.list(workspace=repo.path)] == [None] * 3
    rest(iwf, iwf.client.spec.approve(spec.key))
    steps = iwf.client.ops.list(workspace=repo.path)
    assert [(step.category, step.source_agent, bool(step.stale_since)) for step in steps] == [
        ("secret", "planner", True),
        ("migration", "builder", True),
        ("dns", "deployer", False),
        ("other", "builder", True),
    ]
    assert all(re.fullmatch(r"ops-\d{8}-00[1-4]", step.id) for step in steps)
    iwf.run("ops", "set", steps[0].id, "--status", "completed", cwd=repo.path)
    assert len(iwf.client.ops.list(workspace=repo.path)) == 3
    written = json.loads(repo.read(FILE))
    assert written["version"] == "1.0" and written["actions"][0]["resolved_by"] == "human"


def test_an_existing_file_is_taken_over_and_its_edits_count(iwf, repo):
    old = {"id": "ops-20260501-001", "spec_id": "A-1", "title": "Add DNS", "status": "pending"}
    repo.write({FILE: "\ufeff" + json.dumps({"version": "1.0", "actions": [old | {"x": 1}]})})
    name = team(iwf, repo)
    added = iwf.client.ops.add("Rotate the key", workspace=name)
    assert iwf.client.ops.add("rotate the key", workspace=name) == added
    repo.write({FILE: repo.read(FILE).replace('"pending"', '"skipped"', 1)})
    # A change in iwf that meets an edit of the file loses neither.
    iwf.client.ops.set(added.id, workspace=name, status="completed")
    iwf.client.team.reconcile(workspace=name)
    steps = iwf.client.ops.list(workspace=name, all=True)
    assert {step.id: step.status for step in steps} == {old["id"]: "skipped", added.id: "completed"}
    repo.write({FILE: '{"actions": [{"id"'})
    iwf.client.team.reconcile(workspace=name)
    (aside,) = repo.path.glob(f"{FILE}.*.unreadable")
    assert aside.read_text() == '{"actions": [{"id"'
    assert len(json.loads(repo.read(FILE))["actions"]) == 2


def test_an_agent_takes_twenty_and_the_risky_ones_wait_for_approval(iwf, repo):
    first = "$(grep -o 'ops-[0-9-]*' {{promptFile}} | head -1)"
    report = f"{iwf.python} -m iwf ops report"
    name = team(iwf, repo, builder=f"{report} {first} completed --notes Done")
    texts = ["Must set a secret", *(f"Apply migration {n}" for n in range(21))]
    secret, migration, *_ = [iwf.client.ops.add(text, workspace=name) for text in texts]
    given = iwf.client.ops.resolve(workspace=name)
    assert len(given) == 20 and iwf.task.show(given[0].task).state == "draft"
    iwf.task.wait(given[1].task, timeout=90)

    def statuses():
        return {step.id: step.status for step in iwf.client.ops.list(workspace=name, all=True)}

    assert [*statuses().values()].count("pending") == 20
    assert (statuses()[secret.id], statuses()[migration.id]) == ("in_progress", "completed")
    assert iwf.client.team.show(workspace=name).ops_awaiting == [secret.id]
    with pytest.raises(Refusal, match="is not yours"):
        iwf.reviewed(repo, f"{report} {secret.id} completed")
    iwf.client.ops.approve(workspace=name)
    eventually(lambda: statuses()[secret.id] == "completed")
    with pytest.raises(Refusal, match="No pending step"):
        iwf.client.ops.resolve(workspace=name, filter="critical")


def test_a_step_that_is_skipped_before_the_approval_is_not_carried_out(iwf, repo):
    name = team(iwf, repo, builder="cat")
    kept, skipped = [iwf.client.ops.add(f"Add the {x} DNS record", workspace=name) for x in "ab"]
    task = iwf.client.ops.resolve(workspace=name)[0].task
    iwf.client.ops.set(skipped.id, workspace=name, status="skipped")
    assert [step.id for step in iwf.client.ops.approve(workspace=name)] == [kept.id]
    assert kept.id in iwf.task.show(task).prompt and skipped.id not in iwf.task.show(task).prompt


def test_a_huge_file_is_refused_unread(tmp_path):
    with (file := tmp_path / "actions.json").open("wb") as opened:
        opened.truncate(10_000_000_000)
    with pytest.raises(Fault, match="50"):
        mirror.read(file)
