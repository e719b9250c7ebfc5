"""Operations between a person and a task's agent."""

from typing import Annotated, Literal

from msgspec import Struct

from .attachments import Attach
from .events import Event
from .operation import Operation, about, operation
from .task import Task, TaskId

Index = Annotated[int, about("An event's number.", ge=0)]


@operation("task.send", "POST /tasks/{id}/send")
class SendMessage(Operation[Task]):
    """Send the agent a message, mid-turn or after it. A task in review reopens."""

    id: TaskId
    text: Annotated[str, about("The message.", reads="stdin")]
    follow_up: Annotated[bool, about("Hold it until the running turn has ended.")] = False
    attach: Attach = []


@operation("task.answer", "POST /tasks/{id}/answer")
class AnswerQuestion(Operation[Task]):
    """Answer the open question. For a permission: allow, deny, or 'deny: reason'."""

    id: TaskId
    text: Annotated[str, about("The answer.", reads="stdin")]
    question: Annotated[str | None, about("Refuse unless this is the open question's id.")] = None


@operation("task.abort", "POST /tasks/{id}/abort", progress="Stopping the turn")
class AbortTask(Operation[Task]):
    """Stop the current turn, or leave the queue. The work is kept."""

    id: TaskId


@operation("task.resume", "POST /tasks/{id}/resume")
class ResumeTask(Operation[Task]):
    """Have the agent go on after a failure, an interruption or a conflict."""

    id: TaskId


class Log(Struct):
    """Events `start` to `start + len(events)` of the `total` so far."""

    events: list[Event]
    start: int
    total: int
    active: Annotated[bool, about("More may come without anybody acting.")]


@operation("task.log", "GET /tasks/{id}/log", for_agents=True, command=False)
class ReadLog(Operation[Log]):
    """Read a page of a task's transcript; by default the last."""

    id: TaskId
    start: Annotated[Index | None, about("Read on from this event.")] = None
    end: Annotated[Index | None, about("Read back from before this event.")] = None
    limit: Annotated[int, about("At most this many events.", ge=1, le=10_000)] = 500
    wait: Annotated[float, about("Seconds to wait for an event at start.", ge=0, le=300)] = 0


class RuntimeInfo(Struct):
    name: str
    label: str
    can: Annotated[list[str], about("What it supports, such as messages or model.")]
    efforts: list[str]
    problem: Annotated[str | None, about("Why it cannot run here, with the remedy.")]


@operation("runtime.list", "GET /runtimes")
class ListRuntimes(Operation[list[RuntimeInfo]]):
    """List the agent CLIs that iwf can drive."""


class QueuedMessage(Struct):
    id: str
    text: str
    attachments: list[str]
    follow_up: Annotated[bool, about("It waits for a turn to end well.")]
    sent: Annotated[bool, about("The agent's CLI has it, so it cannot be withdrawn.")]


@operation("task.queue", "GET /tasks/{id}/queue")
class ListQueue(Operation[list[QueuedMessage]]):
    """List the messages that the agent has not read yet, oldest first."""

    id: TaskId


@operation("task.withdraw", "DELETE /tasks/{id}/queue/{message}")
class WithdrawMessage(Operation[QueuedMessage]):
    """Take back a message that has not been sent."""

    id: TaskId
    message: Annotated[str, about("The message's id.", min_length=1)]


class RawLog(Struct):
    """A page from byte `start` of the `total` so far."""

    text: str
    start: int
    total: int


@operation("task.raw", "GET /tasks/{id}/raw", command=False)
class ReadRawLog(Operation[RawLog]):
    """Read what the task's newest process printed, undecoded; by default the end."""

    id: TaskId
    start: Annotated[Index | None, about("Read on from this byte.")] = None
    limit: Annotated[int, about("At most this many bytes.", ge=1, le=4_000_000)] = 200_000
    stream: Literal["stdout", "stderr"] = "stdout"
