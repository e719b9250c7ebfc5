"""A whole spec on the real Claude Code, with Codex as its reviewer, against the scripted model."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from iwf.api import events
from tests.support.instance import ROOT, Instance, eventually
from tests.support.programs import agent_environment
from tests.support.teams import handoff, once, rest, route

# The model plays the directives in its latest message. A failing test prints what mends it.
PYTHON = {
    "code": "src/shop.py",
    "wrong": "def total(a, b): return a - b",
    "right": "def total(a, b): return a + b",
    "test": "tests/test_shop.py",
    "checks": (
        "import runpy\n\n\ndef test_total():\n"
        "    total = runpy.run_path('src/shop.py')['total'](2, 3)\n"
        "    print('' if total == 5 else '\\n@run cp right.txt src/shop.py')\n"
        "    assert total == 5\n"
    ),
    "command": f"{sys.executable} -m pytest -q -p no:cacheprovider",
    "manifest": {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'},
}
NODE = {
    "code": "src/shop.js",
    "wrong": "export const total = (a, b) => a - b;",
    "right": "export const total = (a, b) => a + b;",
    "test": "tests/shop.test.js",
    "checks": (
        'import assert from "node:assert";\nimport test from "node:test";\n'
        'import { total } from "../src/shop.js";\n\ntest("total", () => {\n'
        '  if (total(2, 3) !== 5) console.log("\\n@run cp right.txt src/shop.js");\n'
        "  assert.equal(total(2, 3), 5);\n});\n"
    ),
    "command": f"{ROOT}/.tools/node/bin/node --test --test-reporter=spec",
    "manifest": {"package.json": '{"name": "shop", "type": "module"}\n'},
}


@pytest.fixture(scope="module")
def agents_iwf(tmp_path_factory, model_port):
    iwf = Instance(tmp_path_factory.mktemp("team"))
    for runtime in ("claude", "codex"):
        iwf.env |= agent_environment(runtime, iwf.folder, model_port)
    yield iwf.start()
    iwf.close()
    assert "Traceback" not in iwf.log, iwf.log


def scripts(project, deploy):
    plan = {
        "metadata": {"specId": "S-1", "agent": "planner", "timestamp": "2026-05-01", "sequence": 1},
        "status": {"outcome": "success"},
        "nextAgent": {"target": "builder", "action": "Add total"},
    }
    submit = "@tool mcp__iwf__handoff_submit"
    finding = {"reviewFindings": {"blocking": ["It says nothing of tax"]}}
    build = once(f"cp wrong.txt {project['code']}", "echo 'No tax' > src/TAX")
    review = once(handoff("builder", "failed", status=finding), handoff("tester", "approved"))
    manual = {"preDeploySteps": ["Must run the orders migration"]}
    return {
        "planner": [f"{submit} {json.dumps({'handoff': json.dumps(plan)})}"],
        "builder": ["@write src/generated/types.txt mine", f"@run {build}; {handoff('reviewer')}"],
        "reviewer": [f"@run {review}"],
        "tester": [
            "@write tests/cases.txt 2 3 5",
            f"@run {deploy}",
            f"@run {handoff('deployer', deploymentInstructions=manual)}",
        ],
        "deployer": [f"@run {deploy}", f"@run {handoff('docs')}"],
        "docs": ["@write docs/total.md It adds.", f"@run {handoff('human')}"],
    }


@pytest.mark.parametrize("project", [PYTHON, NODE], ids=["python", "node"])
def test_a_spec_passes_all_six_roles_and_merges(agents_iwf, repo, tmp_path, project):
    iwf, live = agents_iwf, tmp_path / "live"
    deploy = f"cp -r src {live}"
    repo.commit(
        {
            **project["manifest"],
            "src/README": "",
            "right.txt": project["right"],
            "wrong.txt": project["wrong"],
            project["test"]: project["checks"],
            "specs/S-1.md": "# Add up an order\n",
        }
    )
    options = ["--roles", 6, "--test", project["command"], "--deploy", deploy]
    iwf.run("team", "init", *options, "--lint", "", "--typecheck", "", "--yes", cwd=repo.path)
    config = yaml.safe_load(repo.read(".claude/project-config.yaml"))
    config["schema"] = {
        "enabled": True,
        "definitions": "schema",
        "generated_types": "src/generated",
    }
    roles = {f".claude/roles/{r}.md": "\n".join(s) for r, s in scripts(project, deploy).items()}
    repo.commit(roles | {".claude/project-config.yaml": yaml.safe_dump(config)})
    iwf.run("team", "update", "--commit", "--yes", cwd=repo.path)
    iwf.client.workspace.add(repo.path, setup="")  # there is nothing to install
    iwf.run("agent", "edit", "Reviewer", "--runtime", "codex")
    iwf.run("team", "set", "--permissions", "auto", cwd=repo.path)
    iwf.run("spec", "start", "S-1", cwd=repo.path)

    spec = rest(iwf, iwf.client.spec.show("S-1", workspace=repo.path))
    assert (spec.role, spec.needs) == ("tester", "answer"), spec.reason
    assert "cp -r src" in spec.reason
    iwf.task.answer(spec.task, "deny")
    spec = rest(iwf, spec)
    assert route(spec) == ["planner", *["builder", "reviewer"] * 2, "tester", "gate"]
    planner, builder, reviewer = (iwf.task.show(turn.task) for turn in spec.turns[:3])
    assert [task.runtime for task in (planner, builder, reviewer)] == ["claude", "claude", "codex"]
    assert any("is generated" in result.text for result in iwf.events(builder, events.ToolResult))
    assert [(each.kind, each.text[:5]) for each in spec.turns[1].setbacks] == [("gate", "test:")]
    assert spec.rejections == 1 and spec.cost_usd > planner.cost_usd > 0
    (step,) = iwf.client.ops.list(workspace=repo.path)
    assert (step.category, step.priority) == ("migration", "critical")

    iwf.restart()
    assert rest(iwf, spec).needs == "deploy" and not live.exists()
    iwf.run("spec", "approve", "S-1", cwd=repo.path)
    assert route(rest(iwf, spec))[-2:] == ["deployer", "docs"]
    assert (live / "TAX").exists()
    result = rest(iwf, spec).result
    assert eventually(lambda: iwf.task.show(result).risk) != "CRITICAL"
    iwf.run("spec", "merge", "S-1", cwd=repo.path)
    assert (repo.read(project["code"]), repo.read("docs/total.md")) == (
        project["right"],
        "It adds.\n",
    )
    assert not (repo.path / "src/generated").exists() and (repo.path / "tests/cases.txt").exists()


def test_a_spec_halts_at_its_budget(agents_iwf, repo):
    iwf = agents_iwf
    repo.commit({".claude/roles/planner.md": f"@run {handoff('builder')}"})
    iwf.client.team.set(workspace=repo.path, spec_budget=1e-6, permissions="auto")
    spec = rest(iwf, iwf.client.spec.start("S-2", workspace=repo.path))
    assert spec.needs == "resume" and route(spec)[-1] != "builder" and not spec.turns[0].setbacks
    assert "budget" in iwf.run("spec", "resume", spec.key, check=False).stderr


@pytest.mark.parametrize("runtime", ["codex", "gemini", "opencode", "pi"])
def test_only_the_deploy_command_asks_under_auto(new_iwf, model_port, repo, runtime):
    iwf = new_iwf(IWF_AGENT_TOOLS="off")
    iwf.env |= agent_environment(runtime, iwf.folder, model_port)
    repo.commit({".claude/roles/planner.md": "@run touch plan.md\n@run touch  live"})
    iwf.start().client.workspace.add(repo.path, runtime=runtime)
    iwf.client.team.init(workspace=repo.path, deploy="touch live", commit=True)
    iwf.client.team.set(workspace=repo.path, permissions="auto")
    spec = rest(iwf, iwf.client.spec.start("S-1", workspace=repo.path))
    assert spec.needs == "answer" and "live" in spec.reason
    worktree = Path(iwf.task.show(spec.task).worktree)
    assert (worktree / "plan.md").exists() and not (worktree / "live").exists()
