"""Where other services take part in landing. They append to these lists in their `open`."""

import logging
from collections.abc import Awaitable, Callable, Iterable

from ..api.task import Task
from ..engine.engine import Engine
from ..engine.service import Service

log = logging.getLogger(__name__)


class LandingHooks(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.before_merge: list[Callable[[Task], Awaitable[None]]] = []
        """Raise a Refusal to keep a task out. Asked when it is queued, and again at its turn.

        A predecessor that is `merging` counts as landed: the queue keeps them in order.
        """
        self.before_commit: list[Callable[[Task], Awaitable[None]]] = []
        """The task is `finishing`, and its files may still be changed. Repeated after a crash."""
        self.before_review: list[Callable[[Task], Awaitable[None]]] = []
        """The task is committed as `head`, has passed its checks, and is still `finishing`.

        Repeated after a crash. A Refusal fails the task.
        """
        self.on_finished: list[Callable[[Task], Awaitable[None]]] = []
        """The task has been checked and now awaits review. Not called after a restore."""
        self.on_snapshot: list[Callable[[Task, str], Awaitable[None]]] = []
        """A turn's files are kept as this commit."""


async def notify(listeners: Iterable[Callable[..., Awaitable[None]]], *news: object) -> None:
    """Listeners run among the task's effects, so they must not wait for it to be settled."""
    for listener in listeners:
        try:
            await listener(*news)
        except Exception:
            log.exception("%s failed", listener)
