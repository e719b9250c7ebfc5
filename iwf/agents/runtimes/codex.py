"""Codex, through its app server."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

from ...api import events
from ...api.events import Question, Subagent, ToolCall, TurnEnded
from ...api.runtime import Model
from ..codec import Invocation, Offer, Outcome, Runtime, Session, Start, Woke, can, home_path
from . import codex_items as items
from . import codex_requests as requests
from .dialogue import Json, Letter, request_and_part
from .failures import failure
from .figures import amount
from .instructions import instructions
from .json_rpc import JsonRpc, message
from .permissions import needs_no_asking, only_reads_the_project
from .tools import todos

_LOGIN = "Run codex login in a terminal."
_DELTAS: dict[str, type[events.Text] | type[events.Thinking]] = {
    "item/agentMessage/delta": events.Text,
    "item/plan/delta": events.Text,
    "item/reasoning/summaryTextDelta": events.Thinking,
    "item/reasoning/textDelta": events.Thinking,
}
_BOOKKEEPING = (
    *("thread/", "item/", "turn/", "hook/", "account/", "model", "mcpServer/", "skills/"),
    *("app/", "remoteControl/", "project/", "fs/", "deprecationNotice"),
)
_SUBAGENT_STATES: dict[str, Any] = {"interrupted": "aborted", "failed": "failed"}


class CodexCodec(JsonRpc):
    opening: Json | None = None
    """The thread's settings, until Codex can be asked to open it. None when only asking."""
    logged_in: bool = True
    thread: str = ""
    turn: str | None = None
    model: str | None = None
    effort: str | None = None
    streamed: str = ""
    """The item whose text came as deltas, and must not be shown again when it comes whole."""
    calls_open: dict[str, tuple[ToolCall, list[str]]] = {}
    """Each with the paths that it changes."""
    waiting: dict[str, requests.Request] = {}
    loose: list[str] = []
    """Open questions for which Codex does not wait. Their answers go as messages."""
    totals: dict[str, int] = {}
    resets_at: float | None = None
    subagents: dict[str, Subagent] = {}

    @property
    def in_background(self) -> bool:
        return bool(self.calls_open) or any(a.status == "running" for a in self.subagents.values())

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        if question.id in self.loose:
            self.loose.remove(question.id)
            self.held.append(Letter("", f"My answer to “{question.text}”: {text}"))
            return [] if self.loose else list(self._flush())
        key, part = request_and_part(question.id, self.waiting)
        request = self.waiting[key]
        request.open.remove(question.id)
        if part:
            request.allow["answers"][part] = {"answers": [text]}
        if request.open:
            return ()
        del self.waiting[key]
        if part or text == "allow":
            return [message(id=request.id, result=request.allow)]
        return [*self._pass_on_reason(text), message(id=request.id, result=request.deny)]

    def _greet(self, start: Start) -> Iterator[Outcome]:
        self.effort = start.task.effort
        self.opening = None if start.asking else _thread_settings(start)
        client = {"name": "iwf", "version": version("iwf")}
        yield self._call("initialize", clientInfo=client, capabilities={"experimentalApi": True})

    def _steerable(self) -> bool:
        return self.turn is not None

    def _post(self, letter: Letter) -> Iterator[Outcome]:
        parts = [{"type": "text", "text": letter.text}]
        parts += [
            {"type": "image", "url": f"data:{i.media_type};base64,{i.base64}"}
            for i in letter.images
        ]
        shared = {"threadId": self.thread, "input": parts, "clientUserMessageId": letter.id or None}
        if letter.id or not self.running:  # the user has moved on
            yield from self._drop_loose()
        if self.running:
            yield self._call("turn/steer", expectedTurnId=self.turn, **shared)
        else:
            yield self._call("turn/start", effort=self.effort, **shared)

    def _abort(self) -> Iterator[Outcome]:
        yield from self._drop_loose()
        if self.turn:
            yield self._call("turn/interrupt", threadId=self.thread, turnId=self.turn)
        elif not self.running:
            yield from self._end(TurnEnded("aborted"))

    def _drop_loose(self) -> Iterator[Outcome]:
        while self.loose:
            yield events.Answered(self.loose.pop())

    def _replied(self, method: str, result: Json) -> Iterator[Outcome]:
        match method:
            case "initialize":
                yield message(method="initialized")
                yield self._call("account/read")
            case "account/read":
                self.logged_in = bool(result.get("account") or not result.get("requiresOpenaiAuth"))
                yield from self._open()
            case "model/list":
                yield Offer([_model(entry) for entry in result["data"]], self.logged_in)
            case "thread/start" | "thread/resume":
                self.thread, self.model = str(result["thread"]["id"]), str(result["model"])
                self.ready = True
                yield from self._flush()

    def _open(self) -> Iterator[Outcome]:
        settings, self.opening = self.opening, None
        if settings is None:
            yield self._call("model/list")
        elif not self.logged_in:  # a turn would only say so after many retries
            yield TurnEnded("failed", f"Codex is not logged in.\n{_LOGIN}")
        else:
            yield self._call("thread/resume" if self.resuming else "thread/start", **settings)

    def _refused(self, method: str, error: Json) -> Iterator[Outcome]:
        reason = str(error["message"])
        if method == "account/read":
            yield from self._open()
        elif method == "thread/resume" and any(
            w in reason for w in ("no rollout", "not found", "invalid")
        ):
            yield from self._lost_conversation(f"Codex no longer has the conversation ({reason}).")
        elif method not in ("turn/steer", "turn/interrupt"):  # those came after the turn's end
            yield from self._taken(*(letter.id for letter in self.unread))
            yield from self._end(failure(reason, _LOGIN))

    def _notified(self, method: str, params: Json) -> Iterator[Outcome]:
        ours = params.get("threadId") == self.thread
        if kind := _DELTAS.get(method):
            if ours:
                item = str(params["itemId"])
                yield kind(str(params["delta"]), item == self.streamed)
                self.streamed = item
            return
        match method:
            case "item/started" | "item/completed":
                yield from self._item(params["item"], method == "item/completed", ours)
            case "turn/started" if ours:
                self.turn, self.running = str(params["turn"]["id"]), True
                yield Woke()
            case "turn/completed" if ours:
                yield from self._completed(params["turn"])
            case "turn/started" | "turn/completed":
                yield self._subagent(str(params["threadId"]), params["turn"]["status"])
            case "turn/plan/updated" if ours:
                yield todos(params["plan"], "step")
            case "thread/tokenUsage/updated":
                yield from self._usage(str(params["threadId"]), params["tokenUsage"])
            case "serverRequest/resolved":
                request = self.waiting.pop(str(params["requestId"]), None)
                yield from map(events.Answered, request.open if request else ())
            case "account/rateLimits/updated":
                windows = filter(None, map(params["rateLimits"].get, ("primary", "secondary")))
                full = (amount(w["resetsAt"]) or 0 for w in windows if w["usedPercent"] >= 100)
                self.resets_at = max(full, default=None)
            case "error":
                if params["willRetry"]:
                    yield events.Notice(f"Codex tries again: {params['error']['message']}")
            case "warning" | "guardianWarning" | "configWarning":
                yield events.Notice(str(params.get("message") or params["summary"]))
            case _ if not method.startswith(_BOOKKEEPING):
                raise LookupError(method)

    def _item(self, item: Json, done: bool, ours: bool) -> Iterator[Outcome]:
        item_id = str(item["id"])
        if call := items.tool_call(item, self.worktree):
            if ours and item_id not in self.calls_open:
                yield call
            self.calls_open[item_id] = (
                call,
                items.changed_paths(item) if "changes" in item else [],
            )
            if done:
                del self.calls_open[item_id]
                yield from (items.tool_result(item),) if ours else ()
        elif not (ours and done):
            return
        elif item["type"] == "userMessage":
            yield Session(self.thread)
            yield from self._taken(item.get("clientId") or "")
            yield from self._flush()
        elif item["type"] == "subAgentActivity":
            agent_id = str(item["agentThreadId"])
            self.subagents.setdefault(agent_id, Subagent(agent_id, "", "running"))
            self.subagents[agent_id].name = str(item["agentPath"])
        elif item["type"] == "contextCompaction":
            yield events.Notice("Codex compacted the conversation.")
        elif item.get("questions"):
            for number, asked in enumerate(item["questions"]):
                options = [str(option) for option in asked.get("options") or ()]
                question = Question(f"{item_id}/{number}", str(asked["title"]), options)
                self.loose.append(question.id)
                yield events.Asked(question)
        elif item_id != self.streamed and (
            text := item.get("text") or "\n".join(item.get("summary") or ())
        ):
            yield (events.Thinking if item["type"] == "reasoning" else events.Text)(str(text))

    def _subagent(self, thread: str, status: str) -> events.Subagents:
        name = self.subagents[thread].name if thread in self.subagents else "Sub-agent"
        state = "running" if status == "inProgress" else _SUBAGENT_STATES.get(status, "completed")
        self.subagents[thread] = Subagent(thread, name, state)  # type: ignore[arg-type]
        return events.Subagents(list(self.subagents.values()))

    def _usage(self, thread: str, usage: Json) -> Iterator[Outcome]:
        last, total = usage["last"], int(usage["total"]["totalTokens"])
        # The latest call is reported again when a thread is resumed, and when limits change.
        if self.totals.get(thread) != total and (self.turn or thread != self.thread):
            kinds = ("input", "output", "cachedInput", "cacheWriteInput")
            read, written, cached, stored = (int(last.get(f"{k}Tokens") or 0) for k in kinds)
            yield events.Usage(None, read, written, cached, stored, self.model)
        self.totals[thread] = total
        if thread == self.thread:
            yield events.Context(
                int(last["totalTokens"]), int(usage.get("modelContextWindow") or 0) or None
            )

    def _completed(self, turn: Json) -> Iterator[Outcome]:
        if turn["status"] == "failed":
            error = turn.get("error") or {}
            reason = str(error.get("message") or "The turn failed.")
            ended = failure(reason, _LOGIN, error.get("codexErrorInfo"), self.resets_at)
        else:
            ended = TurnEnded("aborted" if turn["status"] == "interrupted" else "completed")
        self.turn, self.running = None, False
        self.waiting.clear()
        self._take_back()
        if ended.outcome != "completed":
            self.calls_open.clear()
            yield from self._drop_loose()
        if not self.loose:  # else the turn stays open for the answer
            yield from self._end(ended)

    def _requested(self, request_id: Any, method: str, params: Json) -> Iterable[Outcome]:
        if method == "item/tool/requestUserInput":
            self.waiting[str(request_id)], asked = requests.questions(request_id, params)
            return map(events.Asked, asked)
        item, paths = self.calls_open.get(str(params.get("itemId")), (None, []))
        if not (found := requests.approval(request_id, method, params, item, self.worktree)):
            return super()._requested(request_id, method, params)
        request, call = found
        folder = str(params.get("cwd") or self.cwd)
        if needs_no_asking(self, call, paths) or only_reads_the_project(self, call, folder):
            return (message(id=request_id, result=request.allow),)
        self.waiting[str(request_id)] = request
        return (events.Asked(requests.ask(request, call, self.worktree)),)


