"""A stored spec as users see it, with what follows from its tasks."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from ..api.agent_choice import given_in
from ..api.specs import Handoff, Spec, SpecState, Turn
from ..api.task import State, Task
from ..lifecycle.plan import Plan, Revision
from ..lifecycle.transitions import CLOSED, RESTING
from .records import SpecRecord, SpecTurn

Need = Literal["deploy", "resume", "answer", "review"] | None


def cost_of(tasks: Plan | Revision, spec: SpecRecord) -> float | None:
    ids = [*(turn.task for turn in spec.turns), *filter(None, [spec.result])]
    known = [cost for key in ids if (cost := tasks[key].cost_usd) is not None]
    return round(sum(known), 8) if known else None


def standing(plan: Plan, spec: SpecRecord) -> tuple[SpecState, Need, str | None]:
    """Its state, what it needs of a person, and why."""
    if turn := spec.current:
        return _of_turn(spec, turn, plan.show(turn.task))
    if spec.phase == "cancelled" or not spec.result:
        return "cancelled" if spec.phase == "cancelled" else "done", None, spec.reason
    result = plan[spec.result]
    if result.state in CLOSED:
        return "merged" if result.state is State.MERGED else "cancelled", None, None
    if result.state not in RESTING:
        return "running", None, None
    ready = result.state is State.AWAITING_REVIEW
    return "review" if ready else "waiting", "review", result.error or spec.reason


def shown(plan: Plan, spec: SpecRecord, handoffs: Iterable[Handoff] = ()) -> Spec:
    state, needs, reason = standing(plan, spec)
    by_task, turn = {handoff.task: handoff for handoff in handoffs}, spec.current
    return Spec(
        id=spec.id,
        key=spec.key,
        title=spec.title,
        workspace=spec.workspace,
        base=spec.base,
        state=state,
        role=turn.role if turn else None,
        roles=spec.roles,
        task=turn.task if turn else spec.result,
        needs=needs,
        reason=reason,
        result=spec.result,
        unchecked=spec.unchecked,
        handoffs=len(spec.routed),
        rejections=spec.rejections_total,
        cost_usd=cost_of(plan, spec),
        created_at=spec.created_at,
        ended_at=spec.ended_at,
        warnings=spec.warnings,
        health=spec.health,
        turns=[_turn(each, plan[each.task], by_task.get(each.task)) for each in spec.turns],
    )


def _of_turn(spec: SpecRecord, turn: SpecTurn, task: Task) -> tuple[SpecState, Need, str | None]:
    if turn.kind == "gate":
        return "waiting", "deploy", spec.reason
    if turn.kind == "halt":
        return "halted", "resume", spec.reason
    if task.question:
        return "waiting", "answer", task.question.text
    if turn.retry_at or (task.state is State.RATE_LIMITED and task.resumes_at):
        return "running", None, f"The {turn.role} will be tried again. {task.error or ''}".strip()
    if task.state in RESTING | {State.TODO}:
        return "waiting", "resume", task.error or f"The {turn.role} was stopped."
    return "running", None, task.waits_for


def _turn(turn: SpecTurn, task: Task, handoff: Handoff | None) -> Turn:
    return replace(
        Turn(**given_in(turn, Turn)),
        state=task.state,
        agent=task.agent,
        activity=task.activity,
        error=task.error,
        cost_usd=task.cost_usd,
        handoff=handoff,
    )
