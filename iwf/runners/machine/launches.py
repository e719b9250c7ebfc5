"""The agents on a runner. They are started as the server starts its own, and outlive the runner."""

import asyncio
import os
import shutil
import sys
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from ...access.keys import AGENT_TOKEN, folder_mark
from ...agents import starting
from ...agents.codec import Start
from ...agents.runtimes import find_program, runtime_named
from ...agents.runtimes.dialogue import Dialogue
from ...api.agent_choice import Limits
from ...api.saved_agents import AgentSetup
from ...client.server import SERVER_URL
from ...errors import Refusal
from ...git import command as git
from ...host.environment import user_environment
from ...host.local import Host
from ...limits.meter import SAMPLE_SECONDS, Meter
from ...settings import Settings
from .. import protocol
from .options import Options
from .shipping import Shipment
from .twins import Twins
from .uplink import Uplink

_MOST_IGNORED = 1000
# With less, the supervisor may record neither its start nor its end, and the agent would seem lost.
_LEAST_ROOM_BYTES = 1_000_000


class Launches:
    def __init__(
        self, options: Options, settings: Settings, host: Host, twins: Twins, uplink: Uplink
    ) -> None:
        self._options, self._settings = options, settings
        self._host, self._twins, self._uplink = host, twins, uplink
        self._folder = settings.home / "launches"
        self._stopped: set[str] = set()
        self._metering: asyncio.Task[None] | None = None
        self.shipments: dict[str, Shipment] = {}

    def known(self) -> set[str]:
        return {*(folder.name for folder in self._folder.glob("*-*")), *self.shipments}

    def is_busy(self, task_id: str) -> bool:
        return any(one.task_id == task_id and not one.over for one in self.shipments.values())

    def keep(self, launch_id: str, progress: protocol.Progress) -> None:
        """Follow a launch that the server wants. One that has left no trace here is lost."""
        if shipment := self.shipments.get(launch_id):
            shipment.compare(progress)
        elif progress.begun or (self._folder / launch_id / "pid").exists():
            shipment = self._follow(launch_id, progress.sizes)
        if shipment:
            self._limit(shipment, progress.limits)

    async def drop(self, launch_id: str) -> None:
        """The server has closed it, or has given up on it."""
        shipment = self.shipments.get(launch_id)
        await (shipment or self._host.process(launch_id)).stop()
        if shipment := self.shipments.pop(launch_id, None):
            shipment.close()
        self._stopped.discard(launch_id)
        shutil.rmtree(self._folder / launch_id, ignore_errors=True)

    async def stop(self, launch_id: str) -> None:
        self._stopped.add(launch_id)
        await (self.shipments.get(launch_id) or self._follow(launch_id, {})).stop()

    async def feed(self, order: protocol.Input) -> None:
        if shipment := self.shipments.get(order.launch):
            await self._fetch_attachments(order.launch, order.attachments)
            path = f"/launches/{order.launch}/inputs/{order.number}"
            data = await self._uplink.insist("GET", path) if order.data is None else order.data
            shipment.feed(order.number, data)

    async def spawn(self, job: protocol.Spawn) -> starting.Begun:
        task = job.start.task
        runtime, process = runtime_named(task.runtime), self._host.process(job.launch)
        if "command" in runtime.can and not self._options.custom:
            raise Refusal("It was started with --no-custom, so it runs no commands.", "")
        is_new = not (process.folder / "pid").exists()
        if is_new and shutil.disk_usage(self._settings.home).free < _LEAST_ROOM_BYTES:
            raise Refusal("Its disk is full.", "Free some space there, then resume the task.")
        await self._fetch_attachments(job.launch, job.attachments)
        if task.sandbox:
            await self._host.protect_history(
                self._twins.worktree(self._twins.by_task[task.id]).repository
            )
        limiter = await self._host.cgroups.prefix(job.limits)
        if job.launch in self._stopped:
            raise Refusal("The agent was stopped before it started.", "", HTTPStatus.GONE)
        process.folder.mkdir(parents=True, exist_ok=True)
        values, attachments = self._identified(job.values), self._twins.attachments(task.id)
        start = self._localised(job, values, process.folder)
        call = starting.spawn(self._host, process, start, values, job.without, attachments, limiter)
        if limiter:
            (process.folder / "capped").touch()
        self._limit(self.shipments.get(job.launch) or self._follow(job.launch, {}), job.limits)
        setup = AgentSetup(without=[*job.without, *values])
        begun = starting.begin(start, call, bool(limiter), setup)
        codec = msgspec.json.decode(begun.codec, type=runtime.codec)
        if isinstance(codec, Dialogue):
            listing = ("ls-files", "-oiz", "--exclude-standard", "--directory")
            ignored = await git.attempt(Path(task.worktree or ""), *listing)
            codec.unmirrored = ignored.names[:_MOST_IGNORED]
            begun.codec = Raw(protocol.encode(codec))
        return begun

    def _localised(self, job: protocol.Spawn, values: dict[str, str], folder: Path) -> Start:
        start, root = job.start, self._options.root
        if root and not Path(start.cwd).resolve().is_relative_to(root):
            raise Refusal(
                f"The agent's working folder, {start.cwd}, is outside the runner's root, {root}.",
                "Name a folder within it, or start the runner with another --root.",
            )
        attachments = self._twins.attachments(start.task.id)
        attachments.mkdir(mode=0o700, parents=True, exist_ok=True)
        return replace(
            start,
            program=find_program(runtime_named(start.task.runtime), self._settings),
            stdin_path=folder / "stdin",
            env=user_environment(job.without) | values,
            readable=[str(attachments)],
            mcp_servers=[
                replace(
                    server,
                    command=sys.executable if server.command == job.python else server.command,
                    env=self._identified(server.env),
                )
                for server in start.mcp_servers
            ],
        )

    def _identified(self, env: Mapping[str, str]) -> dict[str, str]:
        """So that `iwf`, inside the agent, finds the server."""
        if AGENT_TOKEN not in env:
            return dict(env)
        home = self._settings.home
        return dict(env) | {
            "IWF_HOME": str(home),
            SERVER_URL: f"{self._options.server}/runners",
            AGENT_TOKEN: f"agent.{folder_mark(home)}.{env[AGENT_TOKEN]}",
        }

    async def _fetch_attachments(self, launch_id: str, names: list[str]) -> None:
        folder = self._twins.attachments(launch_id.partition("-")[0])
        for name in names:
            if not (folder / name).exists():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft = folder / f".{os.urandom(8).hex()}"
                path = f"/launches/{launch_id}/attachments/{quote(name, safe='')}"
                await self._uplink.insist("GET", path, into=draft)
                draft.replace(folder / name)

    def _follow(self, launch_id: str, sizes: dict[protocol.Stream, int]) -> Shipment:
        self.shipments[launch_id] = Shipment(self._host.process(launch_id), self._uplink, sizes)
        return self.shipments[launch_id]

    def _limit(self, shipment: Shipment, limits: Limits) -> None:
        capped = (shipment.process.folder / "capped").exists()
        shipment.limits = replace(limits, max_cpu=None) if capped else limits
        if self._watched() and (not self._metering or self._metering.done()):
            self._metering = asyncio.create_task(self._meter())

    def _watched(self) -> dict[str, tuple[str, Limits]]:
        return {
            one.id: (one.task_id, one.limits)
            for one in self.shipments.values()
            if not one.over and (one.limits.max_memory or one.limits.max_cpu)
        }

    async def _meter(self) -> None:
        meter = Meter(self._settings)
        while watched := self._watched():
            for launch_id, reason in await meter.over(watched):
                if shipment := self.shipments.get(launch_id):
                    await shipment.stop(reason)
            await asyncio.sleep(SAMPLE_SECONDS)
