"""A whole run, as one chain and as steps that all run side by side."""

from tests.support.workflows import start, step

from .growth import compare, cost, interfaces, megabytes, reads, restart, screens
from .measure_workflows import chain
from .rig import rig

SLOW = True


def scenario(size):
    with rig(files=20) as (iwf, repo):
        runs = []

        def run(steps):
            runs.append(iwf.client.run.wait(start(iwf, repo, *steps).id))
            assert runs[-1].state == "succeeded", runs[-1].error

        steps = chain(size, lambda n, *after: step(f"s{n}", "echo done", *after))
        yield "a step of a chain", cost(iwf, lambda: run(steps), each=size)
        fan = [step(f"s{n}", "echo done") for n in range(size)]
        yield "a step of a fan", cost(iwf, lambda: run(fan), each=size)
        yield from reads(iwf, "run", id=runs[0].id, step="s0", workspace=repo.path)
        yield from interfaces(iwf, "run.show", id=runs[0].id)
        yield from screens(iwf, run=f"screen=runs&run={runs[0].id}", board="screen=board")
        yield "memory", megabytes(iwf)
        yield from restart(iwf)


def measure():
    yield from compare("steps", (100, 1000), scenario)
