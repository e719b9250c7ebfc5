"""Where each task stands with the gates."""

from sqlmodel import Field, SQLModel


class GateRow(SQLModel, table=True):
    __tablename__ = "gate"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    report: str = "{}"
    rounds: str = "[]"
    events_measured: int = 0
