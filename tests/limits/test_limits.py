import sys

import pytest

from iwf.agents.prices import cost_of
from iwf.api.events import ToolCall, Usage
from iwf.errors import Refusal
from tests.support.guarded import notices, printed, processes_of, with_fake_claude
from tests.support.instance import eventually
from tests.support.programs import agent_environment
from tests.support.repo import Repo

PYTHON = f"{sys.executable} -I -S"


def hog(megabytes):
    return f"""{PYTHON} -c 'import time; held = b"x" * {megabytes}_000_000; time.sleep(600)'"""


def test_a_memory_hog_with_children_is_stopped_and_its_work_kept(iwf, repo):
    neighbour = iwf.add(repo, command=hog(60), max_memory=150)
    children = f"{hog(60)} & (env -i {hog(60)} & wait) & ({hog(60)} &)"
    task = iwf.add(repo, command=f"echo kept > work; {children}; wait", max_memory=150)
    task = iwf.wait(task, "failed")
    assert "memory limit of 150 MB" in task.error and "memory limit" in notices(iwf, task)[0]
    assert not processes_of(task) and task.files_changed == 1
    assert iwf.task.show(neighbour.id).state == "running"
    iwf.task.limit(neighbour.id, max_memory=30)
    iwf.wait(neighbour, "failed")


def test_pages_that_processes_share_count_once(iwf, repo):
    code = 'import os, time; held = b"x" * 80_000_000; os.fork(); os.fork(); time.sleep(3)'
    iwf.reviewed(repo, f"{PYTHON} -c '{code}'", max_memory=200)


def test_lasting_use_of_the_cpu_is_stopped_also_after_a_restart(new_iwf, repo):
    iwf = new_iwf(IWF_CPU_WINDOW_SECONDS="2").start()
    quiet = iwf.add(repo, command="sleep 600", max_cpu=0.02)
    task = iwf.wait(iwf.add(repo, command="(while :; do :; done) & wait", max_cpu=0.02), "running")
    iwf.restart()
    assert "CPU limit of 0.02 cores" in iwf.wait(task, "failed").error
    assert iwf.task.show(quiet.id).state == "running"
    assert iwf.client.limits.show().enforced_by == "watcher"


def test_a_control_group_is_used_where_systemd_grants_one(new_iwf, repo, tmp_path):
    stand_in = tmp_path / "systemd-run"
    stand_in.write_text(f"""#!/bin/sh
case "$*" in *memory.max*) echo 256000000; echo 50000 100000; exit;; esac
echo "$@" > {tmp_path}/asked; while [ "$1" != -- ]; do shift; done; shift; exec "$@"
""")
    stand_in.chmod(0o755)
    iwf = new_iwf(IWF_SYSTEMD_RUN_BIN=str(stand_in)).start()
    assert iwf.client.limits.show().enforced_by == "cgroups"
    task = iwf.wait(iwf.add(repo, command="kill -9 $$", max_memory=300, max_cpu=1.5), "failed")
    asked = (tmp_path / "asked").read_text()
    assert "MemoryMax=300000000" in asked and "CPUQuota=150%" in asked
    assert "memory limit of 300 MB" in task.error


def test_the_workspaces_time_limit_holds_unless_the_task_lifts_it(iwf, repo):
    iwf.run("workspace", "limit", repo.path, "--max-minutes", "0.01")
    free = iwf.add(repo, command="sleep 1.5", max_minutes=0)
    task = iwf.wait(iwf.add(repo, command="[ -e work ] || { touch work; sleep 600; }"), "failed")
    assert "time limit of 0.01 min" in task.error
    iwf.wait(free, "awaiting_review")
    iwf.task.limit(task.id, max_minutes=5)
    iwf.wait(iwf.task.resume(task.id), "awaiting_review")


