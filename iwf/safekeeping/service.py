"""A sandbox has to write among git's loose objects and LFS files, and so can delete any of them."""

import asyncio
import logging
import time
from collections import defaultdict
from pathlib import Path

from ..api.task import Task
from ..edits.events import FolderEvents, subfolders
from ..engine.service import Service
from ..errors import Refusal
from ..git import command as git
from ..lifecycle.transitions import WORKING, S
from ..workspaces.service import Workspaces
from .links import Links

_RUNS_COMMANDS = WORKING | {S.IDLE, S.FINISHING, S.MERGING}
_REST_SECONDS = 0.25
log = logging.getLogger(__name__)


class Safekeeping(Service):
    """Keeps a repository's objects for as long as one of its sandboxes may run something."""

    def open(self) -> None:
        self._sandboxed: defaultdict[Path, set[str]] = defaultdict(set)
        self._woken: dict[Path, asyncio.Event] = {}
        self.ledger.watchers.append(self._observe)
        for task in self.ledger.plan.tasks.values():
            self._observe(None, task)

    def _observe(self, old: Task | None, new: Task | None) -> None:
        was, now = _exposes(old), _exposes(new)
        if was == now or not (task := new or old):
            return
        repository = self.engine.service(Workspaces).repository(task).path
        tasks = self._sandboxed[repository]
        tasks.add(task.id) if now else tasks.discard(task.id)
        if repository in self._woken:
            self._woken[repository].set()
        elif now:
            self._woken[repository] = asyncio.Event()
            self.engine.spawn(self._keep(repository))

    async def _keep(self, repository: Path) -> None:
        woken, events = self._woken[repository], FolderEvents()
        try:
            where = await git.run(
                repository, "rev-parse", "--path-format=absolute", "--git-common-dir"
            )
            links, objects = Links(Path(where.text)), Path(where.text, "objects")
            events.watch(objects, lambda *_: woken.set())
            while self._sandboxed[repository]:
                woken.clear()
                # LFS files are not watched: each comes with a commit, and so with an object.
                for folder in ("", *subfolders(objects, "")):
                    events.include(objects, folder)
                began = time.monotonic()
                await links.update()
                # In a large repository, this takes at most a fifth of the time.
                await asyncio.sleep(max(_REST_SECONDS, 4 * (time.monotonic() - began)))
                if self._sandboxed[repository]:
                    await woken.wait()
                if not self._sandboxed[repository]:
                    await links.release()
        except (Refusal, OSError) as error:
            log.warning("The objects of %s cannot be kept safe: %s", repository, error)
        finally:
            events.close()
            del self._woken[repository]


def _exposes(task: Task | None) -> bool:
    return bool(task and task.sandbox and not task.runs_on and task.state in _RUNS_COMMANDS)
