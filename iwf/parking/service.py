"""An agent that has been idle for a while is stopped. The next message resumes its conversation."""

import asyncio
import time

from ..agents.alarms import Alarms
from ..agents.launch import Launch
from ..agents.service import Agents
from ..api.task import State, Task
from ..engine.service import Service

PARK_SECONDS = 300


class Parking(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)
        self._after = self.engine.settings.seconds("PARK_SECONDS", PARK_SECONDS)
        self._alarms = Alarms(self._ring)
        self._one_at_a_time = asyncio.Lock()
        self.ledger.watchers.append(lambda _, task: self._attend(task) if task else None)
        for task_id in self.ledger.plan.by_state[State.IDLE]:
            self._attend(self.ledger[task_id])

    def close(self) -> None:
        self._alarms.close()

    def _attend(self, task: Task) -> None:
        warm = task.state is State.IDLE and task.id in self._agents.launches
        self._alarms.set(task.id, task.changed_at + self._after if warm else None)

    def _ring(self, task_id: str) -> None:
        self.engine.spawn(self._park(task_id))

    async def _park(self, task_id: str) -> None:
        async with self._one_at_a_time:
            if not (launch := self._resumable(task_id)):
                return
            busy = launch.codec.in_background or await launch.process.has_commands()
            if launch is not self._resumable(task_id):
                return
            if busy:
                self._alarms.set(task_id, time.time() + self._after)
                return
            launch.end()  # before anything else can give it a message
        await self._agents.stop_launch(launch)

    def _resumable(self, task_id: str) -> Launch | None:
        """The task's launch, if it is due and stopping it would lose nothing."""
        task, launch = self.ledger.plan.tasks.get(task_id), self._agents.launches.get(task_id)
        if not (task and launch and launch.listening and "resume" in launch.runtime.can):
            return None
        due = task.state is State.IDLE and task.changed_at + self._after <= time.time()
        return launch if due and task.conversation and not launch.turn.running else None
