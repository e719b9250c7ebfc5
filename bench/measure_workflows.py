import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from iwf.workflows.reading import read
from tests.support.workflows import approval, flow, start, step

from .rig import median_seconds, rig

# A file's time of change is a clock that any shell has.
STAMPED = ": > {marks}/{n}.start; {work}; : > {marks}/{n}.end"


def chain(count, make):
    return [make(n, *[f"s{n - 1}"] * bool(n)) for n in range(count)]


def handover(iwf, repo, work, count=7):
    """The median time from one step's last instruction to the next one's first."""
    with tempfile.TemporaryDirectory() as marks:

        def make(n, *after):
            return step(f"s{n}", STAMPED.format(marks=marks, n=n, work=work.format(n=n)), *after)

        run = iwf.client.run.wait(start(iwf, repo, *chain(count, make)).id)
        assert run.state == "succeeded", run.error
        gaps = [
            Path(marks, f"{later}.start").stat().st_mtime - Path(marks, f"{n}.end").stat().st_mtime
            for n, later in pairwise(range(count))
        ]
    return f"{statistics.median(gaps) * 1000:.0f} ms"


def per_step(iwf, repo, size, timed=20):
    """The first steps of a chain of `size` run, and an approval holds back the rest."""

    def make(n, *after):
        return approval(f"s{n}", *after) if n == timed else step(f"s{n}", "true", *after)

    run = iwf.client.run.wait(start(iwf, repo, *chain(size, make)).id)
    iwf.client.run.cancel(run.id)
    return f"{(run.steps[timed].started_at - run.steps[0].started_at) / timed * 1000:.0f} ms"


def measure():
    for files in (100, 5000):
        with rig(files) as (iwf, repo):
            iwf.client.workspace.add(repo.path)
            time.sleep(1 + files / 2000)  # for the spare worktree
            yield f"Step to next step, {files} files, none changed", handover(iwf, repo, "true")
            changing = "echo {n} >> pkg0/file0.py"
            yield f"Step to next step, {files} files, one changed", handover(iwf, repo, changing)
            for size in (100, 1000) if files == 100 else ():
                yield f"A whole step, in a run of {size}", per_step(iwf, repo, size)
    for size in (100, 1000):
        text = flow(*chain(size, lambda n, *after: step(f"s{n}", "true", *after)))
        took = median_seconds(lambda text=text: read(text), 5)
        yield f"Checking a file of {size} steps", f"{took * 1000:.0f} ms"
