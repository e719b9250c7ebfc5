"""What a transcript holds, the same for every agent CLI."""

from typing import Any, Literal

from msgspec import Struct


class Question(Struct):
    """Something an agent waits for. A permission is answered with `allow` or `deny`."""

    id: str
    text: str
    options: list[str] = []
    kind: Literal["question", "permission"] = "question"
    detail: str = ""
    multiple: bool = False


class BaseEvent(Struct, kw_only=True, omit_defaults=True):
    at: float = 0
    parent: str | None = None
    """The tool call that started the sub-agent which this came from."""


class Message(BaseEvent, tag="message"):
    """A prompt or follow-up, as it was sent to the agent."""

    text: str


class Text(BaseEvent, tag="text"):
    """The agent's prose. With `continues`, it is more of the previous piece."""

    text: str
    continues: bool = False


class Thinking(BaseEvent, tag="thinking"):
    text: str
    continues: bool = False


class ToolCall(BaseEvent, tag="tool_call"):
    id: str
    name: str
    summary: str = ""
    input: dict[str, Any] = {}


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


class TurnEnded(BaseEvent, tag="turn_ended"):
    outcome: Literal["completed", "aborted", "failed", "rate_limited", "interrupted"]
    error: str | None = None


class Notice(BaseEvent, tag="notice"):
    """A remark from iwf or from the CLI, not from the model."""

    text: str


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
)
