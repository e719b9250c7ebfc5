"""Listing, showing and waiting for runs."""

from itertools import takewhile

from ..api import run as api
from ..api.review import Diff, ReadDiff
from ..api.run import ENDED
from ..engine.service import Service, handles
from ..errors import Refusal
from ..tasks.service import Tasks
from ..workspaces.service import Workspaces
from . import showing
from .book import RunBook


class Following(Service):
    book: RunBook

    @handles(api.ListRuns)
    async def list_all(self, request: api.ListRuns) -> list[api.Run]:
        workspace = None
        if request.workspace:
            workspace = (await self.engine.service(Workspaces).find(request.workspace)).name
        records = [
            record
            for record in self.book.records([*request.state], workspace)
            if request.workflow in (None, record.workflow_id, record.workflow)
            and request.search.casefold() in f"{record.id} {record.name}".casefold()
        ][: request.limit]
        if request.brief:
            return [showing.summary(self.ledger.plan, record) for record in records]
        return [showing.whole(self.ledger.plan, self.book[record.id]) for record in records]

    @handles(api.ShowRun)
    async def show(self, request: api.ShowRun) -> api.Run:
        return showing.whole(self.ledger.plan, self.book[request.id], request.brief)

    @handles(api.ShowStep)
    async def show_step(self, request: api.ShowStep) -> api.StepDetail:
        run = self.book.having(request.id, request.step)
        step = showing.step(self.ledger.plan, run, request.step)
        written = run.graph.steps[request.step].prompt
        sent = step.task_id and self.engine.service(Tasks).prompt(step.task_id)
        return api.StepDetail(step, sent or written)

    @handles(api.FollowRun)
    async def follow(self, request: api.FollowRun) -> api.Progress:
        changes, after = self.engine.changes, request.after
        run = self.book[request.id]
        changed = list(run.steps)
        if changes.knows(after):
            await changes.until(lambda: ("runs", request.id) in changes.since(after), request.wait)
            run = self.book[request.id]
            changed = [*takewhile(lambda key: run.numbers[key] > after, reversed(run.numbers))]
            changed.sort(key=run.stages.__getitem__)
        return api.Progress(changes.number, showing.whole(self.ledger.plan, run, True, changed))

    @handles(api.WaitForRun)
    async def wait(self, request: api.WaitForRun) -> api.Run:
        wanted = {*(request.until or ["waiting"]), *ENDED}
        if not await self.engine.changes.until(
            lambda: self.book[request.id].record.state in wanted, request.timeout
        ):
            state = self.book[request.id].record.state
            raise Refusal(
                f"Run {request.id} is still {state} after {request.timeout:g} seconds.",
                f"Wait again, or see its steps with: iwf run show {request.id}",
            )
        return showing.whole(self.ledger.plan, self.book[request.id])

    @handles(api.ReadRunDiff)
    async def diff(self, request: api.ReadRunDiff) -> Diff:
        record = self.book[request.id].record
        if not record.result:
            why = "changed no files" if record.state == "succeeded" else f"is {record.state}"
            remedy = "Each step's task has its own: iwf task diff ID"
            raise Refusal(f"Run {record.id} has no diff: it {why}.", remedy)
        return await self.engine.call(ReadDiff(record.result, stat=request.stat))
