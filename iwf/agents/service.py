"""Launching agents, talking to them, and taking them up again after a restart."""

import asyncio
import re
import secrets
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from sqlmodel import col, select

from ..access.keys import AGENT_TOKEN
from ..api import conversation as api
from ..api import events
from ..api.agent_choice import Limits
from ..api.saved_agents import AgentSetup
from ..api.task import State, Task
from ..attachments.service import Attachments
from ..client.server import SERVER_URL, running_server
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..lifecycle.transitions import IN_TURN, WORKING, Effect, Trigger
from ..limits.effective import limits_of
from ..roster.service import Roster
from ..store.tables import LaunchRow
from ..tasks.text import checked_text
from ..vault.service import Locked, Vault
from ..workspaces.service import Workspaces
from . import mailbox, starting
from .codec import Write
from .launch import Launch
from .opening import opening_letters
from .runtimes import find_program, runtime_named
from .transcript import Transcript

INTERRUPT_SECONDS = 5.0
_DECISION = re.compile(r"\s*(?:(allow)|deny(?:[:\s]\s*(.*?))?)\s*", re.IGNORECASE | re.DOTALL)


class Agents(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.launches: dict[str, Launch] = {}
        """Each task's newest, which may have closed."""
        self.askers: dict[str, Callable[[Task, str], None]] = {}
        """Who takes the answers to iwf's own questions, by the part of their id before a colon."""
        self.contributors: list[starting.Contributor] = []
        self.spawn_remotely: starting.RemoteSpawner
        self.checks: list[Callable[[Task], None]] = []
        """Each may refuse to let a task's agent take another turn."""
        self._transcripts: WeakValueDictionary[str, Transcript] = WeakValueDictionary()

    def open(self) -> None:
        self.ledger.watchers.append(self._forget_deleted)
        with self.engine.database.transaction() as session:
            rows = list(session.exec(select(LaunchRow).where(col(LaunchRow.ended_at).is_(None))))
        for row in rows:
            # One that had not begun is taken up by its task's unfinished effects.
            if not (launch := self._adopt(row)).begun:
                continue
            if launch.lacks_secrets:
                self.engine.spawn(self._follow_with_secrets(launch))
            else:  # once every service is open, and sees what it did meanwhile
                asyncio.get_running_loop().call_soon(launch.follow, True)

    def close(self) -> None:
        for launch in self.launches.values():
            launch.detach()

    def transcript(self, task_id: str) -> Transcript:
        if (transcript := self._transcripts.get(task_id)) is None:
            stem = self.engine.settings.home / "transcripts" / task_id
            transcript = self._transcripts[task_id] = Transcript(stem)
        return transcript

    def note(self, task_id: str, *noted: events.Event) -> None:
        """Add events of iwf's own to a transcript."""
        launch = self.launches.get(task_id)
        if launch and launch.begun and not launch.closed:
            with launch.exchange() as (_, outcomes):
                outcomes += noted
        else:
            transcript = self.transcript(task_id)
            transcript.append(noted)
            transcript.close()

    def check(self, task: Task) -> None:
        for check in self.checks:
            check(task)

    async def stop_all(self) -> None:
        await asyncio.sleep(0)  # an engine that was opened only for this has yet to follow them
        working = [key for state in WORKING for key in self.ledger.plan.by_state[state]]
        with self.ledger.change() as change:
            change.max_agents = 0  # for this server's last moments; the setting is not touched
            for task_id in self.ledger.plan.by_state[State.STARTING]:
                change.ask(task_id, Trigger.ABORT)
        await asyncio.gather(*(launch.end() for launch in self.launches.values()))
        await asyncio.gather(*map(self.ledger.settled, working))

    @handles(api.SendMessage)
    async def send(self, request: api.SendMessage) -> Task:
        text, task = checked_text(request.text, "message"), self.ledger[request.id]
        held = request.follow_up and task.state in WORKING | {State.QUEUED}
        if task.state in WORKING and not held and "messages" not in runtime_named(task.runtime).can:
            raise Refusal(
                "A command takes no messages while it runs.", "Send a follow-up, or abort it."
            )
        self.check(task)
        launch = self.launches.get(task.id)
        with self.engine.service(Attachments).adding(task.id, request.attach) as names:
            if launch and launch.listening and task.state in IN_TURN and not held:
                with launch.exchange() as (change, outcomes):
                    mailbox.post(change.session, task.id, text, attachments=names)
                    outcomes += launch.deliver(mailbox.waiting(change.session, task.id))
            else:
                with self.ledger.change() as change:
                    change.ask(task.id, Trigger.SEND)
                    mailbox.post(change.session, task.id, text, attachments=names, follow_up=held)
        self.engine.changes.publish("queue")
        return self.ledger.plan.show(task.id)

    @handles(api.AnswerQuestion)
    async def answer(self, request: api.AnswerQuestion) -> Task:
        text, task = checked_text(request.text, "answer"), self.ledger[request.id]
        question, launch = task.question, self.launches.get(task.id)
        asker = question and self.askers.get(question.id.partition(":")[0])
        if question and asker and request.question in (None, question.id):
            asker(task, text)
            return self.ledger.plan.show(task.id)
        if not (question and launch and request.question in (None, question.id)):
            raise Refusal(
                f"Task {task.id} has no {'such ' if question else ''}open question.",
                "It was answered elsewhere or has expired; send a message instead.",
            )
        decision = _decision(text) if question.kind == "permission" else text
        with launch.exchange() as (_, outcomes):
            outcomes.append(events.Answered(question.id, text))
            outcomes += launch.codec.answer(question, decision)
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
            self.check(change[request.id])
        return self.ledger.plan.show(request.id)

    @handles(Effect.LAUNCH)
    async def launch(self, task: Task) -> None:
        """Give the waiting messages to the task's agent, starting one if none is there."""
        if task.sandbox and task.state is State.STARTING:
            repository = self.engine.service(Workspaces).repository(task)
            await self.engine.host_of(task).protect_history(repository)
        launch = self.launches.get(task.id)
        if launch and launch.listening:
            launch.read()
        if launch and launch.begun and not launch.listening:
            await asyncio.shield(launch.end())
            launch = None
        if not self._may_start(task.id):
            return
        self.check(self.ledger[task.id])
        if launch and launch.begun:
            with launch.exchange() as (change, outcomes):
                change.report(task.id, Trigger.LAUNCHED)
                transcript = self.transcript(task.id)
                letters = opening_letters(change.session, change[task.id], transcript, fresh=False)
                outcomes += launch.deliver(letters)
            return
        setup = self.engine.service(Roster).setup_of(task)
        try:
            values = await self.engine.service(Vault).values(setup.env or {})
        except Locked as locked:
            with self.ledger.change() as change:
                change.report(task.id, Trigger.ABORT, error=str(locked), cause="vault")
            return
        limits = limits_of(task, self.engine.service(Workspaces).by_name[task.workspace])
        limiter = [] if task.runs_on else await self.engine.local_host.cgroups.prefix(limits)
        if self._may_start(task.id):
            await self._start(self.ledger[task.id], launch, setup, values, limits, limiter)

    def _may_start(self, task_id: str) -> bool:
        stop_follows = any(effect is Effect.STOP for _, effect in self.ledger.pending[task_id])
        return self.ledger[task_id].state is State.STARTING and not stop_follows

    async def _start(
        self,
        task: Task,
        launch: Launch | None,
        setup: AgentSetup,
        values: dict[str, str],
        limits: Limits,
        limiter: list[str],
    ) -> None:
        settings, host = self.engine.settings, self.engine.host_of(task)
        if not task.runs_on:
            find_program(runtime_named(task.runtime), settings)
        with self.engine.database.transaction() as session:
            letters = opening_letters(session, task, self.transcript(task.id), fresh=True)
        launch = launch or self._record_launch(task)
        process, without = launch.process, setup.without or []
        process.folder.mkdir(parents=True, exist_ok=True)
        prompt = "\n\n".join(letter.naming_files(launch.attachments) for letter in letters)
        values, folders = values | self._identity(task), (process.folder, launch.attachments)
        start = starting.plan_start(
            task, setup, values, prompt, *folders, settings, self.contributors
        )
        if not task.runs_on:
            call = starting.spawn(host, process, start, values, without, folders[1], limiter)
            begun = starting.begin(start, call, bool(limiter), setup)
        elif remote := await self.spawn_remotely(process, start, values, without, limits):
            begun = remote
        else:
            return
        launch.begin(begun, starting.secret_names(setup), start.env, limits)
        with launch.exchange() as (change, outcomes):
            change.report(task.id, Trigger.LAUNCHED)
            if "messages" in launch.runtime.can:  # one may have come while a runner started it
                letters += mailbox.waiting(change.session, task.id)
            outcomes += [*map(Write, begun.writes), *launch.deliver(letters)]
            outcomes += map(events.Notice, begun.notices)
        launch.follow()

    def _record_launch(self, task: Task) -> Launch:
        """Before the start: whatever happens next, this is the only process the task can get."""
        assert task.runtime
        launch_id = f"{task.id}-{secrets.token_hex(8)}"
        row = LaunchRow(id=launch_id, task_id=task.id, runtime=task.runtime, started_at=time.time())
        with self.engine.database.transaction() as session:
            session.add(row)
        return self._adopt(row)

    def _identity(self, task: Task) -> dict[str, str]:
        identity = {
            "IWF_HOME": str(self.engine.settings.home),
            "IWF_TASK": task.id,
            AGENT_TOKEN: self.engine.keys.agent_token(task.id),
        }
        server = running_server(self.engine.settings) if task.sandbox else None
        return identity | ({SERVER_URL: server.url} if server else {})

    @handles(Effect.INTERRUPT)
    async def interrupt(self, task: Task) -> None:
        launch = self.launches.get(task.id)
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
        if launch := self.launches.get(task.id):
            await self.stop_launch(launch)

    async def stop_launch(self, launch: Launch) -> None:
        await asyncio.shield(launch.end())
        if self.launches.get(launch.task_id) is launch:
            del self.launches[launch.task_id]

    async def _follow_with_secrets(self, launch: Launch) -> None:
        """The agent ended while no server ran, and what it printed must be masked to be read."""
        try:
            env = self.engine.service(Roster).setup_of(self.ledger[launch.task_id]).env
            launch.know_secrets(await self.engine.service(Vault).values(env or {}))
        except Refusal as refusal:
            text = f"The agent's last output is left out, as it cannot be masked. {refusal.cause}"
            self.note(launch.task_id, events.Notice(text))
        if launch.listening:
            launch.follow(reattached=True)

    def _adopt(self, row: LaunchRow) -> Launch:
        process = self.engine.host_of(self.ledger[row.task_id]).process(row.id)
        attachments = self.engine.service(Attachments).folder(row.task_id)
        launch = Launch(row, self.engine, process, self.transcript(row.task_id), attachments)
        self.launches[row.task_id] = launch
        return launch

    def _forget_deleted(self, old: Task | None, new: Task | None) -> None:
        if old and not new:
            self.launches.pop(old.id, None)
            self.transcript(old.id).delete()
            self.engine.host_of(old).forget(old)


def _decision(text: str) -> str:
    match = _DECISION.fullmatch(text)
    if not match:
        raise invalid("This is a permission request.", "Answer allow, deny, or 'deny: reason'.")
    return "allow" if match[1] else f"deny: {match[2] or 'The user refused this.'}"
