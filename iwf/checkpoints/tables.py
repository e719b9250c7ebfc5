"""Rewinds, so that one cut short is completed and each can be undone."""

from sqlmodel import Field, SQLModel


class RewindRow(SQLModel, table=True):
    __tablename__ = "rewind"

    number: int | None = Field(default=None, primary_key=True)
    task_id: str = Field(foreign_key="task.id", ondelete="CASCADE", index=True)
    turn: int | None
    """Null for an undo."""
    target: str
    after_turns: int
    before: str | None = None
    """A snapshot of what it replaced."""
    done: bool = False
    undone: bool = False
