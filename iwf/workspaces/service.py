"""Registering repositories."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace
from sqlmodel import col, delete, select, text

from ..agents.runtimes import runtime_named
from ..api.task import Task
from ..api.workspace import AddWorkspace, ListBranches, ListWorkspaces, RemoveWorkspace, Workspace
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..lifecycle.transitions import CLOSED, has_started
from ..names import free_name
from ..store.database import to_document
from ..store.tables import TaskRow, WorkspaceRow
from ..worktrees.copying import checked_globs


class Workspaces(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        with engine.database.transaction() as session:
            # As they were added, so that a restart does not change which one the page opens.
            documents = session.exec(select(WorkspaceRow.document).order_by(text("rowid")))
            found = [msgspec.json.decode(document, type=Workspace) for document in documents]
        self.by_name = {workspace.name: workspace for workspace in found}
        self.on_saved: list[Callable[[Workspace], None]] = []
        self.on_removing: list[Callable[[Workspace], Awaitable[None]]] = []

    def repository(self, task: Task) -> Repository:
        return Repository(self.by_name[task.workspace].path)

    def worktree(self, task: Task) -> Worktree:
        return self.engine.host_of(task).worktree(self.repository(task), task)

    async def find(self, reference: str | None, register: bool = False) -> Workspace:
        """By name, or by the full path of any folder in it."""
        if reference is None:
            if len(self.by_name) != 1:
                raise invalid("No workspace was named.", "Give its name or its full path.")
            return next(iter(self.by_name.values()))
        if found := self.by_name.get(reference) or self._at(reference):
            return found
        if reference.startswith("/"):
            if register:
                return await self.add(AddWorkspace(reference))
            if found := self._at(str((await Repository.containing(Path(reference))).path)):
                return found
        raise missing(f"There is no workspace {reference!r}.", "See them with: iwf workspace list")

    async def name_of(self, reference: str | None) -> str | None:
        """For a filter, where None stands for every workspace."""
        return (await self.find(reference)).name if reference else None

    def save(self, workspace: Workspace) -> Workspace:
        row = WorkspaceRow(
            name=workspace.name, path=workspace.path, document=to_document(workspace)
        )
        with self.engine.database.transaction() as session:
            session.merge(row)
        self.by_name[workspace.name] = workspace
        for listener in self.on_saved:
            listener(workspace)
        self.engine.changes.publish("workspaces")
        return workspace

    @handles(AddWorkspace)
    async def add(self, request: AddWorkspace) -> Workspace:
        folder = Path(re.sub("^~(?=/|$)", lambda _: str(Path.home()), request.path.strip()))
        if not folder.is_absolute():
            raise invalid(f"{request.path!r} is not a full path.", "Start it with / or ~.")
        path = (await Repository.containing(folder)).path
        known = self._at(str(path))
        workspace = known or Workspace(self._free_name(path), str(path))
        if request.runtime:
            workspace = replace(workspace, runtime=runtime_named(request.runtime).name)
        plain = ("setup", "check", "run", "check_retries", "check_minutes", "spare")
        forge = ("land_by", "auto_push", "ci_fixes")
        given = {name: getattr(request, name) for name in (*plain, *forge)}
        workspace = replace(workspace, **{k: v for k, v in given.items() if v is not None})
        if request.copy is not None:
            workspace = replace(workspace, copy=checked_globs(request.copy))
        return workspace if workspace == known else self.save(workspace)

    @handles(ListWorkspaces)
    async def list_all(self, _: ListWorkspaces) -> list[Workspace]:
        return list(self.by_name.values())

    @handles(ListBranches)
    async def branches(self, request: ListBranches) -> list[str]:
        workspace = await self.find(request.workspace)
        tasks_own = {task.branch for task in self._tasks(workspace)}
        return [b for b in await Repository(workspace.path).branches() if b not in tasks_own]

    @handles(RemoveWorkspace)
    async def remove(self, request: RemoveWorkspace) -> Workspace:
        workspace = await self.find(request.workspace)
        self._refuse_if_busy(workspace)
        for listener in self.on_removing:
            await listener(workspace)
        self._refuse_if_busy(workspace)
        with self.ledger.change() as change:
            change.changed |= {task.id: None for task in self._tasks(workspace)}
            change.session.exec(delete(TaskRow).where(col(TaskRow.workspace) == workspace.name))
            change.session.exec(
                delete(WorkspaceRow).where(col(WorkspaceRow.name) == workspace.name)
            )
        self.by_name.pop(workspace.name, None)
        self.engine.changes.publish("workspaces")
        return workspace

    def _refuse_if_busy(self, workspace: Workspace) -> None:
        busy = [
            task.id
            for task in self._tasks(workspace)
            if (has_started(task) and task.state not in CLOSED) or task.id in self.ledger.pending
        ]
        if busy:
            raise Refusal(
                f"{workspace.name} has work in progress: {', '.join(busy[:10])}.",
                "Merge or discard those tasks first.",
            )

    def _tasks(self, workspace: Workspace) -> list[Task]:
        return [t for t in self.ledger.plan.tasks.values() if t.workspace == workspace.name]

    def _at(self, path: str) -> Workspace | None:
        return next((w for w in self.by_name.values() if w.path == path), None)

    def _free_name(self, path: Path) -> str:
        stem = re.sub(r"[^\w.-]+", "-", path.name.removesuffix(".git")).strip(".-")[:40] or "repo"
        taken = {name.casefold() for name in self.by_name}  # names are folders, also on macOS
        return free_name(stem, taken)
