"""Kept here and not in the repository, where a task could edit it."""

from sqlmodel import Field, SQLModel


class ProjectRow(SQLModel, table=True):
    __tablename__ = "project"

    workspace: str = Field(primary_key=True, foreign_key="workspace.name", ondelete="CASCADE")
    config: str
    """The text of project-config.yaml that the user last agreed to."""
