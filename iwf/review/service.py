"""Reading a task's changes, while it works and after its worktree is gone, and reviewing them."""

import asyncio
import base64
import re
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable
from copy import copy
from functools import lru_cache
from typing import cast

from sqlmodel import Session, col, delete, select

from ..api import review as api
from ..api.conversation import SendMessage
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..git import diff
from ..git.repository import Repository
from ..lifecycle.transitions import CLOSED, WORKING
from ..risk.assess import HANDOFF
from ..tasks.text import checked_text
from ..workspaces.service import Workspaces
from . import comments, ends, hunks
from .tables import CommentRow, LookRow, ViewedRow

MAX_IMAGE_BYTES = 8_000_000
_QUOTED_CHARACTERS = 300
_RISKS = {"high": 0, "medium": 1, None: 2}
_LOCK_FILE = re.compile(
    r"(\.lock|\.lockb|\.lockfile|-lock\.json|-lock\.yaml|\.lock\.json|\.lock\.hcl"
    r"|(^|/)(go\.sum|npm-shrinkwrap\.json|Package\.resolved))$"
)
_IMAGES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Review(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.assessors: list[Callable[[Task, api.Diff], Awaitable[None]]] = []
        """Each may set the `risk` and `risk_reason` of a diff's files."""
        self._live_tree = lru_cache(maxsize=16)(self._new_live_tree)
        self._sending: set[str] = set()

    def open(self) -> None:
        self._workspaces = self.engine.service(Workspaces)
        self._indexes = self.engine.settings.home / "indexes"
        shutil.rmtree(self._indexes, ignore_errors=True)  # the last server's

    @handles(api.ReadDiff)
    async def read_diff(self, request: api.ReadDiff) -> api.Diff:
        repository = self._repository(request.id)
        fork, now = await self._ends(request.id)
        task = self.ledger[request.id]
        old, new = fork, now
        if request.turn or request.scope == "last-turn":
            old, new = await ends.of_turn(
                task, repository, request.turn or ends.last_turn(task), now
            )
        elif request.scope == "unseen":
            old = await self._last_look(task, now) or fork
        files, paths = await diff.changed_files(repository, old, new), None
        if old != fork and fork != task.start_commit and new == now:
            # The base was merged in on the way. A file that is now as on the base is no news.
            own = {file.path for file in await diff.changed_files(repository, fork, now)}
            own_or_undone = own | await self._untouched_by_base(task, fork, files)
            files = [file for file in files if file.path in own_or_undone]
            paths = [path for file in files for path in (file.path, file.old_path) if path]
        files = [copy(file) for file in files]  # to be marked and sorted
        shown = api.Diff(task.id, old, new, files)
        if task.state is State.AWAITING_REVIEW and task.head:
            shown.edited = await repository.tree_of(task.head) != now
        if not request.stat:
            shown.patch = await diff.patch(repository, old, new, paths) if files else ""
        for assess in self.assessors:
            await assess(task, shown)
        for file in files:
            file.lock = bool(_LOCK_FILE.search(file.path))
            file.handoff = bool(HANDOFF.match(file.path))
        files.sort(key=lambda file: (_RISKS[file.risk], file.handoff))
        return shown

    @handles(api.ReadHunks)
    async def read_hunks(self, request: api.ReadHunks) -> api.Hunks:
        repository, blobs = self._repository(request.id), (request.old_blob, request.new_blob)
        contents = await asyncio.gather(*(diff.blob(repository, blob) for blob in blobs))
        changes = None
        if blobs[0] and blobs[1]:
            changes = await diff.blob_changes(
                repository, blobs[0], blobs[1], request.ignore_whitespace
            )

        def draw() -> api.Hunks:
            old, new = (hunks.source(request.path, content) for content in contents)
            whole = [diff.Change(range(len(old.lines)), range(len(new.lines)))]
            found = whole if changes is None else changes
            return hunks.hunks(old, new, found, request.start, request.limit)

        return await asyncio.to_thread(draw)

    @handles(api.ReadLines)
    async def read_lines(self, request: api.ReadLines) -> list[api.Line]:
        content = await diff.blob(self._repository(request.id), request.blob)
        file = await asyncio.to_thread(hunks.source, request.path, content)
        return await asyncio.to_thread(hunks.unchanged, file, request.start - 1, request.limit)

    @handles(api.ReadImage)
    async def read_image(self, request: api.ReadImage) -> str:
        content = await diff.blob(self._repository(request.id), request.blob, MAX_IMAGE_BYTES)
        for magic, kind in _IMAGES.items():
            if content.startswith(magic):
                return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        raise invalid("This is not a PNG, JPEG, GIF or WebP image.", "Open it from the worktree.")

    @handles(api.AddComment)
    async def add_comment(self, request: api.AddComment) -> api.Comment:
        text, repository = checked_text(request.text, "comment"), self._repository(request.id)
        blob = request.blob
        if blob is None:
            tree = (await self._ends(request.id))[request.side == "new"]
            blob = await repository.resolve(f"{tree}:{request.path}")
        if blob is None or not await repository.resolve(f"{blob}^{{blob}}"):
            raise missing(
                f"Task {request.id} has no file {request.path!r}.",
                f"See its files with: iwf task diff {request.id} --stat",
            )
        lines = hunks.source(request.path, await diff.blob(repository, blob)).lines
        if request.line > len(lines):
            raise invalid(f"{request.path} has {len(lines)} lines.", "Name one of them.")
        row = CommentRow(
            id=secrets.token_hex(4),
            task_id=request.id,
            created_at=time.time(),
            path=request.path,
            side=request.side,
            blob=blob,
            line=request.line,
            quote=lines[request.line - 1].rstrip()[:_QUOTED_CHARACTERS],
            text=text,
            author=request.author,
        )
        with self.engine.database.transaction() as session:
            session.add(row)
        self._announce(request.id)
        return comments.shown(row, row.line)

    @handles(api.ListComments)
    async def list_comments(self, request: api.ListComments) -> list[api.Comment]:
        repository = self._repository(request.id)
        with self.engine.database.transaction() as session:
            own = select(CommentRow).where(CommentRow.task_id == request.id)
            rows = list(session.exec(own.order_by(col(CommentRow.created_at))))
        if not rows:
            return []
        old, new = request.old, request.new
        if not (old and new):
            fork, now = await self._ends(request.id)
            old, new = old or fork, new or now
        return await comments.place(repository, rows, old, new)

    @handles(api.EditComment)
    async def edit_comment(self, request: api.EditComment) -> None:
        with self.engine.database.transaction() as session:
            row = _comment(session, request.id, request.comment)
            row.text = checked_text(request.text, "comment")
        self._announce(request.id)

    @handles(api.DeleteComment)
    async def delete_comment(self, request: api.DeleteComment) -> None:
        with self.engine.database.transaction() as session:
            session.delete(_comment(session, request.id, request.comment))
        self._announce(request.id)

    @handles(api.SendReview)
    async def send_review(self, request: api.SendReview) -> Task:
        if request.id in self._sending:
            raise Refusal("This review is being sent already.", "There is nothing more to do.")
        self._sending.add(request.id)
        try:
            found = await self.list_comments(api.ListComments(request.id))
            if not (text := comments.as_message(request.summary, found)):
                raise invalid("The review is empty.", "Comment on a line, or write a summary.")
            # Sent before they are deleted: a crash in between loses none.
            task = await self.engine.call(SendMessage(request.id, text))
            with self.engine.database.transaction() as session:
                sent = col(CommentRow.id).in_([comment.id for comment in found])
                session.exec(delete(CommentRow).where(sent))
        finally:
            self._sending.discard(request.id)
        self._announce(request.id)
        return task

    @handles(api.MarkViewed)
    async def mark_viewed(self, request: api.MarkViewed) -> None:
        task_id = self.ledger[request.id].id
        with self.engine.database.transaction() as session:
            if request.version:
                session.merge(
                    ViewedRow(task_id=task_id, path=request.path, version=request.version)
                )
            elif row := session.get(ViewedRow, (task_id, request.path)):
                session.delete(row)
        self._announce(task_id)

    @handles(api.ListViewed)
    async def list_viewed(self, request: api.ListViewed) -> dict[str, str]:
        own = select(ViewedRow).where(ViewedRow.task_id == self.ledger[request.id].id)
        with self.engine.database.transaction() as session:
            return {row.path: row.version for row in session.exec(own)}

    @handles(api.MarkSeen)
    async def mark_seen(self, request: api.MarkSeen) -> None:
        if self.ledger[request.id].state in WORKING:
            return
        with self.engine.database.transaction() as session:
            look = session.get(LookRow, request.id)
            if not look or look.tree != request.tree:
                previous = look.tree if look else None
                session.merge(LookRow(task_id=request.id, tree=request.tree, previous=previous))

    async def _last_look(self, task: Task, now: str) -> str | None:
        with self.engine.database.transaction() as session:
            look = session.get(LookRow, task.id)
        tree = look and (look.previous if look.tree == now else look.tree)
        return await self._repository(task.id).tree_of(tree) if tree else None

    async def _untouched_by_base(
        self, task: Task, fork: str, files: list[api.ChangedFile]
    ) -> set[str]:
        moved = await diff.changed_files(
            self._repository(task.id), cast(str, task.start_commit), fork
        )
        return {file.path for file in files} - {file.path for file in moved}

    async def _ends(self, task_id: str) -> tuple[str, str]:
        task = self.ledger[task_id]
        if task.state in CLOSED:
            task = await self.ledger.settled(task.id)
        if task.start_commit is None:
            raise Refusal(f"Task {task.id} has not started, so it has no diff.", "Start it first.")
        if not task.worktree:  # a question about others' work
            return task.start_commit, await self._repository(task.id).tree_of(str(task.head)) or ""
        live = self._live_tree(task.id, task.worktree)
        return await ends.whole(task, self._workspaces.worktree(task), live)

    def _new_live_tree(self, task_id: str, _folder: str) -> ends.LiveTree:
        return ends.LiveTree(self._workspaces.worktree(self.ledger[task_id]), self._indexes)

    def _repository(self, task_id: str) -> Repository:
        return self._workspaces.repository(self.ledger[task_id])

    def _announce(self, task_id: str) -> None:
        self.engine.changes.publish(f"review:{task_id}")


def _comment(session: Session, task_id: str, comment_id: str) -> CommentRow:
    row = session.get(CommentRow, comment_id)
    if not row or row.task_id != task_id:
        raise missing(
            f"Task {task_id} has no comment {comment_id!r}.", "It was sent or deleted elsewhere."
        )
    return row
