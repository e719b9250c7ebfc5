from sqlmodel import Field, SQLModel


class DirectiveRow(SQLModel, table=True):
    """A directive that has been begun, until its file is filed away."""

    __tablename__ = "directive"

    path: str = Field(primary_key=True)
    written: int
