"""Carrying out directives, from files and from the command line."""

import asyncio
import logging
import os
import posixpath
import re
import time
from itertools import count
from pathlib import Path
from typing import Any

from sqlmodel import col, delete

from ..api import declarations
from ..api.specs import Spec
from ..api.task import State
from ..api.teams import RunDirective
from ..api.workspace import Workspace
from ..edits.service import Edits
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git import command as git
from ..ops.mirror import FILE
from ..teams import book, documents
from ..teams.documents import Fault, Json
from ..teams.records import DEPLOYER
from ..teams.teams import Teams
from ..writing import write_whole
from .tables import DirectiveRow

FOLDER = ".directives"
_PATIENCE_SECONDS = 2.0
"""How long a file may be half written."""
_OWN_FILES = (f"{FOLDER}/", ".audit/", f"{FILE}*")
# Each directive's operation, and its keys with the operation's names for them.
_DIRECTIVES = {
    "start-spec": ("spec.start", {"specId": "spec", "specFile": "file", "context": "context"}),
    "next-spec": ("spec.next", {"focus": "focus", "context": "context"}),
    "resume": ("spec.resume", {"specId": "spec"}),
    "cancel-spec": ("spec.cancel", {"specId": "spec"}),
    "pause": ("team.pause", {}),
    "unpause": ("team.unpause", {}),
    "reconcile": ("team.reconcile", {}),
    "status": ("team.status", {}),
    "resolve-ops": ("ops.resolve", {"filter": "filter", "context": "context"}),
}
log = logging.getLogger(__name__)


class Directives(Service):
    def open(self) -> None:
        self._teams = self.engine.service(Teams)
        self._stirred: dict[str, asyncio.Event] = {}
        self._teams.on_enrolled.append(self.look)
        for workspace in self._teams.enrolled():
            self.look(workspace)

    def look(self, workspace: Workspace) -> None:
        """Carry out the files that are there, and from now on those that come."""
        if workspace.name not in self._stirred:
            self._stirred[workspace.name] = asyncio.Event()
            self.engine.spawn(self._follow(workspace.name))
        self._stirred[workspace.name].set()

    @handles(RunDirective)
    async def run(self, request: RunDirective) -> str:
        document = documents.parse(request.directive.encode(errors="replace"))
        return await self._carry_out(await self._teams.find(request.workspace), document)

    async def _carry_out(self, workspace: Workspace, document: Json) -> str:
        name = document.get("directive")
        if not isinstance(name, str) or name not in _DIRECTIVES:
            said = "is missing" if name is None else f"is {str(name)[:80]!r}"
            raise Fault(f"The key directive {said}. Use one of: {', '.join(_DIRECTIVES)}.")
        operation, keys = _DIRECTIVES[name]
        given = {key: document[key] for key in keys if document.get(key) not in (None, "")}
        if "specId" in keys and "specId" not in given:
            raise Fault(f"{name} needs a specId.")
        if odd := [key for key, value in given.items() if not isinstance(value, str)]:
            raise Fault(f"{odd[0]} must be text, in quotes.")
        if name == "resume":
            self._refuse_redeploy(workspace, given["specId"])
        fields = {keys[key]: value for key, value in given.items()} | {"workspace": workspace.name}
        result: Any = await self.engine.call(declarations()[operation].parse(fields))
        if isinstance(result, Spec):
            return f"{result.id or 'The next spec'} is {result.state}."
        return result if isinstance(result, str) else "Done."

    def _refuse_redeploy(self, workspace: Workspace, spec_id: str) -> None:
        """A script that resumes whatever has stalled cannot know how far a deploy had got."""
        with self.engine.database.transaction() as session:
            turns = [spec.current for spec in book.named(session, spec_id.strip(), workspace.name)]
        if any(turn and (turn.kind, turn.role) == ("turn", DEPLOYER) for turn in turns):
            remedy = f"See how far it got, then run: iwf spec resume {spec_id}"
            raise Refusal("No directive takes up a deploy.", remedy)

    async def _follow(self, name: str) -> None:
        stirred, prepared = self._stirred[name], None
        while await stirred.wait():
            stirred.clear()
            if self._teams.has_team(name):
                try:
                    folder = self._teams.folder(workspace := self._teams.workspace(name))
                    if prepared != folder:
                        await _hide_own_files(Path(workspace.path).resolve(), prepared := folder)
                        (folder / FOLDER).mkdir(parents=True, exist_ok=True)
                    for path in self._waiting(workspace):
                        await self._take(workspace, path)
                except (Refusal, OSError) as problem:
                    log.warning("The directives of %s wait: %s", name, problem)

    def _waiting(self, workspace: Workspace) -> list[Path]:
        """Watches the way to each folder too, since a checkout may remove it and put it back."""
        events, root = self.engine.service(Edits).events, Path(workspace.path).resolve()
        folders = dict.fromkeys([self._teams.folder(workspace) / FOLDER, root / FOLDER])
        ways = {p.relative_to(root) for f in folders for p in (f, *f.parents) if root in p.parents}
        names = {way.as_posix() for way in ways}

        def heard(path: str, _: bool) -> None:
            folder, _slash, file = path.rpartition("/")
            if path in ("", *names) or (folder.endswith(FOLDER) and file.endswith(".json")):
                self._stirred[workspace.name].set()

        events.watch(root, heard)
        for name in ("", *names):
            events.include(root, name)
        found = (path for f in folders if not f.is_symlink() for path in f.glob("[!.]*.json"))
        return sorted(found, key=lambda path: path.name)

    async def _take(self, workspace: Workspace, path: Path) -> None:
        document = None
        try:
            document = await _read_patiently(path)
            if await self._is_committed(workspace, path):
                raise Fault("It came with a commit, which an agent may have written.")
            if self._claim(path):
                raise Fault("iwf stopped while carrying it out. See whether it took effect.")
            await self._carry_out(workspace, document)
            reason = None
        except Refusal as refusal:
            reason = str(refusal)
        except Exception as fault:  # or this one file would stop all that come after it
            log.exception("The directive %r failed", path)
            reason = f"iwf failed: {fault!r}. The server's log has the details."
        is_there = os.path.lexists(path) and not _is_replaced(path, document)
        if reason and (is_there or document):
            # First, since a crash may then repeat the alert, but cannot lose it.
            title = f"The directive {path.name} failed"
            self._teams.announce("problem", title, reason, team=workspace.name)
        if is_there:
            _file_away(path, reason)
        with self.engine.database.transaction() as session:
            session.exec(delete(DirectiveRow).where(col(DirectiveRow.path) == ascii(str(path))))

    def _claim(self, path: Path) -> bool:
        """Returns whether this very file was claimed before. None is carried out twice."""
        claim = DirectiveRow(path=ascii(str(path)), written=path.stat().st_mtime_ns)
        with self.engine.database.transaction() as session:
            earlier = session.get(DirectiveRow, claim.path)
            claimed = earlier is not None and earlier.written == claim.written
            session.merge(claim)
        return claimed

    async def _is_committed(self, workspace: Workspace, path: Path) -> bool:
        """Git writes a file before it lists it, so a checkout that is under way has to end."""
        plan = self.ledger.plan
        await self.engine.changes.until(
            lambda: all(plan[k].workspace != workspace.name for k in plan.by_state[State.MERGING])
        )
        lock = await git.run(Path(workspace.path), "rev-parse", "--git-path", "index.lock")
        for _ in range(100):
            if not Path(workspace.path, lock.text).exists():
                break
            await asyncio.sleep(0.1)
        listing = ("--literal-pathspecs", "ls-files", "--", path.name)
        return bool((await git.run(path.parent, *listing)).text)


