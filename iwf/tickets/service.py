"""Reading, marking, commenting on, moving and converting tickets."""

import asyncio
import time
from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct
from sqlmodel import col, select, update

from ..api import ticket as api
from ..api.agent_choice import AgentChoice, given_in
from ..api.task import AddTask, State, Task
from ..api.ticket import Ticket, TicketDetail
from ..connections.service import Connections, user_of
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..forge.wording import fenced
from ..store.database import to_document
from ..tasks.service import Tasks
from ..tasks.text import one_line
from .syncing import TicketSyncs
from .tables import TicketRow
from .trackers import task_priority

_RETRY_SECONDS = (5, 60, 600, 3600)


class Discussion(Struct):
    comments: list[api.TicketComment] = []
    moves: list[api.Move] = []
    read_at: float | None = None


def _ticket(row: TicketRow) -> Ticket:
    mark: api.Mark = "converted" if row.task_id else "ignored" if row.ignored else "new"
    return Ticket(
        row.key,
        row.connection,
        mark,
        row.status,
        row.priority,
        row.title,
        row.url,
        row.task_id,
        row.problem,
    )


def _detail(row: TicketRow) -> TicketDetail:
    discussion = msgspec.json.decode(row.discussion or "{}", type=Discussion)
    title = one_line(f"{row.key}: {row.title}")[:200]
    prompt = f"Resolve this ticket, {row.url}\n\n" + fenced(f"{row.title}\n\n{row.description}")
    proposal = (title, prompt, task_priority(row.priority))
    return TicketDetail(
        _ticket(row), row.description, *proposal, **msgspec.structs.asdict(discussion)
    )


