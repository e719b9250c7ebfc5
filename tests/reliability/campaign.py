"""Kill the server at random moments of its work: python -m tests.reliability.campaign

Each round begins with a data folder of the first release, so that it has to be migrated, and ends
with all work carried through. The seed fixes the choices; the system's timing still varies.
"""

import json
import os
import random
import select
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import click
import httpx

from iwf.client.server import running_server
from iwf.store.upgrade import known_revisions
from tests.support import released
from tests.support.instance import Instance
from tests.support.proxy import free_port
from tests.support.runners import RunnerMachine

from .invariants import PATIENCE_SECONDS, Invariants
from .workload import Workload, environment

# The most side effects that pass between each tripwire and the kill.
REACH = {"anywhere": 1200, "migration": 16, "merge": 30, "landing": 8, "launch": 25, "handoff": 20}
AIMS = ["anywhere"] * 6 + ["merge", "landing", "launch", "handoff"]
LONGEST_LIFE_SECONDS = 300
_AT_WORK = ("starting", "running", "finishing")


class Died(Exception):
    pass


class Mortal(Instance):
    """Its client does not wait for another server, so the campaign learns of each death at once."""

    def __init__(self, folder, plant=""):
        Path(folder, "tmp").mkdir(parents=True)
        super().__init__(folder, TMPDIR=str(Path(folder, "tmp")), **environment(folder))
        self.env["IWF_PORT"] = str(free_port())  # where its runner finds each new server
        self.runner = None
        self._plant, self.server_pid = plant, None
        self._http = httpx.Client(trust_env=False, timeout=LONGEST_LIFE_SECONDS)
        self.client._transport.call = self._call
        with (self.folder / "server.log").open("a") as log:
            self._parent = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("forking.py")],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )

    def start(self, fuse=None):
        self._parent.stdin.write(json.dumps({"fuse": fuse, "plant": self._plant}).encode() + b"\n")
        self.server_pid = int(self._parent.stdout.readline() or sys.exit(self.log))
        while not (server := running_server(self.settings)):
            if select.select([self._parent.stdout], [], [], 0.02)[0]:
                raise Died
        self._server = server

    def add_runner(self):
        """It has the same agents, and outlives every server."""
        self.runner = RunnerMachine(
            self, self.folder / "far", "far", "--max-jobs=4", **environment(self.folder)
        )
        return self.runner.start()

    def kill(self):
        if self.server_pid:
            os.kill(self.server_pid, signal.SIGKILL)
            self.bury()

    def bury(self):
        assert select.select([self._parent.stdout], [], [], 60)[0], "It hung up, but lives on"
        status, self.server_pid = int(self._parent.stdout.readline()), None
        assert status == -signal.SIGKILL, f"The server ended by itself:\n{self.log}"

    def close(self):
        with suppress(ProcessLookupError):
            self.kill()
        if self.runner:
            self.runner.close()
        self._parent.communicate()
        self._http.close()
        super().close()

    def _call(self, request):
        transport = self.client._transport
        try:
            reply = self._http.send(transport.build(request, self._server))
        except httpx.TimeoutException:
            raise AssertionError(f"The server hangs in {request}") from None
        except httpx.TransportError:
            raise Died from None
        return transport.parse(request, reply)


def live_and_die(iwf, work, fuse):
    deadline = time.monotonic() + LONGEST_LIFE_SECONDS
    with suppress(Died):
        iwf.start(fuse)
        while work.workspace:
            assert time.monotonic() < deadline, f"The work is stuck: {_states(work)}"
            work.step()
        with suppress(ProcessLookupError):  # the migration had fewer steps than the fuse
            os.kill(iwf.server_pid, signal.SIGKILL)
    iwf.bury()


def carry_through(iwf, work):
    iwf.start()
    deadline = time.monotonic() + LONGEST_LIFE_SECONDS
    while work.step(adding=False) or _effects_left(iwf):
        assert time.monotonic() < deadline, f"The work is stuck: {_states(work)}"
    iwf.kill()


def _effects_left(iwf):
    with closing(sqlite3.connect(iwf.home / "iwf.db")) as database:
        return database.execute("SELECT * FROM effect").fetchall()


def _states(work):
    return [(task.id, task.state, task.error, task.waits_for) for task in work.open]


def play_round(folder, seed, kills, plant="", aims=AIMS, patience=PATIENCE_SECONDS, runner=False):
    """Returns a tally of what was done, and of what was under way at the kills."""
    chance, tally = random.Random(seed), Counter()
    with closing(Mortal(folder, plant)) as iwf:
        released.unpack(released.ARCHIVES[0], iwf.folder)
        work = Workload(iwf, random.Random(chance.random()))
        invariants = Invariants(work, patience)
        for number in range(kills):
            migrating = number < min(3, kills // 4) and invariants.format != max(known_revisions())
            if not (migrating or work.workspace):
                iwf.start()
                work.set_up()
                work.runner = iwf.add_runner() if runner else None
                iwf.kill()
            aim = "migration" if migrating else chance.choice(aims)
            # With a delay it dies wherever it then is, such as inside git or a write.
            delay = chance.choice([0, chance.random() / (500 if migrating else 30)])
            live_and_die(iwf, work, fuse := (aim, chance.randrange(REACH[aim]), delay))
            try:
                invariants.check()
                assert "Traceback" not in iwf.log, iwf.log
            except AssertionError as fault:
                fault.add_note(f"After kill {number + 1} of round {seed}, by the fuse {fuse}")
                raise
            tally.update(["kills", *_under_way(invariants)])
        carry_through(iwf, work)
        invariants.check(at_rest=True)
        for side in filter(None, (iwf, iwf.runner)):
            assert "Traceback" not in side.log, side.log
    return tally + work.done


def _under_way(invariants):
    if invariants.format != max(known_revisions()):
        yield "in a migration"
    open_tasks = [t for t in invariants.tasks.values() if t["state"] not in ("merged", "done")]
    states = {task["state"] for task in open_tasks}
    yield from (f"while {state}" for state in states & {*_AT_WORK, "merging"})
    if any(task.get("runs_on") and task["state"] in _AT_WORK for task in open_tasks):
        yield "on a runner"
    for kind, name in (("run", "in a workflow"), ("spec", "in a spec")):
        if any(task["step"] and task[kind] for task in open_tasks):
            yield name


@click.command()
@click.option("--kills", default=500)
@click.option("--seed", default=1, help="Of the first round. Each later round has the next.")
@click.option("--round", "size", default=25, help="The kills that one data folder gets.")
def main(kills, seed, size):
    total, failed = Counter(), []
    for number, done in enumerate(range(0, kills, size), seed):
        folder, began = Path(tempfile.mkdtemp(prefix=f"iwf-campaign-{number}-")), time.monotonic()
        try:
            total += play_round(folder, number, min(size, kills - done), runner=True)
        except Exception:
            failed.append(number)
            print(f"Round {number} failed. Its files are in {folder}.\n{traceback.format_exc()}")
        else:
            shutil.rmtree(folder)
            print(f"Round {number} is clean, in {time.monotonic() - began:.0f} s.")
    print(dict(sorted(total.items())))
    raise SystemExit(f"These rounds failed: {failed}" if failed else 0)


if __name__ == "__main__":
    main()
