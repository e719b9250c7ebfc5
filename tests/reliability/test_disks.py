"""A full disk and a read-only folder: clear refusals, and nothing lost once they are mended."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from iwf.api.events import Notice, Output
from iwf.engine.effects import RETRY_SECONDS
from iwf.errors import Refusal
from tests.support import released
from tests.support.confined import confined
from tests.support.instance import Instance, eventually
from tests.support.repo import Repo

from .invariants import Invariants
from .workload import Workload, environment

ROOM = "Free some disk space"


@contextmanager
def full(room=0):
    """Gives a function that takes again whatever has been set free on the small disk."""
    filler = Path("/small/filler")

    def top_up():
        with filler.open("ab", buffering=0) as file, suppress(OSError):
            while file.write(bytes(1 << 16)):
                pass

    top_up()
    os.truncate(filler, filler.stat().st_size - room)
    yield top_up
    filler.unlink()


@contextmanager
def read_only(*folders):
    for folder in folders:
        folder.chmod(0o500)
    yield
    for folder in folders:
        folder.chmod(0o700)


def on_the_small_disk(folder="/tmp/iwf"):
    """Its log and the agents' notes are elsewhere, so they miss nothing."""
    iwf = Instance(folder, **environment(folder))
    Path("/small/data").mkdir()
    iwf.home.symlink_to("/small/data")
    return iwf


def keep_full(room):
    with full(room) as top_up:
        for _ in range(8):
            time.sleep(0.3)
            top_up()


def churn_through_a_full_disk(seed):
    iwf, chance = on_the_small_disk().start(), random.Random(seed)
    Path("/small/shop").mkdir()
    work = Workload(iwf, chance, place=Path("/small/shop/my shop"), trouble=True).set_up()
    invariants, refused = Invariants(work), 0
    for _ in range(4):
        for _ in range(chance.randrange(4, 14)):
            work.step()
        # By a thread, as a request may rightly wait until there is room again.
        with ThreadPoolExecutor() as pool:
            filling = pool.submit(keep_full, chance.choice([0, 20_000, 200_000]))
            while not filling.done():
                try:
                    work.step(patience=0.2)
                except Refusal as refusal:
                    assert refusal.status in (409, 507), refusal
                    refused += ROOM in str(refusal)
                    time.sleep(0.1)
            filling.result()
    deadline = time.monotonic() + 100
    while work.step(adding=False):
        assert time.monotonic() < deadline, [(task, iwf.events(task)[-5:]) for task in work.open]
    iwf.restart()
    iwf.kill()
    invariants.check()
    assert refused or work.done["resume"] or ROOM in iwf.log, "The full disk hindered nothing"
    assert "Traceback" not in iwf.log, iwf.log


def test_work_survives_a_disk_that_keeps_filling_up():
    confined(churn_through_a_full_disk, 1, small_disk_mb=40)


def print_on_a_full_disk(lines):
    iwf, repo = on_the_small_disk().start(), Repo.create("/tmp/shop")
    wait = "until [ -e /tmp/{} ]; do sleep 0.05; done".format
    line = f"{wait('full')}; seq -f %099.0f {lines} || :; touch /tmp/said; {wait('room')}"
    task = iwf.wait(iwf.add(repo, command=line), "running")
    with full():
        Path("/tmp/full").touch()
        eventually(lambda: Path("/tmp/said").exists() and "The output of task" in iwf.log)
        time.sleep(RETRY_SECONDS + 1)  # for the server's next look, which leaves no trace
    Path("/tmp/room").touch()
    iwf.wait(task, "awaiting_review")
    whole = len(iwf.events(task, Output)) == lines
    told = any("may be missing" in notice.text for notice in iwf.events(task, Notice))
    assert (whole, told) == (lines < 10_000, lines > 10_000)
    facts = next(iwf.home.glob("launches/*/stdout")).stat()
    assert facts.st_blocks * 512 - facts.st_size < 100_000, "The room was not given back"


