import time

from .rig import cpu_percent, rig

AGENTS, SECONDS = 20, 6
LIMITS = {"max_memory": 2000, "max_cpu": 2, "max_minutes": 60, "max_silence": 30, "max_cost": 5}


def measure():
    with rig(files=10) as (iwf, repo):
        iwf.client.agent.add("Guarded", env={"NPM_TOKEN": "a-secret-to-mask"}, **LIMITS)
        for rate in (0, 50):
            tasks = [iwf.add(repo, str(rate), agent="Guarded") for _ in range(AGENTS)]
            for task in tasks:
                iwf.wait(task, "running")
            time.sleep(2)
            cpu = cpu_percent(iwf, lambda: time.sleep(SECONDS))
            what = f"Server CPU, {AGENTS} agents at {rate} lines/s, all limits and masking"
            yield what, f"{cpu:.1f} % of a core"
            for task in tasks:
                iwf.task.discard(task.id)
