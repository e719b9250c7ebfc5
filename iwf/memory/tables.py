from sqlalchemy import Index
from sqlmodel import Field, SQLModel


class EpisodeRow(SQLModel, table=True):
    """What is filtered or counted has a column, and the document has it all."""

    __tablename__ = "episode"
    __table_args__ = (Index("ix_episode_spec", "workspace", "spec"),)

    number: int = Field(primary_key=True)
    """That of its handoff."""
    id: str = Field(unique=True)
    workspace: str = Field(foreign_key="workspace.name", ondelete="CASCADE")
    spec: str
    role: str
    target: str
    rejected: bool
    began_at: float
    at: float = Field(index=True)
    cycle_seconds: float | None
    """Set if it ended its spec."""
    words: str
    document: str


class FindingFileRow(SQLModel, table=True):
    """A file that an episode has findings about."""

    __tablename__ = "finding_file"

    episode: int = Field(primary_key=True, foreign_key="episode.number", ondelete="CASCADE")
    path: str = Field(primary_key=True, index=True)


class UnsentRow(SQLModel, table=True):
    """An episode that a store has yet to get."""

    __tablename__ = "unsent_episode"

    episode: int = Field(primary_key=True, foreign_key="episode.number", ondelete="CASCADE")
    store: str = Field(primary_key=True, index=True)
