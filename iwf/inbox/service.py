"""The inbox's order, and each task's clock."""

import heapq

import networkx as nx

from ..api.inbox import Inbox, InboxItem, ListInbox, ShowLastWords
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..lifecycle.transitions import RESTING
from ..runs.output import final_output
from .reasons import NEEDS_A_PERSON, reason_for, urgency, waited

_UNDER_WAY = frozenset(State) - RESTING - {State.TODO}
_LAST_CHARACTERS = 280


def _keep_time(change: Change) -> None:
    for old, task in change.pairs():
        if old and old.state is task.state:
            continue
        if task.started_at is None and task.state in _UNDER_WAY:
            change.update(task.id, started_at=change.now)
        if old:
            change.update(task.id, waited_seconds=waited(old, change.now))


class Inboxes(Service):
    def open(self) -> None:
        self.ledger.rules.append(_keep_time)

    @handles(ListInbox)
    async def list_all(self, request: ListInbox) -> Inbox:
        plan = self.ledger.plan
        waiting, running = self._in(NEEDS_A_PERSON), self._in(_UNDER_WAY)
        blocks = {task.id: self._blocked_by(task) for task in waiting}
        first = heapq.nsmallest(request.limit, waiting, lambda t: (-blocks[t.id], urgency(t)))
        busiest = heapq.nsmallest(
            request.limit, running, lambda t: (t.state is State.QUEUED, t.created_at)
        )
        return Inbox(
            items=[InboxItem(plan.show(t.id), reason_for(t), blocks[t.id]) for t in first],
            total=len(waiting),
            running=[plan.show(task.id) for task in busiest],
            running_total=len(running),
        )

    @handles(ShowLastWords)
    async def last_words(self, request: ShowLastWords) -> str:
        """The end, since that is where an agent asks what to do next."""
        with self.engine.database.transaction() as session:
            said = " ".join(final_output(self.engine, session, self.ledger[request.id]).split())
        if len(said) <= _LAST_CHARACTERS:
            return said
        return "…" + said[-_LAST_CHARACTERS:].split(" ", 1)[-1]

    def _in(self, states: frozenset[State]) -> list[Task]:
        plan = self.ledger.plan
        return [plan.tasks[key] for state in states for key in plan.by_state[state]]

    def _blocked_by(self, task: Task) -> int:
        plan = self.ledger.plan
        if not plan.graph.succ[task.id]:
            return 0
        return len(nx.descendants(plan.graph, task.id) & plan.by_state[State.TODO])
