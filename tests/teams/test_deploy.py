"""The deploy gate, what follows a deploy, and what survives a kill."""

import json
from pathlib import Path

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually
from tests.support.local_http import serving
from tests.support.projects import bitwarden
from tests.support.teams import HANDOFFS, handoff, rest, route, run, team

SAFE = {"noNewMigrations": True, "noNewSecrets": True, "noNewWranglerVars": True}
CLAIMS = handoff("deployer", deploymentInstructions=SAFE)


def deploying(iwf, repo, log, **scripts):
    deployer = f"echo $IWF_SPEC >> {log}; {handoff('human')}"
    return team(iwf, repo, 5, **{"tester": CLAIMS, "deployer": deployer} | scripts)


def test_no_claim_import_directive_or_restart_opens_the_gate(own_iwf, repo, tmp_path):
    iwf, log, posts = own_iwf, tmp_path / "deploys", []

    def answer(path, _, body):
        posts.extend([json.loads(body)] if path == "/hook" else [])
        return 404 if path == "/sick" else 200, b""

    name = deploying(iwf, repo, log)
    with serving(answer) as url:
        variables = (
            f"IWO_AUTO_DEPLOY_ALL=true\r\nIWO_WEBHOOK_URL={url}/hook\r\nIWO_AUTO_CONTINUE=1\r\n"
        )
        repo.write({".env": f"\ufeff{variables}IWO_HEALTH_CHECK_URLS={url}/well,{url}/sick\r\n"})
        env = {"IWO_AUTO_APPROVE_SAFE_DEPLOYS": "true", "IWO_AUTO_CONTINUE": "false"}
        said = iwf.run("team", "import", cwd=repo.path, env=env).stdout
        assert said.count("deploys wait for you") == 2 and "Auto-continue is off" in said
        spec = run(iwf, repo)
        assert (spec.state, spec.needs) == ("waiting", "deploy")
        gate = eventually(lambda: [post for post in posts if post["event"] == "waiting"])[0]
        assert gate["active_specs"] == ["A-1"] and "Deploy A-1" in gate["text"]
        assert "A-1.txt" in iwf.run("task", "diff", spec.task).stdout

        iwf.client.team.set(workspace=name, auto_deploy="always")
        iwf.restart()
        with pytest.raises(Refusal, match="waits at the deploy gate"):
            iwf.client.team.directive('{"directive": "resume", "specId": "A-1"}', workspace=name)
        with pytest.raises(Refusal, match="that deploy gate"):
            iwf.client.spec.approve("A-1", task="another")
        iwf.client.team.reconcile(workspace=name)
        assert rest(iwf, spec).task == spec.task and not log.exists()

        iwf.run("spec", "approve", "A-1", "--note", "Go")
        assert rest(iwf, spec).turns[-2].decision == "Approved: Go"
        iwf.restart()
        health = eventually(lambda: iwf.client.spec.show("A-1").health)
        assert [each.problem for each in health] == [None, "answered 404"]
        assert eventually(lambda: [p for p in posts if "Unhealthy" in p["text"]])[0]["critical"]
    assert log.read_text() == "A-1\n"


def test_a_committed_env_file_chooses_nothing(iwf, repo):
    repo.commit({".env": "IWO_AUTO_CONTINUE=true\n"})
    assert "is committed" in iwf.run("team", "import", cwd=repo.path).stdout
    assert not iwf.client.team.show(workspace=repo.path).auto_continue


@pytest.mark.parametrize(
    ("rule", "scripts", "reason"),
    [
        ("safe", {}, None),
        ("always", {"tester": handoff("deployer")}, None),
        ("safe", {"tester": handoff("deployer")}, "does not rule out"),
        ("safe", {"builder": f"touch 01.sql; {handoff('reviewer')}"}, "It changes 01.sql"),
        ("always", {"builder": f"touch a.py; {CLAIMS}"}, "reviewer and the tester did not pass"),
        ("always", {"reviewer": handoff("tester", "denied")}, "The reviewer did not pass"),
    ],
)
def test_a_rule_opens_the_gate_only_by_what_iwf_has_seen(
    iwf, repo, tmp_path, rule, scripts, reason
):
    log = tmp_path / "deploys"
    iwf.client.team.set(workspace=deploying(iwf, repo, log, **scripts), auto_deploy=rule)
    spec = run(iwf, repo)
    assert log.exists() is (reason is None)
    assert reason in spec.reason if reason else rule in spec.turns[-1].decision


