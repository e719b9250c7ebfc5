"""Following one agent process, so that each event counts once and each message is sent once.

A checkpoint holds how far the output was read, how long the transcript was, and the codec's
state. It is stored with every change to the task. After a crash or a failed write, everything is
put back to the checkpoint and the output is read again from there.
"""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Raw, Struct
from sqlmodel import col, update

from ..api import events
from ..api.agent_choice import Limits
from ..api.task import State
from ..engine.effects import RETRY_SECONDS
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..errors import Refusal
from ..host.environment import user_environment
from ..host.process import Process
from ..store.database import to_document
from ..store.tables import LaunchRow
from . import turns
from .activity import Activity
from .codec import Outcome, Taken, Write
from .lines import LineReader
from .mailbox import Letter
from .masking import Held
from .runtimes import runtime_named
from .starting import Begun, mask_for, masked_arguments
from .transcript import Transcript

_CHECKPOINT_BYTES = 4_000_000
_STORED_AT_ONCE = (Write, *turns.MATTERS)
_DISK_WAS_FULL = "The disk was full, so some of what the agent printed may be missing."
log = logging.getLogger(__name__)


class Checkpoint(Struct):
    argv: list[str]
    turn: turns.Turn
    events: int
    codec: Raw = Raw(b"{}")
    stdout: int = 0
    stderr: int = 0
    inputs: int = 0
    secrets: list[str] = []
    """The names of the variables to mask."""
    held: Held | None = None
    capped: Limits | None = None
    """What its control group allows, if it has one."""
    lacked_room: bool = False


