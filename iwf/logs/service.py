"""Reading a task's transcript, and the raw output that it was made from."""

import os

import msgspec

from ..agents import starting
from ..agents.latest import latest_launch
from ..agents.launch import Checkpoint
from ..agents.runtimes import runtime_named
from ..agents.service import Agents
from ..api import conversation as api
from ..api.task import State
from ..engine.service import Service, handles
from ..errors import Refusal
from ..host.environment import user_environment
from ..lifecycle.transitions import RESTING

_MARGIN_BYTES = 4096
"""Read around a page, so that a key which its edge cuts is masked too."""


class Logs(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)

    @handles(api.ReadLog)
    async def read_log(self, request: api.ReadLog) -> api.Log:
        transcript = self._agents.transcript(self.ledger[request.id].id)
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
        active = state not in RESTING or state is State.WAITING
        return api.Log(page, start, transcript.count, active)

    @handles(api.ReadRawLog)
    async def raw(self, request: api.ReadRawLog) -> api.RawLog:
        task = self.ledger[request.id]
        with self.engine.database.transaction() as session:
            row = latest_launch(session, task.id)
        if not (row and row.checkpoint):
            return api.RawLog("", 0, 0)
        # A secret may be there in pieces, which only the codec can put together.
        if msgspec.json.decode(row.checkpoint, type=Checkpoint).secrets:
            raise Refusal(
                "This agent was given secrets, so its raw output is neither shown nor kept.",
                "Read the transcript, where they are masked.",
            )
        path = self.engine.host_of(task).process(row.id).folder / request.stream
        if not path.exists():
            return api.RawLog("", 0, 0)
        with path.open("rb") as file:
            total = os.fstat(file.fileno()).st_size
            start = max(total - request.limit, 0) if request.start is None else request.start
            before = min(start := min(start, total), _MARGIN_BYTES)
            data = os.pread(file.fileno(), before + request.limit + _MARGIN_BYTES, start - before)
        data = starting.mask_for(runtime_named(row.runtime), (), user_environment()).raw(data)
        page = data[before : before + min(request.limit, total - start)]
        return api.RawLog(page.decode(errors="replace"), start, total)
