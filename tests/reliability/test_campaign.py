"""A short kill campaign and a short soak, and proof that their checks can fail."""

import sys

import pytest

from tests.support.programs import program
from tests.support.runners import nats_server

from .campaign import play_round
from .soak import growth, soak

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it forks servers and reads /proc"),
    pytest.mark.timeout(600),
]

# Each is run inside the server, and takes one of its precautions away.
PLANTED = {
    "Events of .* were lost or doubled": """
from iwf.agents.launch import Launch
load = Launch._load
def keeping_the_transcript(self, state):
    state.stdout, state.events = 0, self._transcript.count
    load(self, state)
Launch._load = keeping_the_transcript
""",
    "started twice|another agent": """
from iwf.host.process import Process
spawn = Process.spawn
def twice(self, *args):
    spawn(Process(self.folder.with_name(self.folder.name + "x"), None, self._extra_path), *args)
    spawn(self, *args)
Process.spawn = twice
""",
    "The checkout changed": """
from iwf.git import command, merge
async def only_the_ref(repository, base, old, new):
    return (await command.attempt(repository.path, "update-ref", "refs/heads/" + base, new, old)).ok
merge.advance = only_the_ref
""",
}


@pytest.fixture(autouse=True)
def _flock():
    program("flock")


def test_nothing_is_lost_wherever_the_server_dies(tmp_path):
    nats_server()
    tally = play_round(tmp_path, seed=1, kills=16, runner=True)
    assert tally["kills"] == 16
    assert all(
        tally[what] for what in ("in a migration", "while merging", "merge", "on a runner")
    ), tally


@pytest.mark.parametrize("verdict", PLANTED)
def test_a_planted_fault_is_found(tmp_path, verdict):
    with pytest.raises(AssertionError, match=verdict):
        play_round(tmp_path, 1, 30, PLANTED[verdict], aims=["anywhere"], patience=1)


def test_churn_leaves_nothing_behind(tmp_path):
    samples = soak(tmp_path, seconds=6, rests=2, pause=0.1, pages=False)
    assert not any(samples[-1][name] for name in ("processes", "launch_folders", "temporary_files"))
    assert samples[-1]["worktrees"] == 3  # with the spare, and the one for merges
    assert samples[-1]["refs"] <= 2
    assert not growth(samples).keys() & {"handles", "watches"}
    assert growth([samples[0], samples[0] | {"refs": 9}]).keys() == {"refs"}
