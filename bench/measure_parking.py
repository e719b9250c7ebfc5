import shutil
import time

import psutil

from tests.support.instance import eventually

from .rig import cpu_percent, median_seconds, rig

TASKS = 100


def measure():
    with rig(files=10, IWF_PARK_SECONDS="0.2") as (iwf, repo):
        server = psutil.Process(iwf.process.pid)
        tasks = [iwf.add(repo, f"Task {number}", runtime="demo") for number in range(TASKS)]
        for task in tasks:
            iwf.wait(task, "idle")
        eventually(lambda: not server.children(), 60)
        marks = tuple(f"{task.id}-" for task in tasks)
        environments = (p.info["environ"] or {} for p in psutil.process_iter(["environ"]))
        held = sum(env.get("IWF_LAUNCH", "").startswith(marks) for env in environments)
        yield f"Processes of {TASKS} parked tasks", str(held)
        time.sleep(8)  # the conflict radar is still comparing the last of them
        cpu = cpu_percent(iwf, lambda: time.sleep(3))
        yield f"Server CPU, {TASKS} parked tasks", f"{cpu:.1f} % of a core"

        def wake():
            iwf.wait(iwf.task.send(tasks.pop().id, "More"), "running", "idle")

        yield (
            "Message to a parked task, until its agent runs",
            f"{median_seconds(wake, 9) * 1000:.0f} ms",
        )
        for sandbox in (False, True) if shutil.which("bwrap") else ():
            seconds = median_seconds(
                lambda on=sandbox: iwf.reviewed(repo, "touch a", sandbox=on), 5
            )
            where = "in the sandbox" if sandbox else "without the sandbox"
            yield f"A one-line task from start to review, {where}", f"{seconds * 1000:.0f} ms"
