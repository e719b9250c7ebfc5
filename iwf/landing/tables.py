"""The tables of check results and the history of merges."""

from sqlmodel import Field, SQLModel


class CheckRunRow(SQLModel, table=True):
    __tablename__ = "check_run"

    number: int | None = Field(default=None, primary_key=True)
    workspace: str = Field(foreign_key="workspace.name", ondelete="CASCADE")
    subject: str = Field(index=True)
    """A digest of the tree, the command, the set-up, and any further files that were there."""
    problem: str | None
    seconds: float
    output: str


class MergeRow(SQLModel, table=True):
    """Stored before the base moves, so that a restart can tell whether it did."""

    __tablename__ = "merge"

    number: int | None = Field(default=None, primary_key=True)
    task_id: str = Field(foreign_key="task.id", ondelete="CASCADE", index=True)
    workspace: str = Field(index=True)
    head: str | None = Field(index=True)
    landed: bool
    document: str
