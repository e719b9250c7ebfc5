"""Alerts that are not delivered yet."""

from sqlmodel import Field, SQLModel


class AlertRow(SQLModel, table=True):
    __tablename__ = "alert"

    id: int | None = Field(default=None, primary_key=True)
    channel: str = Field(index=True)
    document: str
