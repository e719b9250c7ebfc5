"""What a change to a turn's task means for its spec."""

import msgspec

from ..agents.mailbox import post
from ..api.gates import GateReport
from ..api.specs import Setback
from ..api.task import State, Task
from ..engine.ledger import Change
from ..gates.tables import GateRow
from ..lifecycle.transitions import CLOSED, STALLED, Effect, Trigger
from . import rails
from .flow import Flow, Verdict
from .records import DEPLOYER, SpecTurn

_LONGEST_SETBACK = 4000
_MOST_SETBACKS = 200
_STANDING = STALLED - {State.RATE_LIMITED} | {State.IDLE}
_NOTABLE = _STANDING | CLOSED | {State.AWAITING_REVIEW}


def matters(change: Change, old: Task, task: Task) -> bool:
    """A turn that only gets on with its work changes nothing for its spec."""
    sent_back = (old.state, task.state) == (State.FINISHING, State.QUEUED)
    moved = old.state is not task.state and not _NOTABLE.isdisjoint((old.state, task.state))
    return sent_back or moved or (task.id, Effect.INTERRUPT) in change.effects


def react(flow: Flow, old: Task, task: Task, verdict: Verdict | None) -> None:
    turn, change = flow.spec.current, flow.change
    if not turn or turn.task != task.id:
        if task.state is State.AWAITING_REVIEW:  # a person has talked to a turn that is over
            change.report(task.id, Trigger.PASSED_ON)
        return
    turn.stopped |= (task.id, Effect.INTERRUPT) in change.effects
    if task.state is old.state:
        return
    explained = any(setback.at == change.now for setback in turn.setbacks)
    if task.state is State.AWAITING_REVIEW and verdict and not flow.is_overtaken(verdict):
        flow.accept(verdict)
    elif task.state is State.AWAITING_REVIEW:
        change.report(task.id, Trigger.FINISH)  # nothing is passed on uninspected
    elif task.state in CLOSED:
        flow.cancel()
    elif task.state in _STANDING:
        _stalled(flow, turn, old, task)
    elif old.state in _STANDING:
        if turn.retry_at is None:
            turn.forgiven = len(turn.setbacks)
        turn.retry_at, turn.stopped, flow.spec.reason = None, False, None
    elif (old.state, task.state) == (State.FINISHING, State.QUEUED) and not explained:
        _note(turn, Setback("gate", _failed_gates(flow, task), change.now))


def send_back(flow: Flow, setbacks: list[Setback], remedy: str) -> None:
    """To its author, or after too many times to a person. Either way the author is told."""
    turn, change = flow.spec.turns[-1], flow.change
    rounds = {
        each.at for each in turn.setbacks[turn.forgiven :] if each.kind in ("handoff", "lane")
    }
    faults = "\n\n".join(setback.text for setback in setbacks)
    for setback in setbacks:
        _note(turn, Setback(setback.kind, setback.text, change.now))
    if turn.role == DEPLOYER:
        remedy = f"Do not deploy again. {remedy}"
    post(change.session, turn.task, f"iwf cannot pass your turn on.\n\n{faults}\n\n{remedy}")
    # A shell command cannot be told that: all of it would run again.
    redeploys = turn.role == DEPLOYER and change[turn.task].runtime == "command"
    if len(rounds) < rails.MAX_RETURNS and not redeploys:
        change.report(turn.task, Trigger.CHECK_FAILED)
        return
    tried = f", though it went back {len(rounds)} times" if rounds else ""
    cause = f"Its turn cannot be passed on{tried}. {faults[:2000]}"
    error = f"{cause}\nResume it or tell it what to do, or mend that yourself and finish."
    change.report(turn.task, Trigger.FAILED, error=error)


def _stalled(flow: Flow, turn: SpecTurn, old: Task, task: Task) -> None:
    now, error = flow.change.now, task.error or "It was stopped."
    if rails.worth_retrying(turn, old, task):
        turn.retry_at = now + 2 ** rails.setbacks(turn, "stall")
        _note(turn, Setback("stall", error, now))
    elif task.state is State.FAILED and not turn.stopped:
        flow.tell("problem", f"The {turn.role} needs you. {error}")


def _note(turn: SpecTurn, setback: Setback) -> None:
    if len(turn.setbacks) >= _MOST_SETBACKS:
        del turn.setbacks[0]
        turn.forgiven = max(turn.forgiven - 1, 0)
    turn.setbacks.append(Setback(setback.kind, setback.text[:_LONGEST_SETBACK], setback.at))


def _failed_gates(flow: Flow, task: Task) -> str:
    row = flow.change.session.get(GateRow, task.id)
    failures = msgspec.json.decode(row.report, type=GateReport).failures if row else []
    return "\n".join(f"{each.gate}: {each.summary}" for each in failures) or "A check failed."
