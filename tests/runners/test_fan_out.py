"""One workflow across two runners in their own networks, with each part failing in turn.

CUT_SECONDS in the environment sets how long the network is cut.
"""

import os
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from iwf.api.events import Notice, Output, Text
from tests.support import workflows
from tests.support.instance import eventually
from tests.support.programs import claude_environment
from tests.support.runners import engines_of, namespace
from tests.support.workflows import SHELL, step

CUT_SECONDS = float(os.environ.get("CUT_SECONDS", 6))
MODEL_PORT = 8099
CLAUDE = {"name": "claude", "provider": "claude", "runner": "east"}
SCRIPT = "@ask Which colour? | Red | Blue\n@result\n@stream 100 0.02\n@write colour.txt chosen"
COUNT = """echo $WHERE >> {starts}; n=0
until [ -e {go} ]; do n=$((n + 1)); echo $n; echo $n > $WHERE.txt; sleep 0.01; done"""


@pytest.fixture
def fleet(new_hub, new_runner):
    with ExitStack() as stack:
        spaces = {name: stack.enter_context(namespace()) for name in ("east", "west")}
        iwf = new_hub(IWF_HOST="0.0.0.0").start()
        runners = {
            name: new_runner(
                iwf, name, prefix=space.prefix, url=f"http://{space.outside}:{iwf.env['IWF_PORT']}"
            )
            for name, space in spaces.items()
        }
        east = runners["east"]
        east.env |= claude_environment(east.folder, MODEL_PORT)
        stack.enter_context(spaces["east"].scripted_model(MODEL_PORT))
        counted = east.folder / "claude"
        counted.write_text(
            f'#!/bin/sh\necho claude >> {iwf.folder}/starts\nexec {east.env["IWF_CLAUDE_BIN"]} "$@"'
        )
        counted.chmod(0o755)
        east.env["IWF_CLAUDE_BIN"] = str(counted)
        for runner in runners.values():
            runner.launch()
        eventually(lambda: all(runner.shown.state == "online" for runner in runners.values()), 90)
        yield iwf, runners, spaces


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "faults", [[], ["server", "engine", "runner", "cut"]], ids=["calm", "faults"]
)
def test_a_workflow_fans_out_is_answered_from_the_page_and_merges(fleet, repo, visit, faults):
    iwf, runners, spaces = fleet
    starts, go = iwf.folder / "starts", iwf.folder / "go"
    count = COUNT.format(starts=starts, go=go)
    run = workflows.start(
        iwf,
        repo,
        step("ask", SCRIPT, agent="claude"),
        *(step(name, count, runner=name) for name in runners),
        step("join", "cat east.txt west.txt colour.txt > all.txt", "ask", *runners, runner="west"),
        agents=[SHELL, CLAUDE],
    )
    asking = workflows.reach(iwf, run, "ask", "waiting").task_id
    counters = [
        iwf.task.show(workflows.reach(iwf, run, name, "running").task_id) for name in runners
    ]

    def lines(task):
        return [int(event.text) for event in iwf.events(task, Output)]

    def flows():
        for task in counters:
            seen = int(
                runners[task.runs_on].twin(task).joinpath(f"{task.runs_on}.txt").read_text() or 0
            )
            eventually(lambda: len(lines(task)) > seen, 90)  # noqa: B023

    def answer():
        page = visit(iwf, f"?task={asking}")
        page.get_by_role("button", name="Blue").click()
        expect(page.get_by_role("button", name="Blue")).to_have_count(0)

    eventually(lambda: all(map(lines, counters)))
    for fault in faults:
        if fault == "server":
            iwf.restart()
        elif fault == "engine":
            (engine,) = engines_of(iwf)
            engine.kill()
        elif fault == "runner":
            runners["east"].restart()
        else:
            spaces["east"].cut()
            mends_at = time.monotonic() + CUT_SECONDS
            answer()
            eventually(lambda: iwf.task.show(asking).unreachable)
            time.sleep(max(mends_at - time.monotonic(), 0))
            spaces["east"].mend()
        flows()
    if not faults:
        answer()
    go.touch()

    workflows.rest(iwf, run, "succeeded")
    iwf.client.run.merge(run.id)
    assert sorted(starts.read_text().split()) == ["claude", "east", "west"]
    totals = [int(repo.read(f"{name}.txt")) for name in runners]
    assert [lines(task) for task in counters] == [list(range(1, n + 1)) for n in totals]
    assert repo.read("all.txt").split() == [*map(str, totals), "chosen"]
    said = "".join(event.text for event in iwf.events(iwf.task.show(asking), Text))
    assert said.count("Blue") == 1
    assert not any(
        event.text.startswith("The files shown")
        for t in counters
        for event in iwf.events(t, Notice)
    )
