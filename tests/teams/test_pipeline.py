"""Specs from start to merge, with scripted roles."""

import json

import pytest

from iwf.errors import Refusal
from tests.support.guarded import with_fake_claude
from tests.support.instance import eventually
from tests.support.repo import Repo
from tests.support.teams import HANDOFFS, handoff, once, rest, route, run, team, told

REJECT = handoff(
    "builder", "failed", "Mend it", {"reviewFindings": {"blocking": ["app.py:1 leaks"]}}
)


def test_a_spec_goes_through_the_roles_and_merges(iwf, repo):
    repo.write({"specs/A-1-login.md": "# A-1: Log in by link\n\nSend a link.\n"})
    team(iwf, repo, reviewer=once(REJECT, handoff("tester", "approved")))
    spec = run(iwf, repo)
    assert (spec.state, spec.title, spec.unchecked) == ("review", "Log in by link", [])
    assert route(spec) == ["planner", "builder", "reviewer", "builder", "reviewer", "tester"]
    assert (spec.handoffs, spec.rejections) == (6, 1)
    assert [f.text for f in spec.turns[2].handoff.findings] == ["app.py:1 leaks"]
    assert spec.turns[1].handoff.files == ["A-1.txt"]
    again = iwf.task.show(spec.turns[3].task)
    assert (
        again.priority == 1 and "app.py:1 leaks" in again.prompt and "Send a link" in again.prompt
    )
    assert not (repo.path / "A-1.txt").exists()

    assert iwf.json("spec", "merge", spec.key)["state"] == "merged"
    assert repo.read("A-1.txt") == "2\n4\n"
    latest = json.loads(repo.read(f"{HANDOFFS}/A-1/LATEST.json"))["metadata"]
    assert (latest["agent"], latest["sequence"]) == ("tester", 6) and latest["received_at"]
    assert repo.git("status", "--porcelain") == ""
    eventually(
        lambda: repo.branches() == ["main"] or all("spare" in b for b in repo.branches()[1:])
    )


def kinds(turn):
    return [setback.kind for setback in turn.setbacks]


def in_inbox(iwf, spec):
    items = iwf.client.inbox.list(limit=10_000).items
    return [item.reason for item in items if item.task.spec == spec.key]


def test_each_role_is_kept_in_its_lane(iwf, repo):
    repo.commit({"src/app.py": "good\n", "tests/test_app.py": "pass\n"})
    strays = {
        "planner": "mkdir docs; echo plan > docs/plan.md; echo code > src/new.py",
        "builder": "echo 'gates: {skip: [stop]}' >> .claude/project-config.yaml; echo b > src/b.py",
        "reviewer": f"echo fixed > src/app.py; git commit -qam Fix; rm {HANDOFFS}/A-1/001-*",
        "tester": "git mv src/app.py tests/app.py; echo more > tests/test_new.py",
    }
    targets = ["builder", "reviewer", "tester", "human"]
    scripts = {
        role: f"{told('has undone', 'true', line)}; {handoff(target)}"
        for (role, line), target in zip(strays.items(), targets, strict=True)
    }
    team(iwf, repo, **scripts)
    before, spec = repo.tip(), run(iwf, repo)
    assert [kinds(turn) for turn in spec.turns] == [["lane"]] * 4
    text = spec.turns[2].setbacks[0].text
    assert "src/app.py" in text and "001-planner" in text
    assert repo.git("show", f"{text.rstrip('.').split()[-1]}:src/app.py") == "fixed"
    iwf.client.spec.merge(spec.key)
    changed = repo.git("diff", "--name-status", "--no-renames", before, "HEAD").splitlines()
    assert [line for line in changed if HANDOFFS not in line] == [
        "A\tdocs/plan.md",
        "A\tsrc/b.py",
        "A\ttests/app.py",
        "A\ttests/test_new.py",
    ]


