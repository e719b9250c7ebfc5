"""Listing a task's checkpoints, rewinding to one, and forking from one."""

from msgspec.structs import replace
from sqlmodel import col, select

from ..advisers.choice import bounded_like, choice_named
from ..agents import mailbox
from ..agents.service import Agents
from ..api import checkpoint as api
from ..api.agent_choice import AgentChoice
from ..api.events import Notice
from ..api.review import ChangedFile
from ..api.task import State, Task
from ..engine.service import Service, handles
from ..errors import Refusal, missing
from ..git import command as git
from ..git.diff import changed_files
from ..git.rewrite import put_back_ignored, refuse_over_ignored, set_files
from ..git.worktree import name_files, snapshot_base
from ..lifecycle.transitions import Effect, Trigger, move_for, wrong_state
from ..stacks.rescue import quoted
from ..stacks.service import Stacks
from ..store.tables import PromptRow
from ..tasks.service import Tasks
from ..tasks.text import checked_text, checked_title, title_from
from ..workspaces.service import Workspaces
from ..worktrees.lifetime import Worktrees
from .tables import RewindRow

_PATHS_NAMED = 3


class Checkpoints(Service):
    def open(self) -> None:
        self._last_listed: dict[tuple[str, str], list[ChangedFile]] = {}
        self._workspaces = self.engine.service(Workspaces)
        self.engine.service(Worktrees).on_snapshot.append(self._announce)

    @handles(api.ListCheckpoints)
    async def list_all(self, request: api.ListCheckpoints) -> api.Checkpoints:
        task = self.ledger[request.id]
        repository, kept = self._workspaces.repository(task), await self._kept(task)
        rewinds = self._rewinds(task.id)
        # A turn that follows a rewind began with other files than the one before it left.
        began = {row.after_turns + 1: row.target for row in rewinds if row.before}
        commits = list(kept.values())
        before = (began.get(turn, c) for turn, c in zip(kept, commits[:1] + commits, strict=False))
        spans = list(zip(before, commits, strict=True))
        # An open tab asks again after every turn, when all but the last are known.
        self._last_listed = known = {
            span: self._last_listed[span]
            if span in self._last_listed
            else await changed_files(repository, *span)
            for span in spans
        }
        changes = [known[span] for span in spans]
        trees = await git.run(repository.path, "rev-parse", *(f"{c}^{{tree}}" for c in commits))
        listed = [
            api.Checkpoint(
                turn,
                commit,
                len(files),
                [file.path for file in files[:_PATHS_NAMED]],
                sum(file.added for file in files),
                sum(file.removed for file in files),
                tree == self.ledger[task.id].files_tree,
            )
            for (turn, commit), files, tree in zip(
                kept.items(), changes, trees.text.split(), strict=True
            )
        ]
        undoable = _undoable(rewinds)
        return api.Checkpoints(listed, undoable.turn if undoable else None)

    @handles(api.RewindTask)
    async def rewind(self, request: api.RewindTask) -> Task:
        task = await self._paused(request.id)
        return await self._go_to(task, request.turn, await self._checkpoint(task, request.turn))

    @handles(api.UndoRewind)
    async def undo(self, request: api.UndoRewind) -> Task:
        task = await self._paused(request.id)
        last = _undoable(self._rewinds(task.id))
        if not (last and last.before):
            raise Refusal(
                f"Task {task.id} has no rewind to undo.",
                f"See its turns with: iwf task checkpoints {task.id}",
            )
        return await self._go_to(task, None, last.before)

    @handles(api.ForkTask)
    async def fork(self, request: api.ForkTask) -> Task:
        prompt, origin = checked_text(request.prompt, "prompt"), self.ledger[request.id]
        if origin.state not in (State.RUNNING, State.WAITING, State.FINISHING, State.MERGING):
            origin = await self.ledger.settled(origin.id)
        tasks, commit = self.engine.service(Tasks), await self._checkpoint(origin, request.turn)
        choice = {name: getattr(origin, name) for name in AgentChoice.__struct_fields__}
        if request.agent:
            workspace = self._workspaces.by_name[origin.workspace]
            choice = bounded_like(origin, choice_named(self.engine, request.agent, workspace))
        task = Task(
            id=tasks.new_id(),
            title=checked_title(request.title) if request.title else title_from(prompt),
            workspace=origin.workspace,
            base=origin.base,
            finish=origin.finish,
            check=origin.check,
            to_merge=[commit],
            work_from=origin.work_from,
            stacked_on=origin.stacked_on,
            ever_stacked_on=origin.ever_stacked_on,
            **choice,
        )
        await self._workspaces.repository(origin).keep(f"{task.id}/turn-0", commit)
        context = "The files here include what another agent had done so far for this request:"
        with self.ledger.change() as change:
            asked = quoted(change.session.get_one(PromptRow, origin.id).text)
            tasks.insert(change, task, f"{prompt}\n\n{context}\n{asked}")
            change.ask(task.id, Trigger.START)
            # After the start, which must not wait for them: the files are on their work already.
            below = {key: on for key, on in change[origin.id].after.items() if on == "ready"}
            change.update(task.id, after=below)
        return self.ledger.plan.show(task.id)

    @handles(Effect.REWIND)
    async def carry_out(self, task: Task) -> None:
        row = next((row for row in self._rewinds(task.id) if not row.done), None)
        if not row:
            return
        try:
            await self._set_files(task, row)
        except (Refusal, OSError):
            row.done = True
            self._save(row)
            raise

    async def _set_files(self, task: Task, row: RewindRow) -> None:
        worktree = self._workspaces.worktree(task)
        repository = worktree.repository
        assert task.branch
        if not row.before:
            before = await worktree.snapshot()
            await refuse_over_ignored(worktree, before, row.target)
            await repository.keep(f"{task.id}/before-rewind-{row.number}", before)
            if tip := await repository.find_branch(task.branch):
                await repository.keep(f"{task.id}/branch", tip)
            row.before = before
            self._save(row)
        heads = [await snapshot_base(repository, row.target)]
        if heads != [row.target]:
            heads = (await git.run(repository.path, "rev-parse", f"{row.target}^@")).text.split()
        await set_files(worktree, task.branch, heads, row.target)
        if row.turn is None:
            await put_back_ignored(worktree, row.before, row.target)
        if task.ever_stacked_on:
            footing = await self.engine.service(Stacks).footing_in(task, row.target)
            task = replace(task, start_from=footing)
        summary = await self.engine.service(Worktrees).keep_latest(task, row.target)
        paths = [file.path for file in await changed_files(repository, row.before, row.target)]
        what = _what_happened(row)
        undone = _undoable(self._rewinds(task.id)) if row.turn is None else None
        with self.ledger.change() as change:
            change.update(task.id, start_from=task.start_from, **summary)
            row.done = True
            change.session.merge(row)
            if undone:
                undone.undone = True
                change.session.merge(undone)
            if paths:
                text = (
                    f"The user has {what}. Your memory of these files is out of date, so read them "
                    f"again before you go on: {name_files(paths, 50)}."
                )
                mailbox.post(change.session, task.id, text)
        self.engine.service(Agents).note(task.id, Notice(f"You have {what}."))
        await self._announce(task, row.target)

    async def _announce(self, task: Task, _: str) -> None:
        self.engine.changes.publish(f"checkpoints:{task.id}")

    async def _paused(self, task_id: str) -> Task:
        if not move_for(self.ledger[task_id], Trigger.REWIND):
            raise wrong_state(self.ledger[task_id], Trigger.REWIND)
        task = await self.ledger.settled(task_id)  # its last turn's snapshot may be under way
        if task.step:
            raise Refusal(f"Task {task_id} is a step of a workflow.", "Fork it instead.")
        if not (task.worktree and self._workspaces.worktree(task).exists):
            raise Refusal(f"Task {task_id} has no worktree.", "Finish it to have one built again.")
        return task

    async def _go_to(self, task: Task, turn: int | None, target: str) -> Task:
        worktree = self._workspaces.worktree(task)
        # Asked here too, so that a refusal leaves the task in the state that it was in.
        await refuse_over_ignored(worktree, await worktree.tree(), target)
        with self.ledger.change() as change:
            change.ask(task.id, Trigger.REWIND, error=None, mending=False)
            change.session.add(
                RewindRow(task_id=task.id, turn=turn, target=target, after_turns=task.turns)
            )
        task = await self.ledger.settled(task.id)
        if task.error:
            raise Refusal(f"Task {task.id} could not be rewound. {task.error}")
        return task

    async def _kept(self, task: Task) -> dict[int, str]:
        """Each checkpoint's commit, by turn."""
        if not task.start_commit:
            return {}
        turns = await self._workspaces.repository(task).turns_of(task.id)
        return dict(sorted(({0: task.start_commit} | turns).items()))

    async def _checkpoint(self, task: Task, turn: int | None) -> str:
        if not (kept := await self._kept(task)):
            raise Refusal(f"Task {task.id} has not started, so it has no turns.", "Start it first.")
        if turn is not None and turn not in kept:
            raise missing(
                f"Task {task.id} has no checkpoint for turn {turn}.",
                f"It has them for: {name_files(list(map(str, kept)), 30)}.",
            )
        return kept[max(kept) if turn is None else turn]

    def _rewinds(self, task_id: str) -> list[RewindRow]:
        query = select(RewindRow).where(RewindRow.task_id == task_id)
        with self.engine.database.transaction() as session:
            return list(session.exec(query.order_by(col(RewindRow.number))))

    def _save(self, row: RewindRow) -> None:
        with self.engine.database.transaction() as session:
            session.merge(row)


def _undoable(rewinds: list[RewindRow]) -> RewindRow | None:
    open_ones = [row for row in rewinds if row.turn is not None and row.before and not row.undone]
    return open_ones[-1] if open_ones else None


def _what_happened(row: RewindRow) -> str:
    if row.turn is None:
        return "undone a rewind, so the files are as they were before it"
    moment = f"after turn {row.turn}" if row.turn else "at the start of the task"
    return f"rewound the files to how they were {moment}"
