"""From the request to start a task to its agent's first instruction."""

import statistics
import time

from tests.support.instance import eventually

from .rig import rig


def start_seconds(iwf, repo, **options):
    # The file's time is the kernel's, so no waiting of ours is counted.
    stamp = iwf.folder / f"began-{time.time_ns()}"
    task = iwf.add(repo, command=f": > {stamp}; sleep 600", start=False, **options)
    asked = time.time()
    iwf.task.start(task.id)
    iwf.wait(task, "running")
    eventually(stamp.exists)
    return stamp.stat().st_mtime - asked


def wait_for_spare(iwf):
    def ready():
        time.sleep(0.5)  # measuring the disk is itself work
        return any(use.title.startswith("Ready") for use in iwf.client.workspace.disk())

    eventually(ready, 300)


def starts(files, runs):
    with rig(files) as (iwf, repo):
        iwf.client.workspace.add(repo.path, spare=False)
        yield f"Start without a spare, {files:,} files", f"{start_seconds(iwf, repo) * 1000:.0f} ms"
        iwf.client.workspace.add(repo.path, spare=True)
        took = []
        for _ in range(runs):
            wait_for_spare(iwf)
            took.append(start_seconds(iwf, repo))
        iwf.client.workspace.add(repo.path, spare=False)
        iwf.client.workspace.reclaim()  # waits for a checkout that would outlive the server
        yield f"  with a spare, median of {runs}", f"{statistics.median(took) * 1000:.0f} ms"


def measure():
    yield from starts(5000, 7)
