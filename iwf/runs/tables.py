"""A run's rows. Each step has its own, so that storing one costs the same in a run of any size."""

from sqlmodel import Field, SQLModel


class RunRow(SQLModel, table=True):
    __tablename__ = "run"

    id: str = Field(primary_key=True)
    workspace: str = Field(foreign_key="workspace.name", ondelete="CASCADE", index=True)
    created_at: float = Field(index=True)
    state: str = Field(index=True)
    document: str


class RunOrderRow(SQLModel, table=True):
    """The definition and inputs that a run was started with. They never change."""

    __tablename__ = "run_order"

    run_id: str = Field(primary_key=True, foreign_key="run.id", ondelete="CASCADE")
    document: str


class RunStepRow(SQLModel, table=True):
    __tablename__ = "run_step"

    run_id: str = Field(primary_key=True, foreign_key="run.id", ondelete="CASCADE")
    id: str = Field(primary_key=True)
    document: str
