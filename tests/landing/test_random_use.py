"""Random use of a real repository. Set LANDING_SEEDS=1,2,3 to try other sequences."""

import os
import random
import threading
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest

from iwf.errors import Refusal
from tests.support.instance import eventually

# Each file of weights passes alone, and at most two pass together.
CHECK = "test $(git ls-files 'weight-*' | wc -l) -le 2"
AGENT = 'eval "$(grep "^: " | tail -n 1)"'
BUSY = {"queued", "starting", "running", "finishing", "merging"}
STEPS = {
    "add": 12,
    "edit": 6,
    "finish": 2,
    "rewind": 4,
    "merge": 5,
    "merge_all": 3,
    "revert": 1,
    "discard": 3,
    "restore": 2,
    "user_edits": 3,
    "user_commits": 5,
    "kill": 3,
}


class Use:
    def __init__(self, iwf, repo, seed):
        self.iwf, self.repo, self.random = iwf, repo, random.Random(seed)
        self.numbers = count()
        self.users_files = {}
        self.judged = set()
        self.done = Counter()

    def tasks(self, *states):
        return [t for t in self.iwf.task.list() if not states or t.state in states]

    def pick(self, *states):
        if tasks := self.tasks(*states):
            return self.random.choice(tasks)
        raise Refusal("There is no such task.")

    def instruction(self):
        """A turn's work is a file whose content no other has. It then says that it is done."""
        n = next(self.numbers)
        more = self.random.choice(
            ["true", f"touch weight-{n}", f"touch weight-{n}", f"echo {n} > shared", "touch mine"]
        )
        commit = self.random.choice(["true", "git add -A; git commit -qm agent"])
        done = self.iwf.folder / "done"
        return f": ; echo turn {n} > work-{n}; {more}; {commit}; echo {n} >> {done}"

    def add(self):
        self.iwf.add(self.repo, self.instruction(), command=AGENT, title="Work", check_retries=0)

    def edit(self):
        self.iwf.task.send(self.pick("awaiting_review", "idle", "failed").id, self.instruction())

    def finish(self):
        self.iwf.task.finish(self.pick("idle", "failed", "awaiting_review").id)

    def rewind(self):
        task = self.pick("awaiting_review", "failed")
        self.iwf.task.rewind(task.id, self.random.randrange(task.turns))

    def merge(self):
        task = self.pick("awaiting_review", "idle")
        self.iwf.task.merge(task.id, squash=self.random.random() < 0.3)

    def merge_all(self):
        self.iwf.client.queue.add([t.id for t in (self.pick(), *self.tasks("awaiting_review"))])

    def revert(self):
        self.iwf.task.revert(self.pick("merged").id)

    def discard(self):
        self.iwf.task.discard(self.pick("awaiting_review", "idle", "conflict", "failed").id)

    def restore(self):
        self.iwf.task.restore(self.pick("discarded").id)

    def user_edits(self):
        edit = {self.random.choice(["README.md", "mine", "mine"]): f"user {next(self.numbers)}"}
        self.repo.write(edit)
        self.users_files |= edit

    def user_commits(self):
        self.repo.commit({"users-log": str(next(self.numbers))})
        self.users_files.clear()  # from here on a merge may rightly change them

    def kill(self):
        """Kill the server at some moment of another step."""
        step = self.random.choice([self.add, self.merge_all, self.merge_all, self.discard])
        killer = threading.Timer(self.random.uniform(0.02, 0.4), self.iwf.kill)
        killer.start()
        with suppress(Refusal, AssertionError):  # the latter says that no server runs
            step()
        killer.join()
        self.iwf.start()

    def step(self, name):
        with suppress(Refusal):
            getattr(self, name)()
            self.done[name] += 1
        eventually(lambda: not BUSY & {task.state for task in self.tasks()}, 90)
        for task in self.tasks():
            self.iwf.task.wait(task.id, until=[task.state], timeout=90)
            assert "iwf failed" not in (task.error or "")

    def verify(self):
        repo = self.repo
        # Every commit that the base has ever been at.
        for commit in set(repo.git("log", "-g", "--format=%H", "main").split()) - self.judged:
            assert repo.git("ls-tree", "--name-only", commit).count("weight-") <= 2
            self.judged.add(commit)
        assert {name: repo.read(name) for name in self.users_files} == self.users_files
        edits = {line[3:] for line in repo.git("status", "--porcelain").splitlines()}
        assert edits == self.users_files.keys()
        done = self.iwf.folder / "done"
        reachable = repo.git("rev-list", "--objects", "--glob=refs/*").split()
        assert {f"work-{n}" for n in (done.read_text().split() if done.exists() else ())} <= set(
            reachable
        )


@pytest.mark.parametrize("seed", os.environ.get("LANDING_SEEDS", "1").split(","))
def test_the_base_passes_and_nothing_is_lost(own_iwf, repo, seed):
    own_iwf.client.workspace.add(repo.path, check=CHECK)
    use = Use(own_iwf, repo, seed)
    steps = list(Counter(STEPS).elements())
    use.random.shuffle(steps)
    for name in ["add", "add", "add", *steps]:
        print(name)
        use.step(name)
        use.verify()
    print(use.done, Counter(task.state for task in use.tasks()))
    assert use.tasks("merged") and use.done["rewind"] and use.done["discard"]
