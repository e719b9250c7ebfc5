"""One round of the merge queue: merge a base's waiting tasks in a row, and land what passes."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ..api.check import CheckResult
from ..api.history import Kind, Merge
from ..api.task import Task
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..errors import Refusal
from ..git import merge as merging
from ..git.worktree import Worktree
from ..workspaces.service import Workspaces
from ..worktrees.fork import fork_of
from ..worktrees.shell import Job
from ..worktrees.traces import holds_placed_files
from .checks import Checks, commands_for, failure_in
from .history import History, merge_of
from .hooks import LandingHooks

MOVES_OF_THE_BASE = 5
"""How often the base may move under a merge before iwf gives up."""


@dataclass
class Entry:
    """A task in the queue. Its outcome is the record of its merge, or a Refusal."""

    task: Task
    outcome: "asyncio.Future[Merge]" = field(default_factory=asyncio.Future)
    fork: str | None = None
    landing: bool = False
    overtaken: int = 0

    def refuse(self, refusal: BaseException) -> None:
        if not self.outcome.done():
            self.outcome.set_exception(refusal)


class Link(NamedTuple):
    entry: Entry
    kind: Kind
    commit: str


class Unlanded(Refusal):
    def __init__(self, task: Task, commit: str) -> None:
        super().__init__(
            f"It builds on commit {commit[:10]}, which has not landed on {task.base}.",
            "Merge the task that it comes after first.",
        )


def changed_since(when: str) -> Refusal:
    return Refusal(
        f"The task's files have changed since {when}.",
        "Finish it again, read the new diff, then merge.",
    )


def kept_moving(base: str) -> Refusal:
    return Refusal(f"{base} kept moving while the commit was checked.", "Try again.")


class Batch:
    """Entries that it leaves undecided are for the next round. It always makes some progress."""

    def __init__(
        self, engine: Engine, workspace: Workspace, bench: Worktree, entries: list[Entry]
    ) -> None:
        self._engine, self._workspace, self._entries = engine, workspace, entries
        self._history = engine.service(History)
        self._bench = bench
        self._repository = self._bench.repository
        self._base = entries[0].task.base
        self._chain: list[Link] = []

    async def land(self) -> None:
        self._tip = await self._repository.tip(self._base)
        await asyncio.gather(*map(self._admit, self._entries))
        if not (entries := [entry for entry in self._entries if not entry.outcome.done()]):
            return
        await merging.clean_checkout(self._repository, self._base)
        held_back = []
        for entry in entries:
            try:
                self._chain.append(await self._merge(entry))
            except (merging.Conflict, Unlanded) as refusal:
                held_back.append((entry, refusal))
            except Refusal as refusal:
                entry.refuse(refusal)
        if self._chain:
            # What the others clash with may never land, and what they wait for may.
            await self._bisect()
        else:
            for entry, reason in held_back:
                entry.refuse(reason)

    async def _admit(self, entry: Entry) -> None:
        """Settle an entry that has landed already, or that may not."""
        task, repository = entry.task, self._repository
        assert task.head
        before_crash = self._history.intended(task.id)
        if before_crash and before_crash.head == task.head and await self._has(before_crash):
            return self._settle(entry, before_crash)
        try:
            for gate in self._engine.service(LandingHooks).before_merge:
                await gate(task)
            worktree = self._engine.service(Workspaces).worktree(task)
            if worktree.exists and await worktree.tree() != await repository.tree_of(task.head):
                raise changed_since("it was finished")
            if await repository.contains(self._tip, task.head):
                commit = await merging.merge_that_brought(repository, task.head, self._tip)
                kind: Kind = "elsewhere" if task.files_changed else "empty"
                self._settle(entry, await self._record_of(task, kind=kind, commit=commit))
            else:
                entry.fork = await fork_of(repository, task, task.head)
        except Refusal as refusal:
            entry.refuse(refusal)

    async def _has(self, merge: Merge, tip: str = "") -> bool:
        return bool(merge.commit) and await self._repository.contains(
            tip or self._tip, merge.commit or ""
        )

    async def _merge(self, entry: Entry) -> Link:
        task, bench = entry.task, self._bench
        assert task.head
        onto = self._chain[-1].commit if self._chain else self._tip
        squashed = await self._squashed_beneath(task, onto)
        if await self._repository.contains(onto, task.head):
            return Link(entry, "empty", onto)
        await bench.reset(onto)
        # A merge would bring along commits that were left out, or that hold what must be.
        if task.squash or squashed or await holds_placed_files(self._repository, task):
            message = task.merge_message or task.title
            commit = await merging.squash(bench, self._base, task.head, message, squashed)
            return Link(entry, "squash", commit) if commit else Link(entry, "empty", onto)
        message = task.merge_message or f"Merge: {task.title}"
        return Link(entry, "merge", await merging.merge(bench, self._base, task.head, message))

    async def _squashed_beneath(self, task: Task, onto: str) -> list[str]:
        """The commits that the task builds on and whose work has landed without them."""
        squashed = []
        for commit in task.start_from:
            if await self._repository.contains(onto, commit):
                continue
            here = any(link.entry.task.head == commit for link in self._chain)
            landed = [await self._has(merge, onto) for merge in self._history.of_head(commit)]
            if not (here or any(landed)):
                raise Unlanded(task, commit)
            squashed.append(commit)
        return squashed

    async def _bisect(self) -> None:
        """Land the whole chain, or else ever shorter parts of it, down to the task that fails."""
        landed, failing, end = 0, 0, len(self._chain)
        refusal = None
        while end > landed:
            try:
                checks = await self._check(self._chain[:end], landed)
                if not await self._advance(self._chain[landed:end], checks):
                    return
                landed = end
            except Refusal as failure:  # of the set-up, a check, or the move of the user's files
                failing, refusal = end, failure
            end = (landed + failing) // 2
        if refusal:
            self._chain[landed].entry.refuse(refusal)

    async def _check(self, links: list[Link], landed: int) -> list[CheckResult]:
        waiting = [link.entry for link in links[landed:]]
        job = Job(
            self._workspace,
            self._bench,
            [entry.task for entry in waiting],
            lambda: not any(entry.outcome.done() for entry in waiting),
        )
        # The checks of those that have just landed still count: a later task may break them.
        commands = commands_for(self._workspace, [link.entry.task for link in links])
        checks = self._engine.service(Checks)
        results = await checks.run(job, links[-1].commit, commands, on_bench=True)
        if failed := failure_in(results):
            remedy = f"Update the task from {self._base} to have its agent mend that."
            if any(r.passed and r.tree == failed.tree for r in links[-1].entry.task.checks):
                remedy = (
                    "The same commit passed in the task's worktree, so it may need a file that "
                    "git ignores. Commit that file, or have the workspace's set-up make it."
                )
            raise Refusal(f"Merged with {self._base}, the check {checks.explain(failed)}", remedy)
        return results

    async def _advance(self, links: list[Link], checks: list[CheckResult]) -> bool:
        ids = [link.entry.task.id for link in links]
        merges = [
            await self._record_of(
                entry.task,
                kind=kind,
                commit=None if kind == "empty" else commit,
                checks=checks,
                batch=[other for other in ids if other != entry.task.id],
            )
            for entry, kind, commit in links
        ]
        if any(link.entry.outcome.done() for link in links):
            return False
        self._history.intend(merges)
        for link in links:
            link.entry.landing = True
        try:
            moved = await merging.advance(self._repository, self._base, self._tip, links[-1].commit)
        finally:
            for link in links:
                link.entry.landing = False
        for (entry, _, commit), merge in zip(links, merges, strict=True):
            if moved:
                self._tip = commit
                self._settle(entry, merge)
            else:
                entry.overtaken += 1
                if entry.overtaken >= MOVES_OF_THE_BASE:
                    entry.refuse(kept_moving(self._base))
        return moved

    async def _record_of(self, task: Task, **facts: object) -> Merge:
        person = None if task.merge_rule else await self._repository.user()
        return merge_of(task, person=person, rule=task.merge_rule, **facts)

    def _settle(self, entry: Entry, merge: Merge) -> None:
        with suppress(asyncio.InvalidStateError):
            entry.outcome.set_result(merge)
