"""The history of merges."""

from typing import Annotated, Literal

from msgspec import Struct

from .check import CheckResult
from .operation import Operation, about, operation

Kind = Literal["merge", "squash", "revert", "elsewhere", "empty"]


class Merge(Struct, kw_only=True):
    task: str
    title: str
    workspace: str
    base: str
    at: Annotated[float, about("In Unix seconds.")]
    kind: Annotated[Kind, about("Elsewhere: not by iwf. Empty: it added nothing to the base.")]
    commit: Annotated[str | None, about("The commit on the base.")]
    head: Annotated[str | None, about("The task's commit that was reviewed.")]
    runtime: str | None
    model: str | None
    person: Annotated[str | None, about("The git identity of the user who let it in.")] = None
    rule: Annotated[str | None, about("What let it in, if no person did.")] = None
    checks: Annotated[list[CheckResult], about("Of the commit that the base moved to.")] = []
    batch: Annotated[list[str], about("The other tasks that landed in the same move.")] = []
    lines_added: int = 0
    lines_removed: int = 0
    cost_usd: float | None = None
    risk: str | None = None
    reverted: bool = False


@operation("history.list", "GET /history")
class ListHistory(Operation[list[Merge]]):
    """List merges and reverts, newest first."""

    workspace: Annotated[str | None, about("Only this workspace's.", reads="workspace")] = None
    task: Annotated[str | None, about("Only this task's.")] = None
    limit: Annotated[int, about("At most this many.", ge=1, le=100_000)] = 100
