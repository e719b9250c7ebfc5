"""Handing a task to another agent, and bringing one back after a rate limit."""

from msgspec.structs import asdict

from ..agents import mailbox
from ..agents.alarms import Alarms
from ..agents.runtimes import runtime_named
from ..agents.service import Agents
from ..api import events
from ..api.agent_choice import AgentChoice, given_in
from ..api.handover import HandOver
from ..api.task import State, Task
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..lifecycle.transitions import IN_TURN, PAUSED, Trigger
from ..roster.service import Roster
from ..tasks.text import checked_text
from ..workspaces.service import Workspaces

RETRY_SECONDS = 900
"""How long to wait if the CLI does not say when its limit ends."""
_LEAST_WAIT_SECONDS = 60
"""If it names a time that has passed, so that clocks which disagree cause no busy loop."""


class Handover(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)
        self._retry = self.engine.settings.seconds("RATE_LIMIT_SECONDS", RETRY_SECONDS)
        self._alarms = Alarms(self._come_back)
        self.ledger.stamps.append(self._set_return_times)
        self.ledger.watchers.append(lambda _, task: self._attend(task) if task else None)
        for task_id in self.ledger.plan.by_state[State.RATE_LIMITED]:
            self._attend(self.ledger[task_id])

    def close(self) -> None:
        self._alarms.close()

    @handles(HandOver)
    async def hand_over(self, request: HandOver) -> Task:
        note = request.note and checked_text(request.note, "note")
        if not given_in(request, AgentChoice):
            raise invalid("Nobody was named to take over.", "Give --agent, --runtime or --model.")
        self._choice(task := self.ledger[request.id], request)
        self._agents.check(task)
        await self._agents.stop(task)
        if task.id in self._agents.launches:
            raise Refusal(f"Task {task.id} was resumed meanwhile.", "Hand it over again.")
        self._switch(task.id, request, note)
        return self.ledger.plan.show(task.id)

    def _choice(self, task: Task, request: AgentChoice) -> AgentChoice:
        if task.state not in PAUSED | IN_TURN:
            raise Refusal(
                f"Cannot hand over task {task.id}: it is {task.state.words}.",
                "Hand over a task that works or is paused; edit one that has not started.",
            )
        roster = self.engine.service(Roster)
        workspace = self.engine.service(Workspaces).by_name[task.workspace]
        choice = roster.revise(task, request, workspace)
        if task.branch and not task.sandbox and roster.wants_sandbox(choice):
            raise Refusal(
                f"Task {task.id} started outside the sandbox, which cannot be switched on now.",
                "Choose an agent without one, or add a new task.",
            )
        choice.sandbox = task.sandbox or choice.sandbox
        return choice

    def _switch(self, task_id: str, request: AgentChoice, note: str | None, why: str = "") -> None:
        task = self.ledger[task_id]
        choice = self._choice(task, request)
        fields = asdict(choice)
        # With only another model, the conversation itself goes on, which no summary can match.
        if _program(choice) != _program(task):
            fields |= {"conversation": None, "handed_from": _label(task)}
        with self.ledger.change() as change:
            change.update(task_id, **fields)
            change.ask(task_id, Trigger.SEND)
            if note:
                mailbox.post(change.session, task_id, note)
        text = f"{why}Handed over from {_label(task)} to {_label(choice)}."
        self._agents.note(task_id, events.Notice(text))

    def _attend(self, task: Task) -> None:
        when = 0 if task.fallback else task.resumes_at
        self._alarms.set(task.id, when if task.state is State.RATE_LIMITED else None)

    def _come_back(self, task_id: str) -> None:
        if not (fallback := self.ledger[task_id].fallback):
            with self.ledger.change() as change:
                change.report(task_id, Trigger.RESUME)
            return
        try:
            # Without the fallback's own fallback: two agents must not pass a task to and fro.
            choice = AgentChoice(agent=fallback, fallback="")
            self._switch(task_id, choice, None, "It reached a rate limit. ")
        except Refusal as refusal:
            with self.ledger.change() as change:
                change.update(task_id, fallback=None)
            text = f"{fallback} cannot take over. {refusal.cause}"
            self._agents.note(task_id, events.Notice(text))

    def _set_return_times(self, change: Change) -> None:
        for old, task in change.pairs():
            when = task.resumes_at
            if task.state is not State.RATE_LIMITED:
                when = None
            elif old and old.state is not task.state and (when is None or when <= change.now):
                when = change.now + min(self._retry, _LEAST_WAIT_SECONDS if when else self._retry)
            if when != task.resumes_at:
                change.update(task.id, resumes_at=when)


def _program(choice: AgentChoice) -> tuple[str | None, ...]:
    return choice.agent, choice.runtime, choice.command


def _label(choice: AgentChoice) -> str:
    name = choice.agent or runtime_named(choice.runtime).label
    return f"{name} ({choice.model})" if choice.model else name
