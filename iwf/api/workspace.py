"""A workspace is a registered repository."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation

WorkspaceName = Annotated[str, about("A name or a path.", reads="workspace", min_length=1)]


class Workspace(Struct):
    name: str
    path: str
    runtime: Annotated[str, about("The runtime of tasks that name none.")] = "claude"


@operation("workspace.add", "POST /workspaces")
class AddWorkspace(Operation[Workspace]):
    """Register a git repository, or change the options of a registered one."""

    path: Annotated[str, about("A folder of the repository.", reads="path")]
    runtime: Annotated[str | None, about("The runtime of tasks that name none.")] = None


@operation("workspace.list", "GET /workspaces")
class ListWorkspaces(Operation[list[Workspace]]):
    """List the workspaces."""


@operation("workspace.branches", "GET /branches", command=False)
class ListBranches(Operation[list[str]]):
    """List the branches that a task can be based on, the current one first."""

    workspace: WorkspaceName


@operation(
    "workspace.remove",
    "DELETE /workspaces",
    confirm="Forget this workspace, its tasks and their logs? The repository stays as it is.",
)
class RemoveWorkspace(Operation[Workspace]):
    """Forget a workspace that has no work in progress."""

    workspace: WorkspaceName
