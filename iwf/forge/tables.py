"""What is known of each pushed task on its forge."""

from sqlmodel import Field, SQLModel


class PullRow(SQLModel, table=True):
    __tablename__ = "pull"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    document: str
