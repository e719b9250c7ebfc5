"""A task's life in a clone of the repository that BENCH_REPOSITORY names, by default this one."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.instance import ROOT, eventually
from tests.support.repo import Repo

from .growth import Cost, cost, megabytes, reads, rest, restart, screens
from .measure_start import start_seconds
from .rig import median_seconds, rig

SLOW = True


def _until_conflicts(iwf, task, count):
    eventually(lambda: len(iwf.task.show(task.id).conflicts_with) == count, 120)


def scenario(iwf, repo):
    file = next(name for name in repo.git("ls-files").split("\n") if name.startswith("README"))
    yield "git status, for comparison", Cost(median_seconds(lambda: repo.git("status"), 3), 0)
    yield "add the workspace", cost(iwf, lambda: iwf.client.workspace.add(repo.path))
    yield "  until its spare is ready", cost(iwf, lambda: (time.sleep(1), rest(iwf)))
    for _ in range(2):
        seconds = start_seconds(iwf, repo)
        settling = cost(iwf, lambda: (time.sleep(1), rest(iwf)))
    yield "start to the first instruction", Cost(seconds, 0)
    yield "  until the next spare is ready", settling
    one, other = iwf.task.list()
    Path(other.worktree, file).write_text("other\n")
    original = Path(one.worktree, file).read_text()
    for label, text, count in (("conflict", "one\n", 1), ("conflict's end", original, 0)):
        rest(iwf)
        time.sleep(3)
        Path(one.worktree, file).write_text(text)
        yield f"an edit to its {label}", cost(iwf, lambda c=count: _until_conflicts(iwf, one, c))
    Path(one.worktree, "new").mkdir()
    Path(one.worktree, "new/file.txt").write_text("new\n")
    yield "a new folder, until it rests", cost(iwf, lambda: (time.sleep(2), rest(iwf)))
    known = {"id": one.id, "workspace": one.workspace, "path": file, "query": "readme"}
    yield from (read for read in reads(iwf, **known) if read[1].seconds > 0.015)
    for verb, values in (("list", {}), ("find", {"query": "readme"})):
        call = getattr(iwf.client.files, verb)
        yield f"{verb} files", cost(iwf, lambda c=call, v=values: c(task=one.id, **v), 2)
    yield from screens(iwf, **{view: f"task={one.id}&view={view}" for view in ("diff", "files")})
    yield "memory", megabytes(iwf)
    yield from restart(iwf)
    for verb in ("abort", "finish", "merge"):
        yield verb, cost(iwf, lambda verb=verb: getattr(iwf.task, verb)(one.id))
    yield "discard", cost(iwf, lambda: iwf.task.discard(other.id))
    rest(iwf)
    task = iwf.reviewed(repo, "echo second > second.txt")
    time.sleep(1)
    rest(iwf)  # for the next spare
    yield "a second merge", cost(iwf, lambda: iwf.task.merge(task.id))
    rest(iwf)


def measure():
    source = os.environ.get("BENCH_REPOSITORY", ROOT)
    with tempfile.TemporaryDirectory() as folder, rig(files=1) as (iwf, _):
        subprocess.run(["git", "clone", "-q", source, folder], check=True)
        repo = Repo(folder)
        yield f"A repository of {repo.git('ls-files').count(chr(10)) + 1:,} files", ""
        for label, figure in scenario(iwf, repo):
            if isinstance(figure, Cost):
                cpu = f"; CPU {1000 * figure.cpu:,.0f} ms" * bool(figure.cpu)
                yield f"  {label}", f"{1000 * figure.seconds:,.0f} ms{cpu}"
            else:
                yield f"  {label}", f"{figure:.0f} MB"
