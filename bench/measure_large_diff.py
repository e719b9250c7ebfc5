from .growth import compare, cost, interfaces, megabytes, reads, rest, screens
from .rig import rig

SLOW = True
EDIT = "sed -i.old '1,20s/value/edited/' pkg*/*.py; rm pkg*/*.old"


def scenario(size):
    with rig(files=size) as (iwf, repo):
        task = iwf.add(repo, command=EDIT, start=False)
        rest(iwf)
        yield (
            "run to review",
            cost(iwf, lambda: iwf.wait(iwf.task.start(task.id), "awaiting_review")),
        )
        yield "  and then until it rests", cost(iwf, lambda: rest(iwf))
        yield from screens(
            iwf, diff=f"task={task.id}&view=diff", files=f"task={task.id}&view=files"
        )
        yield "memory", megabytes(iwf)
        known = {"id": task.id, "workspace": task.workspace, "path": "pkg0/file0.py"}
        yield from reads(iwf, query="file1", **known)
        yield "the list of files", cost(iwf, lambda: iwf.task.diff(task.id, stat=True), 2)
        yield "comment", cost(iwf, lambda: iwf.task.comment(task.id, known["path"], 1, "Why?"), 2)
        yield from interfaces(iwf, "task.diff", id=task.id)
        yield "merge", cost(iwf, lambda: iwf.task.merge(task.id))
        yield "memory after all that", megabytes(iwf)


def measure():
    yield from compare("changed files", (500, 5000), scenario)
