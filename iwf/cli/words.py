"""Wording that the commands and the terminal interface share."""

from ..api import events

_RESULT_LINES = 20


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
