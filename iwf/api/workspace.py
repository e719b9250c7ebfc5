"""A workspace is a registered repository."""

from typing import Annotated, Literal

from msgspec import Struct, field

from .agent_choice import Limits
from .check import Retries, ShellLine
from .operation import Operation, about, operation

LandBy = Literal["merge", "pr"]
Here = Annotated[str | None, about("A name or a path.", reads="here")]
WorkspaceName = Annotated[str, about("A name or a path.", reads="workspace", min_length=1)]


class Workspace(Struct):
    name: str
    path: str
    runtime: Annotated[str, about("The runtime of tasks that name none.")] = "claude"
    setup: Annotated[str, about("Runs in a new worktree, before the agent.")] = ""
    check: Annotated[str, about("Must pass at finish, and on the result of a merge.")] = ""
    copy: Annotated[list[str], about("Globs of untracked files to copy to worktrees.")] = []
    run: Annotated[str, about("Serves a preview on $PORT.")] = ""
    check_retries: Retries = 2
    check_minutes: Annotated[float, about("The time limit of a check or a set-up.")] = 30
    spare: Annotated[bool, about("A worktree is kept ready for the next task.")] = True
    land_by: Annotated[LandBy, about("A local merge, or a pull request.")] = "merge"
    auto_push: Annotated[bool, about("Each finished task's branch is pushed.")] = False
    ci_fixes: Annotated[int, about("How often failed CI goes back to the agent unasked.")] = 0
    limits: Annotated[Limits, about("For tasks that set none.")] = field(default_factory=Limits)


@operation("workspace.add", "POST /workspaces")
class AddWorkspace(Operation[Workspace]):
    """Register a git repository, or change the options of a registered one."""

    path: Annotated[str, about("A folder of the repository.", reads="path")]
    runtime: Annotated[str | None, about("The runtime of tasks that name none.")] = None
    setup: Annotated[ShellLine | None, about("Runs in a new worktree, before the agent.")] = None
    check: Annotated[ShellLine | None, about("Must pass at finish, and on merging.")] = None
    copy: Annotated[list[str] | None, about("A glob of untracked files to copy in.")] = None
    run: Annotated[ShellLine | None, about("Serves a preview on $PORT.")] = None
    check_retries: Retries | None = None
    check_minutes: Annotated[
        Annotated[float, about("The time limit of a check or a set-up.", gt=0, le=1440)] | None,
        about("The time limit of a check or a set-up."),
    ] = None
    spare: Annotated[bool | None, about("Keep a worktree ready for the next task.")] = None
    land_by: Annotated[LandBy | None, about("A local merge, or a pull request.")] = None
    auto_push: Annotated[bool | None, about("Push each finished task's branch.")] = None
    ci_fixes: Annotated[Retries | None, about("How often failed CI goes back unasked.")] = None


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