def test_a_faulty_handoff_goes_back_three_times_and_then_to_a_person(iwf, repo, tmp_path):
    half = 'mkdir -p "${IWF_HANDOFF%/*}"; printf \'{"metadata": {"spe\' > "$IWF_HANDOFF"'
    count = f"echo >> {tmp_path}/tries"
    team(iwf, repo, planner=f"{count}; {told('Try harder', handoff('builder'), half)}")
    spec = run(iwf, repo)
    assert (spec.state, spec.needs, route(spec)) == ("waiting", "resume", ["planner"])
    assert "It is cut short" in spec.reason and in_inbox(iwf, spec) == ["failure"]
    assert (tmp_path / "tries").read_text() == "\n" * 4
    iwf.client.spec.resume(spec.key, note="Try harder")
    assert rest(iwf, spec).state == "review"


def test_handoffs_that_are_absent_misaddressed_or_repeated_are_named(iwf, repo):
    copy = f'cp {HANDOFFS}/A-1/002-* "$IWF_HANDOFF"'
    team(
        iwf,
        repo,
        planner=told("There is no new handoff", handoff("builder"), "true"),
        builder=once(handoff("reviewer"), told("It repeats", handoff("tester"), copy)),
        reviewer=told("none of: planner", REJECT, handoff("deployer")),
        tester=told("you are the tester", handoff("none"), f"IWF_ROLE=reviewer; {handoff('none')}"),
    )
    spec = run(iwf, repo)
    assert spec.state == "review" and spec.unchecked == ["reviewer"]
    assert [kinds(turn) for turn in spec.turns] == [["handoff"], [], *[["handoff"]] * 3]


def test_manual_shapes_ignored_folders_and_the_tool_all_route(iwf, repo):
    def write(name, **document):
        return f"mkdir -p {HANDOFFS}/A-1; echo '{json.dumps(document)}' > {HANDOFFS}/A-1/{name}"

    nested = {"task_id": "A-1", "from_agent": "Planner", "to_agent": "builder", "status": "ready"}
    status = write("status.json", task_id="A-1", current_agent="reviewer", status="complete")
    submit = f"{iwf.python} -m iwf handoff submit - < /dev/fd/3"
    repo.commit({".gitignore": "kept-out.json\n"})
    team(
        iwf,
        repo,
        planner=f"{write('plan.json', handoff=nested, summary='Small')}; {status}",
        builder=write("kept-out.json", task_id="A-1", created_by="builder", status="complete"),
        reviewer=write("status.json", task_id="A-1", current_agent="tester", status="approved"),
        tester=f'{handoff("human")}; exec 3< "$IWF_HANDOFF"; rm "$IWF_HANDOFF"; {submit}',
    )
    spec = run(iwf, repo)
    assert [(turn.handoff.target, kinds(turn)) for turn in spec.turns] == [
        (target, []) for target in ("builder", "reviewer", "tester", "human")
    ]
    assert spec.turns[0].handoff.summary == "Small"


def test_the_fifth_rejection_halts_and_a_person_resumes_it(iwf, repo):
    reviewer = told("Let it pass", handoff("human"), REJECT)
    team(iwf, repo, planner=handoff("reviewer"), builder=handoff("reviewer"), reviewer=reviewer)
    spec = run(iwf, repo)
    assert (spec.state, spec.rejections, route(spec)[-2:]) == ("halted", 5, ["reviewer", "halt"])
    assert "reviewer has sent it back to the builder 5 times" in spec.reason
    assert in_inbox(iwf, spec) == ["approval"]
    with pytest.raises(Refusal, match="no 'boss'"):
        iwf.client.spec.resume(spec.key, role="boss")
    iwf.task.answer(spec.task, "Resume: Use a lock")
    again = eventually(lambda: iwf.client.spec.show(spec.key).turns[len(spec.turns) :])[0]
    assert again.role == "builder" and "Use a lock" in iwf.task.show(again.task).prompt
    assert iwf.client.spec.cancel(spec.key).state == "cancelled"
    iwf.client.spec.resume(spec.key, role="reviewer", note="Let it pass")
    assert rest(iwf, spec).state == "review"


