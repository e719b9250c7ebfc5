"""Following the engine's numbered stream of changes."""

import asyncio
from collections.abc import AsyncIterator

from ..api.operation import Gateway
from ..api.system import Changes, ReadChanges
from ..api.task import Task

WAIT_SECONDS = 60
"""How long one read of a stream waits for news."""
_BATCH_SECONDS = 0.05


class Follower:
    """Iterate over it for each batch of changes. `tasks` is current whenever one comes."""

    def __init__(
        self, gateway: Gateway, task: str | None = None, workspace: str | None = None
    ) -> None:
        self._gateway = gateway
        self._request = ReadChanges(wait=WAIT_SECONDS, task=task, workspace=workspace)
        self.tasks: dict[str, Task] = {}

    async def __aiter__(self) -> AsyncIterator[Changes]:
        while True:
            changes = await self._gateway.call(self._request)
            self._request.after = changes.number
            if changes.reset:
                self.tasks.clear()
            self.tasks |= {task.id: task for task in changes.tasks}
            for task_id in changes.removed:
                self.tasks.pop(task_id, None)
            if changes.reset or changes.tasks or changes.removed or changes.topics:
                yield changes
                await asyncio.sleep(_BATCH_SECONDS)
