"""From an edit to `conflicts_with`, with 20 tasks at work; and the cost while nothing changes."""

import statistics
import time
from pathlib import Path

import psutil

from .rig import cpu_percent, rig

TASKS = 20
SHARED = "pkg0/file0.py"


def _seconds_until(iwf, task, conflicts, edit):
    changes, start = iwf.client.changes.read(task=task.id), time.perf_counter()
    edit()
    while not (changes.tasks and len(changes.tasks[0].conflicts_with) == conflicts):
        changes = iwf.client.changes.read(after=changes.number, wait=60, task=task.id)
        assert time.perf_counter() - start < 60, "The radar never caught up"
    return time.perf_counter() - start


def _set_line(task, number, text):
    file = Path(task.worktree, SHARED)
    lines = file.read_text().splitlines()
    lines[number] = text
    file.write_text("\n".join(lines) + "\n")


def _quiet(iwf):
    server = psutil.Process(iwf.process.pid)
    while True:
        before = sum(server.cpu_times()[:4])
        time.sleep(0.7)
        if sum(server.cpu_times()[:4]) - before < 0.03:
            return


def measure(files=2000):
    with rig(files) as (iwf, repo):
        added = [iwf.add(repo, command="exec sleep 600") for _ in range(TASKS)]
        tasks = [iwf.wait(task, "running") for task in added]
        first = tasks[0]
        # All edit one file, so that each edit costs a real merge with each other task.
        for number, task in enumerate(tasks):
            _set_line(task, 9 * number, f"by {task.id}")
        _quiet(iwf)
        times = []
        for text, conflicts in [("clash", 1), ("value_0 = 0", 0)] * 4:
            times.append(
                _seconds_until(iwf, first, conflicts, lambda t=text: _set_line(first, 9, t))
            )
            time.sleep(0.6)
        size = f"{TASKS} tasks, {files:,} files"
        yield f"Radar: an edit to its conflict, median; {size}", f"{statistics.median(times):.2f} s"

        def all_edit():
            for task in tasks:
                _set_line(task, 195, f"by {task.id}")

        seconds = _seconds_until(iwf, first, TASKS - 1, all_edit)
        yield f"Radar: all {TASKS} edit at once", f"{seconds:.2f} s"
        _quiet(iwf)
        cpu = cpu_percent(iwf, lambda: time.sleep(3))
        yield "Radar: server CPU while no file changes", f"{cpu:.1f} % of a core"