def _thread_settings(start: Start) -> Json:
    task = start.task
    return {
        "threadId": task.conversation,
        "excludeTurns": True if task.conversation else None,
        "cwd": start.cwd,
        "model": task.model,
        # Codex asks for each edit and command, and what is allowed runs as it would under any
        # other CLI. In Codex's own sandbox, git cannot commit in a worktree.
        "approvalPolicy": "never" if start.never_asks else "untrusted",
        "approvalsReviewer": "user",
        "sandbox": "danger-full-access",
        "developerInstructions": instructions(start) or None,
        "config": {
            f"mcp_servers.{server.name}": server.settings()
            | {"default_tools_approval_mode": "approve"}
            for server in start.mcp_servers
        },
    }


def _model(entry: Json) -> Model:
    efforts = [level["reasoningEffort"] for level in entry["supportedReasoningEfforts"]]
    return Model(entry["model"], entry["displayName"], efforts, entry["isDefault"])


CODEX = Runtime(
    "codex",
    "Codex",
    CodexCodec,
    lambda start: Invocation([start.program, "app-server", *start.arguments]),
    program="codex",
    install="Install it with: npm install -g @openai/codex.",
    can=can("messages steer images questions permissions resume model effort tokens context mcp"),
    efforts=["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"],
    login=_LOGIN,
    own_paths=lambda env: [home_path(env, ".codex", "CODEX_HOME")],
    provider_keys=("OPENAI_API_KEY", "CODEX_API_KEY"),
)
