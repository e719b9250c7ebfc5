"""The overview's one operation."""

import time

from ..api.overview import Overview, ShowOverview
from ..engine.service import Service, handles
from ..workspaces.service import Workspaces
from .figures import summarise


class Overviews(Service):
    @handles(ShowOverview)
    async def show(self, request: ShowOverview) -> Overview:
        name = await self.engine.service(Workspaces).name_of(request.workspace)
        tasks = (t for t in self.ledger.plan.tasks.values() if name in (None, t.workspace))
        return summarise(tasks, request.days, time.time())
