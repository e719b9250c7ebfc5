"""What a transcript holds, the same for every agent CLI."""

from typing import Any, Literal

from msgspec import Struct


class Edit(Struct):
    """One change to a file. `old` and `new` are the passage concerned, or the whole file."""

    path: str
    old: str
    new: str


class Question(Struct):
    """Something an agent waits for. A permission is answered with `allow` or `deny`."""

    id: str
    text: str
    options: list[str] = []
    kind: Literal["question", "permission"] = "question"
    detail: str = ""
    multiple: bool = False
    edits: list[Edit] = []
    """What a permission would change."""


class BaseEvent(Struct, kw_only=True, omit_defaults=True):
    at: float = 0
    parent: str | None = None
    """The tool call that started the sub-agent which this came from."""


class Message(BaseEvent, tag="message"):
    """A prompt or follow-up, as it was sent to the agent."""

    text: str
    attachments: list[str] = []
    """The names of the files that came with it."""
    follow_up: bool = False
    """It was to wait for the end of the running turn."""


class Text(BaseEvent, tag="text"):
    """The agent's prose. With `continues`, it is more of the previous piece."""

    text: str
    continues: bool = False


class Thinking(BaseEvent, tag="thinking"):
    text: str
    continues: bool = False


ToolKind = Literal["read", "edit", "run", "search", "fetch", "agent", "ask", "other"]


class ToolCall(BaseEvent, tag="tool_call"):
    id: str
    name: str
    summary: str = ""
    input: dict[str, Any] = {}
    kind: ToolKind = "other"
    """What it does, whatever its CLI calls it."""
    edits: list[Edit] = []


class ToolResult(BaseEvent, tag="tool_result"):
    id: str
    text: str
    failed: bool = False


class Output(BaseEvent, tag="output"):
    """A line as the process printed it."""

    text: str
    stream: Literal["stdout", "stderr"] = "stdout"


class Asked(BaseEvent, tag="asked"):
    question: Question


class Answered(BaseEvent, tag="answered"):
    """A question is closed. Without `text`, it was withdrawn or its agent is gone."""

    id: str
    text: str | None = None


class Usage(BaseEvent, tag="usage"):
    """What was spent since the last such event."""

    cost_usd: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that was read from the provider's cache."""
    cache_write_tokens: int = 0
    """The part of `input_tokens` that was written to it."""
    model: str | None = None


class TurnEnded(BaseEvent, tag="turn_ended"):
    outcome: Literal["completed", "aborted", "failed", "rate_limited", "interrupted"]
    error: str | None = None
    resets_at: float | None = None
    """When a rate limit ends, in seconds since the epoch, if the CLI says."""
    at_limit: bool = False
    """It failed at one of the user's own limits."""


class Notice(BaseEvent, tag="notice"):
    """A remark from iwf or from the CLI, not from the model."""

    text: str


class Context(BaseEvent, tag="context"):
    """How many tokens of the model's window are in use. It replaces the previous one."""

    used: int
    size: int | None = None


class Todo(Struct):
    text: str
    status: Literal["pending", "in_progress", "completed"] = "pending"


class Todos(BaseEvent, tag="todos"):
    """The agent's whole to-do list. It replaces the previous one."""

    items: list[Todo]


class SlashCommand(Struct):
    name: str
    """Without the slash."""
    description: str = ""


class SlashCommands(BaseEvent, tag="slash_commands"):
    """What a message can begin with, after a slash. It replaces the previous one."""

    commands: list[SlashCommand]


class Subagent(Struct):
    id: str
    name: str
    status: Literal["queued", "running", "completed", "failed", "aborted"]
    activity: str = ""


class Subagents(BaseEvent, tag="subagents"):
    """The agent's helpers, from a CLI that reports on them. It replaces the previous one."""

    agents: list[Subagent]


Event = (
    Message
    | Text
    | Thinking
    | ToolCall
    | ToolResult
    | Output
    | Asked
    | Answered
    | Usage
    | TurnEnded
    | Notice
    | Context
    | Todos
    | SlashCommands
    | Subagents
)
