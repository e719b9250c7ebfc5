"""The ops register: the manual steps that a team's handoffs ask for."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation
from .specs import Context
from .workspace import Here

Priority = Literal["critical", "warning", "info"]
Status = Literal["pending", "in_progress", "completed", "skipped"]
Filter = Literal["all", "critical", "auto-only"]
ActionId = Annotated[str, about("Such as ops-20260501-001.", min_length=1)]
Notes = Annotated[str, about("What was done, or why not.", max_length=20_000)] | None


class OpsAction(Struct, kw_only=True):
    """As in .ops-actions.json, where times are ISO 8601 text."""

    id: str
    spec_id: str = ""
    title: str = ""
    description: str = ""
    category: str = "other"
    priority: Priority = "info"
    priority_override: Priority | None = None
    status: Status = "pending"
    fingerprint: str = ""
    source_agent: str | None = None
    source_sequence: int | None = None
    created_at: str | None = None
    resolved_at: str | None = None
    resolved_by: str | None = None
    notes: str | None = None
    verification_cmd: str | None = None
    auto_extracted: bool = True
    stale_since: Annotated[str | None, about("Since when handoffs no longer name it.")] = None
    task: Annotated[str | None, about("The task that resolve-ops gave it to.")] = None


@operation("ops.list", "GET /ops")
class ListOps(Operation[list[OpsAction]]):
    """List the open manual steps, the most pressing first."""

    workspace: Here = None
    all: Annotated[bool, about("Also those that are completed or skipped.")] = False


@operation("ops.add", "POST /ops")
class AddOps(Operation[OpsAction]):
    """Add a manual step yourself."""

    text: Annotated[str, about("What has to be done.", min_length=1, max_length=20_000)]
    workspace: Here = None
    spec: Annotated[str, about("The spec that needs it.", max_length=200)] = ""


@operation("ops.set", "PATCH /ops/{action}")
class SetOps(Operation[OpsAction]):
    """Complete, skip or reopen a step, or override its priority."""

    action: ActionId
    workspace: Here = None
    status: Annotated[Status | None, about("Its new status.")] = None
    priority: Annotated[Priority | None, about("Overrides the one that iwf gave it.")] = None
    notes: Notes = None


@operation("ops.resolve", "POST /resolve-ops")
class ResolveOps(Operation[list[OpsAction]]):
    """Give up to 20 pending steps to an agent. All but migration, config and bug need approval."""

    workspace: Here = None
    filter: Annotated[Filter, about("auto-only takes those that need no approval.")] = "all"
    context: Context = ""


@operation("ops.approve", "POST /approve-ops")
class ApproveOps(Operation[list[OpsAction]]):
    """Let the agent start on the steps that wait for approval."""

    workspace: Here = None


@operation("ops.report", "POST /ops/{action}/report", for_agents=True)
class ReportOps(Operation[OpsAction]):
    """For an agent that was given manual steps: say how one of them went."""

    action: ActionId
    status: Annotated[Literal["completed", "pending"], about("pending gives it back.")]
    notes: Notes = None
