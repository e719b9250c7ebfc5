"""The first messages of a launch, with a summary for an agent that takes over another's work."""

import textwrap
from uuid import uuid4

from sqlmodel import Session

from ..api import events
from ..api.task import Task
from ..store.tables import PromptRow
from . import mailbox
from .mailbox import Letter
from .runtimes import runtime_named
from .transcript import Transcript

_GO_ON = "You were interrupted. Carry on with the task from where you stopped."
_RECENT_EVENTS = 20_000
_SUMMARY_CHARACTERS = 16_000
_ENTRY_CHARACTERS = 2000
_USER = "The user wrote: "


def opening_letters(
    session: Session, task: Task, transcript: Transcript, fresh: bool
) -> list[Letter]:
    waiting = mailbox.waiting(session, task.id)
    if not fresh or task.conversation:
        return waiting or [Letter(str(uuid4()), _GO_ON)]
    prompt = session.get_one(PromptRow, task.id).text
    # A command that is merely run again gets the very same input.
    if task.handed_from or "messages" in runtime_named(task.runtime).can:
        prompt += summary_of_work(task, transcript, {prompt, *(each.text for each in waiting)})
    return [Letter(str(uuid4()), prompt, task.attachments), *waiting]


def summary_of_work(task: Task, transcript: Transcript, sent_anyway: set[str]) -> str:
    """Made from the transcript, so it costs nothing and works when the last agent cannot."""
    entries = _entries(transcript, tuple(sent_anyway))
    if all(entry.startswith(_USER) for entry in entries):
        return ""
    # What the user said outranks what the agent did, and the recent outranks the old.
    ranked = sorted(range(len(entries)), key=lambda n: (not entries[n].startswith(_USER), -n))
    room, kept = _SUMMARY_CHARACTERS, []
    for number in ranked:
        if (room := room - len(entries[number])) < 0:
            break
        kept.append(number)
    history = textwrap.indent("\n".join(entries[number] for number in sorted(kept)), "> ")
    return (
        f"\n\n## The work so far\n\nYou take over this task from {task.handed_from or 'an agent'}, "
        "in the same worktree. Do not start again. Read its changes with `git status` and "
        f"`git diff {task.fork_commit or task.start_commit}`, then carry on. "
        f"{'Excerpts of' if len(kept) < len(entries) else 'What happened in'} its conversation:"
        f"\n\n{history}"
    )


def _entries(transcript: Transcript, sent_anyway: tuple[str, ...]) -> list[str]:
    entries: list[str] = []
    position = max(transcript.count - _RECENT_EVENTS, 0)
    while page := transcript.read(position, transcript.count)[1]:
        position += len(page)
        for event in page:
            match event:
                case _ if event.parent:
                    pass
                case events.Text(text, True) if entries:
                    entries[-1] = (entries[-1] + text)[:_ENTRY_CHARACTERS]
                case events.Message(text) if text == _GO_ON or _repeats(text, sent_anyway):
                    pass
                case _ if entry := _describe(event):
                    entries.append(entry[:_ENTRY_CHARACTERS])
    return [entry.rstrip() for entry in entries]


def _repeats(text: str, sent_anyway: tuple[str, ...]) -> bool:
    return text.partition("\n\n## The work so far\n")[0] in sent_anyway


def _describe(event: events.Event) -> str | None:
    match event:
        case events.Message(text) | events.Answered(text=str(text)):
            return _USER + text
        case events.Text(text):
            return f"The agent wrote: {text}"
        case events.Asked(question):
            return f"The agent asked: {question.text}"
        case events.ToolCall():
            return f"The agent used {event.name} {event.summary}"
        case events.ToolResult(failed=True):
            return f"That failed: {event.text[:300]}"
        case events.Todos(items):
            return "Its to-do list: " + "; ".join(f"{i.text} ({i.status})" for i in items)
        case events.Output(text, "stdout"):
            return f"It printed: {text}"
    return None
