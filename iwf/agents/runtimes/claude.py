"""Claude Code, over its stream-json protocol."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import uuid4

import msgspec

from ...api import events
from ...api.events import Question
from ...api.runtime import Model
from ..codec import Offer, Outcome, Runtime, Session, Start, Woke, Write, can, home_path
from . import tools
from .claude_meter import Meter
from .claude_start import invocation, skips_agents_md
from .dialogue import Dialogue, Json, Letter, request_and_part, slash_commands, text_of
from .failures import failure
from .figures import amount
from .instructions import instructions
from .permissions import permission, plan_approval

_BOOKKEEPING = {"keep_alive", "tool_progress", "tool_use_summary", "auth_status"}
_LOGIN = "Run claude in a terminal and log in."


class ClaudeCodec(Dialogue):
    asking: bool = False
    confirms_reading: bool = False
    streamed_message: str | None = None
    """The message whose text came as deltas, and must not be shown again when it comes whole."""
    in_block: bool = False
    requests: dict[str, Json] = {}
    """The tool input of each open request, which the reply has to repeat."""
    api_error: str = ""
    resets_at: float | None = None
    background: int = 0
    todos: dict[str, events.Todo] = {}
    meter: Meter = msgspec.field(default_factory=Meter)

    @property
    def in_background(self) -> bool:
        return self.background > 0

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        request_id, _ = request_and_part(question.id, self.requests)
        tool_input = self.requests[request_id]
        if question.kind == "question":
            tool_input.setdefault("answers", {})[question.text] = text
            if len(tool_input["answers"]) < len({q["question"] for q in tool_input["questions"]}):
                return ()
        elif text != "allow":
            del self.requests[question.id]
            return (_reply(question.id, behavior="deny", message=text.removeprefix("deny: ")),)
        return (_reply(request_id, behavior="allow", updatedInput=self.requests.pop(request_id)),)

    def _greet(self, start: Start) -> Iterator[Outcome]:
        self.ready, self.asking = True, start.asking
        extra = instructions(start, skips_agents_md(start), plans=True)
        yield _control("initialize", **({"appendSystemPrompt": extra} if extra else {}))
        if start.mcp_servers:
            servers = {s.name: {"type": "stdio", **s.settings()} for s in start.mcp_servers}
            yield _control("mcp_set_servers", servers=servers)

    def _post(self, letter: Letter) -> Iterator[Outcome]:
        images = [
            {
                "type": "image",
                "source": {"type": "base64", "media_type": i.media_type, "data": i.base64},
            }
            for i in letter.images
        ]
        content = [*images, {"type": "text", "text": letter.text}] if images else letter.text
        message = {"role": "user", "content": content}
        letter.images = []  # it is never sent again, so the checkpoints need not carry them
        yield Write.line({"type": "user", "uuid": letter.id, "message": message})

    def _steerable(self) -> bool:
        return True

    def _abort(self) -> Iterator[Outcome]:
        yield _control("interrupt")

    def _translate(self, line: Json) -> Iterable[Outcome]:
        match line["type"]:
            case "stream_event":
                # Sub-agents' deltas interleave; their messages come whole as well.
                return () if line.get("parent_tool_use_id") else self._delta(line["event"])
            case "assistant":
                return self._assistant(line)
            case "user":
                return self._user(line)
            case "system":
                return self._system(line)
            case "result":
                return self._result(line)
            case "control_request":
                return self._request(str(line["request_id"]), line["request"])
            case "control_response":
                return self._greeted(line["response"].get("response") or {})
            case "control_cancel_request":
                return self._withdraw(str(line["request_id"]))
            case "command_lifecycle":
                self.confirms_reading = True
                return () if line["state"] == "queued" else self._taken(line["command_uuid"])
            case "rate_limit_event":
                limit = line["rate_limit_info"]
                self.resets_at = (
                    amount(limit["resetsAt"]) if limit["status"] == "rejected" else None
                )
                return ()
            case kind if kind in _BOOKKEEPING:
                return ()
        raise LookupError(line["type"])

    def _greeted(self, reply: Json) -> Iterator[Outcome]:
        if reply.get("commands"):
            yield slash_commands(reply["commands"])
        if self.asking and "models" in reply:
            account = reply.get("account") or {}
            nobody = account.get("tokenSource") == "none" and not account.get("apiKeySource")
            models = [
                Model(
                    m["value"],
                    m["displayName"],
                    m.get("supportedEffortLevels", []),
                    m["value"] == "default",
                )
                for m in reply["models"]
            ]
            yield Offer(models, not nobody or account.get("apiProvider") != "firstParty")

    def _delta(self, event: Json) -> Iterator[Outcome]:
        match event["type"]:
            case "content_block_delta":
                delta = event["delta"]
                if text := delta.get("text") or delta.get("thinking"):
                    kind = events.Text if "text" in delta else events.Thinking
                    yield kind(str(text), self.in_block)
                    self.in_block = True
            case "content_block_start":
                self.in_block = False
            case "message_start":
                self.streamed_message = str(event["message"]["id"])
                self.meter.call_began(event["message"])
            case "message_delta":
                yield from self.meter.call_ended(event.get("usage") or {})

    def _assistant(self, line: Json) -> Iterator[Outcome]:
        message, parent = line["message"], _parent(line)
        if line.get("error"):
            self.api_error = str(line["error"])
            return  # the result repeats its text
        if parent:
            yield from self.meter.subagent_spoke(parent, message)
        shown = self.streamed_message is not None and message.get("id") == self.streamed_message
        for block in message["content"]:
            if block["type"] == "tool_use":
                call = self._call(block["id"], block["name"], block["input"])
                call.parent = parent
                yield call
                if call.name == "TodoWrite" and not parent:
                    yield tools.todos(call.input["todos"])
                elif call.name == "TaskUpdate":
                    yield from self._change_todo(str(call.input["taskId"]), call.input)
            elif not shown and (text := block.get("text") or block.get("thinking")):
                kind = events.Text if "text" in block else events.Thinking
                yield kind(str(text), parent=parent)

    def _user(self, line: Json) -> Iterator[Outcome]:
        if line.get("isReplay"):
            yield from self._taken(line.get("uuid", ""))
        content = line["message"]["content"]
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                text, failed = text_of(block.get("content")), bool(block.get("is_error"))
                yield events.ToolResult(
                    str(block["tool_use_id"]), text, failed, parent=_parent(line)
                )
        match line.get("tool_use_result"):
            case {"task": {"id": todo_id, "subject": _} as created}:
                yield from self._change_todo(str(todo_id), created)

    def _change_todo(self, todo_id: str, change: Json) -> Iterator[Outcome]:
        old = self.todos.get(todo_id)
        if change.get("status") == "deleted":
            self.todos.pop(todo_id, None)
        elif text := change.get("subject") or (old and old.text):
            self.todos[todo_id] = tools.todo(text, change.get("status") or (old and old.status))
        else:
            return  # an item of an earlier process
        yield events.Todos(list(self.todos.values()))

    def _system(self, line: Json) -> Iterator[Outcome]:
        match line.get("subtype"):
            case "init":
                self.resuming, self.running = False, True
                yield Session(str(line["session_id"]))
                yield Woke()
            case "background_tasks_changed":
                self.background = len(line["tasks"])
            case "api_retry":
                reason = line.get("error_status") or line.get("error")
                yield events.Notice(f"The model's service failed ({reason}). Claude tries again.")
            case "compact_boundary":
                yield events.Notice("Claude compacted the conversation.")

    def _result(self, line: Json) -> Iterator[Outcome]:
        ended = self._ending(line)
        self.api_error = ""
        self.requests.clear()
        try:
            yield from self.meter.turn_ended(line)
        except (LookupError, TypeError, ValueError, AttributeError):
            yield events.Notice("Claude's count of this turn's cost could not be read.")
        if self.resuming and ended.outcome == "failed":
            yield from self._lost_conversation(str(ended.error))
            return
        if not self.confirms_reading:
            yield from self._taken(*(letter.id for letter in self.unread))
        yield from self._end(ended)

    def _ending(self, line: Json) -> events.TurnEnded:
        if str(line.get("terminal_reason")).startswith("aborted"):
            return events.TurnEnded("aborted")
        if not (line.get("is_error") or self.api_error in ("rate_limit", "authentication_failed")):
            return events.TurnEnded("completed")
        reason = str(line.get("result") or " ".join(line.get("errors", ())) or line.get("subtype"))
        signs = f"{self.api_error} {line.get('api_error_status')}"
        return failure(reason, _LOGIN, signs, self.resets_at)

    def _request(self, request_id: str, request: Json) -> Iterator[Outcome]:
        if request["subtype"] != "can_use_tool":
            refusal = {"subtype": "error", "request_id": request_id, "error": "Not supported"}
            yield Write.line({"type": "control_response", "response": refusal})
            return
        call = self._call(request_id, request["tool_name"], request["input"])
        if call.name == "AskUserQuestion":
            distinct = {str(asked["question"]): asked for asked in call.input["questions"]}
            questions = [
                Question(
                    f"{request_id}#{number}",
                    text,
                    [str(option["label"]) for option in asked.get("options", ())],
                    multiple=bool(asked.get("multiSelect")),
                )
                for number, (text, asked) in enumerate(distinct.items())
            ]
        elif call.name == "ExitPlanMode":
            questions = [plan_approval(request_id, call.input.get("plan", ""))]
        elif self.runs_freely(call) and not request.get("requires_user_interaction"):
            yield _reply(request_id, behavior="allow", updatedInput=call.input)
            return
        else:
            questions = [permission(request_id, call, self.worktree)]
        self.requests[request_id] = call.input
        yield from map(events.Asked, questions)

    def _withdraw(self, request_id: str) -> Iterator[Outcome]:
        questions = self.requests.pop(request_id, {}).get("questions", ())
        for question_id in [f"{request_id}#{n}" for n in range(len(questions))] or [request_id]:
            yield events.Answered(question_id)

    def _call(self, call_id: object, name: object, given: Json) -> events.ToolCall:
        return tools.describe(str(call_id), str(name), {**given}, self.worktree)


def _parent(line: Json) -> str | None:
    return str(parent) if (parent := line.get("parent_tool_use_id")) else None


def _control(subtype: str, **fields: Any) -> Write:
    request = {"subtype": subtype, **fields}
    return Write.line({"type": "control_request", "request_id": str(uuid4()), "request": request})


def _reply(request_id: str, **decision: Any) -> Write:
    response = {"subtype": "success", "request_id": request_id, "response": decision}
    return Write.line({"type": "control_response", "response": response})


CLAUDE = Runtime(
    "claude",
    "Claude Code",
    ClaudeCodec,
    invocation,
    program="claude",
    install="Install it with: npm install -g @anthropic-ai/claude-code.",
    can=can(
        "messages steer images questions permissions resume model effort tokens cost context mcp"
    ),
    efforts=["low", "medium", "high", "xhigh", "max"],
    login=_LOGIN,
    own_paths=lambda env: [
        home_path(env, ".claude", "CLAUDE_CONFIG_DIR"),
        home_path(env, ".claude.json"),
    ],
    provider_keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
)
