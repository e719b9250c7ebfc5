"""Web Push subscriptions. Each ends with its device."""

from sqlmodel import Field, SQLModel


class SubscriptionRow(SQLModel, table=True):
    __tablename__ = "subscription"

    device_id: str = Field(primary_key=True, foreign_key="device.id", ondelete="CASCADE")
    endpoint: str
    p256dh: str
    auth: str
    active: bool = True
    problem: str | None = None
