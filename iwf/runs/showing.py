"""A run as the interfaces show it."""

from collections.abc import Iterable

from ..api.run import ENDED, Attempt, Run, Step
from ..api.task import State, Task
from ..lifecycle.plan import Plan
from ..lifecycle.transitions import CLOSED, STALLED
from .records import NEEDS_A_PERSON, Job, LiveRun, RunRecord

_BRIEF = 300


def summary(plan: Plan, record: RunRecord) -> Run:
    result = plan.tasks.get(record.result or "")
    verbs = ["again", "rerun"]
    if record.state not in ENDED:
        verbs.append("cancel")
    elif record.state != "succeeded":
        verbs += ["retry"] if result else ["retry", "gather"]
    if result and result.state is State.AWAITING_REVIEW:
        verbs.append("merge")
    if record.state in ENDED and (not result or result.state in CLOSED):
        verbs.append("delete")
    return Run(
        id=record.id,
        name=record.name,
        state=record.state,
        workflow=record.workflow,
        workflow_id=record.workflow_id,
        trigger=record.trigger,
        workspace=record.place.workspace,
        base=record.place.base,
        inputs={},
        error=record.error or (result.error if result else None),
        warnings=record.warnings,
        created_at=record.created_at,
        ended_at=record.ended_at,
        cost_usd=record.cost_usd,
        steps_ended=record.steps_ended,
        steps_total=record.steps_total,
        task_id=record.result,
        task_state=result.state if result else None,
        branch=result.branch if result else None,
        verbs=verbs,
        steps=[],
    )


def whole(plan: Plan, run: LiveRun, brief: bool = False, only: Iterable[str] | None = None) -> Run:
    shown = summary(plan, run.record)
    critical = critical_path(run) if only is None else set()
    shown.steps = [
        step(plan, run, key, key in critical) for key in (run.steps if only is None else only)
    ]
    shown.inputs = run.order.inputs
    if any(plan[key].state is not State.WAITING for key in run.asking):
        shown.verbs.append("retry")
    if brief:
        shown.inputs = {key: value[:_BRIEF] for key, value in shown.inputs.items()}
        for one in shown.steps:
            one.output = one.output[:_BRIEF]
    return shown


def step(plan: Plan, run: LiveRun, key: str, critical: bool = False) -> Step:
    definition, record = run.graph.steps[key], run.steps[key]
    jobs = record.earlier + record.jobs
    tasks = [plan[job.task_id] for job in jobs]
    lead = max(record.jobs, key=lambda job: _urgency(plan, job, record.kept), default=None)
    task = plan[lead.task_id] if lead else None
    active = task if record.phase == "active" else None
    question = active.question if active else None
    costs = [task.cost_usd for task in tasks if task.cost_usd is not None]
    return Step(
        id=key,
        name=definition.name,
        type=definition.type,
        agent=definition.agent if definition.type == "agent" else "",
        depends_on=definition.depends_on,
        loops_to=definition.loop.to if definition.loop else None,
        stage=run.stages[key],
        state=_state(active, lead) if active and lead else record.phase,
        output=record.output if record.ended else "",
        task_id=task.id if task else None,
        error=active.error if active else record.error,
        question=question.text if question else None,
        options=question.options if question else [],
        warnings=record.warnings,
        attempts=[
            Attempt(
                task.id,
                job.label + " (kept)" * (task.id == record.kept),
                job.outcome or _state(task, job),
                job.tries,
                job.error,
                task.cost_usd,
                number >= len(record.earlier),
            )
            for number, (job, task) in enumerate(zip(jobs, tasks, strict=True))
        ],
        started_at=record.started_at,
        ended_at=record.ended_at,
        critical=critical,
        cost_usd=sum(costs) if costs else None,
        input_tokens=sum(task.input_tokens for task in tasks),
        output_tokens=sum(task.output_tokens for task in tasks),
    )


def _state(task: Task, job: Job) -> str:
    return State.QUEUED if job.retry_at else task.state


def _urgency(plan: Plan, job: Job, kept: str | None) -> tuple[bool, ...]:
    """A step shows the one of its tasks that most needs looking at."""
    state, is_open = plan[job.task_id].state, job.outcome is None
    working = is_open and state is not State.QUEUED
    needed = is_open and state in (*NEEDS_A_PERSON, *STALLED)
    return needed, working, is_open, job.task_id == kept, job.outcome == "failed"


def critical_path(run: LiveRun) -> set[str]:
    """From the step that ended last, back through whichever step each had to wait for longest."""
    path: set[str] = set()
    choices: Iterable[str] = run.steps
    while ran := [key for key in choices if run.steps[key].started_at]:
        last = max(ran, key=lambda key: (run.steps[key].ended_at or float("inf"), run.stages[key]))
        path.add(last)
        choices = run.graph.waits_for[last]
    return path
