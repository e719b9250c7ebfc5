"""What a reviewer has noted about a task."""

from sqlmodel import Field, SQLModel


class CommentRow(SQLModel, table=True):
    """A comment that is not sent yet. `line` is a line of `blob`."""

    __tablename__ = "comment"

    id: str = Field(primary_key=True)
    task_id: str = Field(foreign_key="task.id", ondelete="CASCADE", index=True)
    created_at: float
    path: str
    side: str
    blob: str
    line: int
    quote: str
    text: str
    author: str | None = None


class ViewedRow(SQLModel, table=True):
    __tablename__ = "viewed"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    path: str = Field(primary_key=True)
    version: str


class LookRow(SQLModel, table=True):
    """The last two trees looked at. With the last alone, a reload would leave nothing unseen."""

    __tablename__ = "look"

    task_id: str = Field(primary_key=True, foreign_key="task.id", ondelete="CASCADE")
    tree: str
    previous: str | None = None
