"""How workflows and their runs are printed."""

from typing import Any

from ..api.run import Run, Step, StepDetail
from ..api.workflow import Preview, WorkflowInfo, WorkflowText
from .display import describe, describe_all, plain, table, when
from .words import clipped

_ORIGINS = {"new": "a new saved agent", "kept": "your saved agent", "file": "from the file"}


def _first_line(text: str | None) -> str:
    return clipped((text or "").strip().partition("\n")[0])


def _exact(text: str) -> str:
    """What is agreed to must be seen whole: no control character may hide or reorder a part."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return shown.replace("\n", "\n      ")


def step_line(run_id: str, step: Step) -> str:
    """A line of progress, or nothing for a state that only passes."""
    if step.state in ("todo", "queued", "starting", "finishing") and not step.error:
        return ""
    note = _first_line(step.question or step.error)
    if step.state == "waiting":
        approve = f"iwf run approve {run_id} --step {step.id}"
        note += (
            f"  ({approve if step.type == 'approval' else f'iwf task answer {step.task_id} TEXT'})"
        )
    state = "retrying" if step.state == "queued" else step.state
    return table([(" ", state, " " * (9 - len(state)) + step.name, note)], header=False)


@describe.register
def _run(run: Run) -> str:
    rows = [
        (
            f"  {step.id}",
            step.state,
            step.task_id or "",
            _first_line(step.question or step.error or step.output),
        )
        for step in run.steps
    ]
    notes = [*run.warnings, run.error]
    if "merge" in run.verbs:
        notes.append(f"Read it with: iwf run diff {run.id}\nLand it with: iwf run merge {run.id}")
    elif run.task_id:
        notes.append(f"Its changes are task {run.task_id}, which is {run.task_state}.")
    elif run.state == "succeeded":
        notes.append("It changed no files in a repository.")
    head = table([(run.id, run.state, run.name)], header=False)
    return "\n".join([head, table(rows, header=False), *(plain(note) for note in notes if note)])


@describe.register
def _step(detail: StepDetail) -> str:
    step = detail.step
    rows = [
        (f"  {a.task_id}", a.state, f"{a.tries} tries" * (a.tries > 1), a.label)
        for a in step.attempts
    ]
    parts = [table([(step.id, step.state, step.name)], header=False)]
    parts += [table(rows, header=False)] if rows else []
    texts = {"Prompt": detail.prompt, "Output": step.output, "Error": step.error}
    return "\n".join(parts + [f"\n{name}:\n{plain(text)}" for name, text in texts.items() if text])


@describe.register
def _preview(preview: Preview) -> str:
    lines = [f"{_exact(preview.name)} uses:"]
    for agent in preview.agents:
        where = _ORIGINS[agent.origin]
        lines.append(f"  {_exact(agent.name)} ({where}) {agent.permissions}")
        lines += [f"    {_exact(text)}" for text in (*agent.env, f"$ {agent.command}")]
    lines += [f"  Check: $ {_exact(check)}" for check in preview.checks]
    lines += [f"  Folder: {_exact(folder)}" for folder in preview.folders]
    return "\n".join(lines + [f"  Warning: {_exact(warning)}" for warning in preview.warnings])


@describe.register
def _text(workflow: WorkflowText) -> str:
    return plain(workflow.text).rstrip()


@describe.register
def _info(workflow: WorkflowInfo) -> str:
    return _workflows(workflow, [workflow])


@describe_all.register
def _workflows(_: WorkflowInfo, workflows: Any) -> str:
    def note(workflow: WorkflowInfo) -> str:
        due = workflow.schedule
        triggers = [
            "webhook" * workflow.has_hook,
            f"next {when(due.next_at)}" if due else None,
            due.problem if due else None,
        ]
        return _first_line(
            workflow.problem or ", ".join(filter(None, triggers)) or workflow.description
        )

    rows = [(w.id, w.name, str(w.steps), note(w)) for w in workflows]
    return table([("ID", "NAME", "STEPS", "NOTE"), *rows])


@describe_all.register
def _runs(_: Run, runs: Any) -> str:
    rows = [
        (
            r.id,
            r.state,
            f"{r.steps_ended}/{r.steps_total}",
            when(r.created_at),
            r.workspace,
            r.name,
        )
        for r in runs
    ]
    return table([("ID", "STATE", "STEPS", "STARTED", "WORKSPACE", "NAME"), *rows])
