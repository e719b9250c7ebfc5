"""Connections to forges and trackers."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation

DEFAULT_JQL = "assignee = currentUser() AND resolution = Unresolved ORDER BY updated DESC"

Kind = Literal["github", "gitlab", "jira"]
ConnectionName = Annotated[str, about("The connection's name.", pattern=r"^\w[\w .-]{0,59}\Z")]


class Connection(Struct):
    """Its token is never returned."""

    name: str
    kind: Kind
    url: str
    ca: Annotated[str, about("An internal certificate authority, as PEM.")] = ""
    insecure: Annotated[bool, about("Its certificate is accepted unverified.")] = False
    jql: Annotated[str, about("Which Jira issues to sync.")] = ""
    on_start: Annotated[str, about("The Jira status for a ticket whose task starts.")] = ""
    on_merge: Annotated[str, about("The Jira status for a ticket whose task is merged.")] = ""


@operation("connection.set", "PUT /connections/{name}")
class SetConnection(Operation[Connection]):
    """Add a connection or change one. The stored token is kept unless the URL changes."""

    name: ConnectionName
    kind: Annotated[Kind | None, about("The service.")] = None
    url: Annotated[str | None, about("Its address, such as https://github.com.")] = None
    token: Annotated[str | None, about("A personal token; - reads stdin.", reads="stdin")] = None
    ca: Annotated[str | None, about("An internal CA as PEM; - reads stdin.", reads="stdin")] = None
    insecure: Annotated[bool | None, about("Accept an unverified certificate.")] = None
    jql: Annotated[str | None, about("Which Jira issues to sync.")] = None
    on_start: Annotated[str | None, about("Move a Jira ticket here when its task starts.")] = None
    on_merge: Annotated[str | None, about("Move it here when its task is merged.")] = None


@operation("connection.list", "GET /connections")
class ListConnections(Operation[list[Connection]]):
    """List the connections."""


@operation("connection.test", "POST /connections/{name}/test", progress="Connecting")
class CheckConnection(Operation[str]):
    """Ask the service whose token this is."""

    name: ConnectionName


@operation("connection.remove", "DELETE /connections/{name}", confirm="Forget it and its token?")
class RemoveConnection(Operation[Connection]):
    """Remove a connection, its token and its tickets."""

    name: ConnectionName
