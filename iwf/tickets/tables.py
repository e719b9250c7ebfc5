"""Tickets as last synced, with the user's marks."""

from sqlmodel import Field, SQLModel


class TicketRow(SQLModel, table=True):
    __tablename__ = "ticket"

    connection: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    rank: int
    """Its place in the service's order."""
    title: str
    description: str
    status: str
    priority: str
    url: str
    ignored: bool = False
    task_id: str | None = Field(
        default=None, foreign_key="task.id", ondelete="SET NULL", index=True
    )
    due_status: str | None = None
    """Where it is yet to be moved, because its task started or was merged."""
    problem: str | None = None
    discussion: str | None = None
    """Its comments and moves, as JSON."""
