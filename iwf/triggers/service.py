"""Starting a saved workflow by its webhook or its schedule."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from msgspec.structs import replace

from ..access.keys import same
from ..api import workflow as api
from ..api.notifications import Notice
from ..api.run import Run
from ..engine.effects import RETRY_SECONDS
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..notifications.service import Notifications
from ..runs.service import Runs
from ..workflows.inputs import filled_inputs
from ..workflows.reading import read_valid
from ..workflows.service import Workflows
from ..workflows.shelf import Entry, digest
from ..workspaces.service import Workspaces

# The loop's clock stands still while a laptop sleeps, so a long wait is taken in parts.
_LONGEST_SLEEP = 300
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
log = logging.getLogger(__name__)


def next_time(cron: str, timezone: str, after: float) -> float:
    try:
        zone = ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        remedy = "Use a name such as UTC, Europe/Paris or America/New_York."
        raise invalid(f"There is no time zone {timezone!r}.", remedy) from None
    try:
        times = CronSim(_SHORTHANDS.get(cron, cron), datetime.fromtimestamp(after, zone))
        return next(times).timestamp()
    except (CronSimError, StopIteration) as error:
        raise invalid(
            f"The cron line {cron!r} is not valid: {error or 'it never comes due'}.",
            "Give minute, hour, day, month and weekday, such as: 0 9 * * MON-FRI",
        ) from None


class Triggers(Service):
    def open(self) -> None:
        self._workflows = self.engine.service(Workflows)
        self._shelf = self._workflows.shelf
        self._rescheduled = asyncio.Event()
        self.engine.spawn(self._keep_schedules())

    def hooked(self, key: str, token: str) -> Entry:
        entry = self._shelf.saved.get(key)
        if not (entry and entry.hook_digest and same(digest(token), entry.hook_digest)):
            raise missing("There is no such webhook.", "Make one with: iwf workflow hook WORKFLOW")
        return entry

    async def fire(self, entry: Entry, inputs: dict[str, str], name: str | None) -> Run:
        request = api.StartRun(entry.id, inputs=inputs, name=name)
        return await self._workflows.start(request, "webhook")

    @handles(api.SetHook)
    async def set_hook(self, request: api.SetHook) -> api.Hook:
        entry = await self._placed(request.workflow, request.workspace)
        token = secrets.token_hex(24)
        self._shelf.store(replace(entry, hook_digest=None if request.off else digest(token)))
        return api.Hook(None if request.off else f"/api/hooks/{entry.id}/{token}")

    @handles(api.SetSchedule)
    async def set_schedule(self, request: api.SetSchedule) -> api.WorkflowInfo:
        entry = await self._placed(request.workflow, request.workspace)
        schedule, cron = None, " ".join(request.cron.split())
        if cron != "off":
            filled_inputs(read_valid(entry.text)[0], request.input)
            due = next_time(cron, request.timezone, time.time())
            schedule = api.Schedule(cron, request.timezone, request.input, due)
        self._rescheduled.set()
        return self._shelf.store(replace(entry, schedule=schedule)).info

    async def _placed(self, reference: str, workspace: str | None) -> Entry:
        """Empty text for the workspace means none."""
        found = workspace and await self.engine.service(Workspaces).find(workspace, register=True)
        entry = self._shelf.own(reference)
        return (
            entry if workspace is None else replace(entry, workspace=found.name if found else None)
        )

    async def _keep_schedules(self) -> None:
        while True:
            self._rescheduled.clear()
            self._follow_the_clock_back()
            times = {e.id: e.schedule.next_at for e in self._shelf.saved.values() if e.schedule}
            key = min(times, key=times.__getitem__, default=None)
            if key and times[key] <= time.time():
                try:
                    await self._run_due(self._shelf.saved[key])
                except Refusal as unrecorded:
                    log.warning("The schedule of %s waits: %s", key, unrecorded)
                    await asyncio.sleep(RETRY_SECONDS)
                continue
            seconds = min(times[key] - time.time(), _LONGEST_SLEEP) if key else None
            with suppress(TimeoutError):
                await asyncio.wait_for(self._rescheduled.wait(), seconds)

    def _follow_the_clock_back(self) -> None:
        """A time that was worked out while the clock ran ahead would keep a schedule silent."""
        for entry in list(self._shelf.saved.values()):
            with suppress(Refusal):
                if (plan := entry.schedule) and plan.next_at - time.time() > _LONGEST_SLEEP:
                    # From a little ahead, so that a small correction repeats no run.
                    due = next_time(plan.cron, plan.timezone, time.time() + _LONGEST_SLEEP)
                    if due < plan.next_at:
                        self._shelf.store(replace(entry, schedule=replace(plan, next_at=due)))

    async def _run_due(self, entry: Entry) -> None:
        """However many times were missed while no server ran, they give one run."""
        schedule = entry.schedule
        assert schedule
        told = schedule.problem
        due = next_time(schedule.cron, schedule.timezone, time.time())
        # Moved on first, so that a crash cannot start it twice.
        schedule = replace(schedule, next_at=due, problem=None)
        self._shelf.store(replace(entry, schedule=schedule))
        try:
            for record in self.engine.service(Runs).book.records(["running", "waiting"]):
                if (record.workflow_id, record.trigger) == (entry.id, "schedule"):
                    raise Refusal(f"Its last run, {record.id}, had not ended.")
            await self._workflows.start(api.StartRun(entry.id, inputs=schedule.inputs), "schedule")
        except (Refusal, OSError) as problem:
            if (now := self._shelf.saved.get(entry.id)) and now.schedule == schedule:
                self._shelf.store(replace(now, schedule=replace(schedule, problem=str(problem))))
            if str(problem) != told:
                body, query = f"Its schedule started no run. {problem}", "screen=workflows"
                notice = Notice(kind="problem", title=entry.name, body=body, query=query)
                self.engine.service(Notifications).announce(notice)
