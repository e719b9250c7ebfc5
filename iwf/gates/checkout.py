"""The gates in any checkout, with no server: what the hooks and `iwf gate` run."""

import asyncio
import hashlib
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec

from ..api.gates import GateReport
from ..errors import invalid
from ..git import command as git
from ..git.repository import Repository
from ..git.worktree import Worktree
from ..host.shell import shell_command
from ..project.config import parse_config
from ..project.file import CONFIG_FILE, config_text
from ..text import ESCAPE_SEQUENCE
from ..writing import write_whole
from . import loop, quality, schema
from .site import Ran, Site

COMMAND_MINUTES = 30
_TAIL_BYTES = 64_000


class Notes(msgspec.Struct):
    """What one session, or the command line, remembers between calls."""

    start: str | None = None
    """The files when the turn began, or the schema's backup."""
    config: str | None = None
    """The configuration then. The turn is held to it, whatever it makes of the file."""
    began_at: int = 0
    rounds: list[loop.Round] = []
    given_up: str | None = None
    """The tree at which the loop last stopped."""


class Checkout(Worktree):
    """The user's own, whose `.git` may be a folder."""

    @property
    def git_folder(self) -> Path:
        return folder if (folder := self.path / ".git").is_dir() else super().git_folder


async def checkout_at(folder: Path) -> Checkout:
    top = await git.attempt(folder, "rev-parse", "--show-toplevel", "HEAD")
    if not top.ok:
        raise invalid(f"{folder} is in no git checkout with a commit.", "Run this in your project.")
    root = Path(top.text.rpartition("\n")[0])
    return Checkout(Repository(root), root)


def site_of(checkout: Checkout, text: str | None = None) -> Site:
    if (text := text or config_text(checkout.path)) is None:
        raise invalid(f"{checkout.path} has no {CONFIG_FILE}.", "Write one with: iwf team init")
    # Each checkout has its own such refs, which can be written from a sandbox too.
    return Site(parse_config(text), checkout, "refs/worktree/iwf", partial(_run, checkout.path))


@contextmanager
def notes_of(checkout: Worktree, owner: str) -> Iterator[Notes]:
    """Kept in the git folder, where they are in no diff."""
    name = hashlib.sha256(owner.encode(errors="replace")).hexdigest()[:16]
    file = checkout.git_folder / "iwf-gates" / name
    notes = Notes()
    with suppress(FileNotFoundError, msgspec.DecodeError):
        notes = msgspec.json.decode(file.read_bytes(), type=Notes)
    yield notes
    if notes == Notes():
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(exist_ok=True)
        write_whole(file, msgspec.json.encode(notes))


async def stop_gate(site: Site, old: str, commands: bool = True) -> GateReport:
    if (generated := await schema.regenerate(site, old)) and not generated.passed:
        return GateReport([generated])
    results = await quality.verify(site, old, await site.worktree.snapshot(), commands)
    return GateReport([generated, *results] if generated else results)


async def count_round(site: Site, notes: Notes, report: GateReport, undo: bool) -> None:
    """Fill in the report's round, and why the loop must stop if it must."""
    report.round = len(notes.rounds) + 1
    if not report.failures:
        notes.rounds = []
        return
    notes.rounds.append(loop.round_of(await site.worktree.snapshot(), report.failures))
    if not (halt := loop.halt(notes.rounds, report.failures)):
        return
    report.halted, notes.rounds = halt.reason, []
    if halt.undo_to and undo:
        undone = await site.put_back(halt.undo_to)
        report.halted += f" It is undone, and kept as the commit {undone[:12]}."
    elif halt.undo_to:
        report.halted += f" The files before it are in the commit {halt.undo_to[:12]}."


async def _run(root: Path, line: str) -> Ran:
    # To a file: a pipe would be held open by whatever the line leaves running.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *shell_command(line),
            cwd=root,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            start_new_session=True,
        )
        try:
            status = await asyncio.wait_for(process.wait(), COMMAND_MINUTES * 60)
            problem = f"exited with code {status}" if status else None
        except TimeoutError:
            problem = f"was stopped at the limit of {COMMAND_MINUTES} minutes"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(max(output.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return Ran(problem, ESCAPE_SEQUENCE.sub("", output.read().decode(errors="replace")))
