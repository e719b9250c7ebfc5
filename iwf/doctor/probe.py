"""Running an agent CLI just long enough to learn its version, its login and its models."""

import asyncio
import os
import re
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct

from ..agents.codec import Offer, Outcome, Runtime, Start, Write
from ..agents.lines import MAX_LINE_BYTES
from ..agents.runtimes import find_program
from ..api.events import TurnEnded
from ..api.runtime import Health, Model
from ..api.task import Task
from ..errors import Refusal
from ..host.environment import user_environment
from ..settings import Settings

PATIENCE_SECONDS = 90


class Report(Struct):
    health: Health
    models: list[Model] = []


async def probe(runtime: Runtime, settings: Settings) -> Report:
    """No model is called, so it costs nothing."""
    env = user_environment()
    keys = [name for name in runtime.provider_keys if env.get(name)]
    health = Health(runtime.name, runtime.label, "broken", provider_keys=keys)
    try:
        health.path = find_program(runtime, settings)
    except Refusal as refusal:
        health.state, health.problem, health.remedy = "missing", refusal.cause, refusal.remedy
        return Report(health)
    try:
        with TemporaryDirectory(prefix="iwf-probe-", ignore_cleanup_errors=True) as folder:
            task = Task(id="probe", title="", workspace="", base="", worktree=folder)
            start = Start(task, health.path, "", Path(os.devnull), env=env, asking=True)
            call = runtime.invocation(start)
            async with asyncio.timeout(PATIENCE_SECONDS):
                health.version = await _version(health.path, folder, env | call.env)
                async with _running(call.argv, folder, env | call.env) as process:
                    offer = await _converse(process, runtime, start)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        silent = f"It did not answer within {PATIENCE_SECONDS} seconds."
        health.problem = silent if isinstance(error, TimeoutError) else str(error)
        health.remedy = f"Run it in a terminal to see why, or get the latest. {runtime.install}"
        return Report(health)
    health.state = "ready" if offer.logged_in else "logged_out"
    if not offer.logged_in:
        health.problem, health.remedy = "It is not logged in.", runtime.login
    return Report(health, offer.models)


async def _version(program: str, folder: str, env: dict[str, str]) -> str | None:
    async with _running([program, "--version"], folder, env) as process:
        printed, complaint = await process.communicate(b"")
    if process.returncode:
        raise ValueError(_exit(process, complaint))
    number = re.search(rb"\d+\.\d+[\w.+-]*", printed or complaint)
    return number[0].decode() if number else None


async def _converse(process: Process, runtime: Runtime, start: Start) -> Offer:
    assert process.stdin and process.stdout and process.stderr
    complaint = asyncio.ensure_future(process.stderr.read())
    codec = runtime.codec()
    outcomes: Iterable[Outcome] = codec.begin(start)
    try:
        while True:
            for outcome in outcomes:
                match outcome:
                    case Write(data):
                        process.stdin.write(data)
                    case Offer():  # its fields are as the CLI gave them
                        return msgspec.convert(msgspec.to_builtins(outcome), Offer)
                    case TurnEnded():
                        raise ValueError(outcome.error)
            if not (line := await process.stdout.readline()):
                await process.wait()
                raise ValueError(_exit(process, await complaint))
            outcomes = codec.decode(line)
    finally:
        complaint.cancel()


def _exit(process: Process, complaint: bytes) -> str:
    lines = complaint.decode(errors="replace").strip().splitlines()
    telling = next((line for line in lines if re.match(r"\w*Error\b", line)), "".join(lines[-1:]))
    return f"It exited with code {process.returncode}. {telling[:300]}".strip()


@asynccontextmanager
async def _running(argv: list[str], folder: str, env: dict[str, str]) -> AsyncIterator[Process]:
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=folder,
        env=env,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=MAX_LINE_BYTES,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        # Some are launchers with the real agent as a child, so the whole group has to go.
        for signum in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, TimeoutError):
                os.killpg(process.pid, signum)
                await asyncio.wait_for(process.wait(), 3)
