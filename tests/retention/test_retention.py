"""What goes with age, and above all what does not."""

import pytest

from iwf.api.events import Notice, Output
from tests.support import workflows
from tests.support.instance import eventually
from tests.support.programs import stand_in

MOMENT = "0.00001"


def refs(repo, task):
    listed = repo.git("for-each-ref", "--format=%(refname:lstrip=3)", f"refs/iwf/{task.id}/")
    return set(listed.split())


def raw(iwf, task):
    return list(iwf.home.glob(f"launches/{task.id}-*"))


def age(iwf, repo, **settings):
    """Restart with a short retention. Returns once a whole sweep has passed."""
    iwf.env |= {f"IWF_KEEP_{name.upper()}_DAYS": value for name, value in settings.items()}
    iwf.restart()
    last = iwf.task.merge(iwf.reviewed(repo, "echo last > last").id)
    eventually(lambda: not refs(repo, last) and not raw(iwf, last))


def test_only_the_by_products_of_landed_work_go(new_iwf, repo):
    iwf = new_iwf()
    iwf.env["IWF_CLAUDE_BIN"] = stand_in(iwf.folder, "flawed_claude")
    verbs = iwf.start().task

    def reviewed(name):
        return iwf.reviewed(repo, f"echo {name} | tee {name}")

    merged, squashed = (
        verbs.merge(reviewed("a").id),
        verbs.merge(reviewed("b").id, squash=True, message="As one"),
    )
    answer = verbs.merge(iwf.reviewed(repo, "echo Only words").id)
    talker = iwf.wait(iwf.add(repo, "! Path('first').touch()"), "idle")
    verbs.send(talker.id, "! Path('second').touch()")
    eventually(lambda: verbs.show(talker.id).turns == 2)
    rewound = verbs.merge(verbs.rewind(iwf.wait(talker, "idle").id, 1).id)
    run = workflows.finish(iwf, repo, workflows.step("one", "echo one | tee one"))
    kept = [
        verbs.discard(reviewed("c").id),
        verbs.revert(verbs.merge(reviewed("d").id).id),
        reviewed("e"),
        iwf.wait(iwf.add(repo, command="echo f | tee f; false"), "failed"),
        verbs.show(run.steps[0].task_id),
        verbs.merge(reviewed("g").id),
    ]
    repo.git("reset", "-q", "--hard", "HEAD~")  # the user takes the last merge back by hand
    before = [(refs(repo, task) - {"live"}, raw(iwf, task), iwf.events(task)) for task in kept]
    rewound_refs = refs(repo, rewound)
    assert all(all(parts) for parts in before)

    age(iwf, repo, snapshots=MOMENT, transcripts=MOMENT)
    eventually(lambda: len(iwf.events(squashed)) == 1)
    assert [(refs(repo, t) - {"live"}, raw(iwf, t), iwf.events(t)) for t in kept] == before
    assert refs(repo, rewound) == rewound_refs
    assert (refs(repo, merged), refs(repo, squashed)) == (set(), set())
    assert [event.text for event in iwf.events(answer, Output)] == ["Only words"]
    (notice,) = iwf.events(merged)
    assert isinstance(notice, Notice)
    assert "transcript was removed" in notice.text

    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert [workflows.changed(iwf, task.id) for task in (merged, squashed)] == [["a"], ["b"]]
    assert verbs.raw(merged.id).total == 0
    verbs.checkpoints(merged.id)
    verbs.revert(merged.id)
    verbs.merge(verbs.restore(kept[0].id).id)
    assert repo.read("c") == "c\n"


def test_transcripts_outlast_snapshots_and_a_step_can_go_on_without_its_refs(own_iwf, repo):
    sides = [workflows.step(name, f"touch {name}") for name in "ab"]
    join = workflows.step("one", "echo x | tee -a one", "a", "b")
    run = workflows.finish(own_iwf, repo, join, *sides)
    step = own_iwf.task.show(own_iwf.client.run.merge(run.id).steps[0].task_id)
    age(own_iwf, repo, snapshots=MOMENT, transcripts="forever")
    assert repo.git("for-each-ref", "--format=%(refname)", "refs/iwf") == "refs/iwf/retained"
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert workflows.changed(own_iwf, step.id) == ["one"]
    assert [event.text for event in own_iwf.events(step, Output)] == ["x"]
    own_iwf.task.send(step.id, "cat one")
    eventually(lambda: [e.text for e in own_iwf.events(step, Output)] == ["x", "x", "x", "x"])


@pytest.mark.parametrize("value", ["0", "-1", "soon"])
def test_a_retention_that_is_no_time_is_refused(new_iwf, value):
    said = new_iwf(IWF_KEEP_SNAPSHOTS_DAYS=value).run("task", "list", check=False).stderr
    assert "Set IWF_KEEP_SNAPSHOTS_DAYS to a number of days, or to forever" in said