def test_a_stall_is_tried_three_times_and_then_escalated(iwf, repo, tmp_path):
    tries = tmp_path / "tries"
    silent = f"echo >> {tries}; test $(wc -l < {tries}) = 1 && exec sleep 600; exit 3"
    name = team(iwf, repo, builder=silent)
    spec = iwf.client.spec.start("A-1", workspace=name)
    eventually(tries.exists)
    iwf.task.limit(iwf.client.spec.show(spec.key).task, max_silence=0.01)
    spec = rest(iwf, spec)
    assert (spec.needs, kinds(spec.turns[1])) == ("resume", ["stall"] * 3)
    assert "silence limit" in spec.turns[1].setbacks[0].text and "code 3" in spec.reason
    assert tries.read_text() == "\n" * 4 and in_inbox(iwf, spec) == ["failure"]


def test_a_turn_that_a_person_stops_is_no_stall(iwf, repo, tmp_path):
    team(iwf, repo, planner=f"touch {tmp_path}/begun; exec sleep 600")
    spec = iwf.client.spec.start("A-1", workspace=repo.path)
    eventually((tmp_path / "begun").exists)
    iwf.task.abort(spec.task)
    spec = rest(iwf, spec)
    assert (spec.needs, kinds(spec.turns[0])) == ("resume", [])
    iwf.task.discard(spec.task)
    assert iwf.client.spec.show(spec.key).state == "cancelled"


def test_a_paused_team_starts_nothing_and_then_takes_rejections_first(iwf, repo, tmp_path):
    log, held, go = tmp_path / "log", tmp_path / "held", tmp_path / "go"
    wait = f"echo >> {held}; until test -e {go}; do sleep 0.05; done"
    new = f"{wait}; {handoff('builder')}"
    planner = f"if test $IWF_SPEC = new; then {new}; else {handoff('reviewer')}; fi"
    name = team(
        iwf,
        repo,
        planner=planner,
        reviewer=f"{wait}; sleep 0.5; {REJECT}",
        builder=f"echo $IWF_SPEC >> {log}; {handoff('none')}",
    )
    iwf.client.agent.edit(f"builder of {name}", concurrency=1)
    specs = [iwf.client.spec.start(spec_id, workspace=name) for spec_id in ("new", "rejected")]
    eventually(lambda: held.exists() and held.read_text() == "\n\n")
    iwf.client.team.pause(workspace=name)
    go.touch()
    eventually(lambda: len(iwf.client.team.show(workspace=name).members[1].queued) == 2)
    assert "paused" in iwf.client.spec.show(specs[0].key).reason and not log.exists()
    iwf.client.team.unpause(workspace=name)
    assert [rest(iwf, spec).state for spec in specs] == ["review"] * 2
    assert log.read_text().split() == ["rejected", "new"]


def test_the_gates_hold_the_builder_but_not_a_tester_who_rejects(iwf, repo):
    mend = told("gates failed", "rm broken", once("touch broken", "rm tests/red"))
    red = f"mkdir tests; touch tests/red; {handoff('builder', 'failed')}"
    team(
        iwf,
        repo,
        config="quality:\n  test_command: test ! -e broken -a ! -e tests/red\n",
        builder=f"{mend}; {handoff('tester')}",
        tester=once(red, handoff("human")),
    )
    spec = run(iwf, repo)
    assert [kinds(turn) for turn in spec.turns] == [[], ["gate"], [], [], []]
    assert spec.state == "review" and "test ! -e broken" in spec.turns[1].setbacks[0].text


