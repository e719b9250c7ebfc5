"""What each adviser was asked, so that its answer is used once, also across a restart."""

from sqlmodel import Field, SQLModel


class AdviceRow(SQLModel, table=True):
    __tablename__ = "advice"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    subject: str = Field(index=True)
    role: str
    version: str
    """What the subject was like when it was asked about."""
    asked_at: float
    state: str = "working"
    text: str = ""
