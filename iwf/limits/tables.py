"""The table of daily spending. Every change here needs a migration."""

from sqlmodel import Field, SQLModel


class SpendingRow(SQLModel, table=True):
    """Apart from the tasks, so that deleting one gives no money back."""

    __tablename__ = "spending"

    day: str = Field(primary_key=True)
    usd: float
