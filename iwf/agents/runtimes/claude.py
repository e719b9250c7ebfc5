"""Claude Code, over its stream-json protocol."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from uuid import uuid4

import msgspec

from ...api import events
from ...api.events import Question
from ...api.task import Task
from ..codec import (
    Codec,
    Image,
    Invocation,
    Outcome,
    Runtime,
    Session,
    Start,
    Taken,
    Woke,
    Write,
    home_path,
)

Json = dict[str, Any]

# `auto` is answered by the codec, since Claude's own bypass mode refuses to run as root.
_MODES = {"plan": "plan", "ask": "manual", "edits": "acceptEdits", "auto": "acceptEdits"}
_SUMMARY_FIELDS = ("command", "file_path", "pattern", "url", "query", "description", "skill")
_BOOKKEEPING = {"control_response", "keep_alive", "tool_progress", "rate_limit_event"}
_LOGIN = "Run claude in a terminal and log in."


def _invocation(start: Start) -> Invocation:
    task = start.task
    options = {
        "input-format": "stream-json",
        "output-format": "stream-json",
        "permission-prompt-tool": "stdio",
        "permission-mode": _MODES[task.permissions or "edits"],
        "resume": task.conversation,
        "model": task.model,
        "effort": task.effort,
    }
    flags = ["-p", "--verbose", "--include-partial-messages", "--replay-user-messages"]
    flags += [f"--{k}={v}" for k, v in options.items() if v]
    return Invocation([start.program, *flags, *start.arguments])


class ClaudeCodec(Codec):
    allow_all: bool = False
    resuming: bool = False
    worktree: str = ""
    unread: list[str] = []
    confirms_reading: bool = False
    streamed_message: str | None = None
    """The message whose text came as deltas, and must not be shown again when it comes whole."""
    in_block: bool = False
    requests: dict[str, Json] = {}
    """The tool input of each open request, which the reply has to repeat."""
    api_error: str | None = None

    def begin(self, start: Start | Task) -> Iterable[Outcome]:
        task = start.task if isinstance(start, Start) else start
        self.allow_all = task.permissions == "auto"
        self.resuming = task.conversation is not None
        self.worktree = f"{task.worktree}/"
        return (_control("initialize"),)

    def send(
        self, message_id: str, text: str, images: Sequence[Image] = (), follow_up: bool = False
    ) -> Iterable[Outcome]:
        self.unread.append(message_id)
        message = {"role": "user", "content": text}
        return (Write.line({"type": "user", "uuid": message_id, "message": message}),)

    def interrupt(self) -> Iterable[Outcome]:
        return (_control("interrupt"),)

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        tool_input = self.requests[question.id.partition("#")[0]]
        if question.kind == "question":
            tool_input.setdefault("answers", {})[question.text] = text
            if len(tool_input["answers"]) < len({q["question"] for q in tool_input["questions"]}):
                return ()
        elif text != "allow":
            del self.requests[question.id]
            return (_reply(question.id, behavior="deny", message=text.removeprefix("deny: ")),)
        request_id = question.id.partition("#")[0]
        return (_reply(request_id, behavior="allow", updatedInput=self.requests.pop(request_id)),)

    def decode(self, line: bytes) -> Iterable[Outcome]:
        try:
            return list(self._translate(msgspec.json.decode(line)))
        except (msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError):
            return super().decode(line) if line.strip() else ()

    def _translate(self, line: Json) -> Iterable[Outcome]:
        match line["type"]:
            case "stream_event":
                return self._delta(line["event"], line.get("parent_tool_use_id"))
            case "assistant":
                return self._assistant(line)
            case "user":
                return self._user(line)
            case "system":
                return self._system(line)
            case "result":
                return self._result(line)
            case "control_request":
                return self._request(line["request_id"], line["request"])
            case "control_cancel_request":
                return self._withdraw(line["request_id"])
            case "command_lifecycle":
                self.confirms_reading = True
                return () if line["state"] == "queued" else self._taken(line["command_uuid"])
            case kind if kind in _BOOKKEEPING:
                return ()
        raise LookupError(line["type"])

    def _delta(self, event: Json, parent: str | None) -> Iterator[Outcome]:
        if parent:
            return  # sub-agents' deltas interleave; their messages come whole as well
        if event["type"] == "message_start":
            self.streamed_message = event["message"]["id"]
        elif event["type"] == "content_block_start":
            self.in_block = False
        elif event["type"] == "content_block_delta":
            delta = event["delta"]
            if text := delta.get("text") or delta.get("thinking"):
                kind = events.Text if "text" in delta else events.Thinking
                yield kind(str(text), self.in_block)
                self.in_block = True

    def _assistant(self, line: Json) -> Iterator[Outcome]:
        message, parent = line["message"], line.get("parent_tool_use_id")
        if line.get("error"):
            self.api_error = str(line["error"])
            return  # the result repeats its text
        shown = self.streamed_message is not None and message.get("id") == self.streamed_message
        for block in message["content"]:
            if block["type"] == "tool_use":
                name, given = str(block["name"]), dict(block["input"])
                summary = self._summary(given)[:300]
                yield events.ToolCall(str(block["id"]), name, summary, given, parent=parent)
            elif not shown and (text := block.get("text") or block.get("thinking")):
                kind = events.Text if "text" in block else events.Thinking
                yield kind(str(text), parent=parent)

    def _user(self, line: Json) -> Iterator[Outcome]:
        if line.get("isReplay"):
            yield from self._taken(line.get("uuid", ""))
        content = line["message"]["content"]
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                yield events.ToolResult(
                    str(block["tool_use_id"]),
                    _text_of(block.get("content") or ""),
                    bool(block.get("is_error")),
                    parent=line.get("parent_tool_use_id"),
                )

    def _system(self, line: Json) -> Iterator[Outcome]:
        match line.get("subtype"):
            case "init":
                self.resuming = False
                yield Session(str(line["session_id"]))
                yield Woke()
            case "api_retry":
                reason = line.get("error_status") or line.get("error")
                yield events.Notice(f"The model's service failed ({reason}). Claude tries again.")
            case "compact_boundary":
                yield events.Notice("Claude compacted the conversation.")

    def _result(self, line: Json) -> Iterator[Outcome]:
        # The running totals are lost when the process is killed, so only the increments count.
        if spent := list((line.get("model_usage_since_last_result") or {}).values()):
            read = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            yield events.Usage(
                float(sum(model.get("costUSD", 0) for model in spent)),
                int(sum(model.get(key, 0) for model in spent for key in read)),
                int(sum(model.get("outputTokens", 0) for model in spent)),
            )
        ended = self._ending(line)
        if self.resuming and ended.outcome == "failed":
            yield Session(None)
            ended.error = f"{ended.error} Resume to start a new conversation on the same files."
        elif not self.confirms_reading:
            yield from self._taken(*self.unread)
        self.api_error = None
        self.requests.clear()
        yield ended

    def _ending(self, line: Json) -> events.TurnEnded:
        if str(line.get("terminal_reason")).startswith("aborted"):
            return events.TurnEnded("aborted")
        if not line.get("is_error"):
            return events.TurnEnded("completed")
        reason = str(line.get("result") or " ".join(line.get("errors", ())) or line.get("subtype"))
        if self.api_error == "rate_limit" or line.get("api_error_status") == 429:
            return events.TurnEnded("rate_limited", reason)
        remedy = _LOGIN if self.api_error == "authentication_failed" else ""
        return events.TurnEnded("failed", f"{reason}\n{remedy}".strip())

    def _request(self, request_id: str, request: Json) -> Iterator[Outcome]:
        if request["subtype"] != "can_use_tool":
            refusal = {"subtype": "error", "request_id": request_id, "error": "Not supported"}
            yield Write.line({"type": "control_response", "response": refusal})
            return
        tool, given = request["tool_name"], request["input"]
        if tool == "AskUserQuestion":
            questions = {str(asked["question"]): asked for asked in given["questions"]}
            for number, (text, asked) in enumerate(questions.items()):
                labels = [str(option["label"]) for option in asked.get("options", ())]
                several = bool(asked.get("multiSelect"))
                yield events.Asked(
                    Question(f"{request_id}#{number}", text, labels, multiple=several)
                )
        elif self.allow_all and not request.get("requires_user_interaction"):
            yield _reply(request_id, behavior="allow", updatedInput=given)
            return
        else:
            yield events.Asked(self._permission(request_id, tool, given))
        self.requests[request_id] = given

    def _permission(self, request_id: str, tool: str, given: Json) -> Question:
        if tool == "ExitPlanMode":
            text, detail = "Carry out this plan?", str(given.get("plan", ""))
        else:
            summary = self._summary(given)
            text = f"Allow {tool}: {summary[:200]}" if summary else f"Allow {tool}?"
            # A person must be able to read all of what they allow.
            others = {k: v for k, v in given.items() if k != "description" and v != summary}
            whole = msgspec.json.format(msgspec.json.encode(given)).decode()
            detail = whole if others else summary if len(summary) > 200 else ""
        return Question(request_id, text, ["allow", "deny"], "permission", detail)

    def _withdraw(self, request_id: str) -> Iterator[Outcome]:
        questions = self.requests.pop(request_id, {}).get("questions", ())
        for question_id in [f"{request_id}#{n}" for n in range(len(questions))] or [request_id]:
            yield events.Answered(question_id)

    def _taken(self, *message_ids: str) -> Iterator[Outcome]:
        for message_id in message_ids:
            if message_id in self.unread:
                self.unread.remove(message_id)
                yield Taken(message_id)

    def _summary(self, given: Json) -> str:
        field = next((field for field in _SUMMARY_FIELDS if given.get(field)), None)
        value = str(given[field]) if field else ""
        return value.removeprefix(self.worktree) if field == "file_path" else value


def _text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)


def _control(subtype: str) -> Write:
    request = {"subtype": subtype}
    return Write.line({"type": "control_request", "request_id": str(uuid4()), "request": request})


def _reply(request_id: str, **decision: Any) -> Write:
    response = {"subtype": "success", "request_id": request_id, "response": decision}
    return Write.line({"type": "control_response", "response": response})


CLAUDE = Runtime(
    "claude",
    "Claude Code",
    ClaudeCodec,
    _invocation,
    program="claude",
    install="Install it with: npm install -g @anthropic-ai/claude-code.",
    can=frozenset(
        {
            "messages",
            "questions",
            "permissions",
            "resume",
            "model",
            "effort",
            "cost",
            "steer",
            "images",
            "tokens",
            "context",
            "mcp",
        }
    ),
    efforts=["low", "medium", "high", "xhigh", "max"],
    login_check=["auth", "status"],
    login=_LOGIN,
    own_paths=lambda env: [
        home_path(env, ".claude", "CLAUDE_CONFIG_DIR"),
        home_path(env, ".claude.json"),
    ],
    provider_keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
)
