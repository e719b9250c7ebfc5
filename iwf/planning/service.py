"""Planner agents and their drafts."""

from pathlib import Path

import networkx as nx
from msgspec.structs import asdict

from ..api import plan as api
from ..api.agent_choice import AgentChoice, given_in
from ..api.task import AddTask, State, Task
from ..engine.engine import calling_agent
from ..engine.ledger import Change
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..git.repository import current_branch
from ..lifecycle.transitions import PAUSED, Trigger
from ..roster.service import Roster
from ..tasks.service import Tasks
from ..tasks.text import checked_text, checked_title, title_from
from ..workspaces.service import Workspaces

_PLAN = """Plan this goal for a team of coding agents. Do not do the work, and change no files.

{goal}

Read enough of the repository to split the goal into tasks that can each be reviewed and merged
alone. Tasks run in parallel, so give them different files where you can, and put one after another
only if it needs the other's code. Each task's agent sees its own prompt and nothing else: say what
to change, where, and how to test it.

Propose the whole graph with iwf's plan_propose tool. If you lack that tool, run this for each task:
iwf task add --title TITLE [--after ID] PROMPT
If the goal leaves a choice open that changes the plan, ask the user first."""


class Planning(Service):
    def open(self) -> None:
        self._tasks = self.engine.service(Tasks)
        self.ledger.watchers.append(self._announce_drafts)

    @handles(api.StartPlanner)
    async def start(self, request: api.StartPlanner) -> Task:
        goal = checked_text(request.goal, "goal")
        # Not plan mode, in which a CLI would present its plan instead of proposing it.
        choice = given_in(request, AgentChoice)
        choice.setdefault("permissions", "ask")
        adding = AddTask(_PLAN.format(goal=goal), f"Plan: {title_from(goal)}", **choice)
        adding.workspace, adding.base = request.workspace, request.base
        task = await self.engine.call(adding)
        with self.ledger.change() as change:
            change.ask(task.id, Trigger.START, plans=True)
        return self.ledger.plan.show(task.id)

    @handles(api.ProposePlan)
    async def propose(self, request: api.ProposePlan) -> list[Task]:
        workspaces, proposer = self.engine.service(Workspaces), calling_agent.get()
        if proposer:
            workspace = workspaces.by_name[self.ledger[proposer].workspace]
            base = self.ledger[proposer].base
        else:
            workspace = await workspaces.find(request.workspace, register=True)
            base = await current_branch(Path(workspace.path))
        choice = asdict(self.engine.service(Roster).resolve(AgentChoice(), workspace))
        ids: dict[str, str] = {}
        with self.ledger.change() as change:
            for draft in self._drafts(workspace.name, []) if request.replace and proposer else []:
                if draft.proposed_by == proposer:
                    change.delete(draft.id)
            for proposal in _in_order(request.tasks, self.ledger.plan.tasks):
                task = Task(
                    id=self._tasks.new_id(),
                    title=checked_title(proposal.title),
                    state=State.DRAFT,
                    workspace=workspace.name,
                    base=base,
                    after={ids.get(key, key): "merged" for key in proposal.after},
                    proposed_by=proposer,
                    **choice,
                )
                self._tasks.insert(change, task, checked_text(proposal.prompt, "prompt"))
                change.update(task.id, created_at=change.now + len(ids) / 1e6)  # keeps their order
                ids[proposal.key] = task.id
        return [self.ledger.plan.show(ids[proposal.key]) for proposal in request.tasks]

    @handles(api.AcceptPlan)
    async def accept(self, request: api.AcceptPlan) -> list[Task]:
        drafts = await self._chosen(request.workspace, request.task)
        with self.ledger.change() as change:
            for draft in drafts:
                change.ask(draft.id, Trigger.ACCEPT)
                if request.start and not draft.after:
                    change.ask(draft.id, Trigger.START)
            self._retire_planners(change, drafts)
        return [self.ledger.plan.show(draft.id) for draft in drafts]

    @handles(api.DismissPlan)
    async def dismiss(self, request: api.DismissPlan) -> list[Task]:
        drafts = await self._chosen(request.workspace, request.task)
        with self.ledger.change() as change:
            for draft in drafts:
                change.delete(draft.id)
        return drafts

    def _announce_drafts(self, old: Task | None, new: Task | None) -> None:
        if any(task and task.state is State.DRAFT for task in (old, new)):
            self.engine.changes.publish("drafts")

    def _drafts(self, workspace: str, only: list[str]) -> list[Task]:
        drafts = [self.ledger[key] for key in self.ledger.plan.by_state[State.DRAFT]]
        found = [d for d in drafts if d.id in only or (not only and d.workspace == workspace)]
        return sorted(found, key=lambda draft: draft.created_at)

    async def _chosen(self, workspace: str | None, only: list[str]) -> list[Task]:
        name = "" if only else (await self.engine.service(Workspaces).find(workspace)).name
        drafts = self._drafts(name, only)
        if others := set(only) - {draft.id for draft in drafts}:
            raise Refusal(f"{min(others)[:40]!r} is not a draft.", "It may have been accepted.")
        if not drafts:
            raise Refusal(f"{name} has no drafts.", "Get some with: iwf plan start GOAL")
        return drafts

    def _retire_planners(self, change: Change, accepted: list[Task]) -> None:
        """A planner has done its job once its plan is accepted, unless it changed files too."""
        left = [change[key] for key in self.ledger.plan.by_state[State.DRAFT]]
        busy = {draft.proposed_by for draft in left if draft.state is State.DRAFT}
        for key in {draft.proposed_by for draft in accepted} - busy:
            planner = self.ledger.plan.tasks.get(key or "")
            if planner and planner.plans and planner.state in PAUSED and planner.files_changed == 0:
                change.report(planner.id, Trigger.DISCARD)


def _in_order(proposals: list[api.Proposal], existing: dict[str, Task]) -> list[api.Proposal]:
    by_key = {proposal.key: proposal for proposal in proposals}
    if len(by_key) < len(proposals):
        raise invalid("Two tasks have the same key.", "Give each its own.")
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(by_key)
    for proposal in proposals:
        for key in proposal.after:
            if key in by_key:
                graph.add_edge(key, proposal.key)
            elif key not in existing:
                cause = f"{proposal.key} comes after {key[:80]!r}, which is no key or task."
                raise invalid(cause, f"Use one of: {', '.join(by_key)}.")
    if not nx.is_directed_acyclic_graph(graph):
        cycle = " → ".join(edge[0] for edge in nx.find_cycle(graph))
        raise invalid(f"These tasks wait for each other: {cycle}.", "Remove one of the arrows.")
    return [by_key[key] for key in nx.topological_sort(graph)]
