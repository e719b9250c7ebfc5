"""Signed-in browsers."""

from sqlmodel import Field, SQLModel


class DeviceRow(SQLModel, table=True):
    """It holds no credential: its cookie and key are derived from the id and the token."""

    __tablename__ = "device"

    id: str = Field(primary_key=True)
    name: str
    token_mark: str
    paired_at: float
    used_at: float
