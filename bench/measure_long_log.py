from .growth import compare, cost, interfaces, megabytes, reads, restart, screens
from .rig import rig

SLOW = True


def scenario(size):
    with rig(files=20) as (iwf, repo):
        task = iwf.add(repo, command=f"seq -f 'line %.0f of a long log' {size}", start=False)
        yield "take it in", cost(iwf, lambda: iwf.wait(iwf.task.start(task.id), "awaiting_review"))
        yield "memory", megabytes(iwf)
        yield from reads(iwf, id=task.id, query="absent", workspace=task.workspace)
        middle = size // 2
        yield "a page from the middle", cost(iwf, lambda: iwf.task.log(task.id, start=middle), 3)
        yield (
            "all of it by the client",
            cost(iwf, lambda: sum(1 for _ in iwf.client.events(task.id))),
        )
        yield from interfaces(iwf, "task.log", id=task.id)
        yield from screens(iwf, console=f"task={task.id}", turns=f"task={task.id}&view=turns")
        yield "hand it over", cost(iwf, lambda: iwf.task.handover(task.id, command="true"))
        yield "memory after all that", megabytes(iwf)
        yield from restart(iwf)


def measure():
    yield from compare("events", (100_000, 1_000_000), scenario)
