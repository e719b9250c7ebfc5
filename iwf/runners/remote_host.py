"""A runner as a host. What happens outside the task's own worktree stays on the server."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Raw
from msgspec.structs import replace

from ..access.keys import AGENT_TOKEN
from ..agents.codec import Codec, Start
from ..agents.runtimes import runtime_named
from ..agents.runtimes.dialogue import Dialogue
from ..agents.service import Agents
from ..agents.starting import Begun
from ..api.agent_choice import Limits
from ..api.events import Notice
from ..api.task import State, Task
from ..attachments.service import Attachments
from ..errors import Refusal
from ..git.worktree import name_files
from ..host.local import Host
from ..host.process import Process
from ..host.sandbox import Hookless, confined
from ..host.shell import Ran
from ..lifecycle.transitions import Effect
from ..workspaces.service import Workspaces
from ..worktrees import traces
from . import protocol
from .link import GivenUp, Link, Pending
from .remote_process import RemoteProcess

if TYPE_CHECKING:
    from .service import Runners

# In these, a task can do nothing without its runner, and waits for it however long that takes.
_PATIENT = (State.STARTING, State.FINISHING)
_NEED_NO_FILES = (Effect.STOP, Effect.INTERRUPT, Effect.MERGE, Effect.PREPARE)


class RemoteHost(Host):
    def __init__(self, runners: "Runners", link: Link) -> None:
        super().__init__(runners.engine.settings, beside=runners.engine.local_host)
        self.engine, self.mirrors, self.link = runners.engine, runners.mirrors, link

    def process(self, launch_id: str) -> Process:
        local = super().process(launch_id)
        is_agent = launch_id.partition("-")[0] in self.engine.ledger.plan.tasks
        return RemoteProcess(local.folder, self._watcher, self) if is_agent else local

    def confine(self, task: Task) -> None:
        """A runner's files must not make git run code on the server."""
        confined[Path(task.worktree or "")] = Hookless()

    async def protect_history(self, *_: object) -> None:
        """The runner does that for its own clone."""

    def gives_up(self, task_id: str) -> bool:
        task = self.engine.ledger.plan.tasks.get(task_id)
        if not task or task.runs_on != self.link.name or self.link.revoked:
            return True
        return self.link.silent and task.state not in _PATIENT

    def attached(self, task_id: str) -> list[str]:
        return sorted(f.name for f in self.engine.service(Attachments).folder(task_id).glob("*"))

    def agent_pass(self, task_id: str) -> str:
        """Unlike a local agent's credential, it ends with the task's stay on this runner."""
        key = record.key if (record := self.mirrors.records.get(task_id)) else ""
        return f"{task_id}.{self.engine.keys.derive(f'{task_id} on {self.link.row.id} {key}')}"

    async def catch_up(self, task: Task, before: Effect | None) -> None:
        if before in _NEED_NO_FILES:
            return
        # `task` is as it was before its worktree was prepared. A new one holds only its commit.
        pristine = not (task.start_commit or task.to_merge)
        # Even with nothing to do, so that no sync is under way while an effect works on the files.
        async with self.mirrors.turn_of(task.id):
            task = self.engine.ledger[task.id]
            starts = task.state is State.STARTING
            try:
                if before is Effect.LAUNCH:
                    if starts and await self.mirrors.may_have_changed(task):
                        await self._sync(task)
                elif self.mirrors.is_ahead(task.id) or (starts and not before):
                    await self._sync(task, pristine)
            except GivenUp:
                if starts:
                    self._refuse_if_revoked(task)
            except Refusal:
                if before is not Effect.REMOVE:  # the runner keeps what it could not send
                    raise

    async def follow(self, task_id: str) -> None:
        """Sync because files have changed, on either side."""
        async with self.mirrors.turn_of(task_id):
            if task_id in self.mirrors.records and task_id not in self.engine.ledger.pending:
                with suppress(GivenUp):
                    await self._sync(self.engine.ledger[task_id])

    async def run_line(
        self,
        task: Task | None,
        line: str,
        folder: str,
        env: Mapping[str, str],
        seconds: float,
        on_output: Callable[[str], None],
    ) -> Ran:
        if not task or folder != task.worktree:
            return await super().run_line(task, line, folder, env, seconds, on_output)
        shown = 0

        def on_text(offset: int, text: str) -> None:
            nonlocal shown
            if offset <= shown < offset + len(text):
                on_output(text[shown - offset :])
                shown = offset + len(text)

        job = protocol.Line(
            line, seconds, traces.is_for_good(self.engine.service(Workspaces).worktree(task))
        )
        try:
            async with self.mirrors.turn_of(task.id):
                await self._sync(task)
                self.mirrors.expect_work(task.id)
                pending = Pending(task.id, job, on_text)
                ended = await self.link.call(
                    pending, protocol.Ended, lambda: self.gives_up(task.id)
                )
                on_text(0, ended.beginning)
                await self._sync(task)
        except GivenUp:
            raise self._lost(task) from None
        if ended.made and not job.for_good:
            text = f"Left out, as made during the check: {name_files(ended.made)}."
            self.engine.service(Agents).note(task.id, Notice(text))
        return Ran(ended.status, ended.tail)

    async def spawn(
        self,
        process: Process,
        start: Start,
        values: dict[str, str],
        without: list[str],
        limits: Limits,
    ) -> Begun | None:
        """None if the task was stopped meanwhile."""
        assert isinstance(process, RemoteProcess)
        task, there = start.task, process.localised
        for stream in ("stdout", "stderr"):
            (process.folder / stream).touch()
        identity = {AGENT_TOKEN: self.agent_pass(task.id), "IWF_HOME": ""}
        start = replace(
            start,
            task=replace(task, worktree=there(task.worktree or "")),
            prompt=there(start.prompt),
            instructions=there(start.instructions),
            folder=start.folder and there(start.folder),
            env={},  # the server's own stays here
            readable=[],
            mcp_servers=[
                replace(server, env=server.env | identity) if AGENT_TOKEN in server.env else server
                for server in start.mcp_servers
            ],
        )
        launch, attached = process.folder.name, self.attached(task.id)
        job = protocol.Spawn(
            launch, start, values | identity, without, limits, attached, sys.executable
        )

        def stopped() -> bool:
            return self.engine.ledger[task.id].state is not State.STARTING

        try:
            async with self.mirrors.turn_of(task.id):
                self.mirrors.expect_work(task.id)
                pending = Pending(task.id, job, claim=process.claim)
                begun = await self.link.call(pending, Begun, stopped)
        except GivenUp:
            self._refuse_if_revoked(task)
            return None
        codec: Codec = self.link.parse(begun.codec, runtime_named(task.runtime).codec)
        if isinstance(codec, Dialogue):
            codec.mirror = task.worktree
        return replace(begun, codec=Raw(protocol.encode(codec)))

    async def _sync(self, task: Task, pristine: bool = False) -> None:
        await self.mirrors.sync(task, self.link, lambda: self.gives_up(task.id), pristine)

    def _refuse_if_revoked(self, task: Task) -> None:
        if self.link.revoked:
            raise self._lost(task)

    def _lost(self, task: Task) -> Refusal:
        why = "was revoked" if self.link.revoked else "is unreachable"
        remedy = f"To go on elsewhere: iwf task move {task.id}"
        return Refusal(f"The runner {self.link.name} {why}.", remedy)
