"""Setting a project up for a team of agents: the files in its `.claude` folder."""

from typing import Annotated, Literal

from msgspec import Struct

from .check import ShellLine
from .operation import Operation, about, operation
from .workspace import Here

Runtime = Literal["cloudflare-workers", "node", "deno", "python", "other"]
Framework = Literal["hono", "express", "nextjs", "fresh", "fastapi", "none"]
Words = Annotated[str, about("", max_length=500, pattern=r"^[^\x00-\x1f]*$")]


class Answers(Struct, kw_only=True):
    """What is left out is detected."""

    name: Annotated[Words | None, about("The project's name.")] = None
    description: Annotated[Words | None, about("What the project is, in a line.")] = None
    runtime: Annotated[Runtime | None, about("What the project runs on.")] = None
    framework: Annotated[Framework | None, about("Its web framework.")] = None
    source: Annotated[Words | None, about("Its source folders, with commas between.")] = None
    typecheck: Annotated[ShellLine | None, about("The typecheck command; '' for none.")] = None
    lint: Annotated[ShellLine | None, about("The lint command; '' for none.")] = None
    test: Annotated[ShellLine | None, about("The test command; '' for none.")] = None
    coverage: Annotated[
        Annotated[float, about("", ge=0, le=100)] | None, about("The least coverage, in percent.")
    ] = None
    deploy: Annotated[ShellLine | None, about("The deploy command; '' for none.")] = None
    roles: Annotated[
        Annotated[int, about("", ge=4, le=6)] | None, about("4; 5 adds a deployer, and 6 docs.")
    ] = None


class FileChange(Struct):
    path: str
    action: Literal["create", "update", "delete", "keep"]
    note: Annotated[str, about("Why it is kept.")] = ""
    diff: str = ""


class TeamSetup(Struct):
    workspace: str
    installed: Annotated[bool, about("iwf enforces the project's gates in this workspace.")]
    applied: bool
    changes: Annotated[list[FileChange], about("Without the files that are as they should be.")]
    answers: Annotated[Answers | None, about("Null if the project has its configuration.")]
    undetected: Annotated[list[str], about("The answers that only a person can give.")]
    commands: Annotated[dict[str, str], about("What iwf will run by itself, by purpose.")]
    credentials: Annotated[dict[str, str], about("What agents will get from Bitwarden.")]
    notes: list[str]
    pending: Annotated[bool, about("Carrying it out would change anything.")]
    digest: Annotated[str, about("Stands for all of the above.")]


DryRun = Annotated[bool, about("Only show what would change.")]
Seen = Annotated[str | None, about("Refuse unless a dry run would still give this digest.")]
Commit = Annotated[bool, about("Commit these files, and no others.")]


@operation("team.init", "POST /team-setup")
class InitTeam(Answers, Operation[TeamSetup], kw_only=True, forbid_unknown_fields=True):
    """Give a project its configuration, rules, hooks, sub-agents and commands."""

    workspace: Here = None
    setup: Annotated[
        ShellLine | None, about("Prepares a worktree, if the workspace has no set-up yet.")
    ] = None
    commit: Commit = False
    dry_run: DryRun = False
    seen: Seen = None


class OnInstalled(Struct, forbid_unknown_fields=True):
    """`InitTeam` repeats these, as a struct can inherit fields from one class only."""

    workspace: Here = None
    commit: Commit = False
    dry_run: DryRun = False
    seen: Seen = None


@operation("team.update", "PATCH /team-setup")
class UpdateTeam(OnInstalled, Operation[TeamSetup]):
    """Bring the installed files up to date. Those that you edited or deleted stay so."""


@operation("team.remove", "DELETE /team-setup")
class RemoveTeam(OnInstalled, Operation[TeamSetup]):
    """Take out what `team init` installed, but for the files that you edited."""


@operation("team.installed", "GET /team-setup", command=False)
class IsInstalled(Operation[bool]):
    """Whether iwf enforces a project's gates in a workspace."""

    workspace: Here = None
