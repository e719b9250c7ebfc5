"""Finding a task's latest launch."""

from sqlalchemy import text
from sqlmodel import Session, select

from ..store.tables import LaunchRow


def latest_launch(session: Session, task_id: str) -> LaunchRow | None:
    """By the order of storing, as the clock may have been put back since an earlier one."""
    own = select(LaunchRow).where(LaunchRow.task_id == task_id)
    return session.exec(own.order_by(text("rowid DESC"))).first()
