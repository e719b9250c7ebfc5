"""Edits of the graph, and the memory that undoes them."""

import secrets

import networkx as nx

from ..api.board import EditBoard, UndoEdit
from ..api.task import Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..lifecycle.transitions import has_started

_EDITS_KEPT = 100


class BoardEdits(Service):
    def open(self) -> None:
        self._edits: dict[str, list[tuple[Task, Task]]] = {}
        """Each task that an edit changed, before and after."""

    @handles(EditBoard)
    async def edit(self, request: EditBoard) -> str:
        with self.ledger.change() as change:
            for task_id, position in request.positions.items():
                change.update(task_id, position=position)
            for arrow in request.unlink:
                change.unlink(arrow.source, arrow.target)
            for task_id in request.loosen:
                self._loosen(change, task_id)
            for arrow in request.link:
                change.link(arrow.source, arrow.target, arrow.on)
            if request.link:
                self._refuse_cycles(change)
            touched = [(self.ledger[key], change[key]) for key in change.changed]
        self._edits[edit := secrets.token_hex(6)] = touched
        if len(self._edits) > _EDITS_KEPT:
            del self._edits[next(iter(self._edits))]
        return edit

    @handles(UndoEdit)
    async def undo(self, request: UndoEdit) -> None:
        if request.edit not in self._edits:
            raise missing("That edit can no longer be undone.", "Change the board by hand.")
        with self.ledger.change() as change:
            for before, after in self._edits[request.edit]:
                if before.id in self.ledger.plan.tasks:
                    self._take_back(change, before, after)
            self._refuse_cycles(change)
        del self._edits[request.edit]

    def _loosen(self, change: Change, task_id: str) -> None:
        change.update(task_id, position=None)
        for source in change[task_id].after:
            change.unlink(source, task_id)
        for target in self.ledger.plan.graph.succ[task_id]:
            if task_id in change[target].after:
                change.unlink(task_id, target)

    def _take_back(self, change: Change, before: Task, after: Task) -> None:
        """Only what the edit changed goes back, so later changes by others stay."""
        key = before.id
        if before.position != after.position:
            change.update(key, position=before.position)
        for source, _ in after.after.items() - before.after.items():
            if source in change[key].after:
                change.unlink(source, key)
        for source, condition in before.after.items() - after.after.items():
            if source not in self.ledger.plan.tasks or source in change[key].after:
                continue
            if has_started(before):  # the arrow was a record of the past, which `link` refuses
                change.update(key, after={**change[key].after, source: condition})
            else:
                change.link(source, key, condition)

    def _refuse_cycles(self, change: Change) -> None:
        """`link` sees only stored arrows, and several new ones can close a cycle together."""
        graph: nx.DiGraph[str] = nx.DiGraph()
        unseen = list(change.changed)
        seen = set(unseen)
        while unseen:
            task = change[unseen.pop()]
            graph.add_edges_from((source, task.id) for source in task.after)
            unseen += task.after.keys() - seen
            seen |= task.after.keys()
        if not nx.is_directed_acyclic_graph(graph):
            raise Refusal("That would make a cycle.", "Remove an arrow between them first.")
