"""Searching and measuring the teams' history, when it is short and when it is long."""

import random
import time

from iwf.api.specs import Finding, Handoff
from iwf.memory import history
from iwf.store.database import Database

from .rig import median_seconds, rig

ROUTE = ("planner", "builder", "reviewer", "tester", "human")


def _handoff(number, workspace, chance):
    def words(count):
        return " ".join(f"word{int(chance.paretovariate(0.4)) % 20_000}x" for _ in range(count))

    spec, step = divmod(number - 1, 4)
    return Handoff(
        number=number,
        workspace=workspace,
        spec=f"A-{spec}",
        sequence=step + 1,
        role=ROUTE[step],
        target=ROUTE[step + 1],
        outcome="success",
        summary=words(60),
        findings=[Finding("low", words(15)) for _ in range(3 * (ROUTE[step] == "reviewer"))],
        files=[f"src/file{chance.randrange(500)}.py" for _ in range(5)],
        started_at=time.time() - 60,
        received_at=time.time(),
    )


def measure():
    with rig(files=1) as (iwf, repo):
        name, memory = iwf.client.workspace.add(repo.path).name, iwf.client.memory
        database, chance, done = Database(iwf.settings.database, iwf.home), random.Random(1), 0
        questions = (
            lambda: memory.search("word1x word2x"),
            lambda: memory.findings(["src/file7.py"], workspace=name),
            memory.stats,
        )
        for count in (100, 10_000):
            with database.transaction() as session:
                for number in range(done + 1, count + 1):
                    history.record(session, _handoff(number, name, chance), "A title", ())
            done = count
            times = " / ".join(f"{1000 * median_seconds(ask, 5):.0f}" for ask in questions)
            yield f"Memory of {count:,} handoffs: search / findings / figures", f"{times} ms"
        database.close()
