"""Which workspaces have a team set up, and the configuration that the engine obeys there."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace
from sqlmodel import col, delete

from ..api import project as api
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal
from ..markup.text import read_file
from ..roster.service import Roster
from ..workspaces.service import Workspaces
from . import install, setup
from .config import ProjectConfig, parse_config
from .file import CONFIG_FILE, config_text, own_files
from .tables import ProjectRow

_parsed = lru_cache(32)(parse_config)


class Projects(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.on_installed: list[Callable[[Workspace], Awaitable[list[str]]]] = []
        """Called after every `team init` and `team update`. Each gives notes for the user."""

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self.engine.service(Roster).variables.append(self._credentials)

    def config(self, workspace: Workspace) -> ProjectConfig:
        """From the user's checkout and never from a worktree, where an agent could weaken it.

        While the checkout is on a branch without the file, the one last agreed to holds.
        """
        text, agreed = config_text(Path(workspace.path)), self.agreed(workspace.name)
        if agreed is not None:
            return _parsed(agreed if text is None else text)
        if text is not None:  # it may have come with a clone
            cause = f"iwf has not yet been allowed to run the commands in {CONFIG_FILE}."
            raise Refusal(cause, "Look at them and agree with: iwf team init")
        return ProjectConfig()

    def agreed(self, workspace: str) -> str | None:
        """The configuration as of the last `team init` or `team update`; None without a team."""
        with self.engine.database.transaction() as session:
            row = session.get(ProjectRow, workspace)
        return row.config if row else None

    def agreed_config(self, workspace: str) -> ProjectConfig:
        """For credentials: a pulled commit must not name another secret, or another role."""
        return _parsed(text) if (text := self.agreed(workspace)) else ProjectConfig()

    def rules(self, workspace: Workspace) -> str:
        """The project's rules, for an agent CLI that does not read them by itself."""
        found = own_files(Path(workspace.path), ".claude/rules", "**/*.md")
        return "\n\n".join(read_file(path).strip() for path in found)

    @handles(api.IsInstalled)
    async def is_installed(self, request: api.IsInstalled) -> bool:
        return self.agreed((await self._workspaces.find(request.workspace)).name) is not None

    @handles(api.InitTeam)
    async def init(self, request: api.InitTeam) -> api.TeamSetup:
        workspace = await self._workspaces.find(request.workspace, register=True)
        plan = setup.plan_init(workspace, request, first_time=self.agreed(workspace.name) is None)
        return await self._carry_out(workspace, request, plan)

    @handles(api.UpdateTeam)
    async def update(self, request: api.UpdateTeam) -> api.TeamSetup:
        workspace = await self._workspaces.find(request.workspace, register=True)
        return await self._carry_out(workspace, request, setup.plan_update(Path(workspace.path)))

    @handles(api.RemoveTeam)
    async def remove(self, request: api.RemoveTeam) -> api.TeamSetup:
        workspace = await self._workspaces.find(request.workspace, register=True)
        return await self._carry_out(workspace, request, setup.plan_removal(Path(workspace.path)))

    async def _carry_out(
        self, workspace: Workspace, request: setup.Request, plan: setup.Plan
    ) -> api.TeamSetup:
        """Nothing is awaited between reading the files and writing them."""
        root = Path(workspace.path)
        shown = setup.shown(workspace.name, plan, self.agreed(workspace.name))
        if request.seen not in (None, shown.digest):
            raise Refusal("The project's files have changed since you looked.", "Look again.")
        if request.dry_run:
            return shown
        install.carry_out(root, plan.steps)
        with self.engine.database.transaction() as session:
            session.exec(delete(ProjectRow).where(col(ProjectRow.workspace) == workspace.name))
            if plan.config is not None:
                session.add(ProjectRow(workspace=workspace.name, config=plan.config))
        if plan.setup:
            workspace = self._workspaces.save(replace(workspace, setup=plan.setup))
        self.engine.changes.publish("project")
        for listener in self.on_installed if plan.config is not None else ():
            shown.notes += await listener(workspace)
        changed = [step.path for step in plan.steps if step.before != step.after]
        if changed and (note := await setup.share(root, changed, request)):
            shown.notes.append(note)
        return replace(shown, installed=plan.config is not None, applied=True)

    def _credentials(self, task: Task) -> dict[str, str]:
        """An adviser gets none, and a team decides for its own tasks."""
        return {} if task.serves or task.spec else self.agreed_config(task.workspace).variables