def test_a_project_overrides_a_role_and_adds_one(iwf, repo):
    audit = "---\r\nafter: builder\r\nwrites: [audits]\r\n---\r\nLook for holes.\r\n"
    repo.write({".claude/roles/security.md": f"\ufeff{audit}", ".claude/roles/tester.md": "Fuzz."})
    security = f"mkdir -p audits; echo ok > audits/a.py; {handoff('tester')}"
    team(iwf, repo, builder=handoff("security"), security=security)
    spec = run(iwf, repo)
    assert spec.roles == ["planner", "builder", "security", "reviewer", "tester"]
    assert [kinds(turn) for turn in spec.turns] == [[]] * 4
    prompts = [iwf.task.show(turn.task).prompt for turn in spec.turns[2:]]
    assert prompts[0].startswith("Look for holes.") and prompts[1].startswith("Fuzz.")


def test_work_in_review_goes_back_to_the_team(iwf, repo):
    team(iwf, repo)
    first = run(iwf, repo)
    with pytest.raises(Refusal, match="already under way"):
        iwf.client.spec.start("a-1", workspace=repo.path)
    iwf.client.spec.resume(first.key, role="builder", note="One more line")
    assert rest(iwf, first).result != first.result
    assert iwf.task.show(first.result).state == "discarded"
    iwf.client.spec.merge(first.key, squash=True)
    assert repo.read("A-1.txt") == "2\n5\n"
    assert route(run(iwf, repo)) == ["planner", "builder", "reviewer", "tester"]


def test_an_agent_has_no_power_over_its_team(iwf, repo, tmp_path):
    cli, said = f"{iwf.python} -m iwf", tmp_path / "said"
    folder = f"{HANDOFFS}/.directives"
    tries = (
        f"{cli} team set --auto-deploy always 2>> {said}; {cli} spec show $IWF_SPEC >> {said}; "
        f"""mkdir -p {folder}; echo '{{"directive": "pause"}}' > {folder}/a.json; """
        f"git add -f {folder}"
    )
    name = team(iwf, repo, builder=f"{told('has undone', 'true', tries)}; {handoff('human')}")
    spec = run(iwf, repo)
    assert "An agent may not use team.set" in said.read_text() and "planner" in said.read_text()
    assert ".directives/a.json" in spec.turns[1].setbacks[0].text
    iwf.client.spec.merge(spec.key)
    settings = iwf.client.team.show(workspace=name)
    assert (settings.paused, settings.auto_deploy) == (False, "ask")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"spec": "../up"}, "cannot be a spec's id"),
        ({"spec": "A-1", "file": "../outside.md"}, "outside the repository"),
        ({"spec": "A-1", "file": "absent.md"}, "There is no file"),
        ({"spec": "A-1", "base": "nowhere"}, "no local branch"),
    ],
)
def test_a_spec_that_cannot_start_is_refused(iwf, repo, fields, words):
    team(iwf, repo)
    with pytest.raises(Refusal, match=words):
        iwf.client.spec.start(workspace=repo.path, **fields)
    assert iwf.client.spec.list(workspace=repo.path) == []


def test_what_running_tests_leaves_behind_is_dropped_without_a_round(iwf, repo):
    litter = "mkdir __pycache__; touch __pycache__/a.pyc .coverage"
    team(iwf, repo, planner=handoff("reviewer"), reviewer=f"{litter}; {handoff('human')}")
    spec = run(iwf, repo)
    assert [kinds(turn) for turn in spec.turns] == [[], []]
    assert all(file.path.startswith(HANDOFFS) for file in iwf.task.diff(spec.result).files)


def test_a_turn_that_has_not_begun_cannot_be_lost(iwf, repo):
    name = team(iwf, repo, planner=handoff("none"))
    iwf.client.team.pause(workspace=name)
    spec = iwf.client.spec.start("A-1", workspace=name)
    with pytest.raises(Refusal, match="Cancel the spec instead"):
        iwf.task.delete(spec.task)
    iwf.task.abort(spec.task)
    assert rest(iwf, spec).needs == "resume"
    iwf.client.spec.resume(spec.key)
    iwf.client.team.set(workspace=name, auto_deploy="always")
    iwf.client.team.unpause(workspace=name)
    assert rest(iwf, spec).state == "review"
    iwf.client.spec.cancel(spec.key)

    iwf.client.workspace.remove(name)
    assert iwf.client.workspace.add(repo.path).name == name
    assert iwf.client.team.show(workspace=name).auto_deploy == "ask"
    assert iwf.client.spec.list(workspace=name) == []


