"""Which runners have had a hand in a task's files, so that the server runs none unseen."""

from collections.abc import Iterator

from ..api.task import State, Task
from ..engine.ledger import Change, Ledger


class Provenance:
    def __init__(self, ledger: Ledger) -> None:
        self._authors: dict[str, set[str]] = {}
        """Of work that is not merged: by its commit, and by its spec."""
        for task in ledger.plan.tasks.values():
            self._note(None, task)
        ledger.watchers.insert(0, self._note)
        ledger.stamps.append(self._stamp)

    def of(self, task: Task) -> set[str]:
        sources = (*task.start_from, *task.to_merge, *_spec(task))
        own = [task.runs_on] if task.runs_on and task.branch else []
        return {*task.work_from, *own, *(n for key in sources for n in self._authors.get(key, ()))}

    def _stamp(self, change: Change) -> None:
        for _, task in change.pairs():
            if (names := sorted(self.of(task))) != task.work_from:
                change.update(task.id, work_from=names)

    def _note(self, _: Task | None, task: Task | None) -> None:
        if not (task and task.head and (names := self.of(task))):
            return
        for key in (task.head, *_spec(task)):
            if task.state is State.MERGED:
                self._authors.pop(key, None)
            elif task.head != task.start_commit:
                self._authors[key] = self._authors.get(key, set()) | names


def _spec(task: Task) -> Iterator[str]:
    """A turn's commit may be amended before the next one starts from it."""
    if task.spec:
        yield f"{task.workspace}/{task.spec}"
