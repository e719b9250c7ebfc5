"""Where each task stands with its workspace's merge rule."""

from sqlmodel import Field, SQLModel


class CandidateRow(SQLModel, table=True):
    __tablename__ = "candidate"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    head: str | None = None
    """Finished while the rule was on, and not yet tried. The rule tries a commit once."""
    resolved: bool = False
    """Its agent has resolved a conflict, which a person should see."""
