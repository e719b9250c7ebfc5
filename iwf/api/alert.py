"""Alert channels: where notifications go besides the browser."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation

Kind = Literal["ntfy", "slack", "discord", "webhook", "desktop", "apprise"]
ChannelName = Annotated[str, about("The channel's name.", pattern=r"^\w[\w .-]{0,59}\Z")]


class Channel(Struct):
    """Its URL is a secret, and is never returned."""

    name: str
    kind: Kind
    host: str
    problem: Annotated[str | None, about("Why the last alert did not get there.")] = None
    workspace: Annotated[str | None, about("The only one whose alerts it gets.")] = None


@operation("alert.add", "PUT /alerts/{name}")
class AddChannel(Operation[Channel]):
    """Add a channel, or replace one."""

    name: ChannelName
    kind: Kind
    url: Annotated[str, about("The topic's or webhook's URL; - reads stdin.", reads="stdin")] = ""
    workspace: Annotated[str | None, about("Send only this workspace's.", reads="workspace")] = None


@operation("alert.list", "GET /alerts")
class ListChannels(Operation[list[Channel]]):
    """List the channels."""


@operation("alert.test", "POST /alerts/{name}/test", progress="Sending")
class TryChannel(Operation[Channel]):
    """Send a test alert now."""

    name: ChannelName


@operation("alert.remove", "DELETE /alerts/{name}")
class RemoveChannel(Operation[Channel]):
    """Remove a channel and the alerts that wait for it."""

    name: ChannelName
