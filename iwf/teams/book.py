"""Reading and writing specs and their handoffs, within the caller's transaction."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec
from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select, update

from ..api.specs import Handoff
from ..errors import missing
from ..store.database import once_stored, to_document
from .records import Charter, SpecRecord
from .tables import CharterRow, HandoffRow, SpecRow


def soon_after(session: Session, action: Callable[[], object]) -> None:
    """Once the change is stored and the plan has it too."""
    once_stored(session, lambda: asyncio.get_running_loop().call_soon(action))


def spec(session: Session, key: str) -> SpecRecord:
    if not (found := _specs(session, col(SpecRow.key) == key)):
        raise missing(f"The spec {key} is gone.", "Its workspace was removed.")
    return found[0]


def specs(session: Session, workspace: str | None, limit: int) -> list[SpecRecord]:
    """The open ones, then the newest."""
    return _specs(session, *_within(workspace), limit=limit)


def open_specs(session: Session, workspace: str | None = None) -> list[SpecRecord]:
    return _specs(session, col(SpecRow.open), *_within(workspace))


def named(session: Session, name: str, workspace: str | None) -> list[SpecRecord]:
    either = (col(SpecRow.key) == name) | (col(SpecRow.name) == name.casefold())
    return _specs(session, either, *_within(workspace))


def names(session: Session, workspace: str) -> set[str]:
    return set(session.exec(select(SpecRow.name).where(SpecRow.workspace == workspace)))


def charter(session: Session, key: str) -> Charter:
    return msgspec.json.decode(session.get_one(CharterRow, key).document, type=Charter)


def add(session: Session, record: SpecRecord, frozen: Charter) -> None:
    key, workspace, at = record.key, record.workspace, record.created_at
    session.add(SpecRow(key=key, workspace=workspace, created_at=at, **_columns(record)))
    session.flush()
    save_charter(session, record.key, frozen)


def save_charter(session: Session, key: str, frozen: Charter) -> None:
    session.merge(CharterRow(spec_key=key, document=to_document(frozen)))


def save(session: Session, record: SpecRecord) -> None:
    session.exec(update(SpecRow).where(col(SpecRow.key) == record.key).values(_columns(record)))


def add_handoff(session: Session, handoff: Handoff) -> None:
    session.add(row := HandoffRow(spec_key=handoff.spec_key, document=to_document(handoff)))
    session.flush()
    handoff.number = row.number or 0


def handoffs_of(session: Session, key: str) -> list[Handoff]:
    query = select(HandoffRow).where(HandoffRow.spec_key == key).order_by(col(HandoffRow.number))
    return [*map(_handoff, session.exec(query))]


def handoffs_after(
    session: Session, number: int, workspace: str | None, limit: int
) -> list[Handoff]:
    query = select(HandoffRow).join(SpecRow).where(col(HandoffRow.number) > number)
    query = query.where(*_within(workspace)).order_by(col(HandoffRow.number)).limit(limit)
    return [*map(_handoff, session.exec(query))]


def _handoff(row: HandoffRow) -> Handoff:
    handoff = msgspec.json.decode(row.document, type=Handoff)
    handoff.number = row.number or 0
    return handoff


def _columns(record: SpecRecord) -> dict[str, Any]:
    busy = record.phase == "open" or record.health_due
    return {"name": record.id.casefold(), "open": busy, "document": to_document(record)}


def _within(workspace: str | None) -> list[ColumnElement[bool]]:
    return [col(SpecRow.workspace) == workspace] if workspace else []


def _specs(session: Session, *where: Any, limit: int | None = None) -> list[SpecRecord]:
    order = (col(SpecRow.open).desc(), col(SpecRow.created_at).desc())
    documents = session.exec(select(SpecRow.document).where(*where).order_by(*order).limit(limit))
    return [msgspec.json.decode(document, type=SpecRecord) for document in documents]
