"""A set-up or a check, in a twin."""

import asyncio

from ...api.task import Task
from ...git.worktree import Worktree
from ...host.local import Host
from ...host.shell import SHOWN_CHARACTERS
from ...worktrees import traces
from .. import protocol
from .blanking import blanked, own_keys
from .uplink import Uplink


async def run_line(
    call: str, job: protocol.Line, task: Task, worktree: Worktree, host: Host, uplink: Uplink
) -> protocol.Ended:
    said, stirred, keys = "", asyncio.Event(), own_keys()

    def shown(text: str) -> str:
        return blanked(text.encode(), keys).decode()

    def on_output(text: str) -> None:
        nonlocal said
        said += text[: max(SHOWN_CHARACTERS + 1 - len(said), 0)]
        stirred.set()

    async def pass_on() -> None:
        sent = 0
        while True:
            stirred.clear()
            lines = shown(said[: said.rfind("\n") + 1])  # the rest may end in half of a key
            # In JSON, a character takes up to six bytes.
            if text := lines[sent : sent + uplink.chunk_bytes // 6]:
                await uplink.report(protocol.Said(call, sent, text))
                sent += len(text)
            else:
                await stirred.wait()

    if job.for_good is not None:
        await traces.begin(worktree, job.for_good)
    passing = asyncio.create_task(pass_on())
    try:
        env = {"IWF_REPOSITORY": str(worktree.repository.path)}
        ran = await host.run_line(task, job.line, str(worktree.path), env, job.seconds, on_output)
    finally:
        passing.cancel()
        made, _ = await traces.end(worktree)
    names = [name.encode(errors="replace").decode() for name in made[:1000]]
    return protocol.Ended(ran.status, shown(said), shown(ran.output), names)
