"""What is worth a notification. It does no I/O, and knows no channel."""

from urllib.parse import urlencode

from ..api.notifications import Kind, Notice
from ..api.task import State, Task

_TITLE_LENGTH = 100
_BODY_LENGTH = 300
_PROBLEMS = {
    State.FAILED: "It failed.",
    State.CONFLICT: "It conflicts with its base.",
    State.INTERRUPTED: "Its agent is gone.",
    State.RATE_LIMITED: "Its agent hit a rate limit.",
}
_RESULTS = {
    State.IDLE: "Its turn is over",
    State.AWAITING_REVIEW: "Ready for review",
    State.MERGED: "Merged",
}


def occasion(task: Task) -> object:
    """A task is announced at most once for as long as this stays the same."""
    return task.state, task.question and task.question.id


def notice_for(task: Task, worked: bool) -> Notice | None:
    """For a task that has come to rest. `worked`: its agent ran since it last rested.

    Without that, a person has just finished, restored or stopped it, and needs no telling.
    """
    state, question = task.state, task.question
    if state is State.WAITING and question:
        detail = question.detail if question.kind == "permission" else ""
        halted = task.spec and task.step == "halt"
        return _about(task, "problem" if halted else "question", f"{question.text} {detail}")
    if state is State.DRAFT:
        return _about(task, "proposal", "An agent proposes this task.")
    if task.step and state not in (State.CONFLICT, State.INTERRUPTED, State.RATE_LIMITED):
        return None  # its run goes on, or tries it again
    if state in _PROBLEMS and (worked or state is not State.INTERRUPTED):
        return _about(task, "problem", task.error or _PROBLEMS[state])
    if state is State.AWAITING_REVIEW and task.error:
        return _about(task, "problem", task.error)
    if state in _RESULTS and worked and not task.serves:
        view = {"view": "diff"} if state is State.AWAITING_REVIEW else {}
        return _about(task, "finished", f"{_RESULTS[state]}{_changes(task)}.", **view)
    return None


def brief(notice: Notice) -> Notice:
    """One line each, short enough for a lock screen and for Web Push's 4 kB."""
    title, body = _clip(notice.title, _TITLE_LENGTH), _clip(notice.body, _BODY_LENGTH)
    return Notice(kind=notice.kind, title=title, body=body, query=notice.query)


def _about(task: Task, kind: Kind, body: str, **route: str) -> Notice:
    query = urlencode({"task": task.id, **route})
    return Notice(kind=kind, title=task.title, body=body, query=query)


def _changes(task: Task) -> str:
    if not (count := task.files_changed):
        return "" if count is None else ", with no changes"
    return f": {count} file{'s' * (count > 1)}, +{task.lines_added} −{task.lines_removed}"


def _clip(text: str, length: int) -> str:
    words = " ".join(text[: 20 * length].split())
    line = "".join(letter for letter in words if letter >= " ").encode(errors="replace").decode()
    return line if len(line) <= length else f"{line[: length - 1]}…"
