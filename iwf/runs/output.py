"""A step's output: its agent's final message."""

from sqlmodel import Session

from ..agents.latest import latest_launch
from ..agents.service import Agents
from ..agents.transcript import Transcript
from ..api import events
from ..api.task import Task
from ..engine.engine import Engine
from ..errors import too_large

MAX_OUTPUT_BYTES = 8_000_000
_PAGE = 500


def final_output(engine: Engine, session: Session, task: Task) -> str:
    if task.runtime == "command" and "outputFile" in (task.command or ""):
        launch = latest_launch(session, task.id)
        file = launch and engine.host_of(task).process(launch.id).folder / "output"
        # A sandbox is given the file empty, so there it does not show that it was written.
        if file and file.is_file() and (file.stat().st_size or not task.sandbox):
            _within_limit(file.stat().st_size)
            return file.read_text("utf-8-sig", "replace").strip()
    return _last_words(engine.service(Agents).transcript(task.id), task.runtime == "command")


def _last_words(transcript: Transcript, printed: bool) -> str:
    """All that a command printed, or what an agent said after its last use of a tool."""
    pieces: list[str] = []
    end, size, in_turn = transcript.count, 0, False
    while end:
        end, page = transcript.read(end - _PAGE, end, from_end=True)
        for event in reversed(page):
            # What comes after the turn, such as a check's output, is not the agent's.
            if not in_turn and not isinstance(event, events.Message):
                in_turn = isinstance(event, events.TurnEnded)
            elif isinstance(event, events.Message | events.TurnEnded) or (
                pieces and isinstance(event, events.ToolCall | events.ToolResult)
            ):
                return "".join(reversed(pieces)).strip()
            elif piece := _piece(event, printed):
                pieces.append(piece)
                _within_limit(size := size + len(piece))
    return "".join(reversed(pieces)).strip()


def _piece(event: events.Event, printed: bool) -> str:
    if printed:
        is_stdout = isinstance(event, events.Output) and event.stream == "stdout"
        return f"{getattr(event, 'text', '')}\n" if is_stdout else ""
    if isinstance(event, events.Text) and not event.parent:
        return event.text if event.continues else f"\n\n{event.text}"
    return ""


def _within_limit(size: int) -> None:
    if size > MAX_OUTPUT_BYTES:
        raise too_large("The step's output", MAX_OUTPUT_BYTES, "Have it write a file instead.")
