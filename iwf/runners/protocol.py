"""What the server and a runner say to each other, as JSON.

Orders and reports go through JetStream, which may deliver one twice or late: each is safe to
repeat, in any order. What is large or secret goes over HTTP, and is never stored in the engine.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from .. import __version__
from ..agents.codec import Start
from ..api.agent_choice import Limits
from .choice import WORD

VERSION = f"{__version__}+3"
"""Both sides must agree on it, since each builds on the other's codecs."""
VERSION_HEADER = "X-Iwf-Version"
MACHINE_HEADER = "X-Iwf-Machine"
SERVER_HEADER = "X-Iwf-Server"
MAX_PACK_BYTES = 500_000_000
"""From a runner. A bundle to a runner may have any size."""
MAX_OUTPUT_BYTES = 1_000_000_000
"""What one launch on a runner may print."""

Word = Annotated[str, Meta(pattern=rf"\A{WORD}\Z")]
Hash = Annotated[str, Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})\Z")]
Count = Annotated[int, Meta(ge=0, lt=2**62)]
Text = Annotated[str, Meta(max_length=4000)]
Stream = Literal["stdout", "stderr", "output"]
STREAMS: tuple[Stream, ...] = ("stdout", "stderr", "output")
Value = TypeVar("Value")


class Message(Struct, tag=True):
    pass


class Files(Struct, frozen=True):
    """A worktree's state: HEAD and what is being merged into it, and the files as they are."""

    heads: Annotated[tuple[Hash, ...], Meta(min_length=1, max_length=16)]
    tree: Hash


# The heartbeat, by which each side also mends what the other has missed.


class Status(Struct, kw_only=True):
    host: Text
    runtimes: Annotated[list[Word], Meta(max_length=100)]
    labels: Annotated[list[Word], Meta(max_length=100)]
    slots: Annotated[int, Meta(ge=1, le=10_000)]
    sandbox: bool
    cpus: Count
    load: float
    free_bytes: Count
    clock: float
    problem: Text | None = None
    inputs: dict[str, Count] = {}
    """How many pieces of input each launch has got."""


class Progress(Struct):
    sizes: dict[Stream, int]
    """How much of a launch's output the server has."""
    full: bool
    """It takes no more."""
    begun: bool
    limits: Limits


class Welcome(Struct):
    """All that the server wants of the runner now. What is not listed is over."""

    server: str
    """Tells this server from another that may come to listen at its address."""
    inbox: str
    reports: str
    beat_seconds: float
    twins: list[str]
    launches: dict[str, Progress]
    calls: list[str]
    problems: list[str]


# Orders, from the server.


class Call(Message):
    """There is a job to claim. A task's jobs are claimed and done one at a time."""

    id: Word
    task: Word


class Input(Message):
    launch: Word
    number: int
    data: bytes | None
    """None if it is large, and has to be fetched."""
    attachments: list[str]


class Stop(Message):
    launch: Word


class Nudge(Message):
    """Send a heartbeat now."""


Order = Call | Input | Stop | Nudge

# Reports, from a runner. A message is a list of them.


class Output(Message):
    launch: Word
    stream: Stream
    offset: Count
    data: bytes


class Exit(Message):
    launch: Word
    status: Annotated[int, Meta(ge=-1, le=255)]
    sizes: dict[Stream, Count]
    limit: Text | None = None
    """The limit that it was stopped at."""
    lacked_room: bool = False


class Said(Message):
    """What a line has printed so far. The offset counts characters."""

    call: Word
    offset: Count
    text: str


class Changed(Message):
    task: Word


Report = Output | Exit | Said | Changed

# Jobs, and their results.


class Twin(Struct):
    """A task's worktree on a runner."""

    task: Word
    key: Word
    """New each time that the task comes to a runner."""
    repository: str
    branch: str
    sandbox: bool


class Copied(Struct):
    name: bytes
    content: bytes
    mode: int


class Sync(Message):
    twin: Twin
    base: Files | None
    """What both sides last agreed on. Without it, the server's files are taken as they are."""
    files: Files
    base_branch: str
    base_tip: Hash
    mentioned: list[Hash]
    """Other commits that the agent is told to look at."""
    refs: dict[str, Hash]
    """The names by which it is told of some of those."""
    shallow: list[Hash]
    """Where the history of a shallow clone ends."""
    user: str
    copied: list[Copied]


class Synced(Struct):
    files: Files
    fresh: bool
    """The twin is new, and so is not set up."""
    busy: bool
    worktree: Text
    attachments: Text
    placed: Annotated[list[bytes], Meta(max_length=100_000)]


class Spawn(Message):
    launch: Word
    start: Start
    values: dict[str, str]
    without: list[str]
    limits: Limits
    attachments: list[str]
    python: str
    """The server's, for which the runner puts its own."""


class Line(Message):
    line: str
    seconds: float
    for_good: bool | None
    """As for `traces.begin`. None if what it makes is work."""


class Ended(Struct):
    status: int | None
    beginning: str
    tail: Annotated[str, Meta(max_length=100_000)]
    made: list[str]


class HasCommands(Message):
    launch: Word


Job = Sync | Spawn | Line | HasCommands


class Result(Struct):
    value: Raw = Raw(b"null")
    refusal: tuple[Annotated[str, Meta(max_length=20_000)], Text] | None = None


def encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)


def decode(data: bytes | Raw, kind: type[Value] | Any) -> Value:
    """Raises a ValueError for whatever is not a `kind`."""
    try:
        value: Value = msgspec.json.decode(data, type=kind, dec_hook=lambda _, text: Path(text))
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return value


def read_records(folder: Path, kind: type[Value]) -> dict[str, Value]:
    """By their files' names. One that a power cut has left empty counts as never written."""
    files = ((file.stem, file.read_bytes()) for file in folder.glob("*.json"))
    return {name: decode(data, kind) for name, data in files if data.strip(b"\0")}
