"""A best-of-N: its attempts, and how it is decided."""

from sqlmodel import Field, SQLModel


class ContestRow(SQLModel, table=True):
    __tablename__ = "contest"

    id: str = Field(primary_key=True)
    workspace: str = Field(foreign_key="workspace.name", ondelete="CASCADE", index=True)
    attempts: str
    """Their ids, with spaces between."""
    judge: str | None
    """An `AgentChoice` as JSON."""
    keep_best: bool
    verdict: str | None = None
    kept: str | None = None
