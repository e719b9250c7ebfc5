"""The ops register. SQLite holds it, and .ops-actions.json follows."""

import logging
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from sqlmodel import Session, col, select

from ..api import ops as api
from ..api.ops import OpsAction
from ..api.specs import Handoff
from ..api.workspace import Workspace
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..store.database import once_stored, to_document
from ..tasks.text import checked_text
from ..teams import book
from ..teams.documents import Fault, iso
from ..teams.records import SpecRecord
from ..teams.teams import Teams
from ..workspaces.service import Workspaces
from . import mirror
from .extraction import OPEN, action_for, priority_of, steps_in, urgency
from .mirror import FILE
from .tables import OpsRow

_EDITABLE = ("status", "priority_override", "notes", "resolved_at", "resolved_by")
log = logging.getLogger(__name__)


class Register(Service):
    def open(self) -> None:
        self._teams = self.engine.service(Teams)
        self._teams.on_enrolled.append(self.sync)
        for workspace in self._teams.enrolled():
            self.sync(workspace)

    def actions(self, session: Session, workspace: str, spec: str | None = None) -> list[OpsAction]:
        """The most pressing first."""
        query = select(OpsRow.document).where(OpsRow.workspace == workspace)
        rows = session.exec(query if spec is None else query.where(OpsRow.spec_id == spec))
        return sorted((msgspec.json.decode(row, type=OpsAction) for row in rows), key=urgency)

    def open_for(self, session: Session, spec: SpecRecord) -> list[OpsAction]:
        return [a for a in self.actions(session, spec.workspace, spec.id) if a.status in OPEN]

    def critical_for(self, session: Session, spec: SpecRecord) -> int:
        return sum(priority_of(action) == "critical" for action in self.open_for(session, spec))

    def named(self, session: Session, workspace: str, action_id: str) -> OpsAction:
        if not (row := session.get(OpsRow, (workspace, action_id))):
            cause = f"{workspace} has no manual step {action_id[:60]!r}."
            raise missing(cause, "See them with: iwf ops list --all")
        return msgspec.json.decode(row.document, type=OpsAction)

    def save(self, session: Session, workspace: str, actions: Iterable[OpsAction]) -> None:
        if self._store(session, workspace, actions):
            book.soon_after(session, lambda: self.sync(self._teams.workspace(workspace)))

    def take_from(self, session: Session, handoff: Handoff) -> None:
        workspace, now = handoff.workspace, iso(handoff.received_at)
        known = {a.fingerprint: a for a in self.actions(session, workspace, handoff.spec)}
        found = (action_for(handoff.spec, text) for text in steps_in(handoff))
        named = {action.fingerprint: action for action in found}
        changed = []
        for mark, old in known.items():
            stale = None if mark in named else old.stale_since or now
            if old.auto_extracted and old.status in OPEN and stale != old.stale_since:
                changed.append(msgspec.structs.replace(old, stale_since=stale))
        new = [action for mark, action in named.items() if mark not in known]
        for action in new:
            action.source_agent, action.source_sequence = handoff.role, handoff.sequence
        self.save(session, workspace, changed + self._numbered(session, workspace, new))
        if new:
            self._alert(session, handoff, new)

    def sync(self, workspace: Workspace) -> None:
        """Take in what was changed in the file, and write it anew. It is only a copy."""
        try:
            theirs = self._read(workspace.name, self._teams.folder(workspace) / FILE)
            with self.engine.database.transaction() as session:
                self._absorb(session, workspace.name, theirs)
                if actions := {a.id: a for a in self.actions(session, workspace.name)}:
                    self._teams.write(workspace, FILE, mirror.text_of(actions.values()))
                for row in _rows(session, workspace.name):
                    row.in_file = to_document(_edits(actions[row.id]))
        except (Refusal, OSError) as problem:
            log.warning("%s of %s is not up to date: %s", FILE, workspace.name, problem)

    @handles(api.ListOps)
    async def list_all(self, request: api.ListOps) -> list[OpsAction]:
        workspace = await self.engine.service(Workspaces).find(request.workspace)
        with self.engine.database.transaction() as session:
            actions = self.actions(session, workspace.name)
        return [action for action in actions if request.all or action.status in OPEN]

    @handles(api.AddOps)
    async def add(self, request: api.AddOps) -> OpsAction:
        action = action_for(request.spec, checked_text(request.text, "step").strip())
        action.auto_extracted, name = False, (await self._teams.find(request.workspace)).name
        with self.engine.database.transaction() as session:
            for twin in self.actions(session, name, request.spec):
                if twin.fingerprint == action.fingerprint and twin.status in OPEN:
                    return twin
            self.save(session, name, self._numbered(session, name, [action]))
        return action

    @handles(api.SetOps)
    async def set(self, request: api.SetOps) -> OpsAction:
        name = (await self.engine.service(Workspaces).find(request.workspace)).name
        with self.engine.database.transaction() as session:
            action = self.named(session, name, request.action)
            action.priority_override = request.priority or action.priority_override
            settle(action, request.status or action.status, "human", request.notes)
            self.save(session, name, [action])
        return action

    def _store(self, session: Session, workspace: str, actions: Iterable[OpsAction]) -> bool:
        for action in (actions := list(actions)):
            new = OpsRow(workspace=workspace, id=action.id, spec_id=action.spec_id, document="")
            row = session.get(OpsRow, (workspace, action.id)) or new
            row.document = to_document(action)
            session.add(row)
        if actions:
            once_stored(session, lambda: self.engine.changes.publish("ops", workspace))
        return bool(actions)

    def _numbered(self, session: Session, workspace: str, new: list[OpsAction]) -> list[OpsAction]:
        if not new:
            return []
        now = iso(time.time())
        day = f"ops-{now[:10].replace('-', '')}-"
        ids = select(OpsRow.id).where(OpsRow.workspace == workspace, col(OpsRow.id).startswith(day))
        used = [int(n) for i in session.exec(ids) if (n := i.removeprefix(day)[:9]).isdecimal()]
        for number, action in enumerate(new, max(used, default=0) + 1):
            action.id, action.created_at = f"{day}{number:03}", now
        return new

    def _alert(self, session: Session, handoff: Handoff, new: list[OpsAction]) -> None:
        critical = any(action.priority == "critical" for action in new)
        title = f"{handoff.spec} needs {'a manual step' if len(new) == 1 else 'manual steps'}"
        body = "; ".join(action.title for action in sorted(new, key=urgency))
        self._teams.announce(
            "problem" if critical else "finished", title, body, session, spec=handoff.spec_key
        )

    def _absorb(self, session: Session, workspace: str, theirs: list[OpsAction]) -> None:
        """An edit in the file counts, but what the file merely still says does not."""
        rows = {row.id: row for row in _rows(session, workspace)}
        ours = {action.id: action for action in self.actions(session, workspace)}
        marks, merged, clashing = {a.fingerprint: a for a in ours.values()}, {}, []
        for action in theirs:
            same_id = ours.get(action.id)
            known = same_id if same_id and same_id.fingerprint == action.fingerprint else None
            if known := known or marks.get(action.fingerprint):
                if known.id == action.id and to_document(_edits(action)) != rows[known.id].in_file:
                    task = known.task if action.status == known.status else None
                    merged[known.id] = msgspec.structs.replace(known, task=task, **_edits(action))
            elif same_id or action.id in merged:
                clashing.append(action)
            else:
                merged[action.id] = action
        self._store(session, workspace, merged.values())
        self._store(session, workspace, self._numbered(session, workspace, clashing))

    def _read(self, workspace: str, path: Path) -> list[OpsAction]:
        try:
            return mirror.read(path)
        except Fault as fault:
            aside = path.rename(path.with_name(f"{FILE}.{int(time.time())}.unreadable"))
            body = f"{fault} It is kept as {aside.name}."
            self._teams.announce("problem", f"{FILE} is unreadable", body, team=workspace)
            return []


def _rows(session: Session, workspace: str) -> Iterable[OpsRow]:
    return session.exec(select(OpsRow).where(OpsRow.workspace == workspace))


def _edits(action: OpsAction) -> dict[str, Any]:
    return {name: getattr(action, name) for name in _EDITABLE}


def settle(action: OpsAction, status: api.Status, by: str, notes: str | None) -> None:
    if status != action.status:
        done = status not in OPEN
        action.resolved_at, action.resolved_by = (iso(time.time()), by) if done else (None, None)
        action.status, action.task = status, None
    action.notes = action.notes if notes is None else notes or None
