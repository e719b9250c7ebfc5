import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.support.teams import ROLES, handoff, rest, team

from .rig import rig

THINKING_SECONDS = 2
"""Far less than a real turn, so that iwf's own share shows."""
INSTALL = "mkdir -p node_modules && cd node_modules && seq 10000 | xargs touch"


def stamped_team(iwf, repo, marks):
    """A file's time of change is a clock that any shell has."""
    scripts = {}
    for role, target in pairwise([*ROLES[:4], "human"]):
        mark = f"{marks}/$IWF_SPEC-{role}"
        work = "echo 1 > $IWF_SPEC.py" if role == "builder" else "true"
        think = f"sleep $(cat {marks}/seconds)"
        scripts[role] = f": > {mark}.start; {think}; {work}; {handoff(target)}; : > {mark}.end"
    team(iwf, repo, **scripts)


def seconds_for(iwf, repo, ids):
    began = time.perf_counter()
    specs = [iwf.client.spec.start(spec_id, workspace=repo.path) for spec_id in ids]
    assert all(rest(iwf, spec).state == "review" for spec in specs)
    return time.perf_counter() - began


def measure():
    for files, setup in ((100, ""), (5000, ""), (100, INSTALL)):
        with rig(files) as (iwf, repo), tempfile.TemporaryDirectory() as folder:
            marks = Path(folder)
            iwf.client.workspace.add(repo.path, setup=setup)
            stamped_team(iwf, repo, marks)
            (marks / "seconds").write_text("0.3")
            ids = ["A-1", "A-2"]
            for spec_id in ids:
                time.sleep(1 + files / 5000)  # for the spare worktree
                seconds_for(iwf, repo, [spec_id])
            gaps = [
                (marks / f"{spec_id}-{later}.start").stat().st_mtime
                - (marks / f"{spec_id}-{role}.end").stat().st_mtime
                for spec_id in ids
                for role, later in pairwise(ROLES[:4])
            ]
            size = f"{files} files{' and 10,000 installed ones' * bool(setup)}"
            yield f"Handoff to next role, {size}", f"{statistics.median(gaps) * 1000:.0f} ms"
            if files == 100 and not setup:
                (marks / "seconds").write_text(str(THINKING_SECONDS))
                one = seconds_for(iwf, repo, ["B-1"])
                five = seconds_for(iwf, repo, [f"C-{n}" for n in range(5)])
                name = f"Five specs at once against one, {THINKING_SECONDS} s a turn"
                yield name, f"{five / one:.2f}x ({five:.1f} s, {one:.1f} s)"
