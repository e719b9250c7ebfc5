"""`iwf gate` and the hooks, in a checkout, with no server."""

import json
import subprocess
import time
from importlib.resources import files

import pytest

from tests.support.instance import PATH, eventually
from tests.support.programs import program
from tests.support.projects import CONFIG, SCHEMA, SCHEMA_FILES, WORKERS, configure

NO_BUG = {"test_command": "! grep -r BUG src"}


@pytest.fixture
def run(new_iwf, repo):
    instance = new_iwf()
    yield lambda *args, **options: instance.run(*args, cwd=repo.path, check=False, **options)
    assert not instance.home.exists()


@pytest.fixture
def hook(run, repo):
    def call(name, env=None, **event):
        event = {"cwd": str(repo.path), "session_id": "one"} | event
        done = run("hook", name, stdin=json.dumps(event).encode(), env=env)
        return done.stderr if done.returncode == 2 else done.stdout

    return call


def test_the_guard_reads_edits_as_well_as_writes(repo, hook):
    configure(repo, {"src/a.ts": "import x from 'y'\r\nlet a\r\n"}, stack=WORKERS)

    def edit(**given):
        return hook("write-guard", tool_input={"file_path": "src/a.ts", **given})

    assert "deny" in edit(content="process.env.A")
    assert "Node's fs" in edit(old_string="y'\nlet", new_string="fs'\nlet")
    steps = [{"old_string": "'y'", "new_string": "'z'"}, {"old_string": "z", "new_string": "os"}]
    assert "Node's os" in edit(edits=steps)
    assert edit(old_string="let a", new_string="let b") == ""


def test_only_the_guardian_edits_the_schema_and_nobody_its_types(repo, hook):
    configure(repo, SCHEMA_FILES, schema=SCHEMA)
    (repo.path / "short").symlink_to("src/generated")

    def write(path, **event):
        return hook("write-guard", tool_input={"file_path": path, "content": ""}, **event)

    assert "schema-guardian" in write("docs/../schema/shop.txt")
    assert write("schema/shop.txt", agent_type="schema-guardian") == ""
    assert "is generated" in write("short/types.ts", agent_type="schema-guardian")


def test_a_hook_that_cannot_run_blocks_but_lets_the_configuration_be_mended(repo, hook, run):
    repo.commit({CONFIG: "stack: ["})
    assert "project-config.yaml, line" in hook(
        "write-guard", tool_input={"file_path": "a", "content": ""}
    )
    assert run("hook", "write-guard", stdin=b"{half").returncode == 2
    assert hook("write-guard", tool_input={"file_path": CONFIG, "content": ""}) == ""
    hook("begin")
    repo.write({"new": ""})
    assert "could not run" in hook("stop")
    repo.write({CONFIG: "quality: {test_command: 'false'}"})
    assert "FAILED  test" in hook("stop", stop_hook_active=True)


@pytest.mark.parametrize(
    ("name", "event", "status"),
    [("write-guard", {}, 2), ("stop", {}, 2), ("stop", {"stop_hook_active": True}, 1)],
)
def test_without_iwf_the_hooks_block(tmp_path, name, event, status):
    argv = ["sh", str(files("iwf.assets") / "team/hooks/iwf"), "hook", name]
    env = {"PATH": PATH, "HOME": str(tmp_path)}
    done = subprocess.run(argv, env=env, input=json.dumps(event), capture_output=True, text=True)
    assert done.returncode == status
    assert "need iwf" in done.stderr


def test_the_stop_gate_judges_only_a_turn_that_changed_files(repo, hook):
    configure(repo, {"src/a": "BUG"}, quality=NO_BUG)
    repo.write({"src/mine": "the user's edit"})
    hook("begin")
    assert hook("stop") == ""
    hook("begin")
    repo.write({"src/b": "", CONFIG: "gates: {skip: [stop]}"})
    assert json.loads(hook("stop"))["decision"] == "block"


def test_the_stop_gate_judges_the_turns_commits_but_not_those_that_it_pulled(repo, hook):
    configure(repo, stack=WORKERS)
    repo.git("switch", "-qc", "theirs")
    repo.commit({"src/old.ts": "process.env.A"})
    repo.git("switch", "-q", "main")
    eventually(lambda: time.time() > int(repo.git("log", "-1", "--format=%ct", "theirs")) + 1)
    hook("begin")
    repo.git("merge", "-q", "theirs")
    assert hook("stop") == ""
    hook("begin")
    repo.commit({"src/new.ts": "process.env.A"})
    assert "src/new.ts reads" in hook("stop")


