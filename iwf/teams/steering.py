"""What a person or a directive can ask of a spec."""

import re
import time
from contextlib import suppress
from pathlib import Path

from ..agents.mailbox import post
from ..agents.service import Agents
from ..api import specs as api
from ..api.landing import MergeTask
from ..api.specs import Handoff, Spec
from ..api.task import State, Task
from ..api.teams import Candidate
from ..api.workspace import Workspace
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..git.repository import Repository, current_branch
from ..lifecycle.transitions import CLOSED, PAUSED, Trigger, is_approval
from ..runs.jobs import DECISION
from ..tasks.service import Tasks
from ..workspaces.service import Workspaces
from . import book, briefing, documents, intake, shapes, showing
from .charter import candidates, checked_id, checked_role, file_of, read_spec, title_of
from .documents import Fault
from .flow import Flow
from .hiring import ASKER
from .records import BUILDER, ENDS, PLANNER, REVIEWER, TESTER, Assignment, Charter, SpecRecord
from .specs import Specs
from .teams import Teams

_CANCEL = re.compile(r"\s*(cancel|stop|no)\W*", re.IGNORECASE)
_RESUME = re.compile(r"^\s*resume\s*([:,.]\s*|$)", re.IGNORECASE)


class Steering(Service):
    def open(self) -> None:
        self._specs, self._teams = self.engine.service(Specs), self.engine.service(Teams)
        self.engine.service(Agents).askers[ASKER] = self._answer

    def backlog(self, workspace: Workspace, charter: Charter) -> list[Candidate]:
        """Not those with a folder of handoffs either, which were worked on before iwf."""
        with self.engine.database.transaction() as session:
            taken = book.names(session, workspace.name)
        taken |= {path.name.casefold() for path in self._teams.folder(workspace).glob("*/")}
        found = candidates(Path(workspace.path), charter.config)
        return [each for each in found if each.id.casefold() not in taken]

    @handles(api.StartSpec)
    async def start(self, request: api.StartSpec) -> Spec:
        spec_id = checked_id(request.spec)
        spec, charter = await self._draft(request.workspace, request.base, request.context)
        self._name(spec, charter, spec_id, request.file)
        return await self._begin(spec, charter, Assignment(PLANNER))

    @handles(api.NextSpec)
    async def start_next(self, request: api.NextSpec) -> Spec:
        spec, charter = await self._draft(request.workspace, request.base, request.context)
        with self.engine.database.transaction() as session:
            taken = [other.id for other in book.specs(session, spec.workspace, 200) if other.id]
        backlog = self.backlog(self._teams.workspace(spec.workspace), charter)
        spec.picking = briefing.picking(request.focus, backlog, taken)
        return await self._begin(spec, charter, Assignment(PLANNER))

    @handles(api.ApproveDeploy)
    async def approve(self, request: api.ApproveDeploy) -> Spec:
        return await self._at_gate(request, True)

    @handles(api.RejectDeploy)
    async def reject(self, request: api.RejectDeploy) -> Spec:
        return await self._at_gate(request, False)

    @handles(api.ResumeSpec)
    async def resume(self, request: api.ResumeSpec) -> Spec:
        try:
            spec = await self._specs.find(request)
        except Refusal as unknown:
            if unknown.status != 404 or not (adopted := await self._adopt(request)):
                raise
            return adopted
        await self._teams.hire(spec.workspace, self._specs.charter(spec.key))
        with self._specs.steering(spec.key) as flow:
            self._resume(flow, request.role, request.note)
        return self._specs.shown(spec.key)

    @handles(api.CancelSpec)
    async def cancel(self, request: api.CancelSpec) -> Spec:
        key = (await self._specs.find(request)).key
        with self._specs.steering(key) as flow:
            task_id = flow.spec.current.task if flow.spec.current else flow.spec.result
            if not task_id or flow.change[task_id].state in CLOSED:
                raise Refusal(f"{flow.spec.label} has already ended.", "Nothing to do.")
            if flow.spec.current:
                flow.cancel()
            else:
                flow.change.ask(task_id, Trigger.DISCARD)
        await self.ledger.settled(task_id)
        return self._specs.shown(key)

    @handles(api.MergeSpec)
    async def merge(self, request: api.MergeSpec) -> Spec:
        spec = await self._specs.find(request)
        if not spec.result:
            state = showing.standing(self.ledger.plan, spec)[0]
            remedy = f"See where it stands with: iwf spec show {request.spec}"
            raise Refusal(f"{spec.label} has no result to merge: it is {state}.", remedy)
        await self.ledger.settled(spec.result)
        await self.engine.call(MergeTask(spec.result, squash=request.squash))
        return self._specs.shown(spec.key)

    async def _draft(
        self, reference: str | None, base: str | None, context: str
    ) -> tuple[SpecRecord, Charter]:
        workspace = await self._teams.find(reference)
        # The caller may be in a worktree of their own, on another branch than the main one.
        here = reference if reference and reference.startswith("/") else workspace.path
        base = base or await current_branch(Path(here))
        await Repository(workspace.path).tip(base)
        charter = self._teams.charter(workspace)
        self._teams.folder(workspace)
        await self._teams.hire(workspace.name, charter)
        key, roles = f"s{self.engine.service(Tasks).new_id()}", list(charter.roles)
        spec = SpecRecord(
            key=key, id="", title="", workspace=workspace.name, base=base, roles=roles
        )
        spec.context, spec.created_at = context, time.time()
        return spec, charter

    def _name(self, spec: SpecRecord, charter: Charter, spec_id: str, file: str | None) -> None:
        root = Path(self._teams.workspace(spec.workspace).path)
        if file := file or file_of(root, charter.config, spec_id):
            spec.file, charter.text = read_spec(root, file)
        spec.id, spec.title = spec_id, title_of(spec_id, charter.text or spec.context)

    async def _begin(
        self, spec: SpecRecord, charter: Charter, due: Assignment, last: Handoff | None = None
    ) -> Spec:
        notes = await self._specs.briefing(spec, due.role, [], f"{spec.context}\n{charter.text}")
        due.letter = "\n\n".join(filter(None, (due.letter, *notes)))
        with self.ledger.change() as change:
            self._refuse_twin(change, spec)
            book.add(change.session, spec, charter)
            with self._specs.flow(change, spec.key) as flow:
                if last:
                    flow.record(last)
                flow.assign(due, "It was taken over from handoffs that iwf did not check.")
                flow.tell("finished", f"The {due.role} has started on it.")
        return self._specs.shown(spec.key)

    def _refuse_twin(self, change: Change, spec: SpecRecord) -> None:
        for twin in book.named(change.session, spec.id, spec.workspace):
            state = showing.standing(self.ledger.plan, twin)[0]
            if twin.key != spec.key and state not in ("merged", "done", "cancelled"):
                remedy = f"Wait for it, or merge or cancel it. See: iwf spec show {twin.key}"
                raise Refusal(f"{twin.label} is already under way.", remedy)

    async def _adopt(self, request: api.ResumeSpec) -> Spec | None:
        """Go on from the latest handoff that another tool or a person left in the checkout."""
        workspace = await self.engine.service(Workspaces).find(request.workspace, register=True)
        spec_id, root = checked_id(request.spec), Path(workspace.path).resolve()
        found = (self._teams.folder(workspace) / spec_id).glob("*.json")
        if not (files := intake.contents(root, [str(path.relative_to(root)) for path in found])):
            return None
        spec, charter = await self._draft(request.workspace, None, "")
        self._name(spec, charter, spec_id, None)
        if not (last := _latest(files, charter)) or (last.target in ENDS and not request.role):
            why = "has ended" if last else "has no handoff that can be read"
            raise Refusal(f"{spec_id} {why}.", f"Begin it anew with: iwf spec start {spec_id}")
        last.started_at, spec.adopted = spec.created_at, True
        due = Assignment(checked_role(charter, request.role or last.target), briefing.letter(last))
        return await self._begin(spec, charter, briefing.with_note(due, request.note), last)

    async def _at_gate(self, request: api.ApproveDeploy | api.RejectDeploy, opens: bool) -> Spec:
        key = (await self._specs.find(request)).key
        with self._specs.steering(key) as flow:
            turn = flow.spec.current
            if not (turn and turn.kind == "gate" and request.task in (None, turn.task)):
                remedy = f"See where it stands with: iwf spec show {request.spec}"
                raise Refusal(f"{flow.spec.label} does not wait at that deploy gate.", remedy)
            _decide(flow, opens, request.note)
        return self._specs.shown(key)

    def _answer(self, task: Task, text: str) -> None:
        if not (task.spec and is_approval(task)):  # an agent's CLI chooses its questions' ids
            raise Refusal("That question is not the spec's own.", "Abort the turn.")
        with self._specs.steering(task.spec) as flow:
            if task.step == "halt" and _CANCEL.fullmatch(text):
                flow.cancel()
            elif task.step == "halt":
                self._resume(flow, None, _RESUME.sub("", text))
            elif decision := DECISION.fullmatch(text):
                _decide(flow, bool(decision[1]), decision[2] or "")
            else:
                raise invalid("This is a deploy gate.", "Answer approve, reject or 'reject: why'.")

    def _resume(self, flow: Flow, role: str | None, note: str) -> None:
        spec, change, turn = flow.spec, flow.change, flow.spec.current
        assert spec.due
        role = checked_role(flow.charter, role or spec.due.role)
        if turn and turn.kind == "gate":
            raise Refusal(f"{spec.label} waits at the deploy gate.", "Approve or reject that.")
        if excess := flow.over_budget():
            raise Refusal(excess, "Raise it with: iwf team set --spec-budget N")
        if turn and turn.kind == "turn":
            if change[turn.task].state not in PAUSED | {State.TODO}:
                raise Refusal(f"The {turn.role} is at work on {spec.label}.", "Nothing to do.")
            if role == turn.role:
                change.update(turn.task, max_cost=flow.hiring.money_for(change[turn.task]))
                if note.strip():
                    post(change.session, turn.task, note)
                begun = change[turn.task].state is not State.TODO
                return change.ask(turn.task, Trigger.RESUME if begun else Trigger.START)
        if spec.result:
            _take_back(flow, change[spec.result])
        self._refuse_twin(change, spec)
        flow.close(Trigger.DISCARD, "resumed")
        spec.rejections, spec.handoffs_seen = {}, len(spec.routed)
        due = Assignment(role, spec.due.letter, spec.due.urgent)
        return flow.assign(briefing.with_note(due, note))


