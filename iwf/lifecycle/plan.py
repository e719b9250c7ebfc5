"""All tasks as one graph, and the scheduler that works on a revision of it."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from operator import is_
from typing import Any, NamedTuple

import networkx as nx
from msgspec.structs import replace

from ..api.task import Condition, State, Task
from ..errors import Refusal, missing
from .transitions import (
    WORKING,
    Effect,
    Trigger,
    has_started,
    is_approval,
    meets,
    move_for,
    verbs_for,
    wrong_state,
)


def _unknown(task_id: str) -> Refusal:
    return missing(f"There is no task {task_id[:40]!r}.", "See the ids with: iwf task list")


_GOALS = {"merged": "", "ready": " to be ready for review", "failed": " to fail"}


class Place(NamedTuple):
    """Where a queued task can start now, or why it cannot."""

    runner: str | None = None
    """None is this machine, if that has a free slot."""
    waits_for: str | None = None


class Plan:
    """The tasks as last stored. Only `adopt` changes them."""

    def __init__(self, tasks: Iterable[Task], max_agents: int) -> None:
        self.max_agents = max_agents
        self.gates: list[Callable[[Task, Counter[str | None]], str | None]] = []
        """Each may say why a queued task has to wait, given how many each saved agent works on.

        Tasks of one `_kind` must get the same answer.
        """
        self.place: Callable[[Task, Counter[str | None], bool], Place] = lambda *_: Place()
        """Given how many work on each machine, and whether this one has a free slot."""
        self.runner_slots: dict[str, int] = {}
        """Of the runners that are there."""
        self.tasks: dict[str, Task] = {}
        self.graph: nx.DiGraph[str] = nx.DiGraph()
        self.by_state: defaultdict[State, set[str]] = defaultdict(set)
        self._shown: dict[str, tuple[list[Task], Task]] = {}
        for task in tasks:
            self.adopt(task.id, task)

    def __getitem__(self, task_id: str) -> Task:
        if task_id not in self.tasks:
            raise _unknown(task_id)
        return self.tasks[task_id]

    def adopt(self, task_id: str, task: Task | None) -> None:
        if old := self.tasks.get(task_id):
            self.by_state[old.state].discard(task_id)
            self.graph.remove_edges_from((source, task_id) for source in old.after)
        if task is None:
            self.tasks.pop(task_id, None)
            self._shown.pop(task_id, None)
            self.graph.remove_nodes_from([task_id])
            return
        self.tasks[task_id] = task
        self.by_state[task.state].add(task_id)
        self.graph.add_node(task_id)
        self.graph.add_edges_from((source, task_id) for source in task.after)

    def holds_back(self, task: Task, working: Counter[str | None]) -> str | None:
        return next(filter(None, (gate(task, working) for gate in self.gates)), None)

    def show(self, task_id: str) -> Task:
        """The task with the fields that follow from its state and its neighbours'.

        Every open page holds all tasks, so one copy serves them all until its sources change.
        """
        task = self[task_id]
        sources = [task, *filter(None, map(self.tasks.get, task.after))]
        if task.state is State.QUEUED or any(source.rivals for source in sources):
            return self._completed(task)  # which depends on more than those
        known = self._shown.get(task_id)
        if not (known and all(map(is_, known[0], sources))):
            known = self._shown[task_id] = sources, self._completed(task)
        return known[1]

    def _completed(self, task: Task) -> Task:
        verbs, waits_for = verbs_for(task), None
        if task.state is State.QUEUED:
            full = f"Waits for a free slot: {self.max_agents} agents may work at once."
            now = Revision(self, 0)
            place = self.place(task, busy := now.busy(), busy[None] < self.max_agents)
            waits_for = self.holds_back(task, now.working()) or place.waits_for or full
        elif task.state is State.TODO and (unmet := Revision(self, 0).unmet(task)):
            waits_for = _describe(task, unmet)
            verbs.remove("start")
        return replace(task, verbs=verbs, waits_for=waits_for)


def _kind(task: Task) -> object:
    return task.run, task.step and task.spec, task.runtime, task.agent


def _describe(task: Task, unmet: list[Task]) -> str:
    def awaited(other: Task) -> str:
        condition = task.after[other.id]
        if other.rivals:
            outcome = "all to fail" if condition == "failed" else "one to be kept"
            return f"the attempts at “{other.title}”, for {outcome}"
        now = "not started" if other.state is State.TODO else other.state.words
        return f"“{other.title}” ({now}){_GOALS[condition]}"

    return f"Waits for {', '.join(map(awaited, unmet))}."


class Revision:
    """Changes to a plan that are not stored yet. Dropping it undoes them all."""

    def __init__(self, plan: Plan, now: float) -> None:
        self.plan = plan
        self.now = now
        self.max_agents = plan.max_agents
        self.changed: dict[str, Task | None] = {}
        self.effects: list[tuple[str, Effect]] = []

    def __getitem__(self, task_id: str) -> Task:
        task = self.changed.get(task_id, self.plan.tasks.get(task_id))
        if task is None:
            raise _unknown(task_id)
        return task

    def pairs(self) -> list[tuple[Task | None, Task]]:
        """Each task that is added or changed so far: as it is stored, and as it is now."""
        return [(self.plan.tasks.get(key), task) for key, task in self.changed.items() if task]

    def update(self, task_id: str, **fields: Any) -> None:
        if "error" in fields:
            fields.setdefault("cause", None)
        self.changed[task_id] = replace(self[task_id], **fields)

    def ask(self, task_id: str, verb: Trigger, **fields: Any) -> None:
        """Do what a person asks for, or refuse."""
        task = self[task_id]
        if verb is Trigger.START and task.state is State.TODO and (unmet := self.unmet(task)):
            raise Refusal(
                f"Task {task_id} cannot start yet. {_describe(task, unmet)}",
                "It starts by itself when that happens; to start it now, unlink them.",
            )
        if not self.report(task_id, verb, **fields):
            raise wrong_state(task, verb)
        if verb is Trigger.ACCEPT:
            self._take_up(task_id)

    def report(self, task_id: str, trigger: Trigger, **fields: Any) -> bool:
        """Record what happened, unless the task has moved on since. Returns whether it counted."""
        task = self[task_id]
        move = move_for(task, trigger)
        if move is None:
            return False
        self.effects += [(task_id, effect) for effect in move.effects]
        if move.state is task.state:
            self.update(task_id, **fields)
            return True
        stale = {"error": None, "question": None, "activity": None}
        self.update(task_id, **(stale | fields), state=move.state, changed_at=self.now)
        for successor in self.successors(task_id):
            if self._holds(successor.after[task_id], self[task_id]):
                self.start_if_due(successor.id)
        return True

    def add(self, task: Task) -> None:
        self.changed[task.id] = replace(task, after={}, created_at=self.now, changed_at=self.now)
        for source, condition in task.after.items():
            self.link(source, task.id, condition)
        self._take_up(task.id)

    def _take_up(self, task_id: str) -> None:
        """Act on the arrows of a task that was added or accepted. A draft sets nothing going."""
        if (task := self[task_id]).state is State.DRAFT:
            return
        for source, condition in task.after.items():
            if condition == "ready" and self[source].state is State.IDLE:
                self.report(source, Trigger.FINISH)
        self.start_if_due(task_id)

    def delete(self, task_id: str) -> None:
        for successor in self.successors(task_id):
            self.unlink(task_id, successor.id)
        self.changed[task_id] = None

    def link(self, source_id: str, target_id: str, condition: Condition) -> None:
        source, target = self[source_id], self[target_id]
        if source_id == target_id:
            raise Refusal("A task cannot wait for itself.", "Choose two different tasks.")
        if target.after.get(source_id) == condition:
            raise Refusal(f"Task {target_id} already waits for {source_id}.", "Nothing to do.")
        if source.workspace != target.workspace:
            raise Refusal(
                f"The tasks are in different workspaces, {source.workspace} and "
                f"{target.workspace}.",
                "Link tasks of one workspace.",
            )
        if condition == "ready" and source.base != target.base:
            raise Refusal(
                f"The tasks land on different branches, {source.base} and {target.base}.",
                "A task can only be stacked on one with the same base.",
            )
        if self._leads_to(target_id, source_id):
            raise Refusal(
                f"That would make a cycle: {source_id} already comes after {target_id}.",
                "Remove an arrow between them first.",
            )
        if has_started(target) or target.state is State.QUEUED:
            raise Refusal(
                f"Task {target_id} has already started, so it cannot wait for another.",
                "Add a follow-up task and link that.",
            )
        self.update(target_id, after={**target.after, source_id: condition})

    def unlink(self, source_id: str, target_id: str) -> None:
        after = dict(self[target_id].after)
        if after.pop(source_id, None) is None:
            raise missing(
                f"Task {target_id} does not wait for {source_id}.", "Name the earlier task first."
            )
        self.update(target_id, after=after)

    def unmet(self, task: Task) -> list[Task]:
        arrows = ((condition, self[key]) for key, condition in task.after.items())
        return [source for condition, source in arrows if not self._holds(condition, source)]

    def finishes_itself(self, task_id: str) -> bool:
        """Whether a turn that ends well goes on to review."""
        accepted = (other for other in self.successors(task_id) if other.state is not State.DRAFT)
        return self[task_id].finish or any(other.after[task_id] == "ready" for other in accepted)

    def start_if_due(self, task_id: str) -> None:
        task = self[task_id]
        if task.after and not self.unmet(task):
            self.report(task_id, Trigger.START)

    def admit(self) -> None:
        """Give the free slots to queued tasks: by priority, then first come."""
        if not (self.max_agents and (queued := self._in_state(State.QUEUED))):
            return
        busy, slots = self.busy(), [(None, self.max_agents), *self.plan.runner_slots.items()]
        if not (free := sum(max(count - busy[name], 0) for name, count in slots)):
            return
        tasks, working = [*map(self.__getitem__, queued)], self.working()
        queue = [(-t.priority, t.changed_at, t.created_at, t.id) for t in tasks]
        heapq.heapify(queue)
        kinds, held = set(map(_kind, tasks)), set[object]()
        while queue and free:
            task, room = self[heapq.heappop(queue)[-1]], busy[None] < self.max_agents
            # A wide run has hundreds of steps that wait for one agent. Only the first is asked.
            if (kind := _kind(task)) in held or self.plan.holds_back(task, working):
                held.add(kind)
                if held == kinds:
                    return
                continue
            runner, waits = self.plan.place(task, busy, room)
            if (runner or room) and not waits:
                self.report(task.id, Trigger.ADMITTED, runs_on=runner)
                working[task.agent] += 1
                busy[runner] += 1
                free -= 1

    def busy(self) -> Counter[str | None]:
        """How many slots are taken on each runner, and under None on this machine."""
        tasks = (self[key] for state in WORKING for key in self._in_state(state))
        return Counter(task.runs_on for task in tasks if not is_approval(task))

    def working(self) -> Counter[str | None]:
        """How many tasks each saved agent works on."""
        return Counter(self[key].agent for state in WORKING for key in self._in_state(state))

    def _holds(self, condition: Condition, source: Task) -> bool:
        if source.rivals and condition == "failed":
            states = {self[key].state for key in (source.id, *source.rivals)}
            return states - {State.DISCARDED} == {State.FAILED}
        return meets(source, condition)

    def _in_state(self, state: State) -> set[str]:
        entered = {key for key, task in self.changed.items() if task and task.state is state}
        return (self.plan.by_state[state] - self.changed.keys()) | entered

    def successors(self, task_id: str) -> list[Task]:
        stored = self.plan.graph.succ.get(task_id, {})
        kept = [self[key] for key in stored if key not in self.changed]
        return kept + [task for task in self.changed.values() if task and task_id in task.after]

    def _leads_to(self, start: str, end: str) -> bool:
        graph = self.plan.graph
        return start in graph and end in graph and nx.has_path(graph, start, end)
