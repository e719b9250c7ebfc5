"""Web Push subscriptions, each of which ends with its device, and the notices that are owed."""

from sqlmodel import Field, SQLModel


class SubscriptionRow(SQLModel, table=True):
    __tablename__ = "subscription"

    device_id: str = Field(primary_key=True, foreign_key="device.id", ondelete="CASCADE")
    endpoint: str
    p256dh: str
    auth: str
    active: bool = True
    problem: str | None = None


class NoticeRow(SQLModel, table=True):
    """Stored with its cause, and deleted as the channels take it over. A restart finds the rest."""

    __tablename__ = "notice"

    key: str = Field(primary_key=True)
    """For a task's own notice, the task's id."""
    document: str