def test_waiting_for_a_person_is_neither_work_nor_silence(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    task = iwf.wait(iwf.add(repo, "! ask('ls')"), "waiting")
    minutes = (task.worked_seconds + 2) / 60
    iwf.task.limit(task.id, max_minutes=minutes, max_silence=2 / 60)
    iwf.wait(iwf.add(repo, command="sleep 600", max_minutes=minutes), "failed")
    iwf.wait(iwf.task.answer(task.id, "allow"), "idle")


def test_a_silent_agent_is_flagged_until_it_speaks_and_stopped_at_its_limit(
    new_iwf, repo, tmp_path
):
    iwf = new_iwf(IWF_SILENT_SECONDS="0.5").start()
    chatter = f"until [ -e {tmp_path}/hush ]; do echo here; sleep 0.05; done"
    script = f"until [ -e {tmp_path}/speak ]; do sleep 0.05; done; {chatter}; sleep 600"
    task = iwf.add(repo, command=script)
    eventually(lambda: iwf.task.show(task.id).silent_since)
    (tmp_path / "speak").touch()
    eventually(lambda: printed(iwf, task) and not iwf.task.show(task.id).silent_since)
    (tmp_path / "hush").touch()
    eventually(lambda: iwf.task.show(task.id).silent_since)
    iwf.task.limit(task.id, max_silence=0.02)
    task = iwf.wait(task, "failed")
    assert "silence limit" in task.error and task.silent_since is None


def test_a_real_spender_is_stopped_in_mid_turn(claude_iwf, repo):
    iwf = claude_iwf
    script = "\n".join(f"@run sleep 0.2; echo {n} > step" for n in range(60))
    options = {"permissions": "auto", "model": "claude-sonnet-4-5", "max_cost": 0.002}
    task = iwf.wait(iwf.add(repo, script, **options), "failed")
    assert "money limit of $0.002" in task.error and len(iwf.events(task, ToolCall)) < 20
    assert task.cost_usd >= 0.002 and Repo(task.worktree).read("step")
    with pytest.raises(Refusal, match="--max-cost"):
        iwf.task.resume(task.id)
    iwf.task.limit(task.id, max_cost=1)
    iwf.wait(iwf.task.send(task.id, "@say done"), "idle")


@pytest.mark.parametrize("model", ["gpt-5", "my-own-model"])
def test_a_cli_that_reports_only_tokens_is_priced_or_said_to_be_unpriced(
    new_iwf, model_port, repo, model
):
    iwf = new_iwf()
    iwf.env |= agent_environment("codex", iwf.folder, model_port)
    task = iwf.start().add(repo, "@say hi", runtime="codex", model=model, max_cost=5)
    task = iwf.wait(task, "idle")
    if model == "gpt-5":
        assert (task.cost_usd, task.cost_estimated) == (0.000325, True)
    else:
        eventually(lambda: "no known price" in "".join(notices(iwf, task)))
        assert task.cost_usd is None and task.input_tokens == 100


def test_the_daily_budget_stops_and_holds_those_who_spend(new_iwf, repo, tmp_path):
    iwf = with_fake_claude(new_iwf, tmp_path)
    iwf.run("limits", "set", "--daily-budget", "1")
    working = iwf.wait(iwf.add(repo, "! time.sleep(600)"), "running")
    iwf.wait(iwf.add(repo, "! costs(0.6)"), "idle")
    iwf.wait(iwf.add(repo, "! costs(0.6)"), "idle")
    assert "daily budget of $1.00" in iwf.wait(working, "failed").error
    iwf.restart()
    assert iwf.client.limits.show().spent_today == 1.2
    held = iwf.add(repo, "Hello")
    assert held.state == "queued" and "daily budget" in held.waits_for
    iwf.reviewed(repo, "true")
    iwf.client.limits.set(daily_budget=2)
    iwf.wait(held, "idle")


@pytest.mark.parametrize("amount", ["-1", "nan", "inf"])
def test_a_limit_that_is_no_amount_is_refused(iwf, repo, amount):
    done = iwf.run("task", "add", "x", f"--max-cost={amount}", cwd=repo.path, check=False)
    assert done.returncode and "max_cost" in done.stderr


def test_tokens_are_priced_and_an_unknown_price_is_not_zero():
    usage = Usage(None, 100_000, 10_000, cached_tokens=50_000)
    assert cost_of(usage, "anthropic/claude-sonnet-4-5") == pytest.approx(0.15 + 0.015 + 0.15)
    assert cost_of(usage, "my-own-model") is None and cost_of(usage, None) is None
    assert cost_of(Usage(0.5, 1, 1), "claude-sonnet-4-5") == 0.5
