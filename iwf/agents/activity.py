"""Showing what an agent is doing now, at most once a second."""

import asyncio

from ..api import events
from ..engine.ledger import Ledger
from ..lifecycle.transitions import IN_TURN
from .codec import Outcome

_PAUSE_SECONDS = 1.0


class Activity:
    def __init__(self, ledger: Ledger, task_id: str) -> None:
        self._ledger = ledger
        self._task_id = task_id
        self._latest: str | None = None
        self._pause: asyncio.Handle | None = None

    def note(self, found: list[Outcome]) -> None:
        if found and self._ledger[self._task_id].silent_since:
            self._ledger.touch(self._task_id, silent_since=None)
        latest = next(filter(None, map(_describe, reversed(found))), None)
        if latest and latest != self._latest:
            self._latest = latest
            if not self._pause:
                self._show()

    def close(self) -> None:
        if self._pause:
            self._pause.cancel()

    def _show(self) -> None:
        self._pause = None
        task = self._ledger[self._task_id]
        if task.state in IN_TURN and task.activity != self._latest:
            self._ledger.touch(task.id, activity=self._latest)
            self._pause = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._show)


def _describe(outcome: Outcome) -> str | None:
    match outcome:
        case events.ToolCall():
            return f"{outcome.name} {outcome.summary}".strip()[:120]
        case events.Output(text):
            return text[:120].strip() or None
        case events.Text():
            return "Writing"
        case events.Thinking():
            return "Thinking"
    return None