@pytest.mark.parametrize("lines", [5000, 20_000])
def test_a_megabyte_that_is_printed_on_a_full_disk_is_kept_and_more_is_missed_openly(lines):
    confined(print_on_a_full_disk, lines, small_disk_mb=20)


def start_without_room():
    iwf = on_the_small_disk()
    with full():
        assert ROOM in iwf.run("serve", "--no-open", check=False).stderr
    iwf.home.unlink()
    answers = released.unpack(released.ARCHIVES[0], Path("/small"))
    iwf.home.symlink_to("/small/data")
    for room in (0, 100_000, 500_000):  # none, too little for the copy, too little to migrate
        with full(room):
            assert ROOM in iwf.run("serve", "--no-open", check=False).stderr
    assert len(iwf.start().task.list()) > len(answers["/api/tasks"])
    with full(100_000):
        assert ROOM in iwf.run("backup", "/small/saved.zip", check=False).stderr
    assert not [*Path("/small").glob("*saved*"), *Path("/small").glob(".iwf*")]


def test_a_start_a_migration_and_a_backup_without_room_are_refused_and_can_be_repeated():
    confined(start_without_room, small_disk_mb=20)


def merge_into_a_checkout_that_cannot_take_it(hardship):
    iwf = Instance("/tmp/iwf").start()
    repo = Repo.create("/small/shop", {"a": "old\n", "m/b": "old\n"})
    task = iwf.reviewed(repo, "echo new > a; echo new > m/b; yes | head -c 3000000 > m/large")
    before = repo.fingerprint()
    with full(1_000_000) if hardship == "full" else read_only(repo.path / "m"):
        with pytest.raises(Refusal, match="Nothing there was changed"):
            iwf.task.merge(task.id)
        assert repo.fingerprint() == before
    iwf.task.merge(task.id)
    assert (repo.read("m/b"), repo.git("status", "--porcelain")) == ("new\n", "")


@pytest.mark.parametrize("hardship", ["full", "read-only"])
def test_a_checkout_is_never_left_half_merged(hardship):
    confined(merge_into_a_checkout_that_cannot_take_it, hardship, small_disk_mb=10)


def work_with_read_only_folders():
    iwf, repo = Instance("/tmp/iwf").start(), Repo.create("/tmp/shop")
    iwf.client.workspace.add(repo.path, spare=False)
    iwf.reviewed(repo, "echo first > first")
    trees = iwf.home / "worktrees" / "shop"
    for number, folder in enumerate(
        (trees, iwf.home / "launches", repo.path / ".git" / "refs/heads/iwf")
    ):
        with read_only(folder):
            task = iwf.wait(iwf.add(repo, command=f"echo x > {number}"), "failed")
            assert "Permission denied" in task.error
        iwf.task.merge(iwf.wait(iwf.task.resume(task.id), "awaiting_review").id)

    # A removal that fails is reported, keeps the work, and can be tried again.
    task = iwf.reviewed(repo, "echo y > y")
    with read_only(trees), pytest.raises(Refusal, match="iwf workspace reclaim"):
        iwf.task.discard(task.id)
    assert "leftover" in {use.kind for use in iwf.client.workspace.disk()}
    iwf.client.workspace.reclaim()
    assert not Path(task.worktree).exists()
    assert (iwf.task.show(task.id).error, task.branch in repo.branches()) == (None, False)
    iwf.task.merge(iwf.task.restore(task.id).id)
    assert [repo.read(name) for name in "012y"] == ["x\n", "x\n", "x\n", "y\n"]

    iwf.run("stop")
    (database := iwf.home / "iwf.db").chmod(0o400)
    assert (
        "permissions"
        in iwf.run("task", "add", "x", "--command", "true", cwd=repo.path, check=False).stderr
    )
    iwf.run("stop")
    for path in iwf.home.glob(f"{database.name}*"):
        path.chmod(0o600)
    assert len(iwf.start().task.list()) == 5
    assert "Traceback" not in iwf.log, iwf.log


def test_read_only_folders_are_named_and_nothing_is_lost():
    confined(work_with_read_only_folders)
