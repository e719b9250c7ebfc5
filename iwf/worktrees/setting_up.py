"""Making a checked-out worktree ready for work: copied files, then the set-up command."""

import hashlib
import re
from pathlib import Path

from ..agents.service import Agents
from ..api import events
from ..engine.service import Service
from ..errors import Refusal
from ..git import command as git
from ..git.worktree import Worktree, name_files
from ..writing import write_whole
from . import provided, traces
from .copying import copy_in
from .shell import Job, Shell, tail

# The files by which package managers decide what to install.
_DEPENDENCIES = (
    r"[^/\0]*[.-]lock(b|file|\.json|\.ya?ml)?|(requirements|constraints)[^/\0]*\.txt"
    r"|package\.json|npm-shrinkwrap\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml"
    r"|go\.(mod|sum)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|[^/\0]*\.gradle(\.kts)?|mix\.exs"
    r"|[^/\0]*\.csproj|Package\.resolved|Makefile|\.tool-versions|\.nvmrc"
)


def _marker(worktree: Worktree) -> Path:
    return worktree.git_folder / "iwf-ready"


def is_set_up(worktree: Worktree) -> bool:
    return _marker(worktree).exists()


def forget_set_up(worktree: Worktree) -> None:
    _marker(worktree).unlink(missing_ok=True)
    provided.forget(worktree)


async def is_current(worktree: Worktree, setup: str) -> bool:
    fingerprint = await _fingerprint(worktree, setup)
    return is_set_up(worktree) and _marker(worktree).read_text() == fingerprint


async def _fingerprint(worktree: Worktree, setup: str) -> str:
    """Covers the command, the files that it names, and the lists of dependencies."""
    if not setup:
        return ""
    named = [re.escape(word.removeprefix("./")) for word in re.findall(r"[\w./-]+", setup)]
    pattern = re.compile(rf"\t(?:.*/)?(?:{'|'.join([_DEPENDENCIES, *named])})$")
    index = (await git.run(worktree.path, "ls-files", "-z", "--stage")).names
    return hashlib.sha256("\0".join([setup, *filter(pattern.search, index)]).encode()).hexdigest()


class SettingUp(Service):
    async def ensure(self, job: Job, copy: bool = False) -> str:
        """Set the worktree up, unless that was done for the same dependencies. Returns the output.

        With `copy`, files that were copied in before are brought up to date.
        """
        workspace, worktree = job.workspace, job.worktree
        if not (workspace.setup or workspace.copy):
            return ""
        globs = workspace.copy if copy or not is_set_up(worktree) else []
        if copied := await copy_in(worktree, globs):
            await worktree.placed.add(copied, for_good=True)
            forget_set_up(worktree)
            self.tell(job, events.Notice(f"Copied in {name_files(copied)}."))
        fingerprint = await _fingerprint(worktree, workspace.setup)
        if is_set_up(worktree) and _marker(worktree).read_text() == fingerprint:
            return ""
        forget_set_up(worktree)
        output = await self._run(job) if workspace.setup else ""
        if any(task.step and not task.turns for task in job.tasks) or not job.tasks:
            await provided.note(worktree, workspace.copy)
        write_whole(_marker(worktree), fingerprint.encode())
        return output

    async def _run(self, job: Job) -> str:
        setup = job.workspace.setup
        self.show_activity(job, f"Setting up: {setup}")
        self.tell(job, events.Notice(f"Setting up: {setup}"))
        await traces.begin(job.worktree, for_good=True)
        try:
            outcome = await self.engine.service(Shell).run(
                job, setup, lambda lines: self.tell(job, *map(events.Output, lines))
            )
        finally:
            _, changed = await traces.end(job.worktree)
            await traces.put_back(job.worktree, changed)
        if changed:
            text = f"The set-up changed {name_files(changed)}. That is undone: it is not the work."
            self.tell(job, events.Notice(text))
        if outcome.problem:
            raise Refusal(
                f"The set-up {outcome.problem}: {setup}\n{tail(outcome.output)}",
                "Mend it in the workspace's options. It runs again when you resume or try again.",
            )
        return outcome.output

    def tell(self, job: Job, *news: events.Event) -> None:
        """Write in the log of the task whose own worktree this is."""
        for task in job.tasks:
            if news and task.worktree == str(job.worktree.path):
                self.engine.service(Agents).note(task.id, *news)

    def show_activity(self, job: Job, activity: str) -> None:
        if job.wanted():
            for task in job.tasks:
                self.ledger.touch(task.id, activity=activity[:120])
