"""Notifications: what is announced, and to which devices."""

from typing import Annotated, Literal

from msgspec import Struct

from .access import DeviceId
from .operation import Operation, about, operation

Kind = Literal["question", "problem", "finished", "proposal"]


class Notice(Struct, kw_only=True):
    kind: Kind
    title: str
    body: str
    query: Annotated[str, about("What it opens, as the query of the page's address.")]


class Announcement(Struct):
    """Each notice comes twice: first so that pages can report it seen, and then as due."""

    id: int
    notice: Notice
    due: bool = False
    seen_on: Annotated[list[str], about("The devices that show what it is about.")] = []
    pushed_to: Annotated[list[str], about("The devices that get it by Web Push.")] = []


class Announcements(Struct):
    number: Annotated[int, about("Pass this as after to get what follows.")]
    announcements: list[Announcement]


class Subscriber(Struct):
    device: str
    problem: Annotated[str | None, about("Why its last push did not arrive.")]
    active: bool


class NotificationSettings(Struct):
    kinds: list[Kind]
    subscribers: Annotated[list[Subscriber], about("The devices that asked for Web Push.")]


@operation("notifications.show", "GET /notifications")
class ShowNotifications(Operation[NotificationSettings]):
    """Show what is announced, and which devices get Web Push."""


@operation("notifications.set", "PATCH /notifications")
class SetNotifications(Operation[NotificationSettings]):
    """Switch kinds of notification on and off."""

    on: Annotated[list[Kind], about("question, problem, finished or proposal.")] = []
    off: Annotated[list[Kind], about("The same kinds.")] = []


@operation("notifications.read", "GET /notifications/stream", command=False)
class ReadNotices(Operation[Announcements]):
    """Follow the announcements. Without `after`, it starts from now."""

    after: Annotated[int, about("The number of the last reply.", ge=0)] = 0
    wait: Annotated[float, about("Seconds to wait for one.", ge=0, le=300)] = 0


@operation("notifications.seen", "POST /notifications/seen", command=False)
class MarkSeen(Operation[None]):
    """Say that a device shows what an announcement is about, so that it gets none."""

    announcement: int
    device: str
    attended: Annotated[bool, about("Someone is using it, so no device gets one.")] = False


@operation("push.key", "GET /push/key", command=False)
class ShowPushKey(Operation[str]):
    """Show the public key that a browser subscribes with."""


@operation("push.subscribe", "PUT /devices/{id}/push", command=False)
class Subscribe(Operation[None]):
    """Save a device's Web Push subscription."""

    id: DeviceId
    endpoint: Annotated[str, about("The push service's address for it.", max_length=4000)]
    p256dh: Annotated[str, about("Its public key.", max_length=200)]
    auth: Annotated[str, about("Its secret.", max_length=200)]


@operation("push.unsubscribe", "DELETE /devices/{id}/push", command=False)
class Unsubscribe(Operation[None]):
    """Stop pushing to a device."""

    id: DeviceId


@operation("push.test", "POST /devices/{id}/push/test", command=False)
class SendTestPush(Operation[None]):
    """Push a trial notification to a device."""

    id: DeviceId
