"""Each task has a folder of attachments, outside its worktree, until it is merged or deleted."""

import asyncio
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..api.attachments import MAX_ATTACHMENT_BYTES, Upload, UploadAttachment
from ..api.task import State, Task
from ..engine.engine import Engine, calling_agent
from ..engine.service import Service, handles
from ..errors import forbidden, invalid, missing, too_large

MOST_ATTACHMENTS = 20
_UPLOAD_SECONDS = 7 * 24 * 3600
_UPLOAD_ID = re.compile(r"upload:([0-9a-f]{32})")


class Attachments(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._root = engine.settings.folder("ATTACHMENTS_DIR", "attachments")
        self._uploads = self._root / "_uploads"

    def open(self) -> None:
        self.ledger.watchers.append(self._delete_when_over)
        self._expire_uploads()
        # Only known tasks' folders: the user may have named a folder that holds other things.
        for folder in self._root.glob("*"):
            if folder.name in self.ledger.plan.by_state[State.MERGED]:
                shutil.rmtree(folder, ignore_errors=True)

    def folder(self, task_id: str) -> Path:
        return self._root / task_id

    @contextmanager
    def adding(self, task_id: str, references: Sequence[str]) -> Iterator[list[str]]:
        """Copy files to the task's folder, and yield their names. A failure takes them back."""
        if references and calling_agent.get():
            raise forbidden("An agent may not attach files.", "Name them in the prompt instead.")
        if len(references) > MOST_ATTACHMENTS:
            raise invalid(f"That is over {MOST_ATTACHMENTS} attachments.", "Attach an archive.")
        sources, copies = [self._source(reference) for reference in references], []
        try:
            for source in sources:
                copies.append(self._free_path(task_id, _plain_name(source.name)))
                shutil.copyfile(source, copies[-1])
            yield [copy.name for copy in copies]
        except BaseException:
            for copy in copies:
                copy.unlink(missing_ok=True)
            raise
        for source in sources:
            if source.parent.parent == self._uploads:
                shutil.rmtree(source.parent, ignore_errors=True)

    def remove(self, task_id: str, names: Sequence[str]) -> None:
        for name in names:
            (self.folder(task_id) / name).unlink(missing_ok=True)

    @handles(UploadAttachment)
    async def upload(self, request: UploadAttachment) -> Upload:
        name = _plain_name(request.name)
        _check_size(name, len(request.data))
        self._expire_uploads()
        folder = self._uploads / secrets.token_hex(16)
        folder.mkdir(mode=0o700, parents=True)
        await asyncio.to_thread((folder / name).write_bytes, request.data)
        expires_at = time.time() + _UPLOAD_SECONDS
        return Upload(f"upload:{folder.name}", name, len(request.data), expires_at)

    def _source(self, reference: str) -> Path:
        if match := _UPLOAD_ID.fullmatch(reference):
            if upload := next((self._uploads / match[1]).glob("*"), None):
                return upload
            raise missing("An upload was already used, or is over a week old.", "Attach it again.")
        path = Path(reference)
        if not (path.is_absolute() and len(reference) < 4000 and path.is_file()):
            raise invalid(f"There is no file {reference[:200]!r}.", "Give a file's full path.")
        _check_size(path.name, path.stat().st_size)
        return path

    def _free_path(self, task_id: str, name: str) -> Path:
        first = self.folder(task_id) / name
        first.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        paths = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
        return next(path for path in paths if not path.exists())

    def _expire_uploads(self) -> None:
        for folder in self._uploads.glob("*"):
            if folder.stat().st_mtime < time.time() - _UPLOAD_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)

    def _delete_when_over(self, old: Task | None, new: Task | None) -> None:
        if old and (not new or new.state is State.MERGED is not old.state):
            shutil.rmtree(self.folder(old.id), ignore_errors=True)


def _plain_name(name: str) -> str:
    """Safe in a folder, and in a prompt or a command that names it."""
    last = re.sub(r"[^\w.+-]+", "_", re.split(r"[/\\]", name)[-1]).lstrip("-")
    short = last.encode()[-150:].decode(errors="ignore")
    return short if short.strip("._") else "file"


def _check_size(name: str, size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        raise too_large(name, MAX_ATTACHMENT_BYTES, "Name its path in the text instead.")
