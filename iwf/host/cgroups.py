"""Capping CPU and memory with a control group, where systemd grants the user one."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from ..api.agent_choice import Limits
from ..settings import Settings

# systemd accepts a limit even where it was not given the controller, so read them back.
_READ_BACK = 'cd "/sys/fs/cgroup$(sed -n "s/^0:://p" /proc/self/cgroup)" && cat memory.max cpu.max'
_TRIAL = Limits(max_memory=256, max_cpu=0.5)


class Cgroups:
    def __init__(self, settings: Settings) -> None:
        booted = Path("/run/systemd/system").is_dir()
        self._program = settings.get("SYSTEMD_RUN_BIN") or (booted and shutil.which("systemd-run"))
        self._trial: asyncio.Future[bool] | None = None

    async def granted(self) -> bool:
        self._trial = self._trial or asyncio.ensure_future(asyncio.to_thread(self._try))
        return await asyncio.shield(self._trial)

    async def prefix(self, limits: Limits) -> list[str]:
        """What goes before a command. Nothing where a watcher has to do instead."""
        wanted = limits.max_memory or limits.max_cpu
        return self._command(limits) if wanted and await self.granted() else []

    def _command(self, limits: Limits) -> list[str]:
        scope = ["--scope", "--quiet", "--collect", "--expand-environment=no"]
        properties = []
        if limits.max_memory:
            memory = f"MemoryMax={int(limits.max_memory * 1e6)}"
            properties += [memory, "MemorySwapMax=0", "OOMPolicy=kill"]
        if limits.max_cpu:
            properties.append(f"CPUQuota={max(round(limits.max_cpu * 100), 1)}%")
        user = ["--user"] if os.getuid() else []
        return [str(self._program), *user, *scope, *(f"--property={p}" for p in properties), "--"]

    def _try(self) -> bool:
        if not self._program:
            return False
        argv = [*self._command(_TRIAL), "/bin/sh", "-c", _READ_BACK]
        try:
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return False
        return done.returncode == 0 and b"max" not in done.stdout
