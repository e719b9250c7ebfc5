"""The one place that runs git, always off the event loop."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ..errors import Refusal, invalid
from ..host.environment import user_environment
from ..host.sandbox import git_prefix

# Without git on PATH, the import would end in a traceback instead of a remedy.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
from git import Git, GitCommandNotFound

TIMEOUT_SECONDS = 600
_GRACE_SECONDS = 2
_PARENT = "IWF_GIT_PARENT"
# Hooks can be slow, and must not starve the loop's own small pool.
_threads = ThreadPoolExecutor(32, thread_name_prefix="git")


class Reply(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")

    @property
    def names(self) -> list[str]:
        """The output of a command run with -z, readable whatever its bytes."""
        return self.stdout.decode(errors="backslashreplace").split("\0")[:-1]

    @property
    def paths(self) -> list[str]:
        """The same, as names that can be opened."""
        return os.fsdecode(self.stdout).split("\0")[:-1]

    @property
    def complaint(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace").strip()[-4000:]


async def attempt(
    folder: Path,
    *args: str | Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes | Path = b"",
    seconds: float = TIMEOUT_SECONDS,
) -> Reply:
    """Run git and return whatever it said. Decide by the status: its words may be translated."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_threads, _execute, folder, args, env or {}, stdin, seconds)


async def run(
    folder: Path, *args: str | Path, env: Mapping[str, str] | None = None, stdin: bytes | Path = b""
) -> Reply:
    """Run git, and refuse with its own words if it fails."""
    reply = await attempt(folder, *args, env=env, stdin=stdin)
    if not reply.ok:
        cause = f"git {_verb(args)} failed in {folder}:\n{reply.complaint}"
        raise Refusal(cause, "Mend that, then try again.")
    return reply


def _verb(args: tuple[str | Path, ...]) -> str | Path:
    return _verb(args[2:]) if args[0] == "-c" else args[0]


def _execute(
    folder: Path,
    args: tuple[str | Path, ...],
    env: Mapping[str, str],
    stdin: bytes | Path,
    seconds: float,
) -> Reply:
    # GitPython adds to the server's environment, so what hooks must not see is set to nothing.
    user = user_environment()
    full_env = dict.fromkeys(["LC_ALL", "LANGUAGE", *(os.environ.keys() - user.keys())], "") | user
    full_env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", _PARENT: str(os.getpid())}
    try:
        # Its own session has no terminal, so a signer or a hook cannot wait on a hidden prompt.
        with stdin.open("rb") if isinstance(stdin, Path) else nullcontext() as file:
            handle = Git().execute(
                [*git_prefix(Path(folder), env), "git", "-C", str(folder), *map(str, args)],
                as_process=True,
                istream=file or subprocess.PIPE,
                env=full_env | dict(env),
                start_new_session=True,
            )
    except GitCommandNotFound:
        raise Refusal("git was not found on PATH.", "Install git 2.39 or newer.") from None
    except ValueError as error:
        raise invalid(f"That name cannot be given to git: {error}.", "Check it.") from None
    process = handle.proc
    assert process
    try:
        stdout, stderr = process.communicate(None if isinstance(stdin, Path) else stdin, seconds)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGTERM)  # git then removes its locks
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        raise Refusal(
            f"git {_verb(args)} did not finish within {seconds:g} seconds in {folder}.",
            "A hook, a signer or a remote may be stuck. Mend that, then try again.",
        ) from None
    return Reply(process.returncode, stdout, stderr)


def wait_for_orphans(server_pid: int) -> None:
    """Let the git commands of a killed server end before their work is looked at or repeated."""
    orphans = [
        process
        for process in psutil.process_iter(["environ", "name"])
        if (process.info["environ"] or {}).get(_PARENT) == str(server_pid)
        and process.info["name"] == "git"
        and "GIT_EXEC_PATH" not in process.info["environ"]  # not a daemon that git left behind
    ]
    psutil.wait_procs(orphans, TIMEOUT_SECONDS)