class Launch:
    def __init__(
        self,
        row: LaunchRow,
        engine: Engine,
        process: Process,
        transcript: Transcript,
        attachments: Path,
    ) -> None:
        self.id = row.id
        self.task_id = row.task_id
        self.process = process
        self.runtime = runtime_named(row.runtime)
        self.attachments = attachments
        self._ledger, self._changes = engine.ledger, engine.changes
        self._transcript = transcript
        self._saved = row.checkpoint
        self._next_read: asyncio.Handle | None = None
        self._activity = Activity(engine.ledger, row.task_id)
        self._killed = False
        self._ending: asyncio.Task[None] | None = None
        self.closed = False
        self.lacks_secrets = False
        """Its process is gone, and with it the values. Until they are known, nothing is read."""
        self._mask = mask_for(self.runtime, (), {})
        if self._saved:
            names, env = (
                msgspec.json.decode(self._saved, type=Checkpoint).secrets,
                process.environment(),
            )
            self.lacks_secrets = bool(names) and env is None
            self._mask = mask_for(self.runtime, names, env or user_environment(names))
            self._rewind()

    @property
    def begun(self) -> bool:
        return self._saved is not None

    @property
    def listening(self) -> bool:
        return self.begun and self._ending is None

    @property
    def turn(self) -> turns.Turn:
        return self._state.turn

    @property
    def capped(self) -> Limits | None:
        return self._state.capped

    def begin(
        self, begun: Begun, secrets: list[str], env: Mapping[str, str], limits: Limits
    ) -> None:
        """Prepare the first checkpoint, which the first `exchange` stores."""
        turn = turns.Turn(finishes="messages" not in self.runtime.can)
        self._mask = mask_for(self.runtime, secrets, env)
        shown = [self._mask.text(word) for word in masked_arguments(begun.argv)]
        state = Checkpoint(shown, turn, self._transcript.count, begun.codec, secrets=secrets)
        state.capped = limits if begun.capped else None
        self._load(state)

    def know_secrets(self, values: Mapping[str, str]) -> None:
        self._mask = mask_for(self.runtime, self._state.secrets, user_environment() | dict(values))
        self.lacks_secrets = False

    def follow(self, reattached: bool = False) -> None:
        self.process.follow(self.read)
        self.process.release(self._state.inputs)
        self._killed = reattached and self.process.status in turns.KILLED
        self.read()

    @contextmanager
    def exchange(self) -> Iterator[tuple[Change, list[Outcome]]]:
        """One transaction with the task. What is put in the list is recorded, then sent."""
        outcomes: list[Outcome] = []
        mark = self._checkpoint()
        try:
            with self._ledger.change() as change:
                yield change, outcomes
                saved = self._record(change, outcomes)
        except BaseException:
            self._load(msgspec.json.decode(mark, type=Checkpoint))
            raise
        self._saved, self._unsaved = saved, 0
        self.process.release(self._state.inputs)
        if any(isinstance(outcome, Taken | events.TurnEnded) for outcome in outcomes):
            self._changes.publish("queue")

    def deliver(self, letters: Iterable[Letter]) -> Iterator[Outcome]:
        for letter in letters:
            if letter.id not in self.turn.unread:
                self.turn.unread.append(letter.id)
                self.turn.running = True
                images = letter.images(self.attachments) if "images" in self.runtime.can else []
                yield events.Message(letter.text, letter.attachments)
                text = self.process.localised(letter.naming_files(self.attachments))
                yield from self.codec.send(letter.id, text, images)

    def read(self) -> None:
        """Take in what the agent has printed since the last call."""
        if self._ending is None:
            try:
                if self._read_some(final=False):
                    self._read_later(0)
                elif self.process.status is not None:
                    self.end()
            except (OSError, Refusal) as error:
                log.warning("The output of task %s waits: %s", self.task_id, error)
                self._rewind()
                self._read_later(RETRY_SECONDS)

    def end(self) -> "asyncio.Task[None]":
        """Stop the process and its children, read what is left, and close the launch."""
        if self._ending is None:
            self._killed |= self.process.status is None
            self._ending = asyncio.create_task(self._end())
        return self._ending

    def detach(self) -> None:
        self._activity.close()
        if self._next_read:
            self._next_read.cancel()
        if self._ending and not self.closed:
            self._ending.cancel()
        self.process.unfollow()
        self._transcript.close()

    async def _end(self) -> None:
        await self.process.stop()
        while not self.closed:
            try:
                while self.begun and self._read_some(final=True):
                    await asyncio.sleep(0)
                self._close()
            except (OSError, Refusal) as error:
                log.warning("The end of task %s's agent waits: %s", self.task_id, error)
                self._rewind()
                await asyncio.sleep(RETRY_SECONDS)
        self.detach()
        if self.begun and self._state.secrets:
            self.process.erase_output()

    def _close(self) -> None:
        closing = update(LaunchRow).where(col(LaunchRow.id) == self.id).values(ended_at=time.time())
        if not self.begun:
            with self._ledger.change() as change:
                change.session.exec(closing)
        else:
            with self.exchange() as (change, outcomes):
                outcomes += [events.Answered(question.id) for question in self.turn.questions]
                outcomes += self.turn.unbilled  # its CLI will never report these
                if self.turn.running:
                    self.turn.unread = []  # they stay in the mailbox for the next launch
                    outcomes.append(self._last_word())
                change.session.exec(closing)
        self.closed = True

    def _last_word(self) -> events.TurnEnded:
        status = self.process.status or 0
        if self._killed and self._ledger[self.task_id].state is State.FAILED:
            return events.TurnEnded("interrupted")  # by a limit, which has said so
        if not self._killed and (ended := self.codec.exited(status)):
            return ended
        cap = self.capped and self.capped.max_memory
        if cap and status == turns.OUT_OF_MEMORY and not self._killed:
            return turns.out_of_memory(self.task_id, cap)
        stream = self._stderr if self._stderr.offset else self._stdout
        tail = stream.tail(2000) if stream is self._stderr or self.turn.finishes else b""
        lines = self._mask.text(tail.decode(errors="replace")).strip().splitlines()
        # The first line may begin in the middle of a secret.
        words = "\n".join(lines[bool(self._mask) and len(tail) == 2000 :][-10:])
        # A shell line may well end on a signal of its own making; an agent CLI does not.
        killed = self._killed or (status in turns.KILLED and not self.turn.finishes)
        return turns.describe_exit(status, self._state.argv, words, killed)

    def _read_some(self, final: bool) -> bool:
        """Returns whether there is more."""
        if self.lacks_secrets:
            return False
        before = self._stdout.offset + self._stderr.offset
        found = [out for line in self._stdout.take(final) for out in self.codec.decode(line)]
        for line in self._stderr.take(final):
            found.append(events.Output(line.decode(errors="replace"), "stderr"))
        if self._mask:
            last = final and not self._stdout.behind
            found, self._state.held = self._mask.stream(found, self._state.held, last)
        if self.process.lacked_room and not self._state.lacked_room:
            self._state.lacked_room = True
            found.append(events.Notice(_DISK_WAS_FULL))
        self._unsaved += self._stdout.offset + self._stderr.offset - before
        if self._unsaved > _CHECKPOINT_BYTES or any(isinstance(o, _STORED_AT_ONCE) for o in found):
            with self.exchange() as (_, outcomes):
                outcomes += found
        else:
            self._append(found)
        self._activity.note(found)
        return self._stdout.behind or self._stderr.behind

    def _append(self, outcomes: list[Outcome]) -> None:
        self._transcript.append([o for o in outcomes if isinstance(o, events.BaseEvent)])
        self._state.events = self._transcript.count

    def _record(self, change: Change, outcomes: list[Outcome]) -> str:
        if self._mask:
            outcomes = [self._mask.outcome(outcome) for outcome in outcomes]
        self._append(outcomes)
        for outcome in outcomes:
            if isinstance(outcome, Write):
                self._state.inputs += 1
                self.process.stage(self._state.inputs, outcome.data)
            elif isinstance(outcome, turns.MATTERS):
                self.turn.apply(change, self.task_id, outcome)
        self.turn.show_question(change, self.task_id)
        saved = self._checkpoint()
        change.session.exec(
            update(LaunchRow).where(col(LaunchRow.id) == self.id).values(checkpoint=saved)
        )
        return saved

    def _checkpoint(self) -> str:
        state = self._state
        state.stdout, state.stderr = self._stdout.offset, self._stderr.offset
        state.codec = Raw(self._mask.conceal(msgspec.json.encode(self.codec)))
        return to_document(state)

    def _rewind(self) -> None:
        if self._saved:
            self._load(msgspec.json.decode(self._saved, type=Checkpoint))

    def _load(self, state: Checkpoint) -> None:
        self._state, self._unsaved = state, 0
        self.codec = msgspec.json.decode(
            self._mask.reveal(bytes(state.codec)), type=self.runtime.codec
        )
        self._stdout = LineReader(partial(self.process.read, "stdout"), state.stdout)
        self._stderr = LineReader(partial(self.process.read, "stderr"), state.stderr)
        self._transcript.truncate(state.events)
        state.events = self._transcript.count

    def _read_later(self, seconds: float) -> None:
        if self._next_read:
            self._next_read.cancel()
        self._next_read = asyncio.get_running_loop().call_later(seconds, self.read)
