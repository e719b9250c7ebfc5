"""The runtimes that can be chosen, and the command that a choice would run."""

import shlex
import tempfile
from pathlib import Path

from msgspec.structs import asdict, replace

from ..access.keys import AGENT_TOKEN
from ..agents import starting
from ..agents.runtimes import RUNTIMES, find_program, runtime_named
from ..agents.service import Agents
from ..api import conversation as api
from ..api.agent_choice import AgentChoice, given_in
from ..api.saved_agents import AgentSetup, CommandPreview, PreviewCommand
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.service import Service, handles
from ..errors import Refusal
from ..limits.effective import limits_of
from ..roster.service import Roster
from ..roster.setup import checked_setup, concealed, with_secrets_of
from ..workspaces.service import Workspaces


class Invocations(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)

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
            attachments = Path(scratch, "ATTACHMENTS")
            launch.mkdir()
            task = Task(id="ID", title="Task", workspace="", base="", **asdict(choice))
            task.worktree = str(worktree)
            task.sandbox = roster.wants_sandbox(task, workspace)
            identity = {AGENT_TOKEN: "TOKEN"}  # with which it is given iwf's tools
            settings, extras = self.engine.settings, self._agents.contributors
            start = starting.plan_start(
                task, setup, identity, "PROMPT", launch, attachments, settings, extras
            )
            command = starting.build_command(start, identity)
            del command.env[AGENT_TOKEN]
            line = _shell_line(setup, command).replace(f"{scratch}/", "")
        return CommandPreview(line, _warnings(task, setup, workspace))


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
