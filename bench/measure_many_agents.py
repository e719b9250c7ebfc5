"""Live agents, each of which edits a file of its own."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .growth import compare, cost, interfaces, megabytes, reads, rest, restart, screens
from .rig import helpers_of, rig

SLOW = True
SECONDS = 5


def scenario(size):
    with rig(files=250) as (iwf, repo):
        iwf.client.config.set(max_agents=size)
        tasks = []

        def start_all():
            added = [iwf.add(repo, "0") for _ in range(size)]
            tasks.extend(iwf.wait(task, "running") for task in added)
            rest(iwf)

        def edit(chosen):
            for number, task in enumerate(chosen):
                Path(task.worktree, f"pkg0/new{number}.py").write_text(f"at = {time.time()}\n")
            rest(iwf)

        def finish_all():
            with ThreadPoolExecutor(size) as threads:
                for verb in (iwf.task.abort, iwf.task.finish):
                    list(threads.map(verb, [task.id for task in tasks]))

        yield "start, for each", cost(iwf, start_all, each=size)
        yield "all edit at once, for each", cost(iwf, lambda: edit(tasks), each=size)
        yield "one edits", cost(iwf, lambda: edit(tasks[:1]), 3)
        yield "a silent second", cost(iwf, lambda: time.sleep(SECONDS), each=SECONDS)
        yield from reads(iwf, id=tasks[0].id, query="at", workspace=tasks[0].workspace)
        yield from interfaces(iwf, "task.list")
        yield from screens(iwf, board="screen=board", console=f"task={tasks[0].id}")
        yield "the server's memory", megabytes(iwf)
        shells = sum(process.memory_full_info().uss for process in helpers_of(iwf)[1:])
        yield "the supervising shells'", shells / 1e6
        yield from restart(iwf)
        yield "the base moves", cost(iwf, lambda: (repo.commit({"moved": "1"}), rest(iwf)))
        yield "finish, for each", cost(iwf, finish_all, each=size)
        yield "  and then until it rests", cost(iwf, lambda: rest(iwf))


def measure():
    yield from compare("live agents", (20, 200), scenario)
