"""Fifty runner processes and two hundred jobs at once, all on this machine. It takes minutes."""

import os
import shlex
import sys
import time
from contextlib import ExitStack

import psutil

from iwf.api.events import Output
from tests.support.instance import eventually
from tests.support.runners import RunnerMachine, engines_of

from .rig import rig

RUNNERS = int(os.environ.get("RUNNERS", 50))
SLOTS, LINES, LINES_A_SECOND = 4, 100, 5
# Each waits for the others, so that all of them print at once.
JOB = f"""import os, sys, time
print("ready", flush=True)
open(sys.argv[1]).read()
for n in range(1, {LINES} + 1):
    print(n, flush=True)
    time.sleep({1 / LINES_A_SECOND})
open(os.environ["IWF_TASK"], "w").close()
"""


class Meter:
    def __init__(self, *processes):
        self.processes, self.began = processes, time.monotonic()
        self.before = self.used()

    def used(self):
        return [sum(process.cpu_times()[:2]) for process in self.processes]

    def read(self):
        seconds = time.monotonic() - self.began
        shares = (100 * (b - a) / seconds for a, b in zip(self.before, self.used(), strict=True))
        return " / ".join(f"{share:.1f} %" for share in shares) + f" of a core, for {seconds:.0f} s"


def until_all(iwf, state):
    while not (states := {task.state for task in iwf.task.list()}) <= {state}:
        assert not states & {"failed", "interrupted"}, [t.error for t in iwf.task.list() if t.error]
        time.sleep(1)


def measure():
    with rig(20) as (iwf, repo), ExitStack() as stack:
        machines = []
        for number in range(RUNNERS):
            name = f"r{number}"
            machines.append(RunnerMachine(iwf, iwf.folder / name, name, f"--max-jobs={SLOTS}"))
            stack.callback(machines[-1].close)
            machines[-1].launch()
            if number % 5 == 4 or number == RUNNERS - 1:
                eventually(lambda: all("Connected" in each.log for each in machines), 600)
        own = (psutil.Process(iwf.process.pid), *engines_of(iwf))
        meter = Meter(*own)
        time.sleep(6)
        yield f"Server / engine CPU, {RUNNERS} idle runners", meter.read()

        os.mkfifo(gate := iwf.folder / "gate")
        held, meter = os.open(gate, os.O_RDWR), Meter(*own)
        line = shlex.join(["exec", sys.executable, "-I", "-S", "-c", JOB, str(gate)])
        tasks = [iwf.add(repo, command=line, runner="remote") for _ in range(RUNNERS * SLOTS)]
        until_all(iwf, "running")
        for task in tasks:
            eventually(lambda: iwf.events(task, Output), 600)  # noqa: B023
        yield f"  while {len(tasks)} jobs start", meter.read()
        time.sleep(3)
        meter = Meter(*own)
        os.close(held)
        time.sleep(LINES / LINES_A_SECOND)
        yield f"  while each prints up to {LINES_A_SECOND} lines/s", meter.read()
        runner = psutil.Process(machines[0].process.pid)
        sizes = " / ".join(f"{p.memory_info().rss / 1e6:.0f}" for p in (*own, runner))
        yield "Memory of the server / the engine / one runner", f"{sizes} MB"
        meter = Meter(*own)
        until_all(iwf, "awaiting_review")
        yield "Server / engine CPU, until all await review", meter.read()

        expected = ["ready", *map(str, range(1, LINES + 1))]
        whole = sum([e.text for e in iwf.events(task, Output)] == expected for task in tasks)
        yield "Jobs with every line, once and in order", f"{whole} of {len(tasks)}"
        yield "Jobs whose work arrived", f"{sum(t.files_changed for t in iwf.task.list())}"
