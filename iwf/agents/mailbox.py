"""Messages that wait for a task's agent. They are kept until it has read them."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from uuid import NAMESPACE_URL, uuid4, uuid5

from msgspec import Struct
from sqlmodel import Session, col, delete, select

from ..store.tables import MessageRow
from .codec import Image

# Providers take 5 MB of Base64. A larger picture goes by its path, like any other file.
_MAX_IMAGE_BYTES = 3_700_000
_IMAGE_TYPES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class Letter(Struct):
    id: str
    text: str
    attachments: list[str] = []
    """Names in the task's folder of attachments."""
    follow_up: bool = False

    def naming_files(self, folder: Path) -> str:
        paths = "".join(f"- {folder / name}\n" for name in self.attachments)
        return f"{self.text}\n\nAttached files:\n{paths}" if paths else self.text

    def images(self, folder: Path) -> list[Image]:
        found = []
        for path in (folder / name for name in self.attachments):
            if path.is_file() and path.stat().st_size <= _MAX_IMAGE_BYTES:
                data = path.read_bytes()
                kinds = [kind for kind, start in _IMAGE_TYPES.items() if re.match(start, data)]
                found += [Image(kind, base64.b64encode(data).decode()) for kind in kinds]
        return found


def post(
    session: Session,
    task_id: str,
    text: str,
    once: str | None = None,
    attachments: Sequence[str] = (),
    follow_up: bool = False,
) -> None:
    """A message with the same `once` as one that still waits is not added again.

    A follow-up is held until a turn ends well.
    """
    message_id = str(uuid5(NAMESPACE_URL, f"{task_id} {once}") if once else uuid4())
    if not (
        once and session.exec(select(MessageRow.id).where(MessageRow.id == message_id)).first()
    ):
        names = "/".join(attachments)
        session.add(
            MessageRow(id=message_id, task_id=task_id, text=text, attachments=names, held=follow_up)
        )


def everything(session: Session, task_id: str) -> list[Letter]:
    """Oldest first."""
    return [
        Letter(row.id, row.text, list(filter(None, row.attachments.split("/"))), row.held)
        for row in _rows(session, task_id)
    ]


def waiting(session: Session, task_id: str) -> list[Letter]:
    """Those that are due."""
    return [letter for letter in everything(session, task_id) if not letter.follow_up]


def release_follow_up(session: Session, task_id: str) -> bool:
    """Make the oldest follow-up due, if there is one. Each gets a turn of its own."""
    row = next((row for row in _rows(session, task_id) if row.held), None)
    if row:
        row.held = False
    return row is not None


def remove(session: Session, message_id: str) -> None:
    session.exec(delete(MessageRow).where(col(MessageRow.id) == message_id))


def _rows(session: Session, task_id: str) -> Sequence[MessageRow]:
    query = select(MessageRow).where(MessageRow.task_id == task_id)
    return session.exec(query.order_by(col(MessageRow.number))).all()