def test_the_demo_agent_plays_a_team_that_needs_no_set_up(own_iwf, repo):
    repo.commit({"specs/D-1.md": "# Gift cards"})
    own_iwf.client.workspace.add(repo.path, runtime="demo")
    spec = rest(own_iwf, own_iwf.client.spec.next(workspace=repo.path))
    assert (spec.id, spec.state, spec.rejections) == ("D-1", "review", 1)
    names = [agent.name for agent in own_iwf.client.agent.list()]
    assert names == ["Builder", "Planner", "Reviewer", "Tester"]


def test_a_planner_that_picks_leaves_other_specs_handoffs_alone(iwf, repo):
    pick = f"IWF_SPEC=B-1; IWF_HANDOFF={HANDOFFS}/B-1/p.json"
    forge = told("has undone", "true", f"echo '{{}}' > {HANDOFFS}/A-1/notes.md")
    planner = f'test -n "$IWF_SPEC" || {{ {pick}; {forge}; }}; {handoff("builder")}'
    team(iwf, repo, planner=planner, builder=handoff("human"))
    iwf.client.spec.merge(run(iwf, repo).key)
    spec = rest(iwf, iwf.client.spec.next(workspace=repo.path))
    assert (spec.id, kinds(spec.turns[0])) == ("B-1", ["lane"])


def test_an_agents_question_cannot_pass_for_a_gate(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "ls"}}
    ask = f"emit(type='control_request', request_id='spec:1', request={request}); time.sleep(600)"
    repo.commit({".claude/roles/planner.md": f"! {ask}"})
    spec = run(iwf, repo)
    with pytest.raises(Refusal, match="not the spec's own"):
        iwf.task.answer(spec.task, "allow")
    assert route(iwf.client.spec.show(spec.key)) == ["planner"]


def test_a_pick_that_is_taken_while_its_gates_run_goes_back(iwf, repo, tmp_path):
    checked, go = tmp_path / "checked", tmp_path / "go"
    lint = f"touch {checked}; until test -e {go}; do sleep 0.05; done"
    repo.commit({".claude/roles/planner.md": "---\nwrites: [a.py]\n---\nPick."})
    pick = told("B-1 is taken", "IWF_SPEC=B-2", "IWF_SPEC=${IWF_SPEC:-B-1}")
    planner = f"touch a.py; {pick}; IWF_HANDOFF={HANDOFFS}/p.json; {handoff('builder')}"
    config = f"quality: {{lint_command: '{lint}'}}"
    team(iwf, repo, config=config, planner=planner, builder=handoff("human"))
    picking = iwf.client.spec.next(workspace=repo.path)
    eventually(checked.exists)
    iwf.client.spec.start("B-1", workspace=repo.path)
    go.touch()
    assert rest(iwf, picking).id == "B-2"


def test_a_teams_permissions_hold_in_its_workspace_alone(own_iwf, repo, tmp_path):
    iwf, teams, other = own_iwf, own_iwf.client.team, Repo.create(tmp_path / "other")

    def first_turns(place, spec_id):
        teams.pause(workspace=place.path)
        return iwf.task.show(iwf.client.spec.start(spec_id, workspace=place.path).task).permissions

    teams.set(workspace=repo.path, permissions="auto")
    assert (first_turns(repo, "A-1"), first_turns(other, "A-1")) == ("auto", "edits")
    iwf.run("team", "set", "--permissions", "own", cwd=repo.path)
    assert first_turns(repo, "A-2") == "edits"
