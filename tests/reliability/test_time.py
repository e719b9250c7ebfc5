"""A clock that jumps, a browser that stalls, and programs that never answer."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from iwf.api.events import Output
from iwf.errors import Refusal
from tests.support import workflows
from tests.support.instance import eventually

from .invariants import Invariants
from .prelude import with_prelude
from .workload import AGENT, Workload, environment

DAY = 86400
WRONG_CLOCK = """
import pathlib, time
real, offset = time.time, pathlib.Path({path!r})
time.time = lambda: real() + float(offset.read_text())
time.time_ns = lambda: int(time.time() * 1e9)
format_time = time.strftime
time.strftime = lambda form, at=None: format_time(form, at or time.localtime(time.time()))
"""


@pytest.fixture
def jump(new_iwf):
    """Sets the wall clock of the server `jump.iwf`, in seconds from the real one."""
    iwf = new_iwf()
    iwf.env |= environment(iwf.folder)

    def jump(offset):
        (iwf.folder / "next").write_text(str(offset))
        (iwf.folder / "next").rename(iwf.folder / "clock")

    jump(0)
    jump.iwf = with_prelude(iwf, WRONG_CLOCK.format(path=str(iwf.folder / "clock")))
    return jump


def test_work_goes_on_while_the_clock_jumps(jump):
    work = Workload(iwf := jump.iwf.start(), random.Random(3), with_teams=False).set_up()
    invariants = Invariants(work)
    for offset in (2 * DAY, -400 * DAY, 3600 * DAY, -3600):
        for _ in range(6):
            work.step()
        jump(offset)
        if offset == -400 * DAY:
            iwf.restart()
    eventually(lambda: not work.step(adding=False), 150)
    times = [task.changed_at for task in iwf.task.list()]
    assert max(times) - min(times) > DAY
    iwf.kill()
    invariants.check()


def test_a_jump_neither_trips_nor_lifts_a_time_limit(jump, repo):
    iwf, limits = jump.iwf.start(), {"max_minutes": 30, "max_silence": 30}
    task = iwf.wait(iwf.add(repo, command="sleep 600", **limits), "running")
    jump(DAY)
    iwf.restart()
    iwf.wait(iwf.add(repo, command="sleep 600", max_minutes=0.01), "failed")
    assert iwf.task.show(task.id).state == "running"
    jump(-DAY)
    iwf.task.limit(task.id, max_minutes=0.01)
    assert "time limit" in iwf.wait(task, "failed").error


def test_a_day_that_comes_back_has_what_was_spent_on_it(jump, repo, tmp_path):
    iwf = jump.iwf
    iwf.env["IWF_CLAUDE_BIN"] = str(claude := tmp_path / "claude")
    costly = '"result","model_usage_since_last_result":{"m":{"costUSD":1}}'
    claude.write_text(Path(AGENT).read_text().replace('"result"', costly))
    claude.chmod(0o755)
    iwf.start()
    for offset in (0, DAY, 0):
        jump(offset)
        iwf.wait(iwf.add(repo, runtime="claude"), "idle")
    assert iwf.client.limits.show().spent_today == 2


def test_the_latest_launch_is_the_latest_whatever_the_clock_said(jump, repo, tmp_path):
    iwf, flag = jump.iwf.start(), tmp_path / "flag"
    line = f"test -e {flag} && n=new || n=old; echo $n | tee {{{{outputFile}}}}; test $n = new"
    agents = [workflows.SHELL | {"command": line}]
    run = workflows.start(iwf, repo, workflows.step("a", "Go"), agents=agents)
    workflows.rest(iwf, run, "failed")
    jump(-DAY)
    flag.touch()
    (step,) = workflows.rest(iwf, iwf.client.run.retry(run.id), "succeeded").steps
    assert (step.output, iwf.task.raw(step.task_id).text) == ("new", "new\n")


def test_a_wrong_date_ages_nothing_at_once(jump, repo):
    iwf = jump.iwf
    iwf.env |= {"IWF_KEEP_SNAPSHOTS_DAYS": "0.00001"}  # for a sweep every second
    first = iwf.start().task.merge(iwf.reviewed(repo, "echo a | tee a").id)
    eventually(lambda: not repo.git("for-each-ref", f"refs/iwf/{first.id}"))
    second = iwf.task.merge(iwf.reviewed(repo, "echo b | tee b").id)
    jump(3600 * DAY)
    eventually(lambda: not repo.git("for-each-ref", f"refs/iwf/{second.id}"))
    assert [event.text for event in iwf.events(first, Output)] == ["a"]


def test_a_stalled_browser_holds_nothing_up_and_catches_up(own_iwf, repo, visit, tmp_path):
    iwf, go = own_iwf, tmp_path / "go"
    flood = "seq -f '%0200.0f' 200000; echo The last line"
    task = iwf.add(repo, command=f"echo Ready; until [ -e {go} ]; do sleep .05; done; {flood}")
    page = visit(iwf, f"?task={task.id}")
    expect(page.get_by_role("log")).to_contain_text("Ready")
    server = psutil.Process(iwf.process.pid)
    before = server.memory_info().rss
    browser = []
    try:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # the agent's sleeps come and go
                if "chrom" in process.name():
                    process.suspend()
                    browser.append(process)
        assert browser
        go.touch()
        iwf.wait(task, "awaiting_review")
        iwf.task.merge(iwf.reviewed(repo, "echo a > a").id)
        assert server.memory_info().rss - before < 30_000_000  # the output is 40 MB
    finally:
        for process in browser:
            with suppress(psutil.NoSuchProcess):
                process.resume()
    expect(page.get_by_role("log")).to_contain_text("The last line")
    assert len(iwf.events(task, Output)) == 200_002


def impatient(iwf, constant):
    """Start it with seconds in place of the minutes that it would wait."""
    module, _, name = constant.rpartition(".")
    return with_prelude(iwf, f"import {module} as m; assert m.{name}; m.{name} = 6").start()


def hanging_program(folder):
    (program := folder / "hang").write_text(
        f"#!/bin/sh\ntrap '' TERM\necho $$ > {folder}/pid\nexec sleep 600\n"
    )
    program.chmod(0o755)
    return program


def has_ended(folder):
    try:
        return psutil.Process(int((folder / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_signer_that_hangs_fails_the_commit_and_keeps_the_work(new_iwf, repo, tmp_path):
    iwf = impatient(new_iwf(), "iwf.git.signing._SIGNER_SECONDS")
    ready = iwf.reviewed(repo, "echo a > a")
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", str(hanging_program(tmp_path)))
    before = repo.fingerprint(), repo.tip()
    failed = iwf.wait(iwf.add(repo, command="echo b > b"), "failed")
    assert "signer" in failed.error
    eventually(lambda: has_ended(tmp_path))
    with pytest.raises(Refusal, match="signer"):
        iwf.task.merge(ready.id)
    assert (repo.fingerprint(), repo.tip()) == before
    repo.git("config", "commit.gpgSign", "false")
    iwf.client.queue.add([ready.id, iwf.task.finish(failed.id).id])
    assert (repo.read("a"), repo.read("b")) == ("a\n", "b\n")


def test_a_remote_that_hangs_holds_up_no_local_work(new_iwf, repo, tmp_path):
    iwf = impatient(new_iwf(), "iwf.forge.origin.NETWORK_SECONDS")
    repo.git("remote", "add", "origin", "git@forge.invalid:owner/shop.git")
    repo.git("config", "core.sshCommand", str(hanging_program(tmp_path)))
    task = iwf.reviewed(repo, "echo a > a")
    iwf.task.merge(iwf.reviewed(repo, "echo b > b").id)
    assert not (tmp_path / "pid").exists()  # nothing was fetched unasked
    with ThreadPoolExecutor() as pool:
        push = pool.submit(iwf.client.pr.push, task.id)
        eventually((tmp_path / "pid").exists)
        iwf.task.merge(iwf.reviewed(repo, "echo c > c").id)
        with pytest.raises(Refusal, match="did not finish within 6 seconds"):
            push.result()
    eventually(lambda: has_ended(tmp_path))
    iwf.task.merge(task.id)
