"""The table of spare worktrees."""

from sqlmodel import Field, SQLModel


class SpareRow(SQLModel, table=True):
    """Stored before its folder is made: iwf removes only what it has a record of."""

    __tablename__ = "spare"

    workspace: str = Field(primary_key=True, foreign_key="workspace.name", ondelete="CASCADE")
    path: str
    base: str
    ready_at: str | None = None
    """The commit that it is checked out and set up for."""
    setup: str = ""
    output: str = ""
