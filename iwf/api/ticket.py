"""Tickets: Jira, GitHub and GitLab issues in one list."""

from typing import Annotated, Literal

from msgspec import Struct

from .agent_choice import AgentChoice
from .operation import Operation, about, operation
from .task import Priority, Task

Mark = Literal["new", "converted", "ignored"]
Key = Annotated[str, about("Such as SHOP-12 or acme/shop#7.", min_length=1)]
Source = Annotated[str | None, about("The connection, if several have that key.")]


class Ticket(Struct):
    key: str
    connection: str
    mark: Mark
    status: str
    priority: str
    title: str
    url: str
    task_id: str | None = None
    problem: Annotated[str | None, about("Why iwf could not update it.")] = None


class Sync(Struct):
    connection: str
    synced_at: float | None = None
    more: Annotated[bool, about("The service has more tickets than iwf takes.")] = False
    problem: str | None = None


class TicketComment(Struct):
    author: str
    body: str


class Move(Struct):
    id: str
    name: str
    to: str


class TicketDetail(Struct):
    """With what Convert proposes."""

    ticket: Ticket
    description: str
    task_title: str
    task_prompt: str
    task_priority: int
    comments: list[TicketComment] = []
    moves: list[Move] = []
    read_at: Annotated[float | None, about("When comments and moves were fetched.")] = None


@operation("ticket.sync", "POST /tickets/sync", progress="Syncing")
class SyncTickets(Operation[list[Sync]]):
    """Fetch your open tickets, at most 500 from each connection."""

    connection: Annotated[str | None, about("Only this connection's.")] = None


@operation("ticket.syncs", "GET /tickets/sync", command=False)
class ListSyncs(Operation[list[Sync]]):
    """Say when each connection was last synced."""


@operation("ticket.list", "GET /tickets")
class ListTickets(Operation[list[Ticket]]):
    """List the tickets of the last sync."""

    search: Annotated[str, about("Words in the key, title, status or description.")] = ""
    mark: Annotated[Mark | None, about("Only those with this mark.")] = None
    connection: Annotated[str | None, about("Only this connection's.")] = None
    task: Annotated[str | None, about("Only the one that became this task.")] = None


@operation("ticket.show", "GET /tickets/{key}")
class ShowTicket(Operation[TicketDetail]):
    """Show a ticket as it was last seen."""

    key: Key
    connection: Source = None


@operation("ticket.refresh", "POST /tickets/{key}/refresh", progress="Fetching")
class RefreshTicket(Operation[TicketDetail]):
    """Fetch a ticket's comments and the moves that it can make."""

    key: Key
    connection: Source = None


@operation("ticket.comment", "POST /tickets/{key}/comments", progress="Commenting")
class CommentOnTicket(Operation[TicketDetail]):
    """Add a comment, unless your latest one there says the same."""

    key: Key
    text: Annotated[str, about("The comment.", reads="stdin", min_length=1, max_length=30_000)]
    connection: Source = None


@operation("ticket.move", "POST /tickets/{key}/move", progress="Moving")
class MoveTicket(Operation[TicketDetail]):
    """Change a Jira ticket's status by one of its transitions."""

    key: Key
    to: Annotated[str, about("A status, or a transition's name or id.")]
    connection: Source = None


@operation("ticket.mark", "POST /tickets/{key}/mark")
class MarkTicket(Operation[Ticket]):
    """Ignore a ticket, or make it new again."""

    key: Key
    mark: Literal["new", "ignored"]
    connection: Source = None


@operation("ticket.convert", "POST /tickets/{key}/convert")
class ConvertTicket(AgentChoice, Operation[Task]):
    """Make a task of a ticket. What you leave out is proposed from the ticket."""

    key: Key
    connection: Source = None
    workspace: Annotated[str | None, about("A name or a path.", reads="here")] = None
    base: Annotated[str | None, about("By default the repository's current branch.")] = None
    title: Annotated[str | None, about("The task's title.")] = None
    prompt: Annotated[str | None, about("The task's prompt.", reads="stdin")] = None
    priority: Annotated[Priority | None, about("Higher starts first.")] = None
    start: Annotated[bool, about("Start it now.")] = False
    comment: Annotated[bool, about("Name the task in a comment on the ticket.")] = False
