"""Ten clean tasks with a ten-second check, against ten checks in a row."""

import time

from .rig import rig

TASKS, CHECK_SECONDS = 10, 10


def measure():
    with rig(5000) as (iwf, repo):
        tasks = [iwf.add(repo, command=f"echo {n} > new{n}") for n in range(TASKS)]
        ids = [iwf.wait(task, "awaiting_review").id for task in tasks]
        iwf.client.workspace.add(repo.path, check=f"sleep {CHECK_SECONDS}", spare=False)
        began = time.perf_counter()
        iwf.client.queue.add(ids)
        took = time.perf_counter() - began
        share = took / (TASKS * CHECK_SECONDS)
        yield (
            "Merge 10 tasks with a 10 s check, 5,000 files",
            f"{took:.1f} s, {share:.2f}x of 100 s",
        )