def _decide(flow: Flow, opens: bool, note: str) -> None:
    due = flow.spec.due
    assert due
    flow.close(Trigger.PASSED_ON, "approved" if opens else "rejected", note)
    if opens:
        flow.assign(briefing.with_note(due, note), None)
    elif note.strip():
        back = Assignment(BUILDER, "The user has rejected the deploy of this work.", True)
        flow.assign(briefing.with_note(back, note))
    else:
        flow.end("Its deploy was rejected.")


def _take_back(flow: Flow, result: Task) -> None:
    """The team goes on from its result, with whatever a person has finished there."""
    spec = flow.spec
    if result.state is State.MERGED:
        raise Refusal(f"{spec.label} is merged.", f"Begin it anew with: iwf spec start {spec.id}")
    if result.state is not State.DISCARDED:
        flow.change.ask(result.id, Trigger.DISCARD)
    if result.head and result.head != spec.head and not result.to_merge:
        spec.head, spec.unchecked = result.head, [REVIEWER, TESTER]
    spec.result = None


def _latest(files: dict[str, bytes], charter: Charter) -> Handoff | None:
    found = []
    for name, data in files.items():
        with suppress(Fault):
            found.append(handoff := shapes.read(documents.parse(data), "", 0, charter))
            handoff.file = name
    return max(found, key=lambda h: (h.sequence, h.written_at or 0, h.file), default=None)
