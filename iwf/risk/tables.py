"""Rules are kept here and not in the repository, where a task could edit them."""

from sqlmodel import Field, SQLModel


class RulesRow(SQLModel, table=True):
    __tablename__ = "rules"

    workspace: str = Field(primary_key=True, foreign_key="workspace.name", ondelete="CASCADE")
    document: str