def test_a_rejected_deploy_goes_to_the_builder_or_to_review(iwf, repo, tmp_path):
    deploying(iwf, repo, tmp_path / "deploys", builder=f"date >> a.py; {CLAIMS}")
    spec = run(iwf, repo)
    with pytest.raises(Refusal, match="This is a deploy gate"):
        iwf.task.answer(spec.task, "maybe")
    iwf.task.answer(spec.task, "reject: Not on a Friday")
    spec = rest(iwf, spec)
    assert route(spec) == ["planner", "builder", "gate", "builder", "gate"]
    assert "Not on a Friday" in iwf.task.show(spec.turns[3].task).prompt
    iwf.client.spec.reject(spec.key)
    assert rest(iwf, spec).state == "review"
    assert iwf.client.spec.resume(spec.key).needs == "deploy"
    assert not (tmp_path / "deploys").exists()


@pytest.mark.parametrize("end", ["exit 1", "true"], ids=["crash", "no handoff"])
def test_a_deploy_that_breaks_off_is_not_repeated_unasked(iwf, repo, tmp_path, end):
    log = tmp_path / "deploys"
    deploying(iwf, repo, log, planner=CLAIMS, deployer=f"echo >> {log}; {end}")
    spec = rest(iwf, iwf.client.spec.approve(run(iwf, repo).key))
    with pytest.raises(Refusal, match="No directive takes up a deploy"):
        iwf.client.team.directive('{"directive": "resume", "specId": "a-1"}', workspace=repo.path)
    assert (spec.needs, log.read_text()) == ("resume", "\n")


def test_code_that_came_by_no_roles_turn_counts_at_the_gate(iwf, repo, tmp_path):
    name = deploying(iwf, repo, tmp_path / "deploys")
    spec = rest(iwf, iwf.client.spec.reject(run(iwf, repo).key))
    Path(iwf.task.show(spec.result).worktree, "02.sql").touch()
    iwf.task.finish(spec.result)
    iwf.client.team.set(workspace=name, auto_deploy="safe")
    spec = rest(iwf, iwf.client.spec.resume(spec.key, role="reviewer"))
    assert (spec.needs, spec.reason) == ("deploy", "It changes 02.sql.")


def test_code_that_a_role_merges_in_has_not_been_reviewed(iwf, repo, tmp_path):
    moved = f"(cd '{repo.path}' && touch new.py && git add new.py && git commit -qm New)"
    tester = f"{moved}; git merge -q --no-edit main; {CLAIMS}"
    name = deploying(iwf, repo, tmp_path / "deploys", tester=tester)
    iwf.client.team.set(workspace=name, auto_deploy="always")
    assert run(iwf, repo).needs == "deploy"


def test_only_an_approved_deploy_gets_the_projects_credentials(new_iwf, repo, tmp_path):
    iwf, log = (
        new_iwf(IWF_BW_BIN=bitwarden(tmp_path, "host", "db"), HOST="ambient"),
        tmp_path / "log",
    )
    config = """credentials:
  - {bitwarden_entry: host, env_vars: [{name: HOST}]}
  - {bitwarden_entry: db, env_vars: [{name: DB}], roles: [tester]}"""
    note = f'echo "$IWF_ROLE:$HOST:$DB" >> {log}'
    manual = {"manualSteps": ["Run the migration, and deploy"]}
    name = team(
        iwf.start(),
        repo,
        5,
        config,
        builder=f"{note}; {handoff('tester', deploymentInstructions=manual)}",
        tester=f"{note}; {CLAIMS}",
        deployer=f"{note}; {handoff('human')}",
    )
    assert "only the deployer will get HOST" in iwf.run("team", "update", cwd=repo.path).stdout
    rest(iwf, iwf.client.spec.approve(run(iwf, repo).key))
    assert log.read_text().replace("secret-of-the-", "").split() == [
        "builder::",
        "tester::db",
        "deployer:host:db",
    ]
    (step,) = iwf.client.ops.resolve(workspace=name)
    assert (step.category, iwf.task.show(step.task).state) == ("migration", "draft")


