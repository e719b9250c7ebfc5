"""The table of saved agents. Every change here needs a migration."""

from sqlmodel import Field, SQLModel


class SavedAgentRow(SQLModel, table=True):
    __tablename__ = "saved_agent"

    name: str = Field(primary_key=True)
    document: str
