"""Any agent that speaks the Agent Client Protocol."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from msgspec import Struct

from ...api import events
from ...api.events import Question, ToolCall, TurnEnded
from ..codec import Invocation, Outcome, Runtime, Start, can
from . import tools
from .acp_calls import Call
from .acp_session import AcpSession
from .dialogue import Json, Letter, slash_commands, text_of
from .figures import amount
from .instructions import instructions
from .json_rpc import message
from .permissions import needs_no_asking, permission

_CHUNKS: dict[str, type[events.Text] | type[events.Thinking]] = {
    "agent_message_chunk": events.Text,
    "agent_thought_chunk": events.Thinking,
}
_BOOKKEEPING = {
    "user_message_chunk",
    "current_mode_update",
    "config_option_update",
    "session_info_update",
}
_STOPS = {
    "refusal": "The model refused to go on.",
    "max_tokens": "The model reached its limit of tokens.",
    "max_turn_requests": "The agent reached its limit of model calls for one turn.",
}
CANCELLED = {"outcome": "cancelled"}


class Request(Struct):
    id: Any
    allow: Json
    deny: Json
    call: str | None = None


class AcpCodec(AcpSession):
    reads_agents_md: ClassVar[bool] = False

    instructions: str = ""
    """Until they have gone with the first prompt."""
    spoke: bool = False
    block: str = ""
    """What the latest chunk belonged to, if nothing has come since."""
    tool_calls: dict[str, Call] = {}
    waiting: dict[str, Request] = {}

    def answer(self, question: Question, text: str) -> Iterable[Outcome]:
        request = self.waiting.pop(question.id)
        if text == "allow":
            return [outcome(request.id, request.allow)]
        refused = [outcome(request.id, request.deny), *self._pass_on_reason(text)]
        # Not every agent reports the end of a call that was refused.
        if request.call and self.tool_calls.pop(request.call, None):
            refused.append(events.ToolResult(request.call, "Refused.", failed=True))
        return refused

    def _greet(self, start: Start) -> Iterator[Outcome]:
        if not self.resuming:
            plans = self.wanted.get("mode") == "plan"
            self.instructions = instructions(start, not self.reads_agents_md, plans)
        return super()._greet(start)

    def _post(self, letter: Letter) -> Iterator[Outcome]:
        parts = [{"type": "text", "text": letter.text}]
        if self.instructions and not letter.text.startswith("/"):
            standing, self.instructions = self.instructions, ""
            parts.insert(
                0, {"type": "text", "text": f"<instructions>\n{standing}\n</instructions>\n"}
            )
        if self.takes_images:
            parts += [
                {"type": "image", "mimeType": i.media_type, "data": i.base64} for i in letter.images
            ]
        elif letter.images:
            yield events.Notice("This agent takes no images, so it got only the text.")
        self.spoke, self.block = letter.text.startswith("/"), ""  # a command may well be silent
        letter.images = []
        yield self._call("session/prompt", sessionId=self.session, prompt=parts)

    def _abort(self) -> Iterator[Outcome]:
        yield message(method="session/cancel", params={"sessionId": self.session})
        for request_id in dict.fromkeys(request.id for request in self.waiting.values()):
            yield outcome(request_id, CANCELLED)
        while self.waiting:
            yield events.Answered(self.waiting.popitem()[0])

    def _heard(self) -> Iterator[Outcome]:
        """The protocol confirms no prompt, but an agent that replies has read it."""
        self.spoke = True
        if self.unread:
            yield self._bookmark()
            yield from self._taken(self.unread[0].id)

    def _replied(self, method: str, result: Json) -> Iterable[Outcome]:
        if method == "session/prompt":
            return self._stopped(result)
        return () if self.ready else super()._replied(method, result)

    def _refused(self, method: str, error: Json) -> Iterable[Outcome]:
        if method == "session/prompt":
            return self._finish(self._failure(error))
        return () if self.ready else super()._refused(method, error)

    def _stopped(self, result: Json) -> Iterator[Outcome]:
        reason = str(result.get("stopReason"))
        if reason == "cancelled":
            ended = TurnEnded("aborted")
        elif reason in _STOPS:
            ended = TurnEnded("failed", f"{_STOPS[reason]} Send a message or resume to go on.")
        elif self.spoke:
            ended = TurnEnded("completed")
        else:
            ended = TurnEnded("failed", f"The agent ended its turn without a word.\n{self.login}")
        try:
            yield from self._tokens(result)
        except (LookupError, TypeError, ValueError, AttributeError):
            yield events.Notice("The agent's count of this turn's tokens could not be read.")
        yield from self._finish(ended)

    def _finish(self, ended: TurnEnded) -> Iterator[Outcome]:
        for call in self.tool_calls.values():
            if call.shown:
                yield events.ToolResult(str(call.fields["toolCallId"]), "Stopped.", failed=True)
        self.tool_calls.clear()
        self.waiting.clear()
        # A message that met a limit or a missing login is sent again. Another may be the cause.
        if ended.outcome == "completed":
            yield from self._heard()
        elif ended.outcome != "rate_limited" and self.login not in (ended.error or ""):
            yield from self._taken(*(letter.id for letter in self.unread))
        yield from self._end(ended)

    def _tokens(self, result: Json) -> Iterator[Outcome]:
        if usage := result.get("usage"):
            kinds = ("input", "output", "thought", "cachedRead", "cachedWrite")
            read, written, thought, cached, stored = (
                int(usage.get(f"{k}Tokens") or 0) for k in kinds
            )
            # Agents differ on whether the cache and the thinking are counted apart.
            if int(usage.get("totalTokens") or 0) >= read + written + cached + stored:
                read += cached + stored
            if int(usage.get("totalTokens") or 0) >= read + written + thought:
                written += thought
            yield events.Usage(0 if self.cost else None, read, written, cached, stored, self.model)

    def _notified(self, method: str, params: Json) -> Iterator[Outcome]:
        if method != "session/update":
            raise LookupError(method)
        update = params["update"]
        kind = update["sessionUpdate"]
        if kind == "available_commands_update":
            yield slash_commands(update["availableCommands"])
        elif kind == "usage_update":
            yield from self._usage(update)
        elif not self.ready or kind in _BOOKKEEPING:
            return  # loading a session replays its history
        elif prose := _CHUNKS.get(kind):
            if self.unread and prose is events.Text:  # a thought may only announce a retry
                yield from self._heard()
            block = f"{kind}{update.get('messageId')}"
            yield prose(self._words(update["content"]), block == self.block)
            self.block = block
        elif kind in ("tool_call", "tool_call_update"):
            yield from self._tool(update, begins=kind == "tool_call")
        elif kind == "plan":
            yield tools.todos(update["entries"])
        else:
            raise LookupError(kind)

    def _words(self, content: Json) -> str:
        return text_of([content])

    def _usage(self, update: Json) -> Iterator[Outcome]:
        if used := int(update["used"]):
            yield events.Context(used, int(update.get("size") or 0) or None)
        if (cost := update.get("cost")) and cost["currency"] == "USD":
            before, self.cost = self.cost, amount(cost["amount"]) or self.cost
            if self.cost != before:  # less if the agent counts from zero in each process
                added = self.cost - before if self.cost > before else self.cost
                yield events.Usage(round(added, 10), model=self.model)
                yield self._bookmark()

    def _tool(self, update: Json, begins: bool, show: bool = False) -> Iterator[Outcome]:
        call_id = str(update["toolCallId"])
        if not (call := self.tool_calls.get(call_id)):
            if not begins:
                return
            call = self.tool_calls[call_id] = Call()
        call.merge(update)
        yield from self._heard()
        status = call.fields.get("status", "pending")
        if not call.shown and (show or status != "pending"):  # until then its input is incomplete
            described = call.describe(self.worktree)
            call.shown, self.block = True, ""
            yield described
            if isinstance(described.input.get("todos"), list):
                yield tools.todos(described.input["todos"])
        if status in ("completed", "failed"):
            yield self.tool_calls.pop(call_id).result()

    def _requested(self, request_id: Any, method: str, params: Json) -> Iterable[Outcome]:
        if method == "session/request_permission":
            return self._permit(request_id, params)
        return super()._requested(request_id, method, params)

    def _permit(self, request_id: Any, params: Json) -> Iterator[Outcome]:
        def choose(*kinds: str) -> Json:
            ids = (o["optionId"] for kind in kinds for o in params["options"] if o["kind"] == kind)
            return next(({"outcome": "selected", "optionId": one} for one in ids), CANCELLED)

        update = params["toolCall"] | {"status": "pending"}
        yield from self._tool(update, begins=True, show=True)
        known = self.tool_calls[str(update["toolCallId"])]
        call = known.describe(self.worktree)
        allow, deny = choose("allow_once", "allow_always"), choose("reject_once", "reject_always")
        if self._is_own_tool(call) or needs_no_asking(self, call, known.paths):
            yield outcome(request_id, allow)
        else:
            self.waiting[str(request_id)] = Request(request_id, allow, deny, call.id)
            yield events.Asked(permission(str(request_id), call, self.worktree))

    def _is_own_tool(self, call: ToolCall) -> bool:
        return False


def outcome(request_id: Any, chosen: Json) -> Outcome:
    return message(id=request_id, result={"outcome": chosen})


def _invocation(start: Start) -> Invocation:
    line = " ".join([(start.task.command or "").strip(), *map(shlex.quote, start.arguments)])
    return Invocation([start.program, "-c", line.strip()])


ACP = Runtime(
    "acp",
    "ACP agent",
    AcpCodec,
    _invocation,
    program="/bin/sh",
    can=can("command messages images permissions resume model effort tokens context mcp"),
    caveats=dict.fromkeys(
        ("plan", "ask", "edits"), "This holds only for what the agent chooses to ask about."
    ),
)
