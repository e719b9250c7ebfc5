"""pi, in its RPC mode, with an extension through which it asks for permission."""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

import msgspec

from ...api import events
from ...api.events import Question, TurnEnded
from ...api.runtime import Model
from ..codec import Invocation, Offer, Outcome, Runtime, Session, Start, Woke, Write, can, home_path
from . import tools
from .dialogue import Dialogue, Json, Letter, parsed, slash_commands, text_of
from .failures import failure
from .instructions import instructions
from .permissions import needs_no_asking, only_reads_the_project, permission

THINKING = ["off", "minimal", "low", "medium", "high", "xhigh", "max"]
PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY")
_LOGIN = "Run pi in a terminal and type /login."
_DELTAS: dict[str, type[events.Text] | type[events.Thinking]] = {
    "text_delta": events.Text,
    "thinking_delta": events.Thinking,
}
_BOOKKEEPING = (
    *("turn_", "queue_", "entry_", "session_", "thinking_", "summarization_", "model_"),
    *("tool_execution_update", "auto_retry_end", "compaction_start", "bash_"),
)
# Extensions' tools that only talk to the user or look at their own state.
_HARMLESS = re.compile(
    r"(?!mcp__)((\w+_)?ask(_user\w*)?|question\w*|todo|subagent_(status|result))"
)


def invocation(start: Start) -> Invocation:
    task = start.task
    argv = [
        start.program,
        "--mode",
        "rpc",
        "--extension",
        str(files("iwf.assets") / "pi" / "extension.js"),
    ]
    # Each worktree is a new folder, whose project settings pi would skip without a word.
    argv.append("--no-session" if start.asking else "--approve")
    chosen = {"--session-id": task.conversation, "--model": task.model, "--thinking": task.effort}
    argv += [word for pair in chosen.items() if pair[1] for word in map(str, pair)]
    setup = {
        "asks": not start.never_asks,
        "instructed": bool(instructions(start)),
        "servers": {server.name: server.settings() for server in start.mcp_servers},
    }
    return Invocation([*argv, *start.arguments], {"IWF_PI": msgspec.json.encode(setup).decode()})


