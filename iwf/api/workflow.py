"""Workflows: checking, keeping, starting and scheduling them."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .run import Run

WorkflowId = Annotated[str, about("The workflow's id or name.", min_length=1)]
Source = Annotated[str, about("The workflow as YAML or JSON.", reads="stdin")]
Place = Annotated[str | None, about("A name or a path.", reads="workspace")]
Inputs = Annotated[dict[str, str], about("The value of an input.")]
Agreement = Annotated[
    str | None, about("The digest of the preview that the user agreed to, or yes for any.")
]


class Fault(Struct, frozen=True):
    severity: Literal["error", "warning"]
    line: int
    column: int
    message: str
    suggestion: str
    path: tuple[str | int, ...] = ()

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.message} {self.suggestion}"


class Checked(Struct):
    valid: bool
    faults: list[Fault]
    definition: Annotated[dict[str, Any] | None, about("As much as could be read.")] = None
    names: Annotated[list[str], about("What its templates can use.")] = []


@operation("workflow.check", "POST /workflows/check", for_agents=True, command=False)
class CheckWorkflow(Operation[Checked]):
    """Find every fault of a workflow. Nothing is saved or run."""

    text: Source


@operation("workflow.schema", "GET /workflows/schema", for_agents=True, command=False)
class ReadSchema(Operation[dict[str, Any]]):
    """Read the JSON Schema of workflow files."""


@operation("workflow.edit", "POST /workflows/edit", command=False)
class EditText(Operation[str]):
    """Change values in a workflow's text, keeping its comments. Nothing is saved."""

    text: Source
    changes: Annotated[
        list[tuple[list[str | int], Any]], about("Paths and their new values. Null removes.")
    ]


class Schedule(Struct):
    cron: str
    timezone: str
    inputs: dict[str, str] = {}
    next_at: Annotated[float, about("In Unix seconds.")] = 0
    problem: Annotated[str | None, about("Why it last failed to start a run.")] = None


class WorkflowInfo(Struct):
    id: str
    name: str
    source: Literal["saved", "repository", "template"]
    description: str = ""
    steps: int = 0
    problem: str | None = None
    workspace: Annotated[str | None, about("Where it runs unless told otherwise.")] = None
    schedule: Schedule | None = None
    has_hook: bool = False


class WorkflowText(WorkflowInfo, kw_only=True):
    text: str
    revision: str
    kept_agents: Annotated[list[str], about("Saved agents that stand in for the file's.")] = []


@operation("workflow.list", "GET /workflows")
class ListWorkflows(Operation[list[WorkflowInfo]]):
    """List the saved workflows, those in repositories' .iwf/workflows, and the templates."""


@operation("workflow.show", "GET /workflows/{workflow}")
class ShowWorkflow(Operation[WorkflowText]):
    """Show a workflow's text, with its environment values."""

    workflow: WorkflowId


class AgentPreview(Struct):
    name: str
    origin: Annotated[Literal["new", "kept", "file"], about("Kept: your saved agent is used.")]
    runtime: str
    command: Annotated[str, about("The shell line, or the CLI and the file's arguments for it.")]
    permissions: str
    env: Annotated[list[str], about("NAME=value, or NAME alone for one of your own.")] = []
    remote: bool = False


class Preview(Struct):
    name: str
    agents: list[AgentPreview]
    checks: Annotated[list[str], about("The shell lines that its steps run as checks.")]
    folders: Annotated[list[str], about("The folders that it names to work in.")]
    warnings: list[str]
    digest: str
    agreed: Annotated[bool, about("It can run without asking again.")]


@operation("workflow.preview", "POST /workflows/preview", command=False)
class PreviewWorkflow(Operation[Preview]):
    """Show the agents, commands and permissions that a workflow would get."""

    workflow: WorkflowId | None = None
    text: Source | None = None
    importing: Annotated[bool, about("Show what an import would do, not a run.")] = False
    keep_agents: Annotated[bool, about("Let saved agents stand in for those so named.")] = True


@operation("workflow.add", "POST /workflows/import", command=False)
class ImportWorkflow(Operation[WorkflowInfo]):
    """Save a workflow and create its agents. It is refused until the user has agreed."""

    text: Source
    agree: Agreement = None
    keep_agents: Annotated[bool, about("Let saved agents stand in for those so named.")] = True


@operation("workflow.save", "POST /workflows", command=False)
class SaveWorkflow(Operation[WorkflowText]):
    """Save a workflow that you wrote: a new one, or over a saved one."""

    text: Source
    workflow: WorkflowId | None = None
    revision: Annotated[str | None, about("Refuse unless the saved one is still this.")] = None


@operation("workflow.from-tasks", "POST /workflows/from-tasks")
class SaveTasksAsWorkflow(Operation[WorkflowInfo]):
    """Save tasks of the board, with their arrows, as a workflow."""

    name: Annotated[str, about("The workflow's name.", min_length=1)]
    tasks: Annotated[list[str], about("The tasks' ids.", min_length=1)]
    linked: Annotated[bool, about("Include every task that arrows join to them.")] = False


@operation("workflow.export", "GET /workflows/{workflow}/export")
class ExportWorkflow(Operation[str]):
    """Print a workflow for sharing, without environment values or its webhook's token."""

    workflow: WorkflowId
    format: Annotated[Literal["yaml", "json"] | None, about("By default as written.")] = None


@operation("workflow.delete", "DELETE /workflows/{workflow}", confirm="Delete this workflow?")
class DeleteWorkflow(Operation[WorkflowInfo]):
    """Delete a saved workflow with its webhook and schedule. Its runs and agents stay."""

    workflow: WorkflowId


@operation("workflow.run", "POST /runs", command=False)
class StartRun(Operation[Run]):
    """Start a run of a listed workflow, or of a file's text."""

    workflow: WorkflowId | None = None
    text: Source | None = None
    inputs: Inputs = {}
    name: Annotated[str | None, about("What to call the run.")] = None
    workspace: Place = None
    folder: Annotated[
        str | None, about("Where the caller is. Its repository is the last resort.", reads="path")
    ] = None
    base: Annotated[str | None, about("By default the repository's current branch.")] = None
    in_place: Annotated[bool, about("Let agents edit your own checkout, unreviewed.")] = False
    agree: Agreement = None


class Hook(Struct):
    path: Annotated[str | None, about("POST {inputs, name} here. It is shown only once.")]


@operation("workflow.hook", "PUT /workflows/{workflow}/hook")
class SetHook(Operation[Hook]):
    """Give a saved workflow a webhook with a new token, which can start nothing else."""

    workflow: WorkflowId
    workspace: Annotated[str | None, about("Where its runs work.", reads="workspace")] = None
    off: Annotated[bool, about("Remove the webhook.")] = False


@operation("workflow.schedule", "PUT /workflows/{workflow}/schedule")
class SetSchedule(Operation[WorkflowInfo]):
    """Run a saved workflow by a cron line, such as '0 9 * * MON-FRI'. 'off' ends that."""

    workflow: WorkflowId
    cron: Annotated[str, about("Minute, hour, day, month and weekday.", max_length=200)]
    timezone: Annotated[str, about("Such as Europe/Paris; by default UTC.", max_length=100)] = "UTC"
    input: Inputs = {}
    workspace: Annotated[str | None, about("Where its runs work.", reads="workspace")] = None
