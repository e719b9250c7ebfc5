"""Open tasks in chains of five, which is harder on every screen than closed ones."""

from .growth import compare, cost, interfaces, megabytes, reads, rest, restart, screens
from .rig import page_of, rig

SLOW = True
CHAIN, REPEATS = 5, 20
SCREENS = ("board", "inbox", "overview", "merges", "workspaces")


def scenario(size):
    with rig(files=20) as (iwf, repo):
        place = {"workspace": iwf.client.workspace.add(repo.path).name, "base": "main"}
        added = []

        def add(count):
            for _ in range(count):
                after = added[-1:] if len(added) % CHAIN else []
                added.append(iwf.task.add("A task", command="true", after=after, **place).id)

        def relink():
            for first, second in zip(added[:100:CHAIN], added[1:100:CHAIN], strict=True):
                iwf.task.unlink(first, second)
                iwf.task.link(first, second)

        def edit():
            for key in added[:REPEATS]:
                iwf.task.edit(key, title="Renamed")

        def whole_life():
            iwf.task.merge(iwf.reviewed(repo, f"date +%N > {len(added)}.txt").id)

        add(size - 2 * REPEATS)
        yield "add a task", cost(iwf, lambda: add(REPEATS), each=REPEATS)
        yield "edit one", cost(iwf, edit, each=REPEATS)
        yield "link or unlink two", cost(iwf, relink, each=2 * REPEATS)
        yield "add, run and merge one", cost(iwf, whole_life, 3)
        task = iwf.reviewed(repo, "echo changed > pkg0/file0.py")
        yield from reads(iwf, id=task.id, query="task", **place)
        yield from interfaces(iwf, "task.list")
        yield from screens(iwf, task=f"task={task.id}", **{s: f"screen={s}" for s in SCREENS})
        with page_of(iwf) as page:
            page.locator(".node").first.wait_for()
            rest(iwf)
            yield "add a task while the board shows", cost(iwf, lambda: add(REPEATS), each=REPEATS)
            yield "memory", megabytes(iwf)
        yield from restart(iwf)


def measure():
    yield from compare("tasks", (1000, 10_000), scenario)
