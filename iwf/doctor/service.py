"""Each agent CLI's health and models, remembered so that a form need not wait for them."""

import asyncio
import time

from ..agents.runtimes import runtime_named
from ..api.runtime import CheckRuntime, Health, ListModels, Model
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from .probe import Report, probe

FRESH_SECONDS = 3600


class Doctor(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._reports: dict[str, tuple[float, asyncio.Task[Report]]] = {}

    def close(self) -> None:
        for _, probing in self._reports.values():
            probing.cancel()

    @handles(CheckRuntime)
    async def check(self, request: CheckRuntime) -> Health:
        if not runtime_named(request.runtime).install:
            raise invalid(f"{request.runtime} has no CLI of its own.", "Name one such as codex.")
        return (await self._report(request.runtime, request.refresh)).health

    @handles(ListModels)
    async def list_models(self, request: ListModels) -> list[Model]:
        if not runtime_named(request.runtime).install:
            return []
        report = await self._report(request.runtime, request.refresh)
        if (health := report.health).problem and not report.models:
            raise Refusal(f"{health.label} lists no models. {health.problem}", health.remedy or "")
        return report.models

    async def _report(self, name: str, refresh: bool) -> Report:
        began, probing = self._reports.get(name, (0, None))
        if probing is None or (probing.done() and (refresh or _is_stale(began, probing))):
            probing = asyncio.create_task(probe(runtime_named(name), self.engine.settings))
            self._reports[name] = (time.monotonic(), probing)
        return await asyncio.shield(probing)


def _is_stale(began: float, probing: "asyncio.Task[Report]") -> bool:
    """A problem is never remembered, since the user may just have mended it."""
    failed = probing.cancelled() or probing.exception() or probing.result().health.problem
    return bool(failed) or time.monotonic() - began > FRESH_SECONDS
