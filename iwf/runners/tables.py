"""The runners that have been added."""

from sqlmodel import Field, SQLModel


class RunnerRow(SQLModel, table=True):
    __tablename__ = "runner"

    name: str = Field(primary_key=True)
    id: str
    """New with each token, so that a name's next holder gets none of the last one's orders."""
    token_hash: str
    draining: bool = False
    seen_at: float | None = None
    status: str | None = None
    """What it said of itself when it last came or went."""
