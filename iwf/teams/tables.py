from sqlmodel import Field, SQLModel


class TeamRow(SQLModel, table=True):
    __tablename__ = "team"

    workspace: str = Field(primary_key=True, foreign_key="workspace.name", ondelete="CASCADE")
    document: str


class SpecRow(SQLModel, table=True):
    __tablename__ = "spec"

    key: str = Field(primary_key=True)
    workspace: str = Field(foreign_key="workspace.name", ondelete="CASCADE", index=True)
    name: str = Field(index=True)
    """Its id in lower case, as folders may not tell cases apart."""
    open: bool = Field(index=True)
    created_at: float = Field(index=True)
    document: str


class CharterRow(SQLModel, table=True):
    """The roles and paths that a spec was started with."""

    __tablename__ = "spec_charter"

    spec_key: str = Field(primary_key=True, foreign_key="spec.key", ondelete="CASCADE")
    document: str


class HandoffRow(SQLModel, table=True):
    __tablename__ = "handoff"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: int | None = Field(default=None, primary_key=True)
    spec_key: str = Field(foreign_key="spec.key", ondelete="CASCADE", index=True)
    document: str
