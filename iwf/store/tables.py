"""The tables of tasks and their agents. Every change here needs a migration."""

from sqlmodel import Field, SQLModel


class WorkspaceRow(SQLModel, table=True):
    __tablename__ = "workspace"

    name: str = Field(primary_key=True)
    path: str = Field(unique=True)
    document: str


class TaskRow(SQLModel, table=True):
    """The engine holds all tasks in memory, so no query needs a column for each field."""

    __tablename__ = "task"

    id: str = Field(primary_key=True)
    workspace: str = Field(foreign_key="workspace.name", index=True)
    created_at: float
    document: str


class PromptRow(SQLModel, table=True):
    """Apart from its task, because it can be megabytes and SQLite rewrites whole rows."""

    __tablename__ = "prompt"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    text: str


class EffectRow(SQLModel, table=True):
    """Work that a transition asked for and that is not done yet."""

    __tablename__ = "effect"

    id: int | None = Field(default=None, primary_key=True)
    task_id: str = Field(foreign_key="task.id", ondelete="CASCADE", index=True)
    name: str


class MessageRow(SQLModel, table=True):
    """A message that no agent has taken yet."""

    __tablename__ = "message"

    number: int | None = Field(default=None, primary_key=True)
    id: str = Field(unique=True)
    task_id: str = Field(foreign_key="task.id", ondelete="CASCADE", index=True)
    text: str
    attachments: str = ""
    """File names, with slashes between them."""
    held: bool = False
    """It waits for the running turn to end."""


class LaunchRow(SQLModel, table=True):
    """One agent process. It is open until the process and all its children are gone."""

    __tablename__ = "launch"

    id: str = Field(primary_key=True)
    task_id: str = Field(foreign_key="task.id", ondelete="CASCADE", index=True)
    runtime: str
    started_at: float
    ended_at: float | None = Field(default=None, index=True)
    checkpoint: str | None = None


class SettingRow(SQLModel, table=True):
    __tablename__ = "setting"

    name: str = Field(primary_key=True)
    document: str
