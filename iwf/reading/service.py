"""Searching transcripts, and drawing the code in them."""

import asyncio
import time
from itertools import islice

from ..agents.service import Agents
from ..api import reading as api
from ..api.events import Event
from ..api.review import Hunks, Line
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..review import hunks
from .search import STANDING, backwards, find

ACROSS_TASKS_SECONDS = 2.0
HITS_PER_TASK = 5


class Reading(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._standing: dict[str, tuple[int, dict[type, Event]]] = {}
        """How far each transcript has been read, and what stood by then."""

    def open(self) -> None:
        self._agents = self.engine.service(Agents)

    @handles(api.SearchLogs)
    async def search(self, request: api.SearchLogs) -> api.Hits:
        if request.id is not None:
            hits = await self._find(request.id, request.query, request.limit + 1, request.end)
            return api.Hits(hits[: request.limit], len(hits) <= request.limit)
        started = [task for task in self.ledger.plan.tasks.values() if task.start_commit]
        deadline = time.monotonic() + ACROSS_TASKS_SECONDS
        found = api.Hits([], True)
        for task in sorted(started, key=lambda task: task.changed_at, reverse=True):
            if len(found.hits) >= request.limit or time.monotonic() > deadline:
                found.complete = False
                break
            if task.id in self.ledger.plan.tasks:
                hits = await self._find(task.id, request.query, HITS_PER_TASK + 1)
                room = min(HITS_PER_TASK, request.limit - len(found.hits))
                found.hits += hits[:room]
                found.complete &= len(hits) <= room
        return found

    async def _find(
        self, task_id: str, query: str, limit: int, end: int | None = None
    ) -> list[api.Hit]:
        task = self.ledger[task_id]
        transcript = self._agents.transcript(task.id)
        end = transcript.count if end is None else min(end, transcript.count)
        return await asyncio.to_thread(list, islice(find(task, transcript, query, end), limit))

    @handles(api.ReadStanding)
    async def standing(self, request: api.ReadStanding) -> list[Event]:
        transcript = self._agents.transcript(self.ledger[request.id].id)
        count = transcript.count
        read, known = self._standing.get(request.id, (0, {}))
        if read > count:
            read, known = 0, {}

        def latest() -> dict[type, Event]:
            found: dict[type, Event] = {}
            for _, event in backwards(transcript, count, read):
                if isinstance(event, STANDING) and not event.parent:
                    found.setdefault(type(event), event)
                    if len(found) == len(STANDING):
                        break
            return found

        known = known | await asyncio.to_thread(latest)
        self._standing[request.id] = count, known
        return list(known.values())

    @handles(api.ColourText)
    async def colour(self, request: api.ColourText) -> list[Line]:
        return await asyncio.to_thread(hunks.code_block, request.language, request.text)

    @handles(api.CompareTexts)
    async def compare(self, request: api.CompareTexts) -> Hunks:
        passages = request.path, request.old, request.new
        return await asyncio.to_thread(hunks.passage_hunks, *passages, request.limit)
