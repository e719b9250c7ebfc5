"""The record of each merge: who wrote it, what was checked, and who or what let it in."""

import time
from typing import Any

import msgspec
from sqlmodel import Session, col, delete, select

from ..api.history import ListHistory, Merge
from ..api.task import Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..store.database import to_document
from ..workspaces.service import Workspaces
from .tables import MergeRow

_COPIED = ("title", "workspace", "base", "head", "runtime", "model", "cost_usd", "risk")


def merge_of(task: Task, **facts: Any) -> Merge:
    copied = {name: getattr(task, name) for name in (*_COPIED, "lines_added", "lines_removed")}
    return Merge(task=task.id, at=time.time(), **copied, **facts)


class History(Service):
    def intend(self, merges: list[Merge]) -> None:
        """Note what is about to land."""
        with self.engine.database.transaction() as session:
            for merge in merges:
                _store(session, merge, landed=False)

    def record(self, change: Change, merge: Merge) -> None:
        _store(change.session, merge, landed=True)
        self.engine.changes.publish("history")  # readers wake only once the change is stored

    def intended(self, task_id: str) -> Merge | None:
        return next(iter(self._find(MergeRow.task_id == task_id, ~col(MergeRow.landed))), None)

    def of_task(self, task_id: str) -> list[Merge]:
        return self._find(MergeRow.task_id == task_id, col(MergeRow.landed))[::-1]

    def of_head(self, head: str) -> list[Merge]:
        return self._find(MergeRow.head == head)

    @handles(ListHistory)
    async def list_all(self, request: ListHistory) -> list[Merge]:
        conditions: list[Any] = [col(MergeRow.landed)]
        if name := await self.engine.service(Workspaces).name_of(request.workspace):
            conditions.append(MergeRow.workspace == name)
        if request.task:
            conditions.append(MergeRow.task_id == self.ledger[request.task].id)
        merges = self._find(*conditions, limit=request.limit)
        for merge in merges:
            merge.reverted = merge.kind != "revert" and bool(self.ledger[merge.task].revert_commit)
        return merges

    def _find(self, *conditions: Any, limit: int | None = None) -> list[Merge]:
        query = select(MergeRow.document).where(*conditions).order_by(col(MergeRow.number).desc())
        with self.engine.database.transaction() as session:
            return [
                msgspec.json.decode(row, type=Merge) for row in session.exec(query.limit(limit))
            ]


def _store(session: Session, merge: Merge, landed: bool) -> None:
    session.exec(delete(MergeRow).where(col(MergeRow.task_id) == merge.task, ~col(MergeRow.landed)))
    keys: dict[str, Any] = {"task_id": merge.task, "workspace": merge.workspace, "head": merge.head}
    session.add(MergeRow(**keys, landed=landed, document=to_document(merge)))