def test_a_team_that_deploys_nothing_gets_the_projects_credentials(new_iwf, repo, tmp_path):
    iwf = new_iwf(IWF_BW_BIN=bitwarden(tmp_path, "db")).start()
    config = "credentials: [{bitwarden_entry: db, env_vars: [{name: DB}]}]"
    team(iwf, repo, config=config, planner=f"echo $DB > {tmp_path}/got; {handoff('none')}")
    run(iwf, repo)
    assert (tmp_path / "got").read_text() == "secret-of-the-db\n"


def test_a_handoff_written_while_no_server_ran_is_routed_once(own_iwf, repo, tmp_path):
    iwf, begun, go, log = own_iwf, tmp_path / "begun", tmp_path / "go", tmp_path / "log"
    planner = f"touch {begun}; until test -e {go}; do sleep 0.05; done; {handoff('builder')}"
    team(iwf, repo, planner=f"{planner}; rm {begun}", builder=f"echo >> {log}; {handoff('none')}")
    spec = iwf.client.spec.start("A-1", workspace=repo.path)
    eventually(begun.exists)
    iwf.kill()
    go.touch()
    eventually(lambda: not begun.exists())
    iwf.start().restart()
    assert route(rest(iwf, spec)) == ["planner", "builder"] and log.read_text() == "\n"
    assert [each.sequence for each in iwf.client.handoff.list()] == [1, 2]


def test_another_tools_spec_is_taken_up_at_its_latest_handoff(iwf, repo, tmp_path):
    for number, (role, target) in enumerate([("builder", "tester"), ("tester", "deployer")], 9):
        document = {
            "metadata": {
                "specId": "B-2",
                "agent": role,
                "timestamp": "2026-05-01",
                "sequence": number,
            },
            "status": {"outcome": "success"},
            "nextAgent": {"target": target, "action": "Go on"},
            "deploymentInstructions": SAFE,
        }
        repo.write({f"{HANDOFFS}/B-2/{number}-{role}.json": json.dumps(document)})
    name = deploying(iwf, repo, tmp_path / "deploys")
    iwf.client.team.set(workspace=name, auto_deploy="safe")
    assert iwf.json("spec", "resume", "B-2", cwd=repo.path)["needs"] == "deploy"
    iwf.client.agent.edit(f"builder of {name}", command=handoff("reviewer"))
    spec = rest(iwf, iwf.client.spec.reject("B-2", workspace=name, note="Look again"))
    assert "begun outside iwf" in spec.reason
    spec = rest(iwf, iwf.client.spec.approve("B-2", workspace=name))
    assert spec.turns[-1].handoff.sequence == 14


def test_auto_continue_takes_each_spec_file_and_stops(new_iwf, repo):
    iwf = new_iwf(IWF_CONTINUE_SECONDS="0.2").start()
    repo.write({f"specs/A-{n}-thing.md": f"# Thing {n}" for n in (1, 2, 10)})
    first = "$(sed -n 's/^- \\(A-[0-9]*\\):.*/\\1/p' {{promptFile}} | head -1)"
    pick = (
        f'test -n "$IWF_SPEC" || {{ IWF_SPEC={first}; IWF_HANDOFF={HANDOFFS}/$IWF_SPEC/p.json; }}'
    )
    name = team(iwf, repo, planner=f"{pick}; {handoff('builder')}", builder=handoff("human"))
    iwf.client.team.set(workspace=name, auto_continue=True)
    iwf.client.spec.start("A-1", workspace=name)
    eventually(lambda: [s.state for s in iwf.client.spec.list()] == ["review"] * 3, 90)
    eventually(lambda: not iwf.client.team.show(workspace=name).continues_at)
    assert [spec.title for spec in iwf.client.spec.list()] == ["Thing 10", "Thing 2", "Thing 1"]
    beat = eventually(lambda: list(repo.path.glob(f"{HANDOFFS}/.audit/heartbeat.json")))
    assert "active_specs" in json.loads(beat[0].read_text())


def test_a_base_that_no_command_can_take_is_refused(iwf, repo):
    with pytest.raises(Refusal, match="cannot be given to git"):
        iwf.client.spec.start("A-1", workspace=team(iwf, repo), base="a\0b")
