"""What an agent's words and its exit mean for its task."""

import shlex
import signal

from msgspec import Struct

from ..api import events
from ..api.events import Question, TurnEnded
from ..api.task import State
from ..engine.ledger import Change
from ..host.process import LOST
from ..lifecycle.transitions import IN_TURN, Trigger
from ..limits.effective import reached
from . import mailbox
from .codec import Outcome, Session, Spending, Taken, Woke
from .prices import cost_of

_ENDINGS = {
    "failed": Trigger.FAILED,
    "rate_limited": Trigger.RATE_LIMITED,
    "interrupted": Trigger.LOST,
}
KILLED = {128 + signum for signum in (signal.SIGHUP, signal.SIGKILL, signal.SIGTERM)}
OUT_OF_MEMORY = 128 + signal.SIGKILL
MATTERS = (Taken, Woke, Session, Spending, events.Asked, events.Answered, events.Usage, TurnEnded)
"""The outcomes that `Turn.apply` acts on."""


class Turn(Struct):
    """Where the conversation with one process stands."""

    finishes: bool = False
    """The process does one turn only, so a good end goes on to review."""
    running: bool = False
    unread: list[str] = []
    questions: list[Question] = []
    unbilled: list[events.Usage] = []
    """The model calls that the CLI has yet to report the cost of."""

    def apply(self, change: Change, task_id: str, outcome: Outcome) -> None:
        task = change[task_id]
        match outcome:
            case Taken(message_id):
                self.unread = [other for other in self.unread if other != message_id]
                mailbox.remove(change.session, message_id)
            case Woke():
                self.running = True
                change.report(task_id, Trigger.WOKE)
            case Session(conversation):
                change.update(task_id, conversation=conversation)
            case events.Asked(question):
                self.questions.append(question)
            case events.Answered(question_id):
                self.questions = [other for other in self.questions if other.id != question_id]
            case Spending(usage):
                self.unbilled.append(usage)
                change.update(task_id)  # so that its money limit is looked at
            case events.Usage(reported, read, written):
                self.unbilled = []
                cost = cost_of(outcome, task.model)
                change.update(
                    task_id,
                    cost_usd=task.cost_usd
                    if cost is None
                    else round((task.cost_usd or 0) + cost, 8),
                    cost_estimated=task.cost_estimated or reported is None,
                    input_tokens=task.input_tokens + read,
                    output_tokens=task.output_tokens + written,
                )
            case TurnEnded():
                self._end(change, task_id, outcome)

    def show_question(self, change: Change, task_id: str) -> None:
        """Make the task's state and question agree with the open ones."""
        question, task = next(iter(self.questions), None), change[task_id]
        if task.state in IN_TURN and question != task.question:
            if not question:
                change.report(task_id, Trigger.ANSWERED)
            elif not change.report(task_id, Trigger.ASKED, question=question):
                change.update(task_id, question=question)

    def _end(self, change: Change, task_id: str, ended: TurnEnded) -> None:
        self.questions = []
        self.running = False
        task = change[task_id]
        change.update(task_id, turns=task.turns + 1)
        if trigger := _ENDINGS.get(ended.outcome):
            why = {"error": ended.error, "cause": "limit" if ended.at_limit else None}
            change.report(task_id, trigger, **why, resumes_at=ended.resets_at)
        elif self.unread:
            self.running = True  # a message that came too late for this turn starts the next
        elif change.report(task_id, Trigger.TURN_ENDED):
            if ended.outcome != "completed" or change[task_id].state is not State.IDLE:
                return
            if mailbox.release_follow_up(change.session, task_id):
                change.report(task_id, Trigger.SEND)
            elif self.finishes or change.finishes_itself(task_id):
                change.report(task_id, Trigger.FINISH)


def describe_exit(status: int, argv: list[str], last_words: str, was_killed: bool) -> TurnEnded:
    """A process has gone in mid-turn, without saying why."""
    if status == LOST or was_killed:
        cause = "The agent was stopped in mid-turn. Its files are kept; resume to go on."
        return TurnEnded("interrupted", cause)
    # A user's own line is shown as it was typed, without another layer of quotes.
    shown = (f"sh -c {argv[-1]}" if argv[-2:-1] == ["-c"] else shlex.join(argv))[:500]
    cause = f"The agent exited with code {status}" + ("" if status else " before its turn ended")
    parts = (f"{cause}: {shown}", last_words, "Mend the cause, then resume the task.")
    return TurnEnded("failed", "\n".join(filter(None, parts)))


def out_of_memory(task_id: str, megabytes: float) -> TurnEnded:
    """The kernel kills a whole control group at its limit."""
    reason = reached(f"memory limit of {megabytes:g} MB", "max-memory", task_id)
    return TurnEnded("failed", reason, at_limit=True)
