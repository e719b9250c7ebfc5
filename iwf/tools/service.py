"""The tools that every agent gets, and its questions to the user."""

import asyncio
import gc
import hashlib
import sys
from functools import cache
from importlib import import_module

from ..access.keys import AGENT_TOKEN
from ..agents.codec import McpServer, Start
from ..agents.runtimes import runtime_named
from ..agents.service import Agents
from ..api import events
from ..api import plan as api
from ..api.mcp import ExchangeMcp
from ..api.task import Task
from ..engine.engine import calling_agent
from ..engine.service import Service, handles
from ..errors import Refusal
from ..lifecycle.transitions import IN_TURN

_ASKER = "ask"
_RECENT_EVENTS = 200


class Tools(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)
        self._agents.askers[_ASKER] = self._answer
        self._agents.contributors.append(self._give_tools)

    @handles(ExchangeMcp)
    async def exchange(self, request: ExchangeMcp) -> str | None:
        await _load_server()
        from .server import answer

        agent = calling_agent.get()
        return await answer(self.engine, self.ledger[agent] if agent else None, request)

    @handles(api.AskUser)
    async def ask(self, request: api.AskUser) -> api.Reply:
        task = self.ledger[request.id]
        if task.state not in IN_TURN or calling_agent.get() != task.id:
            raise Refusal(
                "Only a task's working agent can ask its user.", "Send a message instead."
            )
        # The same question has the same id, so asking again goes on waiting, even after a restart.
        mark = hashlib.sha256(f"{task.turns} {request.text}".encode()).hexdigest()[:16]
        question = events.Question(f"{_ASKER}:{mark}", request.text, request.option)
        transcript = self._agents.transcript(task.id)

        def last_word() -> events.Event | None:
            count = transcript.count
            for event in reversed(transcript.read(count - _RECENT_EVENTS, count, from_end=True)[1]):
                if isinstance(event, events.Answered) and event.id == question.id:
                    return event
            return None

        if not last_word() and question not in self._agents.launches[task.id].turn.questions:
            self._agents.note(task.id, events.Asked(question))
        await transcript.until(last_word, request.wait)
        return api.Reply(getattr(last_word(), "text", None))

    def _answer(self, task: Task, text: str) -> None:
        assert task.question
        self._agents.note(task.id, events.Answered(task.question.id, text))

    def _give_tools(self, start: Start) -> None:
        task, settings = start.task, self.engine.settings
        wanted = task.plans or (settings.get("AGENT_TOOLS") or "on").lower() not in ("off", "0")
        if wanted and "mcp" in runtime_named(task.runtime).can:
            env = {name: value for name, value in start.env.items() if name.startswith("IWF_")}
            if AGENT_TOKEN in env:
                if task.id in self.ledger.plan.tasks:  # and is no mere preview of a command
                    self.engine.spawn(_load_server())  # while the agent starts
                start.mcp_servers.append(
                    McpServer("iwf", sys.executable, ["-P", "-m", "iwf", "mcp"], env)
                )


async def _load_server() -> None:
    """The SDK takes half a second to import, and 35 MB that not every server needs."""
    await asyncio.to_thread(_import_server)


@cache
def _import_server() -> None:
    import_module(".server", __package__)
    gc.freeze()  # or each closed page would have the collector go through all of it
