"""Launching agents, talking to them, and taking them up again after a restart."""

import asyncio
import re
import secrets
import time
from uuid import uuid4
from weakref import WeakValueDictionary

from sqlmodel import Session, col, select

from ..access.keys import AGENT_TOKEN
from ..api import conversation as api
from ..api import events
from ..api.task import State, Task
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..lifecycle.transitions import IN_TURN, RESTING, WORKING, Effect, Trigger
from ..store.tables import LaunchRow, PromptRow
from ..tasks.text import checked_text
from . import mailbox
from .codec import Start
from .launch import Launch
from .runtimes import RUNTIMES, find_program, runtime_named
from .transcript import Transcript

INTERRUPT_SECONDS = 5.0
_GO_ON = "You were interrupted. Carry on with the task from where you stopped."
_DECISION = re.compile(r"\s*(?:(allow)|deny(?:[:\s]\s*(.*?))?)\s*", re.IGNORECASE | re.DOTALL)


class Agents(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._launches: dict[str, Launch] = {}
        self._transcripts: WeakValueDictionary[str, Transcript] = WeakValueDictionary()

    def open(self) -> None:
        self.ledger.watchers.append(self._forget_deleted)
        with self.engine.database.transaction() as session:
            rows = list(session.exec(select(LaunchRow).where(col(LaunchRow.ended_at).is_(None))))
        for row in rows:
            # One that had not begun is taken up by its task's unfinished effects.
            if (launch := self._adopt(row)).begun:
                launch.follow(reattached=True)

    def close(self) -> None:
        for launch in self._launches.values():
            launch.detach()

    def transcript(self, task_id: str) -> Transcript:
        if (transcript := self._transcripts.get(task_id)) is None:
            stem = self.engine.settings.home / "transcripts" / task_id
            transcript = self._transcripts[task_id] = Transcript(stem)
        return transcript

    def note(self, task_id: str, *noted: events.Event) -> None:
        """Add events of iwf's own to a transcript."""
        launch = self._launches.get(task_id)
        if launch and launch.begun and not launch.closed:
            with launch.exchange() as (_, outcomes):
                outcomes += noted
        else:
            transcript = self.transcript(task_id)
            transcript.append(noted)
            transcript.close()

    async def stop_all(self) -> None:
        working = [key for state in WORKING for key in self.ledger.plan.by_state[state]]
        with self.ledger.change() as change:
            change.max_agents = 0  # for this server's last moments; the setting is not touched
            for task_id in self.ledger.plan.by_state[State.STARTING]:
                change.ask(task_id, Trigger.ABORT)
        await asyncio.gather(*(launch.end() for launch in self._launches.values()))
        await asyncio.gather(*map(self.ledger.settled, working))

    @handles(api.SendMessage)
    async def send(self, request: api.SendMessage) -> Task:
        text, task = checked_text(request.text, "message"), self.ledger[request.id]
        if task.state in WORKING and "messages" not in runtime_named(task.runtime).can:
            raise Refusal(
                "A command takes no messages while it runs.", "Wait for it to end, or abort it."
            )
        launch = self._launches.get(task.id)
        if launch and launch.listening and task.state in IN_TURN:
            with launch.exchange() as (change, outcomes):
                mailbox.post(change.session, task.id, text)
                outcomes += launch.deliver(mailbox.waiting(change.session, task.id))
        else:
            with self.ledger.change() as change:
                change.ask(task.id, Trigger.SEND)
                mailbox.post(change.session, task.id, text)
        return self.ledger.plan.show(task.id)

    @handles(api.AnswerQuestion)
    async def answer(self, request: api.AnswerQuestion) -> Task:
        text, task = checked_text(request.text, "answer"), self.ledger[request.id]
        question, launch = task.question, self._launches.get(task.id)
        if not (question and launch and request.question in (None, question.id)):
            raise Refusal(
                f"Task {task.id} has no {'such ' if question else ''}open question.",
                "It was answered elsewhere or has expired; send a message instead.",
            )
        decision = _decision(text) if question.kind == "permission" else text
        with launch.exchange() as (_, outcomes):
            outcomes += [
                events.Answered(question.id, text),
                *launch.codec.answer(question, decision),
            ]
        return self.ledger.plan.show(task.id)

    @handles(api.AbortTask)
    async def abort(self, request: api.AbortTask) -> Task:
        with self.ledger.change() as change:
            change.ask(request.id, Trigger.ABORT)
        return await self.ledger.settled(request.id)

    @handles(api.ResumeTask)
    async def resume(self, request: api.ResumeTask) -> Task:
        with self.ledger.change() as change:
            change.ask(request.id, Trigger.RESUME)
        return self.ledger.plan.show(request.id)

    @handles(api.ReadLog)
    async def read_log(self, request: api.ReadLog) -> api.Log:
        transcript = self.transcript(self.ledger[request.id].id)
        if (start := request.start) is None:
            end = transcript.count if request.end is None else min(request.end, transcript.count)
            start, page = transcript.read(end - request.limit, end, from_end=True)
        else:
            if request.wait:
                await transcript.until(
                    lambda: transcript.count > (request.start or 0), request.wait
                )
            start, page = transcript.read(start, start + request.limit)
        state = self.ledger[request.id].state
        return api.Log(
            page, start, transcript.count, state not in RESTING or state is State.WAITING
        )

    @handles(api.ListRuntimes)
    async def list_runtimes(self, _: api.ListRuntimes) -> list[api.RuntimeInfo]:
        found = []
        for runtime in RUNTIMES.values():
            info = api.RuntimeInfo(
                runtime.name, runtime.label, sorted(runtime.can), runtime.efforts, None
            )
            try:
                find_program(runtime, self.engine.settings)
            except Refusal as refusal:
                info.problem = str(refusal)
            found.append(info)
        return found

    @handles(Effect.LAUNCH)
    async def launch(self, task: Task) -> None:
        """Give the waiting messages to the task's agent, starting one if none is there."""
        launch = self._launches.get(task.id)
        if launch and launch.listening:
            launch.read()
        if launch and launch.begun and not launch.listening:
            await asyncio.shield(launch.end())
            launch = None
        task = self.ledger[task.id]
        stop_follows = any(effect is Effect.STOP for _, effect in self.ledger.pending[task.id])
        if task.state is not State.STARTING or stop_follows:
            return
        fresh = not (launch and launch.begun)
        with self.engine.database.transaction() as session:
            messages = _opening_messages(session, task, fresh)
        launch = self._spawn(task, launch, messages) if fresh or not launch else launch
        with launch.exchange() as (change, outcomes):
            change.report(task.id, Trigger.LAUNCHED)
            outcomes += launch.codec.begin(task) if fresh else ()
            outcomes += launch.deliver(messages)
        if fresh:
            launch.follow()

    def _spawn(self, task: Task, launch: Launch | None, messages: list[tuple[str, str]]) -> Launch:
        assert task.worktree
        runtime = runtime_named(task.runtime)
        program = find_program(runtime, self.engine.settings)
        if launch is None:
            # Recorded first: whatever happens next, this is the only process the task can get.
            launch_id = f"{task.id}-{secrets.token_hex(8)}"
            row = LaunchRow(
                id=launch_id, task_id=task.id, runtime=runtime.name, started_at=time.time()
            )
            with self.engine.database.transaction() as session:
                session.add(row)
            launch = self._adopt(row)
        prompt = "\n\n".join(text for _, text in messages)
        call = runtime.invocation(Start(task, program, prompt, launch.process.folder / "stdin"))
        identity = {
            "IWF_HOME": str(self.engine.settings.home),
            "IWF_TASK": task.id,
            AGENT_TOKEN: self.engine.keys.agent_token(task.id),
        }
        launch.process.spawn(call.argv, task.worktree, call.env | identity, call.stdin)
        launch.begin(call.argv)
        return launch

    @handles(Effect.INTERRUPT)
    async def interrupt(self, task: Task) -> None:
        launch = self._launches.get(task.id)
        if not launch or task.state not in IN_TURN:
            return
        if launch.listening:
            with launch.exchange() as (_, outcomes):
                outcomes += launch.codec.interrupt()
            if outcomes and await self.engine.changes.until(
                lambda: self.ledger[task.id].turns > task.turns, INTERRUPT_SECONDS
            ):
                return
        await self.stop(task)

    @handles(Effect.STOP)
    async def stop(self, task: Task) -> None:
        if launch := self._launches.get(task.id):
            await asyncio.shield(launch.end())
            self._launches.pop(task.id, None)

    def _adopt(self, row: LaunchRow) -> Launch:
        process = self.engine.host_of(self.ledger[row.task_id]).process(row.id)
        launch = Launch(row, self.ledger, process, self.transcript(row.task_id))
        self._launches[row.task_id] = launch
        return launch

    def _forget_deleted(self, old: Task | None, new: Task | None) -> None:
        if old and not new:
            self.transcript(old.id).delete()
            self.engine.host_of(old).forget(old)


def _opening_messages(session: Session, task: Task, fresh: bool) -> list[tuple[str, str]]:
    waiting = mailbox.waiting(session, task.id)
    if fresh and task.conversation is None:
        return [(str(uuid4()), session.get_one(PromptRow, task.id).text), *waiting]
    return waiting or [(str(uuid4()), _GO_ON)]


def _decision(text: str) -> str:
    match = _DECISION.fullmatch(text)
    if not match:
        raise invalid("This is a permission request.", "Answer allow, deny, or 'deny: reason'.")
    return "allow" if match[1] else f"deny: {match[2] or 'The user refused this.'}"
