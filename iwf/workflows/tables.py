"""Saved workflows, and the files that the user has agreed to run."""

from sqlmodel import Field, SQLModel


class WorkflowRow(SQLModel, table=True):
    __tablename__ = "workflow"

    id: str = Field(primary_key=True)
    document: str


class ConsentRow(SQLModel, table=True):
    __tablename__ = "workflow_consent"

    digest: str = Field(primary_key=True)
