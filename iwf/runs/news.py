"""What a person is told of a run. Its single steps say nothing unless they need somebody."""

from urllib.parse import urlencode

from ..api.notifications import Kind, Notice
from ..api.task import State, Task
from .records import RunRecord


def notice_of_end(record: RunRecord, result: Task | None) -> Notice | None:
    """None if the user cancelled it, or if its result's own task has the news."""
    if record.state == "cancelled" or (result and result.state is State.FAILED):
        return None
    kind: Kind = "problem" if record.state == "failed" else "finished"
    outcome = "Its changes are ready for review." if result else "It changed no files."
    body = record.error or f"The run succeeded. {outcome}"
    query = urlencode({"screen": "runs", "run": record.id})
    return Notice(kind=kind, title=record.name, body=body, query=query)
