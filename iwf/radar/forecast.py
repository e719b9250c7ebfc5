"""What would clash among the tasks of one base. Only what has changed is merged again."""

import asyncio
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..api.review import ChangedFile
from ..edits.service import Work
from ..git.repository import Repository
from ..git.rewrite import folders_of
from ..git.three_way import commit_tree, merge_trees


class Footprint(NamedTuple):
    """Spares merges of tasks that are nowhere near each other. It never decides a conflict."""

    disturbs: frozenset[str]
    """Its files, and the folders that it may have renamed."""
    needs: frozenset[str]
    """Its files, and the folders that they are in."""

    @classmethod
    def of(cls, files: list[ChangedFile]) -> "Footprint":
        gone = {f.old_path or f.path for f in files if f.status in ("deleted", "renamed")}
        paths = gone | {file.path for file in files}
        return cls(frozenset(paths | folders_of(gone)), frozenset(paths | folders_of(paths)))

    def meets(self, other: "Footprint") -> bool:
        return not (self.disturbs.isdisjoint(other.needs) and other.disturbs.isdisjoint(self.needs))


class Trial(NamedTuple):
    """A task's work as it would be on the base.

    Tasks are compared in this form, so that a clash with the base is not blamed on a task that
    merely started later.
    """

    work: Work
    commit: str
    clashes: list[str]
    footprint: Footprint


class Forecast:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._landed: list[str] = []
        self._tip = ""
        self._trials: dict[str, Trial] = {}
        self._neighbours: set[tuple[str, str]] = set()
        self._pairs: dict[tuple[str, str], list[str]] = {}
        self.clashes: dict[str, dict[str | None, list[str]]] = {}
        """Each task's clashing files, by the other task. None stands for the base."""

    async def update(
        self, landed: list[str], work: Mapping[str, Work], both_land: Callable[[str, str], bool]
    ) -> None:
        """`landed` is the base's tip, and then the heads of merged tasks that others build on."""
        tip = self._tip if landed == self._landed else await self._base_with(landed)
        trials = await self._try_on(tip, work)
        self._find_neighbours(trials)
        pairs = {
            (one, other): (trials[one].commit, trials[other].commit)
            for one, other in self._neighbours
            if both_land(one, other)
        }
        new = [commits for commits in pairs.values() if commits not in self._pairs]
        merged = await merge_trees(self._repository, new)
        known = self._pairs | {pair: m.clashes for pair, m in zip(new, merged, strict=True)}
        self._landed, self._tip, self._trials = landed, tip, trials
        self._pairs = {commits: known[commits] for commits in pairs.values()}
        self.clashes = {key: {None: t.clashes} if t.clashes else {} for key, t in trials.items()}
        for (one, other), commits in pairs.items():
            if files := known[commits]:
                self.clashes[one][other] = self.clashes[other][one] = files

    async def _base_with(self, landed: list[str]) -> str:
        """After a squash git does not know that the base has that work, and would see a clash."""
        parents = await self._repository.independent(*landed)
        if parents == landed[:1]:
            return "".join(parents)
        return await commit_tree(self._repository, f"{landed[0]}^{{tree}}", *parents)

    def _find_neighbours(self, trials: dict[str, Trial]) -> None:
        same = {k for k, t in self._trials.items() if k in trials and trials[k].work is t.work}
        self._neighbours = {pair for pair in self._neighbours if same.issuperset(pair)}
        self._neighbours |= {
            (min(key, other), max(key, other))
            for key in trials.keys() - same
            for other, trial in trials.items()
            if other != key and trial.footprint.meets(trials[key].footprint)
        }

    async def _try_on(self, tip: str, work: Mapping[str, Work]) -> dict[str, Trial]:
        old = self._trials if tip == self._tip else {}
        trials = {key: trial for key, trial in old.items() if trial.work is work.get(key)}
        new = {key: done for key, done in work.items() if key not in trials}
        behind = [key for key, done in new.items() if done.fork != tip]
        merged = await merge_trees(self._repository, [(tip, new[key].commit) for key in behind])
        commits = await asyncio.gather(*(
            commit_tree(self._repository, result.tree, tip, new[key].commit)
            for key, result in zip(behind, merged, strict=True)
        ))  # fmt: skip
        for key, commit, result in zip(behind, commits, merged, strict=True):
            done = new.pop(key)
            trials[key] = Trial(done, commit, result.clashes, Footprint.of(done.files))
        fresh = {
            k: Trial(done, done.commit, [], Footprint.of(done.files)) for k, done in new.items()
        }
        return trials | fresh
