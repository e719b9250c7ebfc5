"""What the codecs of all CLIs that converse in JSON lines have in common."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from ...api import events
from ...api.agent_choice import Permissions
from ...api.events import ToolCall, TurnEnded
from ..codec import Codec, Image, Outcome, Session, Start, Taken
from .figures import make_plausible

Json = dict[str, Any]

_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_PLAIN_REFUSAL = "The user refused this."
_parse = msgspec.json.Decoder().decode


class Letter(Struct):
    """A message on its way to the agent. One without an id is the codec's own."""

    id: str
    text: str
    images: list[Image] = []


class Dialogue(Codec):
    """Holds each message until the agent can take it, and survives lines it cannot read."""

    level: Permissions = "edits"
    worktree: str = ""
    cwd: str = ""
    mirror: str | None = None
    """The server's copy of a worktree that is on a runner, where its links can be followed."""
    unmirrored: list[str] = []
    """What git ignores there, and so may hold links that the mirror lacks."""
    readable: list[str] = []
    reserved: list[str] = []
    own_servers: list[str] = []
    """The MCP servers that iwf gave the agent, whose tools need no permission."""
    resuming: bool = False
    ready: bool = False
    running: bool = False
    held: list[Letter] = []
    unread: list[Letter] = []
    """Sent, and not yet confirmed."""

    def begin(self, start: Start) -> Iterable[Outcome]:
        self.level = start.task.permissions or "edits"
        self.worktree, self.cwd = start.task.worktree or "", start.cwd
        self.readable, self.reserved = start.readable, start.reserved
        self.own_servers = [server.name for server in start.mcp_servers]
        self.resuming = start.task.conversation is not None
        return list(self._greet(start))

    def runs_freely(self, call: ToolCall) -> bool:
        command = " ".join(str(call.input.get("command", "")).split())
        return self.level == "auto" and not any(line in command for line in self.reserved)

    def send(self, message_id: str, text: str, images: Sequence[Image] = ()) -> Iterable[Outcome]:
        self.held.append(Letter(message_id, text, list(images)))
        return list(self._flush())

    def interrupt(self) -> Iterable[Outcome]:
        return list(self._abort()) if self.ready else ()

    def decode(self, line: bytes) -> Iterable[Outcome]:
        found: list[Outcome] = []
        try:
            found.extend(self._translate(parsed(line)))
        except _UNREADABLE:
            found.extend(super().decode(line) if line.strip() else ())
        for outcome in found:
            make_plausible(outcome)
        return found

    def _greet(self, start: Start) -> Iterable[Outcome]:
        raise NotImplementedError

    def _translate(self, line: Json) -> Iterable[Outcome]:
        """Raises for a line that it does not understand, which is then shown as it is."""
        raise NotImplementedError

    def _post(self, letter: Letter) -> Iterable[Outcome]:
        """Start a turn with the message or, while one is `running`, add it to that."""
        raise NotImplementedError

    def _abort(self) -> Iterable[Outcome]:
        raise NotImplementedError

    def _steerable(self) -> bool:
        return False

    def _flush(self) -> Iterator[Outcome]:
        while self.held and self.ready and (not self.running or self._steerable()):
            self.unread.append(self.held.pop(0))
            yield from self._post(self.unread[-1])
            self.running = True

    def _taken(self, *message_ids: str) -> Iterator[Outcome]:
        for letter in [letter for letter in self.unread if letter.id in message_ids]:
            self.unread.remove(letter)
            if letter.id:
                yield Taken(letter.id)

    def _take_back(self) -> None:
        """Have the next turn begin with what this one dropped."""
        self.held, self.unread = self.unread + self.held, []

    def _end(self, ended: TurnEnded) -> Iterator[Outcome]:
        self.running = bool(self.unread)
        if ended.outcome != "completed":
            self.held = [letter for letter in self.held if letter.id]
        # To the user, the reply to a message of the codec's own is part of the same turn.
        if all(letter.id for letter in self.held):
            yield ended
        if ended.outcome in ("completed", "aborted"):
            yield from self._flush()

    def _pass_on_reason(self, decision: str) -> Iterator[Outcome]:
        """For a protocol in which a refusal cannot say why."""
        if (reason := decision.removeprefix("deny: ")) not in ("allow", _PLAIN_REFUSAL):
            self.held.append(Letter("", f"I refused that: {reason}"))
            yield from self._flush()

    def _lost_conversation(self, reason: str) -> Iterator[Outcome]:
        yield Session(None)
        yield TurnEnded("failed", f"{reason} Resume to start a new conversation on the same files.")


def parsed(line: bytes) -> Any:
    try:
        return _parse(line)
    except ValueError:
        # JavaScript cuts strings in the middle of an emoji. Such a line may still be a question.
        lenient = json.loads(line.decode("utf-8-sig", errors="replace"))
        return _parse(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))


def request_and_part(question_id: str, requests: Iterable[str]) -> tuple[str, str]:
    """One of a request's several questions has the id REQUEST#PART. Either half may hold a #."""
    key = max((key for key in requests if f"{question_id}#".startswith(f"{key}#")), key=len)
    return key, question_id[len(key) + 1 :]


def text_of(content: str | list[Json] | None) -> str:
    """The text of content blocks, with a mark for each block of another kind."""
    if not isinstance(content, list):
        return str(content or "")
    return "\n".join(str(part.get("text", f"[{part.get('type')}]")) for part in content)


def slash_commands(commands: list[Json]) -> events.SlashCommands:
    return events.SlashCommands(
        [
            events.SlashCommand(str(command["name"]), str(command.get("description") or "")[:120])
            for command in commands
        ]
    )