class PiCodec(Dialogue):
    instructions: str = ""
    session: str | None = None
    """Until it is reported, which is when pi has stored something under it."""
    model: str = ""
    window: int | None = None
    working: bool = False
    settles: bool = True
    """Versions before 1.0 do not say when they have finished."""
    streamed: bool = False
    in_block: bool = False
    ending: TurnEnded | None = None
    dialogs: dict[str, str] = {}
    """The method of each open one."""

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        if self.dialogs.pop(question.id) == "confirm":
            return (_respond(question.id, confirmed=text.strip().lower() in ("yes", "y", "allow")),)
        return (_respond(question.id, value=text),)

    def _greet(self, start: Start) -> Iterator[Outcome]:
        self.instructions = instructions(start)
        yield _command("get_state")
        yield _command("get_available_models" if start.asking else "get_commands")

    def _steerable(self) -> bool:
        return self.working

    def _post(self, letter: Letter) -> Iterator[Outcome]:
        images = [
            {"type": "image", "data": i.base64, "mimeType": i.media_type} for i in letter.images
        ]
        # Unlike the steer command, this also works if the turn has ended meanwhile.
        yield _command(
            "prompt", id=letter.id, message=letter.text, images=images, streamingBehavior="steer"
        )

    def _abort(self) -> Iterator[Outcome]:
        yield _command("clear_queue")
        yield _command("abort")
        yield from self._cancel_dialogs()

    def _cancel_dialogs(self) -> Iterator[Outcome]:
        while self.dialogs:
            dialog_id, _ = self.dialogs.popitem()
            yield _respond(dialog_id, cancelled=True)
            yield events.Answered(dialog_id)

    def _translate(self, line: Json) -> Iterator[Outcome]:
        match kind := line["type"]:
            case "message_update":
                change = line["assistantMessageEvent"]
                if prose := _DELTAS.get(change["type"]):
                    yield prose(str(change["delta"]), self.in_block)
                    self.streamed = True
                self.in_block = prose is not None
            case "message_start":
                if line["message"]["role"] == "user" and self.unread:
                    yield from self._taken(self.unread[0].id)
            case "message_end":
                yield from self._message(line["message"])
            case "tool_execution_start":
                yield self._call(line["toolCallId"], line["toolName"], line["args"])
            case "tool_execution_end":
                text = text_of(line["result"].get("content"))
                yield events.ToolResult(str(line["toolCallId"]), text, bool(line.get("isError")))
            case "extension_ui_request":
                yield from self._dialog(str(line["id"]), str(line["method"]), line)
            case "response":
                yield from self._response(line)
            case "agent_start":
                self.working = self.running = True
                yield Woke()
                yield from self._flush()
            case "agent_end" | "agent_settled":
                if self.working and (
                    kind == "agent_settled" or not (self.settles or line.get("willRetry"))
                ):
                    yield from self._settle(bool(line.get("aborted")))
            case "auto_retry_start":
                yield events.Notice(f"pi tries again: {line['errorMessage']}")
            case "compaction_end":
                if result := line.get("result"):
                    yield events.Notice("pi compacted the conversation.")
                    yield from self._usage(result)
            case "extension_error":
                yield events.Notice(
                    f"The extension {line['extensionPath']} failed: {line['error']}"
                )
            case _ if not kind.startswith(_BOOKKEEPING):
                raise LookupError(kind)

    def _response(self, line: Json) -> Iterator[Outcome]:
        data = line.get("data") or {}
        match line["command"]:
            case "get_state" if self.resuming and not data["messageCount"]:
                yield from self._lost_conversation("pi no longer has the conversation.")
            case "get_state":
                model = data.get("model") or {}
                self.model, self.window = (
                    _model_id(model),
                    int(model.get("contextWindow") or 0) or None,
                )
                self.session, self.ready = str(data["sessionId"]), True
                yield from self._flush()
            case "get_commands":
                yield slash_commands(data["commands"])
            case "get_available_models":
                models = [
                    Model(
                        _model_id(m),
                        m["name"],
                        THINKING if m.get("reasoning") else [],
                        _model_id(m) == self.model,
                    )
                    for m in data["models"]
                ]
                yield Offer(models, bool(models))
            case "prompt" if not line["success"]:
                yield from self._end(failure(str(line["error"]), _LOGIN))
            case "prompt":
                self.settles = "disposition" in data
                if data.get("disposition") == "handled":  # by an extension, so no turn follows
                    yield from self._taken(line["id"])
                    yield from () if self.working else self._settle(False)

    def _message(self, message: Json) -> Iterator[Outcome]:
        if message["role"] == "custom" and message.get("display"):
            yield events.Notice(text_of(message["content"]))
        elif message["role"] == "assistant":
            self.ending = None
            if message.get("stopReason") == "error":
                self.ending = failure(
                    str(message.get("errorMessage") or "The model failed."), _LOGIN
                )
            elif message.get("stopReason") == "aborted":
                self.ending = TurnEnded("aborted")
            if self.session:
                yield Session(self.session)
            streamed, self.streamed, self.in_block, self.session = self.streamed, False, False, None
            for block in () if streamed else message["content"]:
                if block.get("text"):
                    yield events.Text(str(block["text"]))
        for usage in self._usage(message):
            yield usage
            if message["role"] == "assistant":
                yield events.Context(usage.input_tokens + usage.output_tokens, self.window)

    def _usage(self, holder: Json) -> Iterator[events.Usage]:
        usage = holder.get("usage") or {}
        kinds = ("input", "output", "cacheRead", "cacheWrite")
        fresh, written, cached, stored = (int(usage.get(kind) or 0) for kind in kinds)
        if read := fresh + cached + stored:
            cost = float(usage["cost"]["total"]) or None  # pi says 0 for a model with no price
            model = str(holder.get("model") or self.model)
            yield events.Usage(cost, read, written, cached, stored, model)

    def _settle(self, aborted: bool) -> Iterator[Outcome]:
        ended = TurnEnded("aborted") if aborted else self.ending or TurnEnded("completed")
        self.working, self.ending = False, None
        yield from self._cancel_dialogs()
        if ended.outcome == "aborted":
            self._take_back()
        yield from self._end(ended)

    def _dialog(self, dialog_id: str, method: str, request: Json) -> Iterator[Outcome]:
        title = str(request.get("title"))
        if method == "notify":
            yield events.Notice(str(request["message"]))
        elif method not in ("select", "confirm", "input", "editor"):
            yield from self._widget(request)
        elif title == "iwf:instructions":
            yield _respond(dialog_id, value=self.instructions)
            self.instructions = ""
        elif title == "iwf:permission":
            wanted = parsed(request["placeholder"].encode())
            call = self._call(dialog_id, wanted["name"], wanted["input"])
            if (
                _HARMLESS.fullmatch(call.name)
                or (call.name == "bash" and only_reads_the_project(self, call, self.cwd))
                or needs_no_asking(self, call, tools.paths_in(call.input))
            ):
                yield _respond(dialog_id, value="allow")
            else:
                self.dialogs[dialog_id] = method
                yield events.Asked(permission(dialog_id, call, self.worktree))
        else:
            options = ["Yes", "No"] if method == "confirm" else request.get("options") or ()
            detail = request.get("message") or request.get("prefill") or request.get("placeholder")
            question = Question(dialog_id, title, list(map(str, options)), detail=str(detail or ""))
            self.dialogs[dialog_id] = method
            yield events.Asked(question)

    def _widget(self, request: Json) -> Iterable[Outcome]:
        """A part of pi's terminal interface."""
        return ()

    def _call(self, call_id: object, name: object, given: Json) -> events.ToolCall:
        return tools.describe(str(call_id), str(name), {**given}, self.worktree)


def _model_id(model: Json) -> str:
    return f"{model.get('provider')}/{model.get('id')}"


def _command(kind: str, **fields: Any) -> Write:
    return Write.line({"type": kind, **fields})


def _respond(dialog_id: str, **answer: Any) -> Write:
    return _command("extension_ui_response", id=dialog_id, **answer)


PI = Runtime(
    "pi",
    "pi",
    PiCodec,
    invocation,
    program="pi",
    install="On Node 22 or newer, run: npm install -g @earendil-works/pi-coding-agent.",
    can=can(
        "messages steer images questions permissions resume model effort tokens cost context mcp"
    ),
    efforts=THINKING,
    login=_LOGIN,
    own_paths=lambda env: [home_path(env, ".pi/agent", "PI_CODING_AGENT_DIR")],
    provider_keys=PROVIDER_KEYS,
)
