"""What happens by the clock: the audit of open specs, health checks and auto-continue."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator

import httpx

from ..agents.alarms import Alarms
from ..api.limits import ShowLimits
from ..api.specs import Health, NextSpec
from ..api.task import State
from ..engine.service import Service
from ..errors import Refusal
from ..limits.money import dollars
from . import book
from .documents import iso, pretty
from .records import SpecRecord
from .showing import standing
from .specs import Specs
from .steering import Steering
from .teams import Teams

AUDIT_SECONDS = 60
_SILENT_SECONDS = 30 * 60
_STALE_SECONDS = 4 * 3600
_LONGEST_QUEUE = 5
_HEALTH_PAUSES = (0, 2, 4)
"""A new version may take a moment to come up."""
log = logging.getLogger(__name__)


class Watch(Service):
    def open(self) -> None:
        self._specs, self._teams = self.engine.service(Specs), self.engine.service(Teams)
        self._period = self.engine.settings.seconds("AUDIT_SECONDS", AUDIT_SECONDS)
        self._audits = Alarms(self.audit)
        self._continuations = Alarms(self._continue_soon)
        self._audited: set[str] = set()
        self._checking: set[str] = set()
        self._specs.on_stored.append(self._attend)
        with self.engine.database.transaction() as session:
            specs = book.open_specs(session)
        for spec in specs:
            self._attend(spec)
        for workspace in self._teams.enrolled():
            self.time_continuation(workspace.name)

    def close(self) -> None:
        self._audits.close()
        self._continuations.close()

    def time_continuation(self, workspace: str) -> None:
        self._continuations.set(workspace, self._teams.of(workspace).continues_at)

    def audit(self, workspace: str) -> None:
        """Once a minute, but only while the team has an open spec."""
        with self.engine.database.transaction() as session:
            specs = [spec for spec in book.open_specs(session, workspace) if spec.current]
        self._audits.set(workspace, time.time() + self._period if specs else None)
        (self._audited.add if specs else self._audited.discard)(workspace)
        turns = [self.ledger[spec.turns[-1].task] for spec in specs]
        queues = Counter(task.step for task in turns if task.state is State.QUEUED)
        # A long queue is shown on each of its specs, but is news only once.
        long_queues = set(map(_long_queue, queues))
        told = long_queues.intersection(text for spec in specs for text in spec.warnings)
        for spec in specs:
            if (warnings := list(self._warnings(spec, queues))) != spec.warnings:
                with self._specs.steering(spec.key) as flow:
                    flow.spec.warnings = warnings
                    if news := [text for text in warnings if text not in (*spec.warnings, *told)]:
                        flow.tell("finished", " ".join(news))
                        told |= long_queues.intersection(news)
                spec.warnings = warnings
        self._write_heartbeat(workspace, specs)

    def _warnings(self, spec: SpecRecord, queues: Counter[str | None]) -> Iterator[str]:
        now, task = time.time(), self.ledger[spec.turns[-1].task]
        if task.state is State.RUNNING and now - (task.silent_since or now) > _SILENT_SECONDS:
            yield f"The {task.step} has been silent for over 30 minutes."
        if standing(self.ledger.plan, spec)[1] and now - task.changed_at > _STALE_SECONDS:
            yield "It is stale: it has waited for you for over 4 hours."
        if task.state is State.QUEUED and queues[task.step] > _LONGEST_QUEUE:
            yield _long_queue(task.step)

    def _write_heartbeat(self, workspace: str, specs: list[SpecRecord]) -> None:
        beat = {
            "timestamp": iso(time.time()),
            "active_specs": [spec.label for spec in specs],
            "warnings": {spec.label: spec.warnings for spec in specs if spec.warnings},
        }
        try:
            if self._teams.has_team(workspace):
                self._teams.write(
                    self._teams.workspace(workspace), ".audit/heartbeat.json", pretty(beat)
                )
        except (Refusal, OSError) as problem:
            log.warning("The heartbeat of %s is not written: %s", workspace, problem)

    def _attend(self, spec: SpecRecord) -> None:
        if spec.phase != "open":
            self.time_continuation(spec.workspace)
        elif spec.workspace not in self._audited:
            self._audited.add(spec.workspace)
            self._audits.set(spec.workspace, time.time() + 1)
        if spec.health_due and spec.key not in self._checking:
            self._checking.add(spec.key)
            self.engine.spawn(self._check_health(spec))

    async def _check_health(self, spec: SpecRecord) -> None:
        try:
            async with httpx.AsyncClient(timeout=10, follow_redirects=True) as client:
                urls = self._teams.of(spec.workspace).health_urls
                results = await asyncio.gather(*(_health(client, url) for url in urls))
            with self._specs.steering(spec.key) as flow:
                flow.spec.health, flow.spec.health_due = list(results), False
                if bad := [f"{each.url} {each.problem}." for each in results if each.problem]:
                    flow.tell("problem", f"Unhealthy after its deploy: {' '.join(bad)}")
        except Refusal as refusal:  # it stays due, for the spec's next move or the next server
            log.warning("The health of %s is not recorded: %s", spec.id, refusal)
        finally:
            self._checking.discard(spec.key)

    def _continue_soon(self, workspace: str) -> None:
        self.engine.spawn(self._continue(workspace))

    async def _continue(self, name: str) -> None:
        """A crash in between repeats this, and then finds the new spec active."""
        team = self._teams.of(name)
        if team.paused or not team.continues_at or not self._teams.has_team(name):
            return
        try:
            if team.auto_continue and not self._teams.active_specs(name):
                await self._take_next(name)
        except Refusal as refusal:
            self._teams.announce("finished", "Auto-continue has stopped", str(refusal), team=name)
        self._teams.update(name, continues_at=None)

    async def _take_next(self, name: str) -> None:
        limits, workspace = await self.engine.call(ShowLimits()), self._teams.workspace(name)
        if limits.daily_budget and limits.spent_today >= limits.daily_budget:
            raise Refusal(f"The daily budget of {dollars(limits.daily_budget)} is spent.")
        if not self.engine.service(Steering).backlog(workspace, self._teams.charter(workspace)):
            raise Refusal("Every spec file has been taken.")
        with self.engine.database.transaction() as session:
            (latest,) = book.specs(session, name, 1)
        await self.engine.call(NextSpec(name, base=latest.base))


def _long_queue(role: str | None) -> str:
    return f"More than {_LONGEST_QUEUE} specs wait for the {role}."


async def _health(client: httpx.AsyncClient, url: str) -> Health:
    problem = None
    for pause in _HEALTH_PAUSES:
        await asyncio.sleep(pause)
        try:
            async with client.stream("GET", url) as reply:
                problem = None if reply.status_code == 200 else f"answered {reply.status_code}"
        except httpx.HTTPError as error:
            problem = f"could not be reached ({type(error).__name__})"
        if not problem:
            break
    return Health(url, problem)
