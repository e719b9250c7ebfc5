"""Each workspace's team: its settings and its saved agents. The other services build on this."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, select

from ..api.agent_choice import AgentChoice
from ..api.notifications import Kind, Notice
from ..api.saved_agents import AddAgent, SavedAgent
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service
from ..errors import Refusal
from ..notifications.service import Notifications
from ..project.service import Projects
from ..roster.service import Roster
from ..store.database import once_stored, to_document
from ..workspaces.service import Workspaces
from ..writing import write_whole
from . import book
from .charter import roles_of
from .records import BUILDER, DEPLOYER, PLANNER, REVIEWER, Charter, TeamRecord
from .tables import TeamRow


class Teams(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        with engine.database.transaction() as session:
            documents = session.exec(select(TeamRow.document))
            found = [msgspec.json.decode(document, type=TeamRecord) for document in documents]
        self.by_workspace = {team.workspace: team for team in found}
        self.on_enrolled: list[Callable[[Workspace], None]] = []
        self.ledger.plan.gates.append(self._paused)

    def open(self) -> None:
        self.engine.service(Workspaces).on_saved.append(self._forget_namesake)

    def of(self, workspace: str) -> TeamRecord:
        return self.by_workspace.get(workspace) or TeamRecord(workspace=workspace)

    def workspace(self, name: str) -> Workspace:
        return self.engine.service(Workspaces).by_name[name]

    def has_team(self, name: str) -> bool:
        return name in self.by_workspace and name in self.engine.service(Workspaces).by_name

    def enrolled(self) -> list[Workspace]:
        return [self.workspace(name) for name in self.by_workspace if self.has_team(name)]

    def enrol(self, workspace: Workspace) -> None:
        self.update(workspace.name)
        for listener in self.on_enrolled:
            listener(workspace)

    async def find(self, reference: str | None) -> Workspace:
        """A workspace, which has a team from now on."""
        workspace = await self.engine.service(Workspaces).find(reference, register=True)
        if workspace.name not in self.by_workspace:
            self.enrol(workspace)
        return workspace

    def update(self, workspace: str, session: Session | None = None, **fields: Any) -> None:
        """With a session, as part of that transaction."""
        if session is None:
            with self.engine.database.transaction() as own:
                return self.update(workspace, own, **fields)
        team = replace(self.of(workspace), **fields)
        session.merge(TeamRow(workspace=workspace, document=to_document(team)))
        once_stored(session, lambda: self.by_workspace.update({workspace: team}))
        return once_stored(session, lambda: self.engine.changes.publish("team", workspace))

    def active_specs(self, workspace: str | None = None) -> list[str]:
        with self.engine.database.transaction() as session:
            specs = book.open_specs(session, workspace)
        return [spec.label for spec in reversed(specs) if spec.phase == "open"]

    def charter(self, workspace: Workspace) -> Charter:
        projects = self.engine.service(Projects)
        config = projects.config(workspace)
        roles = roles_of(Path(workspace.path), config)
        return Charter(roles=roles, config=config, rules=projects.rules(workspace))

    def folder(self, workspace: Workspace) -> Path:
        """The folder of handoffs in the user's checkout, where iwf keeps its own files too."""
        root = Path(workspace.path).resolve()
        folder = (root / self.engine.service(Projects).config(workspace).paths.handoffs).resolve()
        if not (root.is_dir() and folder.is_relative_to(root)):
            cause = f"The folder of handoffs, {folder}, is not in a repository at {root}."
            raise Refusal(cause, "Correct paths.handoffs, or put the repository back.")
        return folder

    def write(self, workspace: Workspace, name: str, text: str) -> None:
        """One of iwf's own files, below the folder of handoffs."""
        path = self.folder(workspace) / name
        if path.parent.resolve() != path.parent:
            raise Refusal(f"{path.parent} is a link.", "Make it a plain folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text.encode())

    def agent_for(self, workspace: str, role: str) -> SavedAgent:
        """The role's saved agent, or the one that will be saved for it."""
        name = self.of(workspace).agents.get(role, role.capitalize())
        saved = self.engine.service(Roster).by_name
        if found := next((a for a in saved.values() if a.name.casefold() == name.casefold()), None):
            return found
        runtime = self.workspace(workspace).runtime
        model = "opus" if role in (PLANNER, BUILDER, REVIEWER) else "sonnet"
        return SavedAgent(
            name=name,
            runtime=runtime,
            model=model if runtime == "claude" else None,
            concurrency=1 if role == DEPLOYER else None,
        )

    def choice_for(self, workspace: str, role: str) -> AgentChoice:
        """Saved agents serve every workspace, so a team's permissions are not kept in them."""
        name, permissions = self.agent_for(workspace, role).name, self.of(workspace).permissions
        choice = AgentChoice(agent=name, permissions=permissions)
        return self.engine.service(Roster).resolve(choice, self.workspace(workspace))

    async def hire(self, workspace: str, charter: Charter) -> None:
        """Save an agent for each role that has none."""
        for role in charter.roles:
            agent = self.agent_for(workspace, role)
            if agent.name not in self.engine.service(Roster).by_name:
                await self.engine.call(AddAgent(**msgspec.structs.asdict(agent)))

    def announce(
        self, kind: Kind, title: str, body: str, session: Session | None = None, **route: str
    ) -> None:
        query = urlencode({"screen": "teams", **route})
        notice = Notice(kind=kind, title=title, body=body, query=query)
        self.engine.service(Notifications).announce(notice, session)

    def _paused(self, task: Task, _: Counter[str | None]) -> str | None:
        paused = task.spec and task.step and self.of(task.workspace).paused
        return "Waits for its team, which is paused." if paused else None

    def _forget_namesake(self, workspace: Workspace) -> None:
        """A removed workspace's deploy rule must not pass to a new one of the same name."""
        with self.engine.database.transaction() as session:
            if not session.get(TeamRow, workspace.name):
                self.by_workspace.pop(workspace.name, None)