class Tickets(Service):
    def open(self) -> None:
        self._tracker = self.engine.service(TicketSyncs).tracker
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.ledger.stamps.append(self._note_moves)
        for row in self._rows(col(TicketRow.due_status).is_not(None)):
            self.engine.spawn(self._follow_task(row))

    @handles(api.ListTickets)
    async def list_all(self, request: api.ListTickets) -> list[Ticket]:
        wanted = {TicketRow.connection: request.connection, TicketRow.task_id: request.task}
        rows = self._rows(*(column == value for column, value in wanted.items() if value))
        words = request.search.casefold().split()

        def matches(row: TicketRow) -> bool:
            text = (
                f"{row.key} {row.title} {row.status} {row.description}".casefold() if words else ""
            )
            return all(word in text for word in words)

        return [t for t in map(_ticket, filter(matches, rows)) if request.mark in (None, t.mark)]

    @handles(api.ShowTicket)
    async def show(self, request: api.ShowTicket) -> TicketDetail:
        return _detail(self._row(request.key, request.connection))

    @handles(api.MarkTicket)
    async def mark(self, request: api.MarkTicket) -> Ticket:
        row = self._row(request.key, request.connection)
        return _ticket(self._update(row, ignored=request.mark == "ignored", task_id=None))

    @handles(api.RefreshTicket)
    async def refresh(self, request: api.RefreshTicket) -> TicketDetail:
        return await self._read(self._row(request.key, request.connection))

    @handles(api.CommentOnTicket)
    async def comment(self, request: api.CommentOnTicket) -> TicketDetail:
        row = self._row(request.key, request.connection)
        if not (text := request.text.strip()):
            raise invalid("The comment is empty.", "Write something.")
        async with self._turns[row.key]:
            tracker = await self._tracker(row.connection)
            with tracker.remote.reading():
                # Looking first makes it safe to repeat after a reply that never came.
                me, comments = await user_of(tracker.remote), await tracker.comments(row.key)
                if [c.body.split() for c in comments if c.author == me][-1:] != [text.split()]:
                    await tracker.comment(row.key, text)
        return await self._read(row)

    @handles(api.MoveTicket)
    async def move(self, request: api.MoveTicket) -> TicketDetail:
        row, wanted = self._row(request.key, request.connection), request.to.strip().casefold()
        async with self._turns[row.key]:
            detail = await self._read(row)
            if detail.ticket.status.casefold() == wanted:
                return detail
            move = next(
                (m for m in detail.moves if wanted in (m.id, m.name.casefold(), m.to.casefold())),
                None,
            )
            if not move:
                offered = ", ".join(move.to for move in detail.moves)
                remedy = f"It can move to: {offered}." if offered else "Change it at its own site."
                raise Refusal(f"{row.key} cannot move to {request.to!r}.", remedy)
            await (await self._tracker(row.connection)).move(row.key, move)
            return await self._read(self._update(row, problem=None))

    @handles(api.ConvertTicket)
    async def convert(self, request: api.ConvertTicket) -> Task:
        row = self._row(request.key, request.connection)
        detail = _detail(row)

        def link(change: Change, _: AddTask, task: Task) -> None:
            now = change.session.get(TicketRow, (row.connection, row.key))
            if not now:
                raise _no_ticket(row.key)
            if now.task_id:
                remedy = "Open that task, or mark the ticket as new first."
                raise Refusal(f"{row.key} is already task {now.task_id}.", remedy)
            now.task_id, now.ignored = task.id, False

        addition = AddTask(
            request.prompt or detail.task_prompt,
            title=request.title or detail.task_title,
            workspace=request.workspace,
            base=request.base,
            start=request.start,
            priority=detail.task_priority if request.priority is None else request.priority,
            **given_in(request, AgentChoice),
        )
        task = await self.engine.service(Tasks).add(addition, link)
        self.engine.changes.publish("tickets")
        if request.comment:
            self.engine.spawn(self._mention(row, task))
        return task

    async def _mention(self, row: TicketRow, task: Task) -> None:
        try:
            text = f"This is being worked on in iwf, as task {task.id}."
            await self.comment(api.CommentOnTicket(row.key, text, row.connection))
        except Refusal as refusal:
            self._update(row, problem=str(refusal))

    def _note_moves(self, change: Change) -> None:
        """Stored with the task's new state, so that a restart or an outage loses no move."""
        connections = self.engine.service(Connections).by_name
        if not any(c.on_start or c.on_merge for c in connections.values()):
            return
        for old, task in change.pairs():
            if old and old.state is task.state:
                continue
            starts = task.state is State.STARTING and task.branch is None
            if starts or task.state is State.MERGED:
                for row in change.session.exec(
                    select(TicketRow).where(TicketRow.task_id == task.id)
                ):
                    connection = connections[row.connection]
                    if status := connection.on_start if starts else connection.on_merge:
                        row.due_status = status
                        self.engine.spawn(self._follow_task(row))

    async def _follow_task(self, stale: TicketRow) -> None:
        for pause in (0, *_RETRY_SECONDS):
            await asyncio.sleep(pause)
            rows = self._rows(*_identity(stale))
            if not (rows and (due := rows[0].due_status)):
                return
            try:
                await self.move(api.MoveTicket(stale.key, due, stale.connection))
                problem = None
            except Refusal as refusal:
                problem = str(refusal)
            done = problem is None or pause == _RETRY_SECONDS[-1]
            same = col(TicketRow.due_status) == due
            self._update(stale, same, problem=problem, due_status=None if done else due)

    async def _read(self, row: TicketRow) -> TicketDetail:
        tracker, key = await self._tracker(row.connection), row.key
        with tracker.remote.reading():
            status = await tracker.status(key) or row.status
            read = Discussion(await tracker.comments(key), await tracker.moves(key), time.time())
            msgspec.json.decode(document := to_document(read), type=Discussion)
        return _detail(self._update(row, status=status, discussion=document))

    def _rows(self, *conditions: Any) -> list[TicketRow]:
        query = select(TicketRow).where(*conditions).order_by(col(TicketRow.rank))
        with self.engine.database.transaction() as session:
            return list(session.exec(query))

    def _row(self, key: str, connection: str | None) -> TicketRow:
        rows = self._rows(col(TicketRow.key).collate("NOCASE") == key.strip())
        rows = [row for row in rows if connection in (None, row.connection)]
        if not rows:
            raise _no_ticket(key)
        if len(rows) > 1:
            names = " and ".join(row.connection for row in rows)
            raise invalid(f"{key} is on {names}.", "Choose one with --connection.")
        return rows[0]

    def _update(self, row: TicketRow, *conditions: Any, **fields: Any) -> TicketRow:
        with self.engine.database.transaction() as session:
            session.exec(update(TicketRow).where(*_identity(row), *conditions).values(**fields))
        self.engine.changes.publish("tickets")
        return self._row(row.key, row.connection)


def _no_ticket(key: str) -> Refusal:
    return missing(f"There is no ticket {key[:60]!r}.", "Fetch them with: iwf ticket sync")


def _identity(row: TicketRow) -> list[Any]:
    return [col(TicketRow.connection) == row.connection, col(TicketRow.key) == row.key]
