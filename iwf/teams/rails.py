"""What stops a spec, and what keeps the deploy gate shut. No I/O."""

from ..api.specs import Handoff
from ..api.task import State, Task
from ..git.worktree import name_files
from ..lifecycle.transitions import IN_TURN
from ..limits.money import dollars
from .records import DEPLOYER, SpecRecord, SpecTurn, TeamRecord
from .shapes import claims_safety, vouches

MAX_REJECTIONS = 5
MAX_HANDOFFS = 150
MAX_RETURNS = 3
"""How often a turn goes back for its handoff or its lane, and how often a stall is retried."""
_LARGEST_JUMP = 2
_LARGEST_DRIFT = 3600


def pair(handoff: Handoff) -> str:
    return f"{handoff.role} → {handoff.target}"


def halt(spec: SpecRecord, handoff: Handoff) -> str | None:
    if handoff.rejection and (count := spec.rejections[pair(handoff)]) >= MAX_REJECTIONS:
        return (
            f"The {handoff.role} has sent it back to the {handoff.target} {count} times. "
            f"The last time: {handoff.action[:500]}"
        )
    if len(spec.routed) - spec.handoffs_seen > MAX_HANDOFFS:
        return f"It has had more than {MAX_HANDOFFS} handoffs without coming to an end."
    return None


def over_budget(team: TeamRecord, spent: float) -> str | None:
    if team.spec_budget and spent >= team.spec_budget:
        return f"It has cost {dollars(spent)}, and a spec's budget is {dollars(team.spec_budget)}."
    return None


def gate(
    team: TeamRecord, spec: SpecRecord, handoff: Handoff, hazards: list[str], critical: int
) -> str | None:
    """Why a deploy needs a person, given the spec's open critical steps. None if a rule allows it.

    A handoff's claims can only keep the gate shut: each of the other conditions is iwf's own.
    """
    if spec.unchecked:
        return f"The {' and the '.join(spec.unchecked)} did not pass the latest code."
    if not vouches(handoff) or handoff.role == DEPLOYER:
        return f"The {handoff.role} asks for it with the outcome {handoff.outcome[:100]}."
    if team.auto_deploy != "safe":
        return None if team.auto_deploy == "always" else "The reviewer and the tester passed it."
    if hazards:
        return f"It changes {name_files(hazards, 5)}."
    if spec.adopted:
        return "It was begun outside iwf, which has not seen all that it changes."
    if critical:
        return "It has a critical manual step that is not done."
    if not claims_safety(handoff):
        return "Its handoff does not rule out new migrations, secrets and variables."
    return None


def oddities(spec: SpecRecord, handoff: Handoff, now: float) -> list[str]:
    found = []
    if spec.routed and handoff.sequence - (last := spec.routed[-1].sequence) > _LARGEST_JUMP:
        found.append(f"Its sequence jumps from {last} to {handoff.sequence}.")
    if handoff.written_at and (drift := abs(now - handoff.written_at)) > _LARGEST_DRIFT:
        found.append(f"Its timestamp is {drift / 3600:,.1f} hours off.")
    return found


def setbacks(turn: SpecTurn, *kinds: str) -> int:
    return sum(setback.kind in kinds for setback in turn.setbacks[turn.forgiven :])


def worth_retrying(turn: SpecTurn, old: Task, task: Task) -> bool:
    """Not what a person or their limit stopped, and never a deploy, which may be half done."""
    limited = task.cause == "limit"
    crashed = old.state in IN_TURN and task.state in (State.FAILED, State.INTERRUPTED)
    left = setbacks(turn, "stall") < MAX_RETURNS
    return crashed and left and not (limited or turn.stopped or turn.role == DEPLOYER)
