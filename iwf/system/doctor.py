"""Checks of this machine, each with a remedy. They need no running server."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..agents.runtimes import RUNTIMES
from ..agents.runtimes.programs import setting_for
from ..api.runtime import Health
from ..client.server import running_server
from ..doctor.probe import probe
from ..errors import Refusal
from ..git import command as git
from ..settings import Settings
from ..web.sockets import listen

MIN_GIT = (2, 39)
LOW_DISK_BYTES = 1_000_000_000


class Finding(Struct):
    name: str
    status: Literal["ok", "absent", "warning", "problem"]
    detail: str
    remedy: str = ""


def examine(settings: Settings) -> Iterator[Finding]:
    yield from asyncio.run(_git())
    yield _folder(settings.home)
    yield _port(settings)
    yield from asyncio.run(_runtimes(settings))


async def _git() -> list[Finding]:
    try:
        version = (await git.run(Path("/"), "--version")).text
    except Refusal as refusal:
        return [Finding("git", "problem", refusal.cause, refusal.remedy)]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < MIN_GIT:
        return [Finding("git", "problem", version, "Install git 2.39 or newer.")]
    author = await git.attempt(Path("/"), "var", "GIT_AUTHOR_IDENT")
    identity = Finding("git author", "ok", author.text.rsplit(" ", 2)[0])
    if not author.ok:
        remedy = "Set user.name and user.email with git config --global."
        identity = Finding("git author", "warning", "No name is set for commits.", remedy)
    return [Finding("git", "ok", version), identity]


def _folder(home: Path) -> Finding:
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        remedy = "Mend that, or set IWF_HOME."
        return Finding("data folder", "problem", f"{nearest} is not a writable folder.", remedy)
    free = shutil.disk_usage(nearest).free
    detail = f"{home}, {free / 1e9:.1f} GB free"
    if free < LOW_DISK_BYTES:
        return Finding("data folder", "warning", detail, "Free some space for worktrees.")
    return Finding("data folder", "ok", detail)


def _port(settings: Settings) -> Finding:
    if server := running_server(settings):
        return Finding("port", "ok", f"iwf runs at {server.url}")
    try:
        sockets = listen(settings.host, settings.port)
    except Refusal as refusal:
        return Finding("port", "problem", refusal.cause, refusal.remedy)
    port = sockets[0].getsockname()[1]
    for socket in sockets:
        socket.close()
    return Finding("port", "ok", f"{port} is free")


async def _runtimes(settings: Settings) -> list[Finding]:
    probes = (probe(runtime, settings) for runtime in RUNTIMES.values() if runtime.install)
    found = [_finding(report.health, settings) for report in await asyncio.gather(*probes)]
    if all(finding.status != "ok" for finding in found):
        remedy = "Install one and log in, or try iwf demo."
        found.append(Finding("agents", "warning", "No agent CLI is ready.", remedy))
    return found


def _finding(health: Health, settings: Settings) -> Finding:
    if health.state == "missing":
        # Nobody has them all, so one that was not asked for takes a short line.
        runtime = RUNTIMES[health.runtime]
        if not settings.get(setting := setting_for(runtime)):
            return Finding(runtime.name, "absent", f"{runtime.install} Or set IWF_{setting}.")
        return Finding(health.runtime, "absent", health.problem or "", health.remedy or "")
    detail = ", ".join(filter(None, (health.path, health.version)))
    if health.problem:
        return Finding(
            health.runtime, "warning", f"{detail}. {health.problem}", health.remedy or ""
        )
    keys = "".join(f", given {name}" for name in health.provider_keys)
    return Finding(health.runtime, "ok", f"{detail}, logged in{keys}")