async def _read_patiently(path: Path) -> Json:
    """`echo … > file` makes the file before it fills it."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return documents.read(path)
        except Fault:
            fresh = path.is_file() and time.time() - path.stat().st_mtime < _PATIENCE_SECONDS
            if not fresh or time.monotonic() > deadline + _PATIENCE_SECONDS:
                raise
        await asyncio.sleep(0.1)


def _is_replaced(path: Path, document: Json | None) -> bool:
    """One that has come under the same name meanwhile gets its own turn."""
    try:
        return document is not None and documents.read(path) != document
    except Fault:
        return True


def _file_away(path: Path, reason: str | None) -> None:
    folder = path.with_name(".processed")
    if folder.is_symlink():
        folder.unlink()
    folder.mkdir(exist_ok=True)
    names = (f"{n}-{'FAILED-' * bool(reason)}{path.name[-200:]}" for n in count(int(time.time())))
    target = next(folder / name for name in names if not os.path.lexists(folder / name))
    if reason:
        write_whole(target.with_suffix(".reason.txt"), f"{reason}\n".encode(errors="replace"))
    path.rename(target)


async def _hide_own_files(root: Path, folder: Path) -> None:
    """From git, in this clone and its worktrees, without changing a file that is committed."""
    path = root / (await git.run(root, "rev-parse", "--git-path", "info/exclude")).text
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    place = re.sub(r"[][*?\\]", r"\\\g<0>", Path("/", folder.relative_to(root)).as_posix())
    patterns = [f"/{FOLDER}/", *(posixpath.join(place, name) for name in _OWN_FILES)]
    if absent := [pattern for pattern in patterns if pattern not in lines]:
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write("\n".join(["", "# The files of iwf's team", *absent, ""]))