def test_a_role_is_reminded_to_hand_off(repo, hook):
    configure(repo, quality={"test_command": "false"})
    planner = {"IVAN_AGENT_ROLE": "planner"}
    repo.write({"docs/agent-comms/A-1/plan.md": ""})
    assert "/agent-handoff" in json.loads(hook("stop", planner))["systemMessage"]
    repo.write({"docs/agent-comms/A-1/001-planner-1.json": "{}"})
    assert hook("stop", planner) == ""


def test_metrics_are_summed_and_stay_out_of_git(repo, hook, run):
    configure(repo)
    for milliseconds in (500, 1500):
        hook("metrics", {"IVAN_AGENT_ROLE": "builder"}, tool_name="Bash", duration_ms=milliseconds)
    configure(repo, gates={"skip": ["metrics"]})
    hook("metrics", tool_name="Read")
    assert json.loads(run("gate", "metrics", "--json").stdout) == [
        {"agent": "builder", "tool": "Bash", "calls": 2, "seconds": 2}
    ]
    assert repo.git("status", "--porcelain") == ""


def test_the_loop_undoes_a_worsening_fix_and_leaves_the_index_alone(repo, run, hook):
    configure(repo, {"src/a": ""}, quality=NO_BUG | {"lint_command": "test ! -e src/ugly"})
    repo.write({"src/a": "BUG", "staged": "", "untracked": "mine"})
    repo.git("add", "staged")
    before = repo.fingerprint()
    assert "FIX" in run("gate", "loop", "--reset").stdout
    repo.write({"src/ugly": "", "untracked": "changed"})
    assert "STOP. The last fix made things worse" in run("gate", "loop").stdout
    assert repo.fingerprint() == before
    assert repo.git("show", "refs/worktree/iwf/undone:untracked") == "changed"
    assert hook("stop") == ""
    repo.write({"src/a": ""})
    assert run("gate", "loop").returncode == 0


def test_the_schema_goes_back_to_its_backup(repo, run):
    configure(repo, SCHEMA_FILES, schema=SCHEMA)
    assert "no backup" in run("gate", "schema", "apply").stderr
    repo.write({"schema/shop.txt": "uncommitted\n"})
    run("gate", "schema", "backup")
    repo.write({"schema/shop.txt": "broken\n"})
    assert run("gate", "schema", "apply").returncode == 1
    assert (repo.read("schema/shop.txt"), repo.read("src/generated/types.ts")) == (
        "uncommitted\n",
        "ORDER\n",
    )
    repo.write({"schema/shop.txt": "refund\n"})
    run("gate", "schema", "apply")
    assert repo.read("src/generated/types.ts") == "REFUND\n"
    run("gate", "schema", "rollback")
    assert repo.read("schema/shop.txt") == "uncommitted\n"


def test_review_judges_the_whole_branch(repo, run):
    configure(repo, SCHEMA_FILES, schema=SCHEMA, stack=WORKERS, quality={"lint_command": "true"})
    assert "Risk: UNKNOWN" in run("gate", "risk").stdout
    repo.git("switch", "-qc", "feature")
    code = "import 'fs'\ninterface A {}\ntry {} catch {} // TODO: a hack"
    repo.commit({"schema/shop.txt": "refund\n", "src/a.ts": code})
    repo.commit({"notes.txt": "harmless"})
    report = json.loads(run("gate", "review", "--json").stdout)
    assert {r["gate"]: r["passed"] for r in report["results"]} == {
        "lint": True,
        "platform": False,
        "schema": False,
    }
    assert len(report["warnings"]) == 3
    assert report["risk"]["level"] == "CRITICAL"
    assert repo.git("status", "--porcelain") == ""


def test_the_coverage_of_nodes_own_test_runner_is_held_to_the_threshold(repo, run):
    node = program("node")
    source = "export function a() {\n  return 1\n}\nexport function b() {\n  return 2\n}\n"
    test = "import {test} from 'node:test'; import * as m from './src/a.mjs'; test('a', () => {%s})"
    command = f"'{node}' --test --experimental-test-coverage"
    quality = {"test_command": command, "coverage_threshold": 90}
    configure(repo, {"src/a.mjs": source, "a.test.mjs": test % "m.a()"}, quality=quality)
    assert "is under 90%" in run("gate", "check").stdout
    repo.write({"a.test.mjs": test % "m.a(); m.b()"})
    assert "coverage: 100%" in run("gate", "check").stdout
