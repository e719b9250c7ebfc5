from collections import Counter

import pytest

from iwf.api.task import Task
from iwf.errors import Refusal
from iwf.runners.choice import checked_runner
from iwf.runners.placement import Here, Machine, place
from tests.support import workflows
from tests.support.instance import eventually
from tests.support.programs import stand_in


def machine(name, *labels, **facts):
    return Machine(name, frozenset(labels), frozenset({"claude"}), 2, **facts)


FLEET = {
    each.name: each
    for each in (
        machine("a", "linux", "gpu", "mac"),
        machine("b", "linux", sandbox=True),
        machine("mac", "macos"),
        machine("old", "arm", closed="is draining"),
        machine("off", "arm", absent="is unreachable"),
    )
}
FREE, FULL, BARE = Here(True, True, False), Here(False, True, False), Here(True, False, False)
UNSEEN = Here(True, True, False, ("a",))


@pytest.mark.parametrize(
    ("fields", "busy", "here", "expected"),
    [
        ({}, "", FREE, None),
        ({}, "a", FULL, "b"),
        ({}, "", BARE, "a"),
        ({}, "", Here(False, True, True), None),
        ({"runtime": "codex"}, "", BARE, None),
        ({}, "a a b b mac mac", BARE, "Waits for a runner: a has no free slot of its 2; b"),
        ({"runner": "local"}, "", FULL, None),
        ({"runner": "any"}, "a b", FREE, "mac"),
        ({"runner": "any"}, "a a b b mac mac", FREE, None),
        ({"runner": "linux"}, "a", FREE, "b"),
        ({"runner": "linux,gpu"}, "a", FREE, "a"),
        ({"runner": "linux", "sandbox": True}, "b", FREE, "b"),
        ({"runner": "mac"}, "mac mac", FREE, "Waits for the runner mac, which has no free slot"),
        ({"runner": "b", "runtime": "codex"}, "", FREE, "Waits for the runner b, which does not"),
        ({"runner": "arm"}, "", FREE, "Waits for a runner that is arm: old is draining; off is un"),
        ({"runner": "tpu"}, "", FREE, "Waits for a runner that is tpu, and there is none."),
        ({"branch": "x", "runs_on": "old"}, "", FREE, "old"),
        ({"branch": "x", "runs_on": "gone"}, "", FREE, "Waits for the runner gone, which was rev"),
        ({"branch": "x", "runner": "any"}, "", FULL, None),
        ({}, "a", UNSEEN, "a"),
        ({}, "a a", UNSEEN, "Waits, as it starts from unreviewed work from the runner a, and a"),
        ({"runner": "any"}, "a a b b mac mac", UNSEEN, "Waits, as it starts from unreviewed"),
    ],
)
def test_where_a_task_goes(fields, busy, here, expected):
    task = Task(id="t", title="", workspace="", base="", **{"runtime": "claude"} | fields)
    runner, waits = place(task, FLEET, Counter(busy.split()), here)
    assert (
        waits.startswith(expected)
        if " " in (expected or "")
        else (runner, waits) == (expected, None)
    )


def test_a_choice_is_tidied_or_refused():
    assert checked_runner(" GPU, linux ") == "gpu,linux"
    for wrong in ("any,gpu", "../x", "a" * 41, "ü"):
        with pytest.raises(Refusal, match="does not say where"):
            checked_runner(wrong)


def test_slots_draining_and_missing_runtimes(own_hub, new_runner, repo, tmp_path):
    iwf, go = own_hub, tmp_path / "go"
    line = f"until [ -e {go} ]; do sleep 0.05; done"
    iwf.client.config.set(max_agents=1)
    early = iwf.add(repo, command=line, runner="gpu")
    assert "there is none" in early.waits_for
    far = new_runner(iwf, "far", "--max-jobs=2", "--label=GPU")
    far.env["IWF_CURSOR_BIN"] = stand_in(far.folder, "cursor_agent")
    far.start()
    assert iwf.wait(early, "running").runs_on == "far"
    here, spilt, queued = (iwf.add(repo, command=line) for _ in range(3))
    assert [(t.state, t.runs_on) for t in (here, spilt, queued)] == [
        ("starting", None),
        ("starting", "far"),
        ("queued", None),
    ]
    lacking = iwf.add(repo, runtime="codex", runner="far")
    assert "does not offer the runtime codex" in lacking.waits_for
    assert "2/2" in (listed := iwf.run("runner", "list").stdout) and "gpu,linux" in listed

    assert iwf.client.runner.drain("far").state == "draining"
    held = iwf.add(repo, runtime="cursor")  # which the server lacks
    go.touch()
    assert iwf.wait(queued, "awaiting_review").runs_on is None
    eventually(lambda: far.shown.busy == 0)
    assert "far is draining" in iwf.task.show(held.id).waits_for
    iwf.client.runner.drain("far", undo=True)
    assert iwf.wait(held, "idle", "waiting").runs_on == "far"


def test_no_custom_and_root_confine_a_runner(own_hub, new_runner, repo, tmp_path):
    iwf, root = own_hub, tmp_path / "root"
    far = new_runner(iwf, "far", "--no-custom", "--root", root).start()
    assert far.shown.runtimes == ["demo"]
    assert (
        "does not offer the runtime command" in iwf.add(repo, command=":", runner="far").waits_for
    )
    iwf.client.agent.add("remote-demo", runtime="demo", runner="far")
    task = iwf.wait(iwf.add(repo, title="Note", agent="remote-demo"), "idle")
    assert list(root.glob(f"*/*/{task.id}/note.md"))
    outside = {"name": "sh", "provider": "demo", "location": "remote", "workDir": str(far.folder)}
    run = workflows.start(iwf, repo, workflows.step("a", "Do it"), agents=[outside])
    failed = workflows.reach(iwf, run, "a", "failed")
    assert "outside the runner's root" in iwf.task.show(failed.task_id).error


def test_a_task_with_secrets_leaves_only_if_it_is_told_to(hub, far, repo):
    hub.client.config.set(max_agents=1)
    hub.client.agent.add("keeper", command=":", env={"MY_TOKEN": "hunter2"})
    busy = hub.add(repo, command="sleep 300")
    assert hub.add(repo, agent="keeper").state == "queued"
    assert hub.add(repo, agent="keeper", runner="any").runs_on == "far"
    keyed = workflows.SHELL | {"env": {"MY_TOKEN": "hunter2"}}
    run = workflows.start(hub, repo, workflows.step("a", ":"), agents=[keyed])
    assert hub.task.show(run.steps[0].task_id).state == "queued"
    hub.task.discard(busy.id)
