"""Messages that wait for a task's agent. They are kept until it has read them."""

from uuid import NAMESPACE_URL, uuid4, uuid5

from sqlmodel import Session, col, delete, select

from ..store.tables import MessageRow


def post(session: Session, task_id: str, text: str, once: str | None = None) -> None:
    """A message with the same `once` as one that still waits is not added again."""
    message_id = str(uuid5(NAMESPACE_URL, f"{task_id} {once}") if once else uuid4())
    if not (
        once and session.exec(select(MessageRow.id).where(MessageRow.id == message_id)).first()
    ):
        session.add(MessageRow(id=message_id, task_id=task_id, text=text))


def waiting(session: Session, task_id: str) -> list[tuple[str, str]]:
    """Ids and texts, oldest first."""
    query = select(MessageRow.id, MessageRow.text).where(MessageRow.task_id == task_id)
    return [(key, text) for key, text in session.exec(query.order_by(col(MessageRow.number)))]


def remove(session: Session, message_id: str) -> None:
    session.exec(delete(MessageRow).where(col(MessageRow.id) == message_id))
