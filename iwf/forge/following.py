"""Watching open pull requests, and acting on a merge or on failed CI."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from msgspec.structs import replace

from ..agents import mailbox
from ..api.pull import Pull, PullStatus
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service
from ..errors import Refusal
from ..git.merge import advance
from ..landing.service import Landing
from ..lifecycle.transitions import CLOSED, PAUSED, Trigger
from ..workspaces.service import Workspaces
from . import origin
from .pace import SHORTEST_SECONDS, next_pause
from .records import PullRecords
from .wording import about_failures

_MOST_LOGS = 5


class PullWatcher(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._watches: dict[str, asyncio.Task[None]] = {}
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held for anything that is done with a task's pull request."""
        self._shortest = engine.settings.seconds("FORGE_SECONDS", SHORTEST_SECONDS)

    def open(self) -> None:
        self._records = self.engine.service(PullRecords)
        for task_id in self._records.by_task:
            self.watch(task_id)

    def watch(self, task_id: str) -> None:
        """Start at the quickest pace, since something is about to happen."""
        if (old := self._watches.get(task_id)) and not self.turns[task_id].locked():
            old.cancel()
        elif old and not old.done():
            return
        self._watches[task_id] = self.engine.spawn(self._watch(task_id))

    async def _watch(self, task_id: str) -> None:
        pause = self._shortest
        while self._is_live(task_id):
            await asyncio.sleep(pause)
            changed = False
            with suppress(Refusal):  # it is on the record, for the page to show
                changed = self._is_live(task_id) and await self.refresh(task_id, whole=False)
            pull = self._records.by_task[task_id].pull
            pause = next_pause(pause, changed, bool(pull and pull.ci == "pending"), self._shortest)

    def _is_live(self, task_id: str) -> bool:
        task, status = self.ledger.plan.tasks.get(task_id), self._records.by_task.get(task_id)
        return bool(task and task.state not in CLOSED and status and status.pull)

    async def refresh(self, task_id: str, whole: bool = True) -> bool:
        async with self.turns[task_id]:
            pull = self._records.pull(task_id)
            try:
                forge = await self._records.forge(pull.connection, pull.project)
                changed = await self._records.read(task_id, forge, pull.number, whole)
                await self._act(self.ledger[task_id], self._records[task_id])
            except Refusal as refusal:
                self._records.update(task_id, problem=str(refusal))
                raise
            self._records.update(task_id, problem=None)
            return changed

    async def _act(self, task: Task, status: PullStatus) -> None:
        assert status.pull
        pull, allowed = (
            status.pull,
            self.engine.service(Workspaces).by_name[task.workspace].ci_fixes,
        )
        if pull.state == "merged" and task.state not in CLOSED:
            await self._close(task, pull)
        # Only the agent's own commit: anybody who can push could write what CI prints.
        own = task.state is State.AWAITING_REVIEW and pull.head == task.head
        due = pull.head not in status.ci_fixes and len(status.ci_fixes) < allowed
        if pull.state in ("open", "draft") and pull.ci == "failed" and own and due:
            await self.send_failures(task.id)

    async def _close(self, task: Task, pull: Pull) -> None:
        workspaces = self.engine.service(Workspaces)
        repository, worktree = workspaces.repository(task), workspaces.worktree(task)
        whole = await self._has_head(task, pull)
        if whole and worktree.exists:
            whole = await worktree.tree() == await repository.resolve(f"{task.head}^{{tree}}")
        if not whole or task.state not in PAUSED or pull.base != task.base:
            raise Refusal(
                f"It was merged into {pull.base}, but the task has work that {task.base} lacks.",
                "Push that and create another, or discard the task.",
            )
        theirs, ours = await origin.fetch(repository, task.base), await repository.tip(task.base)
        landed = pull.merge_commit or theirs
        if not await repository.contains(ours, landed):
            arrived = await repository.contains(theirs, landed)
            if not (arrived and await repository.contains(theirs, ours)):
                raise Refusal(
                    f"It was merged, but your {task.base} cannot be fast-forwarded to have it.",
                    f"Pull {task.base} yourself; the task then closes and its dependants start.",
                )
            if not await advance(repository, task.base, ours, theirs):
                raise Refusal(f"{task.base} moved just as it was to be updated.", "Refresh.")
        if self.ledger[task.id].changed_at == task.changed_at:
            with self.ledger.change() as change:
                self.engine.service(Landing).close_as_merged(change, task.id, landed, pull.url)

    async def _has_head(self, task: Task, pull: Pull) -> bool:
        """Somebody may have added commits on the forge, which are then not here to look at."""
        if not task.head or task.head == pull.head:
            return task.head is not None
        repository = self.engine.service(Workspaces).repository(task)
        theirs = not await repository.resolve(f"{pull.head}^{{commit}}")
        if theirs:
            return task.head == self._records[task.id].pushed
        return await repository.contains(pull.head, task.head)

    async def send_failures(self, task_id: str) -> None:
        pull = self._records.pull(task_id)
        if not (failed := [job for job in pull.jobs if job.progress == "failed"][:_MOST_LOGS]):
            raise Refusal("No job has failed.", "Refresh to see the latest results.")
        forge = await self._records.forge(pull.connection, pull.project)
        logs = [(job, await forge.log(job) if job.has_log else job.url) for job in failed]
        status = self._records[task_id]
        self.tell(replace(status, ci_fixes=[*status.ci_fixes, pull.head]), about_failures(logs))

    def tell(self, status: PullStatus, text: str) -> None:
        """The message and the record of it are stored together, so it goes once."""
        if self.ledger[status.id].state not in PAUSED | CLOSED:
            raise Refusal("The agent is at work.", "Send this when its turn is over.")
        with self.ledger.change() as change:
            change.ask(status.id, Trigger.SEND, mending=True)
            mailbox.post(change.session, status.id, text)
            self._records.write(change.session, status)
        self._records.adopt(status)
