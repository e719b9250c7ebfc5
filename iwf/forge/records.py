"""Each task's pull request as last seen, and reading it again."""

import time
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, select

from ..api.pull import Pull, PullStatus
from ..api.task import Task
from ..connections.service import Connections
from ..engine.engine import Engine
from ..engine.service import Service
from ..errors import Refusal
from ..store.database import to_document
from ..workspaces.service import Workspaces
from .client import Forge
from .github import GitHub
from .gitlab import GitLab
from .origin import Project, origin_url, project_of
from .tables import PullRow


class PullRecords(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        with engine.database.transaction() as session:
            documents = session.exec(select(PullRow.document))
            found = [msgspec.json.decode(document, type=PullStatus) for document in documents]
        self.by_task = {status.id: status for status in found}
        self._glances: dict[str, list[Any]] = {}

    def __getitem__(self, task_id: str) -> PullStatus:
        return self.by_task.get(self.ledger[task_id].id) or PullStatus(task_id)

    def pull(self, task_id: str) -> Pull:
        if not (pull := self[task_id].pull):
            raise Refusal(f"Task {task_id} has no pull request.", "Push it and create one first.")
        return pull

    def write(self, session: Session, status: PullStatus) -> None:
        session.merge(PullRow(task_id=status.id, document=to_document(status)))

    def adopt(self, status: PullStatus) -> None:
        self.by_task[status.id] = status
        self.engine.changes.publish("pulls")

    def update(self, task_id: str, **fields: Any) -> None:
        if (status := replace(self[task_id], **fields)) != self[task_id]:
            with self.engine.database.transaction() as session:
                self.write(session, status)
            self.adopt(status)

    async def project(self, task: Task) -> Project:
        url = await origin_url(self.engine.service(Workspaces).repository(task))
        return project_of(url, self.engine.service(Connections).by_name.values())

    async def forge(self, connection: str, project: str) -> Forge:
        remote = await self.engine.service(Connections).remote(connection)
        return (GitHub if remote.connection.kind == "github" else GitLab)(remote, project)

    async def read(self, task_id: str, forge: Forge, number: int, whole: bool) -> bool:
        """Returns whether it changed. Unless `whole`, an unchanged glance ends the reading."""
        old = pull = self[task_id].pull
        with forge.remote.reading():
            glance = await forge.glance(number)
            if whole or glance != self._glances.get(task_id):
                # By way of JSON, so that a field of an unexpected type is refused and not stored.
                read = msgspec.json.encode(await forge.read(number, glance))
                pull = msgspec.json.decode(read, type=Pull)
        self._glances[task_id] = glance
        self.update(task_id, pull=pull)
        self.adopt(replace(self[task_id], checked_at=time.time()))
        return pull != old
