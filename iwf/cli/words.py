"""Wording that the commands and the terminal interface share."""

from ..api import events
from ..api.task import State, Task

_RESULT_LINES = 20
_FOLLOW = "iwf task wait {id}, or iwf task log {id} --follow"
_NEXT_STEPS = {
    State.DRAFT: "iwf task accept {id}",
    State.STARTING: _FOLLOW,
    State.RUNNING: _FOLLOW,
    State.IDLE: "iwf task diff {id}, then iwf task merge {id} or iwf task send {id} TEXT",
    State.AWAITING_REVIEW: "iwf task diff {id}, then iwf task merge {id}",
    State.FAILED: "iwf task resume {id}, or iwf task finish {id} to take the work as it is",
    State.INTERRUPTED: "iwf task resume {id}",
    State.CONFLICT: "iwf task resume {id}, which has the agent resolve it",
}


def next_step(task: Task) -> str | None:
    unplanned = task.state is State.TODO and not task.after
    step = "iwf task start {id}" if unplanned else _NEXT_STEPS.get(task.state)
    return step and f"Next: {step.format(id=task.id)}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(0, int(seconds))} s"
    if seconds < 3600:
        return f"{int(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{int(seconds / 86400)} days"


def event_text(event: events.Event) -> str:
    match event:
        case events.Text(text) | events.Thinking(text):
            return text
        case events.Output(text):
            return f"{text}\n"
        case events.Message(text):
            return "".join(f"> {line}\n" for line in text.splitlines())
        case events.ToolCall():
            return f"● {event.name} {event.summary}\n"
        case events.ToolResult(text=text):
            lines = text.splitlines()
            if (more := len(lines) - _RESULT_LINES) > 0:
                lines[_RESULT_LINES:] = [f"… {more} more lines; --json has them"]
            return "".join(f"    {line}\n" for line in lines)
        case events.Asked(question):
            return f"? {question.text} [{', '.join(question.options)}]\n"
        case events.Answered(text=answer):
            return f"> {answer}\n" if answer else "(the question was withdrawn)\n"
        case events.TurnEnded(outcome, error):
            return f"── {outcome.replace('_', ' ')}" + (f": {error}\n" if error else "\n")
        case events.Notice(text):
            return f"({text})\n"
    return ""


def money(usd: float) -> str:
    return f"${usd:.{4 if 0 < usd < 0.01 else 2}f}"


def clipped(text: str | None, length: int = 100) -> str:
    """For a table's cell."""
    line = " ".join((text or "").split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
