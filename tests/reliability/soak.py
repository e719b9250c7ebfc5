"""Churn for a long time, and see that nothing grows: python -m tests.reliability.soak"""

import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import click
import psutil

from tests.support import browser
from tests.support.instance import Instance, eventually

from .workload import Workload, environment

KEEP_SECONDS = 2
# How much more the last third of the rests may show than the second. The first warms up.
LEEWAY = {"memory_mb": 5, "handles": 2, "threads": 4}


def measure(iwf, work):
    server = psutil.Process(iwf.process.pid)
    return {
        "memory_mb": round(server.memory_info().rss / 1e6, 1),
        "handles": server.num_fds(),
        "watches": sum(
            _read(p).count("inotify wd") for p in Path(f"/proc/{server.pid}/fdinfo").iterdir()
        ),
        "threads": server.num_threads(),
        "processes": len(server.children(recursive=True)),
        "worktrees": len(work.repo.git("worktree", "list").splitlines()),
        "refs": len(work.repo.git("for-each-ref").splitlines()),
        "launch_folders": len(list(iwf.home.glob("launches/*"))),
        "temporary_files": len(list(Path(iwf.env["TMPDIR"]).iterdir())),
        "cached_indexes": len(list(iwf.home.glob("indexes/*"))),
    }


def _read(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def growth(samples):
    third = max(len(samples) // 3, 1)
    before, after = samples[-2 * third : -third], samples[-third:]
    rises = {
        name: statistics.median(s[name] for s in after) - statistics.median(s[name] for s in before)
        for name in samples[0]
    }
    return {name: rise for name, rise in rises.items() if rise > LEEWAY.get(name, 0)}


def look_at_the_page(iwf, work):
    path = next(filter(None, map(shutil.which, browser.NAMES)))
    query = f"?task={work.open[0].id}&view=diff" if work.open else ""
    with browser.chromium(path) as chromium, browser.signed_in(chromium, iwf.server, query) as page:
        for _ in range(5):
            work.step()
            page.wait_for_timeout(1000)


def come_to_rest(iwf, work):
    """Land everything, and give the retention and the spare their turn."""
    eventually(lambda: not work.step(adding=False), 300)
    readings = [None, measure(iwf, work)]
    while readings[-1] != readings[-2] or readings[-1]["processes"]:
        assert len(readings) < 30, f"The server does not come to rest: {readings[-2:]}"
        time.sleep(2.5 * KEEP_SECONDS)
        readings.append(measure(iwf, work) | {"memory_mb": readings[-1]["memory_mb"]})
    return measure(iwf, work)


def soak(folder, seconds, rests, seed=1, pause=2.0, pages=True, tell=print):
    """Returns what was measured at each rest."""
    (scratch := Path(folder, "tmp")).mkdir(parents=True)
    keep = f"{KEEP_SECONDS / 86400:.8f}"
    iwf = Instance(folder, IWF_KEEP_SNAPSHOTS_DAYS=keep, TMPDIR=str(scratch), **environment(folder))
    work, samples = Workload(iwf, random.Random(seed), keeps_all=True), []
    try:
        iwf.start()
        work.set_up()
        began = time.monotonic()
        for number in range(1, rests + 1):
            for _ in range(4):
                work.step()
            if pages:
                look_at_the_page(iwf, work)
            while time.monotonic() < began + seconds * number / rests:
                work.step()
                for task in [task for task in work.open if task.worktree][:1]:
                    iwf.http("GET", f"/api/tasks/{task.id}/diff")
                time.sleep(pause)
            samples.append(come_to_rest(iwf, work))
            work.commit_as_the_user()
            tell(f"{(time.monotonic() - began) / 60:5.1f} min", samples[-1])
        tell(dict(work.done), f"{len(iwf.task.list())} tasks in all")
    finally:
        iwf.close()
    assert "Traceback" not in iwf.log, iwf.log
    return samples


@click.command()
@click.option("--minutes", default=30.0)
@click.option("--seed", default=1)
def main(minutes, seed):
    folder = tempfile.mkdtemp(prefix="iwf-soak-")
    print(f"Working in {folder}")
    if grown := growth(soak(folder, minutes * 60, 12, seed)):
        raise SystemExit(f"These grew: {grown}")
    shutil.rmtree(folder)
    print("Nothing grew.")


if __name__ == "__main__":
    main()
