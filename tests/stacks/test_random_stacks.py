"""Random turns, rewinds, discards, restores and merges on a graph of stacked tasks."""

import random
from contextlib import suppress

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually

# Each turn makes a file that names its task, so that all work can be traced to its maker.
TURN = 'echo work > "$IWF_TASK-$(date +%s)-$$"'
ARROWS = [[], [0], [1], [0], [2, 3]]


def at_rest(iwf, repo):
    """All tasks, once nothing more happens by itself."""

    def rested():
        tasks = iwf.task.list(workspace=repo.path)
        calm = {"todo", "awaiting_review", "merged", "discarded"}
        assert not [task.error for task in tasks if task.state in ("failed", "conflict")]
        return all(task.state in calm for task in tasks) and tasks

    for task in eventually(rested):
        iwf.task.wait(task.id)
    return eventually(rested)


def makers(names):
    return {name.partition("-")[0] for name in names if name != "README.md"}


@pytest.mark.parametrize("seed", range(2))
def test_diffs_hold_own_work_and_the_base_only_what_was_merged(iwf, repo, seed):
    chance, ids = random.Random(seed), []
    for below in ARROWS:
        task = iwf.add(repo, command=TURN, after=[ids[at] for at in below], on="ready")
        ids.append(task.id)
    reviewed, dropped = set(), 0
    for step in range(20):
        tasks = at_rest(iwf, repo)
        gone = {task.id for task in tasks if task.state == "discarded"}
        for task in (task for task in tasks if task.state == "awaiting_review"):
            own = [file.path for file in iwf.task.diff(task.id, stat=True).files]
            assert makers(own) == {task.id}
            assert not gone & makers(repo.git("ls-tree", "--name-only", task.head).split())
        assert set(repo.git("log", "-m", "--format=", "--name-only").split()) <= {
            "README.md",
            *reviewed,
        }
        if not (open_ones := [task for task in tasks if task.state != "merged"]):
            break
        task = chance.choice(open_ones)
        verb = chance.choice(["send", "rewind", "discard", *["merge"] * (step // 5)])
        if task.id in gone:
            iwf.task.restore(task.id)
        elif verb == "send":
            iwf.task.send(task.id, "More")
        elif verb == "discard":
            dropped += iwf.task.discard(task.id).state == "discarded"
        elif verb == "rewind":
            iwf.task.rewind(task.id, chance.randint(1, task.turns))
            iwf.task.finish(task.id)
        else:
            shown = iwf.task.diff(task.id, stat=True)
            with suppress(Refusal):
                iwf.task.merge(task.id, tree=shown.tree, squash=chance.random() < 0.3)
                reviewed |= {file.path for file in shown.files}
    assert reviewed and dropped, "the walk went nowhere"
    assert set(repo.git("ls-files").split()) == {"README.md", *reviewed}
