"""The seam between one CLI's protocol and the rest of iwf."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..api.events import Event, Output, Question, TurnEnded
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


Outcome = Event | Write | Taken | Woke | Session


class Codec(Struct):
    """Translates for one process, without I/O.

    Its fields are all its state. They are stored with the offset of the output read so far, and
    a later server carries on from both. This base suits a program that only prints.
    """

    def begin(self, task: Task) -> Iterable[Outcome]:
        """The handshake, once for each process."""
        return ()

    def send(self, message_id: str, text: str) -> Iterable[Outcome]:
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


class Start(Struct):
    """What a runtime builds its command line from."""

    task: Task
    program: str
    prompt: str
    stdin_path: Path


Capability = Literal["messages", "questions", "permissions", "resume", "model", "effort", "cost"]


@dataclass(frozen=True)
class Runtime:
    name: str
    label: str
    codec: type[Codec]
    invocation: Callable[[Start], Invocation]
    program: str
    install: str = ""
    """How to get the program."""
    can: frozenset[Capability] = frozenset()
    efforts: list[str] = field(default_factory=list)
    login_check: list[str] = field(default_factory=list)
    """Arguments with which the program exits 0 only when it is logged in."""
    login: str = ""
    """How to log in."""
