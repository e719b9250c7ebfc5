"""Reading what passes to and from an agent: its command, its messages and its output."""

import os
import shlex
import tempfile
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace
from sqlmodel import col, select

from ..access.keys import AGENT_TOKEN
from ..agents import mailbox, starting
from ..agents.launch import Checkpoint
from ..agents.runtimes import RUNTIMES, find_program, runtime_named
from ..agents.service import Agents
from ..api import conversation as api
from ..api.agent_choice import AgentChoice, given_in
from ..api.saved_agents import AgentSetup, CommandPreview, PreviewCommand
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..attachments.service import Attachments
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..host.environment import user_environment
from ..lifecycle.transitions import RESTING
from ..limits.effective import limits_of
from ..roster.service import Roster
from ..roster.setup import checked_setup, concealed, with_secrets_of
from ..store.tables import LaunchRow
from ..workspaces.service import Workspaces

_MARGIN_BYTES = 4096
"""Read around a page, so that a key which its edge cuts is masked too."""


class Wire(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)

    @handles(api.ReadLog)
    async def read_log(self, request: api.ReadLog) -> api.Log:
        transcript = self._agents.transcript(self.ledger[request.id].id)
        if (start := request.start) is None:
            end = transcript.count if request.end is None else min(request.end, transcript.count)
            start, page = transcript.read(end - request.limit, end, from_end=True)
        else:
            if request.wait:
                await transcript.until(
                    lambda: transcript.count > (request.start or 0), request.wait
                )
            start, page = transcript.read(start, start + request.limit)
        state = self.ledger[request.id].state
        return api.Log(
            page, start, transcript.count, state not in RESTING or state is State.WAITING
        )

    @handles(api.ListRuntimes)
    async def list_runtimes(self, _: api.ListRuntimes) -> list[api.RuntimeInfo]:
        found = []
        for runtime in RUNTIMES.values():
            info = api.RuntimeInfo(
                runtime.name, runtime.label, sorted(runtime.can), runtime.efforts, None
            )
            try:
                find_program(runtime, self.engine.settings)
            except Refusal as refusal:
                info.problem = str(refusal)
            found.append(info)
        return found

    @handles(PreviewCommand)
    async def preview(self, request: PreviewCommand) -> CommandPreview:
        roster, workspace = self.engine.service(Roster), None
        if request.workspace:
            workspace = await self.engine.service(Workspaces).find(request.workspace)
        saved = roster.named(request.agent) if request.agent else AgentSetup()
        setup = replace(saved, **given_in(request, AgentSetup))
        setup = checked_setup(with_secrets_of(saved, setup))
        # The editor of a saved agent names it for its secrets, and gives all else itself.
        options = given_in(request, AgentChoice) | ({"agent": None} if request.runtime else {})
        choice = roster.resolve(AgentChoice(**options), workspace)
        setup = replace(concealed(setup), runtime=choice.runtime)
        with tempfile.TemporaryDirectory(prefix="iwf-") as scratch:
            worktree, launch = Path(scratch, "WORKTREE"), Path(scratch, "LAUNCH")
            launch.mkdir()
            task = Task(id="ID", title="Task", workspace="", base="", **asdict(choice))
            task.worktree = str(worktree)
            task.sandbox = bool(
                task.sandbox
                or roster.wants_sandbox(task)
                or (workspace and workspace.limits.sandbox)
            )
            identity = {AGENT_TOKEN: "TOKEN"}  # with which it is given iwf's tools
            settings, extras = self.engine.settings, self._agents.contributors
            command = starting.build_command(
                task,
                setup,
                identity,
                "PROMPT",
                launch,
                Path(scratch, "ATTACHMENTS"),
                settings,
                extras,
            )
            del command.env[AGENT_TOKEN]
            line = _shell_line(setup, command).replace(f"{scratch}/", "")
        return CommandPreview(line, _warnings(task, setup, workspace))

    @handles(api.ListQueue)
    async def queue(self, request: api.ListQueue) -> list[api.QueuedMessage]:
        launch = self._agents.launches.get(self.ledger[request.id].id)
        sent = launch.turn.unread if launch and launch.begun and not launch.closed else ()
        with self.engine.database.transaction() as session:
            letters = mailbox.everything(session, request.id)
        return [api.QueuedMessage(**asdict(letter), sent=letter.id in sent) for letter in letters]

    @handles(api.WithdrawMessage)
    async def withdraw(self, request: api.WithdrawMessage) -> api.QueuedMessage:
        queue = await self.queue(api.ListQueue(request.id))
        message = next((message for message in queue if message.id == request.message), None)
        if not message or message.sent:
            raise missing("The agent already has that message.", "Send another to correct it.")
        with self.engine.database.transaction() as session:
            mailbox.remove(session, message.id)
        self.engine.service(Attachments).remove(request.id, message.attachments)
        self.engine.changes.publish("queue")
        return message

    @handles(api.ReadRawLog)
    async def raw(self, request: api.ReadRawLog) -> api.RawLog:
        task = self.ledger[request.id]
        query = select(LaunchRow).where(LaunchRow.task_id == task.id)
        with self.engine.database.transaction() as session:
            row = session.exec(query.order_by(col(LaunchRow.started_at).desc())).first()
        if not (row and row.checkpoint):
            return api.RawLog("", 0, 0)
        # A secret may be there in pieces, which only the codec can put together.
        if msgspec.json.decode(row.checkpoint, type=Checkpoint).secrets:
            raise Refusal(
                "This agent was given secrets, so its raw output is neither shown nor kept.",
                "Read the transcript, where they are masked.",
            )
        path = self.engine.host_of(task).process(row.id).folder / request.stream
        if not path.exists():
            return api.RawLog("", 0, 0)
        with path.open("rb") as file:
            total = os.fstat(file.fileno()).st_size
            start = max(total - request.limit, 0) if request.start is None else request.start
            before = min(start := min(start, total), _MARGIN_BYTES)
            data = os.pread(file.fileno(), before + request.limit + _MARGIN_BYTES, start - before)
        data = starting.mask_for(runtime_named(row.runtime), (), user_environment()).raw(data)
        page = data[before : before + min(request.limit, total - start)]
        return api.RawLog(page.decode(errors="replace"), start, total)


def _shell_line(setup: AgentSetup, command: starting.Command) -> str:
    env = {**(setup.env or {}), **command.env}
    words = [
        *(word for name in setup.without or () for word in ("-u", name)),
        *starting.masked_arguments([f"{name}={value}" for name, value in command.env.items()]),
        *(f"{name}={value}" for name, value in env.items() if name not in command.env),
    ]
    argv = [
        *(["env", *words] if words else []),
        *starting.masked_arguments(command.invocation.argv),
    ]
    folder = f"cd {shlex.quote(setup.folder)} && " if setup.folder else ""
    return folder + ("bwrap … -- " if command.start.sandboxed else "") + shlex.join(argv)


def _warnings(task: Task, setup: AgentSetup, workspace: Workspace | None) -> list[str]:
    runtime = runtime_named(task.runtime)
    limits = limits_of(task, workspace) if workspace else task
    blind = limits.max_cost and not runtime.can & {"cost", "tokens"}
    found = (
        runtime.caveats.get(task.permissions or ""),
        starting.billing_warning(runtime, setup),
        f"{runtime.label} reports no cost, so the money limit cannot stop it." if blind else None,
    )
    return list(filter(None, found))
