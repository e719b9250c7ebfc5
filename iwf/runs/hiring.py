"""Making the tasks of a run."""

from typing import Any

from msgspec.structs import asdict

from ..api.events import Question
from ..api.task import State, Task
from ..attempts.ranking import judges_prompt
from ..engine.engine import Engine
from ..engine.ledger import Change
from ..errors import invalid
from ..lifecycle.transitions import Trigger
from ..tasks.service import Tasks
from ..tasks.text import one_line
from ..workflows.cast import choice_for
from ..workflows.definition import MAX_ITEMS, Step
from ..workflows.templates import items_in
from ..workspaces.service import Workspaces
from .placement import work_dir
from .records import Job, LiveRun
from .scope import Scope

ASKER = "run"
"""The start of the ids of a run's own questions."""
APPROVE, REJECT = "Approve", "Reject"
_QUESTION_LENGTH = 20_000
_RESULT = """This branch gathers the work of the workflow “{workflow}”, whose steps are done.
Do only what the next message asks."""


class Hiring:
    def __init__(self, engine: Engine, change: Change, run: LiveRun) -> None:
        self._engine = engine
        self._change = change
        self._run = run

    def for_step(self, step: Step) -> list[Job]:
        """Either all of the step's tasks are added, or it is refused and none is."""
        run = self._run
        if step.type == "approval":
            scope = Scope(run)
            job = self.question(step, scope.render(step.prompt), [APPROVE, REJECT])
            self._warn(step, scope)
            return [job]
        if step.for_each is None:
            labels = [f"Attempt {n + 1}" * (step.best_of > 1) for n in range(step.best_of)]
            scopes = [Scope(run) for _ in labels]
        else:
            items = self._items(step)
            labels = [one_line(item[:200])[:60] for item in items]
            scopes = [Scope(run, item, number) for number, item in enumerate(items, 1)]
        prompts = ["\n\n".join(filter(None, self._prompt(step, scope))) for scope in scopes]
        plans = [self._plan(step, step.agent, *pair) for pair in zip(scopes, prompts, strict=True)]
        return [
            self._start(step, label, prompt, *plan)
            for label, prompt, plan in zip(labels, prompts, plans, strict=True)
        ]

    def judge(self, step: Step, candidates: list[Job]) -> Job:
        scope = Scope(self._run)
        attempts = {
            job.number: (self._change[job.task_id], f"It said: {job.output[-4000:]}")
            for job in candidates
        }
        request = judges_prompt(scope.render(step.prompt), attempts)
        prompt = f"{self._run.order.cast[step.judge.casefold()].role or ''}\n\n{request}".strip()
        plain = Step(step.id, step.name, prompt, sandbox=step.sandbox)
        job = self._start(step, "Judge", prompt, *self._plan(plain, step.judge, scope, prompt))
        job.kind = "judge"
        return job

    def question(self, step: Step, text: str, options: list[str]) -> Job:
        tasks = self._engine.service(Tasks)
        task_id = tasks.new_id()
        shown = text.strip()[:_QUESTION_LENGTH] or step.name
        question = Question(f"{ASKER}:{task_id}", shown, options)
        task = self._task(task_id, step.name, step=step.id, state=State.WAITING, question=question)
        tasks.insert(self._change, task, text)
        return Job(task_id, kind="approval" if step.type == "approval" else "pick")

    def result(self, heads: list[str]) -> str:
        """A task that merges `heads` and goes to review. Its agent starts only if asked."""
        record, tasks = self._run.record, self._engine.service(Tasks)
        cast = self._run.order.cast.values()
        usual = self._engine.service(Workspaces).by_name[record.place.workspace].runtime
        runtime = next((agent.runtime for agent in cast if not agent.command), usual)
        fields = {"runtime": runtime, "permissions": "edits", "to_merge": heads, "finish": True}
        task = self._task(tasks.new_id(), record.name, **fields)
        # Its set-up, checks and hooks run the steps' code.
        jobs = (job for step in self._run.steps.values() for job in step.earlier + step.jobs)
        task.sandbox = any(self._change[job.task_id].sandbox for job in jobs)
        tasks.insert(self._change, task, _RESULT.format(workflow=record.workflow))
        self._change.report(task.id, Trigger.GATHERED)
        return task.id

    def _items(self, step: Step) -> list[str]:
        scope, given = Scope(self._run), step.for_each or []
        items = (
            items_in(scope.render(given)) if isinstance(given, str) else [*map(scope.render, given)]
        )
        self._warn(step, scope)
        if len(items) > MAX_ITEMS:
            cause = f"forEach got {len(items):,} items, and the limit is {MAX_ITEMS}."
            raise invalid(cause, "Give each item more to do.")
        return items

    def _prompt(self, step: Step, scope: Scope) -> list[str]:
        expected = scope.render(step.expected_output).strip()
        role = (self._run.order.cast[step.agent.casefold()].role or "").strip()
        return [role, scope.render(step.prompt), expected and f"Expected output: {expected}"]

    def _plan(
        self, step: Step, agent_name: str, scope: Scope, prompt: str
    ) -> tuple[dict[str, Any], list[str]]:
        """A task's fields, and the paths in its prompt that mean its own worktree."""
        run = self._run
        if not prompt.strip():
            raise invalid("The prompt is empty once it is filled in.", "Give its inputs values.")
        agent, place = run.order.cast[agent_name.casefold()], run.record.place
        declared = run.agents.get(agent_name.casefold())
        usual = (declared and declared.work_dir) or agent.folder or ""
        folder = scope.render_path(step.work_dir or usual)
        # An earlier step's output names files in that step's worktree, which is gone by now.
        jobs = [job for key in scope.quoted for job in run.steps[key].jobs + run.steps[key].earlier]
        tasks = (self._change[job.task_id] for job in jobs)
        worktrees = [path for task in tasks if (path := task.lent_worktree or task.worktree)]
        fields = asdict(choice_for(agent, step))
        fields |= {"work_dir": work_dir(place, folder, worktrees), "check": step.check or None}
        fields["check_retries"] = 0  # the step's own retries cover its check
        self._warn(step, scope)
        return fields, [path for path in (*place.checkouts, *worktrees) if path in prompt]

    def _start(
        self, step: Step, label: str, prompt: str, fields: dict[str, Any], paths: list[str]
    ) -> Job:
        tasks = self._engine.service(Tasks)
        title = f"{step.name} · {label}" if label else step.name
        starts = self._run.steps[step.id].starts
        task = self._task(
            tasks.new_id(), title, step=step.id, start_from=starts, finish=True, **fields
        )
        tasks.insert(self._change, task, prompt)
        # The queue goes by age, and is to keep the order of the file.
        self._change.update(task.id, created_at=self._change.now + len(self._change.changed) / 1e6)
        self._change.report(task.id, Trigger.START)
        return Job(task.id, label, paths=paths)

    def _task(self, task_id: str, title: str, **fields: Any) -> Task:
        record = self._run.record
        return Task(
            id=task_id,
            title=one_line(title)[:200] or "Untitled",
            workspace=record.place.workspace,
            base=record.place.base,
            run=record.id,
            **fields,
        )

    def _warn(self, step: Step, scope: Scope) -> None:
        record = self._run.edit(step.id)
        record.warnings = list(dict.fromkeys(record.warnings + scope.warnings))
