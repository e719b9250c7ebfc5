from .rig import command_seconds, median_seconds, rig


def measure():
    with rig() as (iwf, repo):
        workspace, count = iwf.client.workspace.add(repo.path).name, 0
        for size in (20, 1000):
            while (count := count + 1) <= size:
                iwf.task.add(f"Task {count}", workspace=workspace, base="main")
            took, floor = command_seconds(iwf, "task", "list", runs=15)
            yield f"iwf task list, {size} tasks", f"{took * 1000:.0f} ms, {took / floor:.2f}x"
            yield "  the same by the client", f"{median_seconds(iwf.task.list) * 1000:.1f} ms"
