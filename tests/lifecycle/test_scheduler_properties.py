"""Random operations, agents' reports and restarts, on the real ledger and SQLite."""

import random

import networkx as nx
import pytest

from iwf.api.task import State, Task
from iwf.engine.changes import ChangeStream
from iwf.engine.ledger import Ledger
from iwf.errors import Refusal
from iwf.lifecycle.plan import Plan, Revision
from iwf.lifecycle.transitions import STALLED, TRANSITIONS, WORKING, Effect, Trigger
from iwf.store.database import Database
from iwf.store.tables import WorkspaceRow

LIMIT = 3
T = Trigger
VERBS = [T.SEND, T.ABORT, T.RESUME, T.DISCARD, T.RESTORE, *[T.START, T.FINISH, T.MERGE] * 3]
ONWARDS = {
    State.TODO: T.START,
    State.IDLE: T.FINISH,
    State.AWAITING_REVIEW: T.MERGE,
    State.DISCARDED: T.RESTORE,
    **dict.fromkeys(STALLED, T.RESUME),
    **dict.fromkeys([*WORKING, State.QUEUED, State.FINISHING], T.SEND),
}
REPORTS = [T.ASKED, T.ANSWERED, T.LOST, T.RATE_LIMITED, T.WOKE, *[T.TURN_ENDED] * 3]


class Crash(Exception):
    pass


class World:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.database = Database(folder / "iwf.db", folder / "backups")
        with self.database.transaction() as session:
            session.add(WorkspaceRow(name="w", path="/w", document=""))
        self.by_itself = self.added = 0
        self.ledger = None
        self.restart()

    def restart(self):
        before, self.ledger = self.ledger, Ledger(self.database, ChangeStream())
        self.ledger.plan.max_agents = LIMIT
        if before:
            assert self.ledger.plan.tasks == before.plan.tasks
            assert self.ledger.pending == before.pending

    def step(self):
        tasks = dict(self.ledger.plan.tasks)
        ids = [key for key, task in tasks.items() if task.state is not State.MERGED][:8]
        kind = self.random.choices(
            ["add", "link", "unlink", "delete", "verb", "report", "effect", "restart"],
            [2 if len(ids) < 8 else 0, 2, 0.5, 0.3, 14, 8, 14, 0.5],
        )[0] if ids else "add"  # fmt: skip
        if kind == "restart":
            return self.restart()
        one, other = (self.random.choice(ids or [""]) for _ in range(2))
        verb, done = self.random.choice(VERBS), None
        if one and self.random.random() < 0.6:  # mostly onwards, so that chains get merged
            verb = ONWARDS.get(tasks[one].state, verb)
        try:
            with self.ledger.change() as change:
                if kind == "add":
                    self.added += 1
                    after = self.random.sample(
                        list(tasks), min(len(tasks), self.random.randrange(3))
                    )
                    after = dict.fromkeys(after, "merged")
                    change.add(
                        Task(
                            id=f"t{self.added}",
                            title="",
                            workspace="w",
                            base="main",
                            after=after,
                            priority=self.random.randrange(3),
                        )
                    )
                elif kind == "link":
                    change.link(one, other, "merged")
                elif kind == "unlink":
                    change.unlink(self.random.choice([*tasks[one].after, other]), one)
                elif kind == "delete" and "delete" in self.ledger.plan.show(one).verbs:
                    change.delete(one)
                elif kind == "verb":
                    change.ask(one, verb)
                elif kind == "report":
                    change.report(one, self.random.choice(REPORTS))
                elif kind == "effect" and self.ledger.pending:
                    done = self.random.choice(list(self.ledger.pending))
                    self.perform(change, done, self.ledger.pending[done][0][1])
                if self.random.random() < 0.03:
                    raise Crash
        except (Refusal, Crash):
            assert self.ledger.plan.tasks == tasks
            return None
        # Sometimes the server dies before it can strike the effect off, and it runs again.
        if done and self.random.random() > 0.1:
            self.ledger.complete_effect(done)
        return self.check(
            tasks, kind, by_hand=one if (kind, verb) == ("verb", Trigger.START) else None
        )

    def perform(self, change, task_id, effect):
        task = change[task_id]
        if effect is Effect.PREPARE and task.state is State.STARTING:
            change.update(task_id, branch="b")
        outcomes = {
            Effect.LAUNCH: [Trigger.LAUNCHED] * 9
            + [Trigger.FAILED] * (task.state is State.STARTING),
            Effect.COMMIT: [Trigger.COMMITTED],
            Effect.REOPEN: [Trigger.COMMITTED],
            Effect.MERGE: [Trigger.MERGED] * 4 + [Trigger.REFUSED, Trigger.CONFLICTED],
        }
        if effect in outcomes:
            change.report(task_id, self.random.choice(outcomes[effect]))

    def check(self, before, kind, by_hand):
        plan = self.ledger.plan
        merged_now = {
            k
            for k, t in plan.tasks.items()
            if t.state is State.MERGED and before[k].state is not t.state
        }
        for key, task in plan.tasks.items():
            old = before.get(key)
            ready = all(plan[source].state is State.MERGED for source in task.after)
            was_waiting = old is None or old.state is State.TODO
            if was_waiting and task.state in (State.QUEUED, State.STARTING):
                assert ready, "it started early"
                assert key == by_hand or (
                    task.after and (old is None or merged_now & task.after.keys())
                )
                self.by_itself += key != by_hand
            if task.state is State.TODO and merged_now & task.after.keys():
                assert not ready, "it was left waiting"
            if task.state is State.STARTING and (was_waiting or old.state is State.QUEUED):
                assert all(
                    task.priority >= plan[other].priority for other in plan.by_state[State.QUEUED]
                )
            if old and old.branch:
                assert task.state is not State.TODO, "it could start a second time"
            if old and old.state in WORKING and task.state is State.STARTING:
                assert old.state is State.STARTING, "a second agent joined the first"
        working = sum(task.state in WORKING for task in plan.tasks.values())
        assert not plan.by_state[State.QUEUED] or working >= LIMIT
        assert kind == "report" or working <= max(
            LIMIT, sum(t.state in WORKING for t in before.values())
        )
        assert nx.is_directed_acyclic_graph(plan.graph)
        assert set(plan.graph.edges) == {(s, k) for k, t in plan.tasks.items() for s in t.after}


@pytest.mark.parametrize("seed", range(6))
def test_no_task_starts_early_or_twice(seed, tmp_path):
    world = World(seed, tmp_path)
    for _ in range(2500):
        world.step()
    assert world.by_itself and world.ledger.plan.by_state[State.MERGED], "the walk went nowhere"


def test_every_state_can_be_reached_and_can_end():
    graph = nx.DiGraph((state, move.state) for (state, _), move in TRANSITIONS.items())
    assert nx.descendants(graph, State.DRAFT) == set(State) - {State.DRAFT}
    assert nx.ancestors(graph, State.MERGED) == set(State) - {State.MERGED}


def test_steps_that_wait_for_one_agent_are_asked_about_once():
    def queued(key, agent):
        return Task(id=key, title="", workspace="w", base="m", state=State.QUEUED, agent=agent)

    plan, asked = Plan([*(queued(f"a{n}", "busy") for n in range(500)), queued("z", "free")], 9), []
    plan.gates.append(lambda task, _: asked.append(task.id) or task.agent == "busy")
    (revision := Revision(plan, 0)).admit()
    assert (asked, list(revision.changed)) == (["a0", "z"], ["z"])
