"""A start on a warm runner beside a local one, and a remote line's way to the page."""

import statistics
import time

from tests.support.runners import RunnerMachine

from .measure_start import start_seconds, wait_for_spare
from .measure_streaming import WATCH
from .rig import page_of, rig

FILES, STARTS, AGENTS, SECONDS = 5000, 3, 4, 4
_SPARE_SECONDS = 3


def starts(iwf, repo):
    took = {"local": [], "far": []}
    yield (
        f"Start on a cold runner, {FILES:,} files",
        f"{start_seconds(iwf, repo, runner='far'):.1f} s",
    )
    for _ in range(STARTS):
        for runner, times in took.items():
            time.sleep(_SPARE_SECONDS * (runner == "local"))  # for the runner's own spare
            wait_for_spare(iwf)
            times.append(start_seconds(iwf, repo, runner=runner))
    local, far = (statistics.median(times) * 1000 for times in took.values())
    yield f"Start here / on a warm runner, median of {STARTS}", f"{local:.0f} / {far:.0f} ms"
    for task in iwf.task.list():
        iwf.task.abort(task.id)


def lines(iwf, repo):
    for runner in ("local", "far"):
        yield from lines_from(runner, iwf, repo)


def lines_from(runner, iwf, repo):
    tasks = [iwf.wait(iwf.add(repo, "50", runner=runner), "running") for _ in range(AGENTS)]
    with page_of(iwf, f"?task={tasks[0].id}") as page:
        page.get_by_role("log").wait_for()
        page.wait_for_timeout(_SPARE_SECONDS * 1000)
        page.get_by_role("log").evaluate(WATCH)
        page.wait_for_timeout(SECONDS * 1000)
        cuts = statistics.quantiles(page.evaluate("delays"), n=20)
    for task in tasks:
        iwf.task.abort(task.id)
    where = "here" if runner == "local" else "on a runner"
    label = f"Line to pixels, {AGENTS} agents {where} at 50 lines/s, p50 / p95"
    yield label, f"{cuts[9]:.0f} / {cuts[18]:.0f} ms"


def measure():
    for files, part in ((FILES, starts), (100, lines)):
        with rig(files) as (iwf, repo):
            talker = {"IWF_CLAUDE_BIN": iwf.env["IWF_CLAUDE_BIN"]}
            far = RunnerMachine(iwf, iwf.folder / "far", "far", "--max-jobs=20", **talker).start()
            try:
                yield from part(iwf, repo)
                iwf.client.workspace.add(repo.path, spare=False)
                iwf.client.workspace.reclaim()  # waits for a checkout that would outlive the server
                iwf.close()
            finally:
                far.close()
