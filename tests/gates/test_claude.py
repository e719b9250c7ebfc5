"""The installed hooks, sub-agents and commands, in the real Claude Code."""

import json
import subprocess

import pytest

from iwf.api import events
from tests.support.instance import eventually
from tests.support.programs import agent_cli, claude_environment
from tests.support.projects import SCHEMA, SCHEMA_FILES, WORKERS, set_up

NO_BUG = {"test_command": "! grep -r BUG src"}
PROJECT = {"stack": WORKERS, "schema": SCHEMA, "quality": NO_BUG}


@pytest.fixture
def claude(new_iwf, model_port, repo):
    """Plain Claude Code in a project that was set up, after the server has stopped."""
    iwf = new_iwf().start()
    set_up(iwf, repo, SCHEMA_FILES, **PROJECT)
    iwf.run("stop")
    env = iwf.env | claude_environment(iwf.folder, model_port)

    def ask(prompt):
        options = [
            "-p",
            "--verbose",
            "--output-format=stream-json",
            "--permission-mode=acceptEdits",
        ]
        done = subprocess.run(
            [agent_cli("claude"), *options],
            input=prompt,
            env=env,
            cwd=repo.path,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    yield ask
    assert iwf.run("status", check=False).returncode == 1


def test_the_guard_blocks_a_write_and_an_edit(claude, repo):
    edit = {"file_path": f"{repo.path}/src/b.ts", "old_string": "1", "new_string": "process.env.B"}
    said = claude(
        "@write src/a.ts import fs from 'node:fs'\n@write src/b.ts let b = 1\n"
        f"@tool Edit {json.dumps(edit)}\n@say Done"
    )
    assert "imports Node's fs" in said
    assert "reads process.env" in said
    assert not (repo.path / "src/a.ts").exists()
    assert repo.read("src/b.ts").strip() == "let b = 1"
    (metrics,) = repo.path.glob(".claude/metrics/session-*.jsonl")
    (call,) = map(json.loads, metrics.read_text().splitlines())
    assert call["tool"] == "Write"
    assert call["duration_ms"] >= 0


def test_the_stop_gate_blocks_until_the_loop_gives_up(claude):
    said = claude("@write src/a.ts BUG\n@say Done")
    assert "gates failed, in round 9" in said
    assert "same way 10 times" in said


def test_claude_has_the_sub_agents_commands_and_rules(claude, repo):
    said = claude("/workflow-start A-1\n@find Begin the work on this spec: \\S+|# Cloudflare \\w+")
    start = next(e for e in map(json.loads, said.splitlines()) if e.get("subtype") == "init")
    for kind, offered in (("agents", "agents"), ("commands", "slash_commands")):
        assert {p.stem for p in repo.path.glob(f".claude/{kind}/*.md")} <= set(start[offered])
    result = json.loads(said.splitlines()[-1])["result"]
    assert "Begin the work on this spec: A-1" in result
    assert "# Cloudflare Workers" in result


def test_only_the_guardian_changes_the_schema_and_the_types_follow(claude, repo):
    assert "Have the schema-guardian" in claude("@write schema/new.txt x\n@say Done")
    assert not (repo.path / "schema/new.txt").exists()
    file = f"{repo.path}/schema/shop.txt"
    edit = {"file_path": file, "old_string": "order", "new_string": "refund"}
    script = f"@tool Read {json.dumps({'file_path': file})}\n@tool Edit {json.dumps(edit)}\n@say Ok"
    call = {"subagent_type": "schema-guardian", "description": "Refunds", "prompt": script}
    claude(f"@tool Agent {json.dumps(call | {'run_in_background': False})}\n@say Done")
    assert repo.read("src/generated/types.ts") == "REFUND\n"


def test_a_command_may_run_the_gates_unasked(claude, repo):
    said = claude("/ralph-loop now\n@run .claude/hooks/iwf gate loop --reset\n@say Done")
    assert "ok      test: ! grep" in said


def test_under_the_engine_commands_work_and_each_gate_runs_once(claude_iwf, repo, tmp_path):
    iwf, runs = claude_iwf, tmp_path / "runs"
    set_up(iwf, repo, stack=WORKERS, quality={"test_command": f"echo run >> '{runs}'"})
    task = iwf.add(repo, "@write src/a.ts process.env.A\n@write src/b.ts let b\n@say Done")
    iwf.wait(task, "idle")
    assert any("reads process.env" in e.text for e in iwf.events(task, events.ToolResult))
    offered = iwf.events(task, events.SlashCommands)[-1].commands
    assert {"ralph-loop", "agent-handoff"} <= {command.name for command in offered}

    iwf.task.send(task.id, "/workflow-status A-1\n@find none is named: \\S+")
    eventually(lambda: iwf.task.show(task.id).turns == 2)
    assert "none is named: A-1" in "".join(e.text for e in iwf.events(task, events.Text))

    assert iwf.task.finish(task.id).state == "awaiting_review"
    assert runs.read_text() == "run\n"
    (metrics,) = repo.path.glob(".claude/metrics/session-*.jsonl")
    calls = [json.loads(line) for line in metrics.read_text().splitlines()]
    assert [(call["tool"], call["task"]) for call in calls] == [("Write", task.id)] * 2
    assert [file.path for file in iwf.task.diff(task.id).files] == ["src/b.ts"]
