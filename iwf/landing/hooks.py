"""Where other services take part in landing. They append to these lists in their `open`."""

from collections.abc import Awaitable, Callable

from ..api.task import Task
from ..engine.engine import Engine
from ..engine.service import Service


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
