"""Listing, reading and saving files, never outside their root."""

import asyncio
import hashlib
import heapq
import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from ..api import files as api
from ..edits.events import FolderEvents
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, forbidden, invalid, too_large
from ..git import command as git
from ..git import diff
from ..git.repository import Repository
from ..workspaces.service import Workspaces
from . import text
from .watch import Watch

MAX_FILE_BYTES = 5_000_000


class Files(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._watches: dict[Path, Watch] = {}
        self._events: FolderEvents | None = None
        self._saving = asyncio.Lock()

    def close(self) -> None:
        if self._events:
            self._events.close()

    async def root(self, request: api.Rooted) -> Path:
        workspaces = self.engine.service(Workspaces)
        if request.task is None:
            return Path((await workspaces.find(request.workspace)).path).resolve()
        task = self.ledger[request.task]
        if not (task.worktree and workspaces.worktree(task).exists):
            raise Refusal(
                f"Task {task.id} has no worktree.",
                "A task has one from its start until it is merged or discarded.",
            )
        return Path(task.worktree).resolve()

    @handles(api.ListFiles)
    async def list_files(self, request: api.ListFiles) -> api.Listing:
        root = await self.root(request)
        args = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        paths, changed = await asyncio.gather(_paths(root), git.run(root, *args))
        status = {row[3:].rstrip("/"): _status(row[:2]) for row in changed.names}
        return api.Listing(str(root), sorted({*paths, *status}), status)

    @handles(api.FindFiles)
    async def find(self, request: api.FindFiles) -> list[str]:
        paths = await _paths(await self.root(request))
        return await asyncio.to_thread(_closest, paths, request.query, request.limit)

    @handles(api.ReadFile)
    async def read(self, request: api.ReadFile) -> api.Content:
        root = await self.root(request)
        file = _inside(root, request.path)
        return await _content(root, file, request.path, await asyncio.to_thread(_read, file))

    @handles(api.SaveFile)
    async def save(self, request: api.SaveFile) -> api.Content:
        if len(request.text) > MAX_FILE_BYTES:
            raise too_large("The file", MAX_FILE_BYTES, "Edit it with another program.")
        if "\0" in request.text:
            raise invalid("The text has a NUL character.", "Remove it.")
        root = await self.root(request)
        file = _inside(root, request.path)
        async with self._saving:
            saved = await asyncio.to_thread(_save, file, request.text, request.version)
        return await _content(root, file, request.path, saved)

    @handles(api.WaitForEdits)
    async def wait(self, request: api.WaitForEdits) -> int:
        root = await self.root(request)
        if root not in self._watches:
            self._watches[root] = Watch(root)
            self.engine.spawn(self._keep_watch(root))
        return await self._watches[root].wait(request.after, request.wait)

    async def _keep_watch(self, root: Path) -> None:
        try:
            self._events = self._events or FolderEvents()
            await self._watches[root].run(self._events)
        finally:
            del self._watches[root]


async def _paths(root: Path) -> list[str]:
    args = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
    return [name.rstrip("/") for name in (await git.run(root, *args)).names]


def _status(code: str) -> api.Status:
    if "U" in code or code in ("AA", "DD"):
        return "conflict"
    return "deleted" if "D" in code else "added" if code[0] in "A?" else "modified"


def _closest(paths: list[str], query: str, limit: int) -> list[str]:
    wanted = "".join(query.lower().split())
    # Each letter is taken where it first occurs, so that the search never backtracks.
    in_order = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, wanted)))

    def distance(path: str) -> tuple[bool, bool, bool, bool, int]:
        lower = path.lower()
        name = lower.rpartition("/")[2]
        far = not name.startswith(wanted), wanted not in name, wanted not in lower
        return *far, not in_order.match(name), len(path)

    return heapq.nsmallest(limit, (p for p in paths if in_order.match(p.lower())), distance)


def _inside(root: Path, path: str) -> Path:
    file = Path(os.path.realpath(root / path))
    if not file.is_relative_to(root):
        raise forbidden(f"{path} leads out of {root}.", "Name a file inside that folder.")
    if any(part.lower() == ".git" for part in file.relative_to(root).parts):
        raise forbidden(f"{path} belongs to git.", "Change it with git, in the terminal.")
    if any(len(os.fsencode(part)) > 255 for part in file.parts):
        raise invalid("That name is too long for a file.", "Choose a shorter one.")
    return file


def _read(file: Path) -> bytes | None:
    if not file.exists():
        return None
    if not file.is_file():
        raise invalid(f"{file.name} is not a regular file.", "Choose a file.")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise too_large(file.name, MAX_FILE_BYTES, "Open it with another program.")
    if text.editable(content := file.read_bytes()) is None:
        raise invalid(f"{file.name} is not a text file.", "Open it with another program.")
    return content


def _version(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


async def _content(root: Path, file: Path, path: str, content: bytes | None) -> api.Content:
    committed = None
    with suppress(Refusal):
        name = f"HEAD:{file.relative_to(root)}"
        committed = text.editable(await diff.blob(Repository(root), name, MAX_FILE_BYTES))
    shown = None if content is None else text.editable(content)
    return api.Content(path, shown, _version(content), committed, text.describe(content or b""))


def _save(file: Path, edited: str, version: str | None) -> bytes:
    def current() -> bytes | None:
        if _version(content := _read(file)) != version:
            raise Refusal(
                f"{file.name} has changed on disk since you opened it.",
                "Nothing was saved. Compare the two versions, then choose one.",
            )
        return content

    content = current()
    if content is not None and not os.access(file, os.W_OK):
        raise forbidden(f"{file.name} is read-only.", "Make it writable first.")
    saved = text.rewrite(content or b"", edited)
    if saved == content:
        return saved
    file.parent.mkdir(parents=True, exist_ok=True)
    # Written beside it and renamed, so that a full disk cannot leave half a file.
    partial = file.with_name(f".iwf-{secrets.token_hex(4)}")
    try:
        with partial.open("xb") as stream:
            if content is not None:
                shutil.copymode(file, partial)
            stream.write(saved)
            stream.flush()
            os.fsync(stream.fileno())
        current()
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
    return saved
