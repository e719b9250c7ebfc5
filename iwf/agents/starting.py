"""From a task and its saved agent to the command that runs. The form's preview uses the same."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from ..api.agent_choice import Limits
from ..api.events import Notice
from ..api.saved_agents import HIDDEN, AgentSetup
from ..api.task import Task
from ..errors import Refusal
from ..host.environment import user_environment
from ..host.local import Host
from ..host.process import Process
from ..instructions.library import Library
from ..settings import Settings
from ..vault.reference import is_reference
from .codec import Invocation, Runtime, Start, Write
from .masking import Mask, looks_secret
from .runtimes import find_program, runtime_named
from .runtimes.command import OUTPUT_FILE

_SHORTEST_PROVIDER_KEY = 8
_SETTING_IN_LINE = re.compile(r"""(?<![\w.-])([\w.-]+=|--[\w-]+ +)("[^"]*"|'[^']*'|[^\s'"]+)""")

Contributor = Callable[[Start], None]
"""Adds to what an agent is started with, such as a tool server."""


class Command(Struct):
    start: Start
    invocation: Invocation
    env: dict[str, str]
    """What is added to the user's environment."""


class Begun(Struct):
    """An agent that has been started, and has been sent nothing yet."""

    argv: list[str]
    capped: bool
    """A control group keeps its limits."""
    codec: Raw
    writes: list[bytes]
    notices: list[str]


RemoteSpawner = Callable[
    [Process, Start, dict[str, str], list[str], Limits], Awaitable[Begun | None]
]
"""Gives None if the task was stopped meanwhile."""


def plan_start(
    task: Task,
    setup: AgentSetup,
    values: Mapping[str, str],
    prompt: str,
    folder: Path,
    attachments: Path,
    settings: Settings,
    contributors: Sequence[Contributor] = (),
) -> Start:
    """`values` are its own variables, and `folder` is the launch's."""
    runtime = runtime_named(task.runtime)
    if "messages" in runtime.can:  # any of them may bring a file
        attachments.mkdir(mode=0o700, parents=True, exist_ok=True)
    library = Library(settings).read(task.agents_file) if task.agents_file else ""
    instructions = "\n\n".join(filter(None, (setup.role, library)))
    if instructions and "messages" not in runtime.can:  # its input is all that a command reads
        prompt, instructions = f"{instructions}\n\n{prompt}", ""
    within = task.work_dir or setup.folder
    start = Start(
        task,
        "" if task.runs_on else find_program(runtime, settings),  # a runner finds its own
        prompt,
        folder / "stdin",
        instructions=instructions,
        # The saved agent may have been given another CLI since this task was added.
        arguments=list(setup.args or ()) if setup.runtime == runtime.name else [],
        folder=str(Path(task.worktree or "", within)) if within else None,
        env=user_environment(setup.without or ()) | dict(values),
        readable=[str(attachments)],
        sandboxed=bool(task.sandbox),
    )
    for contribute in contributors:
        contribute(start)
    return start


def build_command(start: Start, values: Mapping[str, str]) -> Command:
    invocation = runtime_named(start.task.runtime).invocation(start)
    return Command(start, invocation, dict(values) | invocation.env)


def spawn(
    host: Host,
    process: Process,
    start: Start,
    values: Mapping[str, str],
    without: Collection[str],
    attachments: Path,
    limiter: list[str],
) -> Invocation:
    """Start the agent on the machine that this runs on, unless that was done before."""
    command, own = build_command(start, values), runtime_named(start.task.runtime).own_paths
    check_folder(start)
    call, readable, writable = command.invocation, [process.folder, attachments], [*own(start.env)]
    if start.task.sandbox and (output := call.env.get(OUTPUT_FILE)):
        process.folder.mkdir(parents=True, exist_ok=True)
        Path(output).touch()  # the rest of its folder is read-only there
        writable.append(Path(output))
    sandbox = host.agent_sandbox(start.task, writable, readable, start.program)
    process.spawn([*limiter, *sandbox, *call.argv], start.cwd, command.env, call.stdin, without)
    return call


def begin(start: Start, call: Invocation, capped: bool, setup: AgentSetup) -> Begun:
    """The codec's handshake, which may read the worktree, and so is made where the agent is."""
    runtime = runtime_named(start.task.runtime)
    codec = runtime.codec()
    outcomes = list(codec.begin(start))
    notices = [outcome.text for outcome in outcomes if isinstance(outcome, Notice)]
    if not start.task.conversation and (warning := billing_warning(runtime, setup)):
        notices.append(warning)
    writes = [outcome.data for outcome in outcomes if isinstance(outcome, Write)]
    return Begun(call.argv, capped, Raw(msgspec.json.encode(codec)), writes, notices)


def check_folder(start: Start) -> None:
    inside = Path(start.cwd).resolve().is_relative_to(Path(start.task.worktree or "").resolve())
    # Only a workflow's file can name such a folder, and the user has agreed to that.
    chosen = Path(start.task.work_dir or "").is_absolute()
    if not ((inside or chosen) and Path(start.cwd).is_dir()):
        raise Refusal(
            f"The agent's working folder, {start.cwd}, is not a folder in the worktree.",
            "Create it there or correct the setting, then resume the task.",
        )


def secret_names(setup: AgentSetup) -> list[str]:
    env = setup.env or {}
    return [name for name, value in env.items() if is_reference(value) or looks_secret(name, value)]


def provider_keys(runtime: Runtime, env: Mapping[str, str]) -> dict[str, str]:
    keys = {name: env.get(name, "") for name in runtime.provider_keys}
    return {name: value for name, value in keys.items() if len(value) >= _SHORTEST_PROVIDER_KEY}


def mask_for(runtime: Runtime, names: Sequence[str], env: Mapping[str, str]) -> Mask:
    return Mask(provider_keys(runtime, env) | {name: env.get(name, "") for name in names})


def billing_warning(runtime: Runtime, setup: AgentSetup) -> str | None:
    env = user_environment([*(setup.without or ()), *(setup.env or ())])
    if not (passed := [name for name in runtime.provider_keys if env.get(name)]):
        return None
    return (
        f"{runtime.label} gets {' and '.join(passed)} from iwf's environment, so it may bill that "
        "account instead of a subscription. A saved agent can leave it out."
    )


def masked_arguments(arguments: Sequence[str]) -> list[str]:
    """Without the values of options and settings that are named like secrets."""

    def in_line(match: re.Match[str]) -> str:
        secret = looks_secret(match[1].rstrip("= "), match[2]) and "$" not in match[2]
        return match[1] + HIDDEN if secret else match[0]

    def each() -> Iterator[str]:
        for before, word in pairwise(["", *arguments]):
            is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
            secret = is_value and looks_secret(before, word)
            yield HIDDEN if secret else _SETTING_IN_LINE.sub(in_line, word)

    return list(each())
