import subprocess
import sys

from .rig import median_seconds, rig


def measure():
    with rig() as (iwf, repo):
        baseline = [sys.executable, "-c", "import httpx; httpx.Client()"]
        floor = median_seconds(lambda: subprocess.run(baseline, env=iwf.env, check=True))
        yield "python -c 'import httpx; httpx.Client()'", f"{floor * 1000:.0f} ms"
        workspace, count = iwf.client.workspace.add(repo.path).name, 0
        for size in (20, 1000):
            while (count := count + 1) <= size:
                iwf.task.add(f"Task {count}", workspace=workspace, base="main")
            took = median_seconds(lambda: iwf.run("task", "list"))
            yield f"iwf task list, {size} tasks", f"{took * 1000:.0f} ms, {took / floor:.2f}x"
            yield "  the same by the client", f"{median_seconds(iwf.task.list) * 1000:.1f} ms"
