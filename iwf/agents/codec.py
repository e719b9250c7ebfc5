"""The seam between one CLI's protocol and the rest of iwf."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..api.events import Event, Output, Question, TurnEnded, Usage
from ..api.runtime import Model
from ..api.task import Task


class Write(Struct):
    """Send these bytes to the agent."""

    data: bytes

    @classmethod
    def line(cls, message: Any) -> "Write":
        return cls(msgspec.json.encode(message) + b"\n")


class Taken(Struct):
    """The agent has read this message. Until then it is kept, and sent again after a failure."""

    id: str


class Woke(Struct):
    """A turn has begun, perhaps unprompted."""


class Session(Struct):
    """The CLI's id for resuming the conversation. None if it no longer has one."""

    id: str | None


class Spending(Struct):
    """One model call, from a CLI that sends `Usage` only when the turn ends.

    It lets a money limit trip in mid-turn. The next `Usage` includes all that came before it.
    """

    usage: Usage


class Offer(Struct):
    """The answer to a `Start` that is only `asking`."""

    models: list[Model]
    logged_in: bool = True


Outcome = Event | Write | Taken | Woke | Session | Spending | Offer


class Image(Struct):
    media_type: str
    base64: str


class McpServer(Struct):
    """A tool server on standard input and output, for the agent to start."""

    name: str
    command: str
    args: list[str] = []
    env: dict[str, str] = {}
    """All that it needs, since some CLIs pass on little of their own. Kept off command lines."""

    def settings(self) -> dict[str, Any]:
        return {"command": self.command, "args": self.args, "env": self.env}


class Start(Struct):
    """What a runtime builds its command line and its handshake from."""

    task: Task
    program: str
    prompt: str
    stdin_path: Path
    instructions: str = ""
    """Standing instructions besides the project's AGENTS.md, such as a role."""
    arguments: list[str] = []
    """The user's own, which go after iwf's."""
    mcp_servers: list[McpServer] = []
    folder: str | None = None
    """Where the agent runs, if not at the top of the worktree."""
    env: dict[str, str] = {}
    """The environment that the agent will get, before the runtime's additions."""
    readable: list[str] = []
    """Folders outside the worktree that it may read unasked, such as its attachments'."""
    reserved: list[str] = []
    """A command with one of these lines in it needs a person's permission, at every level."""
    sandboxed: bool = False
    asking: bool = False
    """No task is to be done: the CLI is only asked for its models and its login."""

    @property
    def never_asks(self) -> bool:
        """The CLI need not even ask iwf."""
        return self.task.permissions == "auto" and not self.reserved

    @property
    def cwd(self) -> str:
        return self.folder or str(Path(self.task.worktree or "", self.task.work_dir or ""))


class Codec(Struct):
    """Translates for one process, without I/O.

    Its fields are all its state. They are stored with the offset of the output read so far, and
    a later server carries on from both. This base suits a program that only prints.
    """

    @property
    def in_background(self) -> bool:
        """Whether a command or a helper still runs, which stopping the idle agent would end."""
        return False

    def begin(self, start: Start) -> Iterable[Outcome]:
        """The handshake, once for each process."""
        return ()

    def send(self, message_id: str, text: str, images: Sequence[Image] = ()) -> Iterable[Outcome]:
        """A message joins the running turn if the runtime can `steer`, and else waits."""
        return (Taken(message_id),)

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        """For a permission, `text` is `allow`, or `deny: ` and a reason."""
        return ()

    def interrupt(self) -> Iterable[Outcome]:
        """Ask the agent to end its turn. If nothing is written, it is stopped by a signal."""
        return ()

    def decode(self, line: bytes) -> Iterable[Outcome]:
        return (Output(line.decode(errors="replace")),)

    def exited(self, status: int) -> TurnEnded | None:
        """How an exit in mid-turn ends that turn. None for a failure."""
        return None


class Invocation(Struct):
    argv: list[str]
    env: dict[str, str] = {}
    stdin: bytes | None = None
    """All of its input, for a program that takes no messages."""


Capability = Literal[
    "messages",  # it takes more of them after the prompt, during a turn too
    "steer",  # a message can join the running turn
    "images",
    "questions",
    "permissions",
    "resume",
    "model",
    "effort",
    "tokens",
    "cost",  # as the CLI reports it, so not an estimate
    "context",
    "mcp",
    "profile",  # one of Gentle AI's
    "command",  # the user gives its command line
]


@dataclass(frozen=True)
class Runtime:
    name: str
    label: str
    codec: type[Codec]
    invocation: Callable[[Start], Invocation]
    program: str
    install: str = ""
    """How to get the program."""
    other_names: tuple[str, ...] = ()
    """What else the program may be called."""
    can: frozenset[Capability] = frozenset()
    efforts: list[str] = field(default_factory=list)
    login: str = ""
    """How to log in."""
    own_paths: Callable[[Mapping[str, str]], list[Path]] = lambda _: []
    """Given its environment, where it keeps its settings, login and conversations.

    They may not exist yet. One whose name ends in `.json` is a file, the others are folders.
    """
    provider_keys: tuple[str, ...] = ()
    """Variables that make it bill an API account, perhaps instead of a subscription."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """For each permission level that it cannot keep in full, what to say before the start."""


def can(names: str) -> frozenset[Capability]:
    return msgspec.convert(names.split(), frozenset[Capability])


def home_path(env: Mapping[str, str], default: str, variable: str = "") -> Path:
    """The folder that a variable names, or else one in the agent's home."""
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), default))
