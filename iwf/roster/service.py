"""Saving agents, and working out which agent a task gets."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlmodel import col, delete, select

from ..agents.runtimes import checked_choice
from ..api import saved_agents as api
from ..api.agent_choice import AgentChoice, AgentOptions, Limits, given_in
from ..api.saved_agents import AgentSetup, SavedAgent
from ..api.task import State, Task
from ..api.workspace import Workspace
from ..engine.engine import Engine, calling_agent
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..instructions.library import Library
from ..lifecycle.transitions import CLOSED
from ..store.database import to_document
from .names import checked_name
from .setup import checked_setup, concealed, with_secrets_of
from .tables import SavedAgentRow

DEFAULT_RUNTIME = "claude"
_NAMES = ("agent", "fallback", "agents_file", "profile")
_OUTLAST_A_SWITCH = (*Limits.__struct_fields__, "permissions", "agents_file", "fallback", "runner")


class Roster(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        with engine.database.transaction() as session:
            documents = session.exec(select(SavedAgentRow.document))
            found = [msgspec.json.decode(document, type=SavedAgent) for document in documents]
        self.by_name = {agent.name: agent for agent in found}
        self.setups: list[Callable[[Task], AgentSetup | None]] = []
        """Asked before the saved agents, for a task whose agent comes from elsewhere."""
        self.variables: list[Callable[[Task], dict[str, str]]] = []
        """Each gives variables for a task's agent. A saved agent's own win."""
        self.ledger.plan.gates.append(self._at_capacity)

    def named(self, name: str) -> SavedAgent:
        if name not in self.by_name:
            raise missing(
                f"There is no saved agent {name[:80]!r}.", "See them with: iwf agent list"
            )
        return self.by_name[name]

    def own_setup(self, task: Task) -> AgentSetup:
        """Its saved agent as that is now, or an empty one."""
        setup = next(filter(None, (source(task) for source in self.setups)), None)
        return setup or (self.named(task.agent) if task.agent else AgentSetup())

    def setup_of(self, task: Task) -> AgentSetup:
        """The same, with the variables that its project and its role add."""
        setup = self.own_setup(task)
        given = {name: value for give in self.variables for name, value in give(task).items()}
        added = {name: value for name, value in given.items() if name not in (setup.without or ())}
        return msgspec.structs.replace(setup, env=added | (setup.env or {})) if added else setup

    def resolve(self, choice: AgentChoice, workspace: Workspace | None) -> AgentChoice:
        """The choice with its saved agent's and the workspace's defaults, or a refusal."""
        return self._resolve({}, given_in(choice, AgentChoice), workspace)

    def revise(self, task: Task, choice: AgentChoice, workspace: Workspace) -> AgentChoice:
        """A task's choice with changes. Another agent or runtime does not inherit the model."""
        kept, chosen = given_in(task, AgentChoice), given_in(choice, AgentChoice)
        runtime = choice.runtime or ("command" if choice.command and not task.command else None)
        other_agent = choice.agent is not None and (choice.agent or None) != task.agent
        if other_agent or runtime not in (None, task.runtime):
            kept = {name: value for name, value in kept.items() if name in _OUTLAST_A_SWITCH}
            return self._resolve(kept, chosen, workspace)
        return self._resolve({}, kept | chosen, workspace)

    def limits_from(self, agent: str | None, names: Iterable[str]) -> dict[str, float | None]:
        """What these limits of a task are without its own. None leaves one to the workspace."""
        saved = self.by_name.get(agent or "", Limits())
        return {name: getattr(saved, name) for name in names}

    def wants_sandbox(self, choice: AgentChoice, workspace: Workspace | None = None) -> bool:
        agents = (self.by_name.get(name or "") for name in (choice.agent, choice.fallback))
        switches = (choice, workspace and workspace.limits, *agents)
        return any(switch and switch.sandbox for switch in switches)

    def refuse_if_used(self, name: str, *fields: str) -> None:
        def uses(user: AgentOptions) -> bool:
            return any(getattr(user, field, None) == name for field in fields)

        tasks = self.ledger.plan.tasks.values()
        users = [f"task {task.id}" for task in tasks if task.state not in CLOSED and uses(task)]
        users += [agent.name for agent in self.by_name.values() if uses(agent)]
        if users:
            raise Refusal(
                f"{name} is in use by {', '.join(users[:10])}.",
                "Merge, discard or change those first.",
            )

    @handles(api.AddAgent)
    async def add(self, request: api.AddAgent) -> SavedAgent:
        name = checked_name(request.name)
        if name.casefold() in map(str.casefold, self.by_name):
            raise Refusal(f"There is already an agent {name}.", "Edit it, or use another name.")
        return self._save(SavedAgent(name=name, **given_in(request, AgentSetup)))

    @handles(api.EditAgent)
    async def edit(self, request: api.EditAgent) -> SavedAgent:
        old = self.named(request.name)
        kept = SavedAgent(name=old.name) if request.afresh else old
        if request.runtime not in (None, old.runtime):
            kept = replace(kept, command=None, model=None, effort=None, profile=None, args=None)
        return self._save(with_secrets_of(old, replace(kept, **given_in(request, AgentSetup))))

    @handles(api.ListAgents)
    async def list_all(self, _: api.ListAgents) -> list[SavedAgent]:
        return [concealed(self.by_name[name]) for name in sorted(self.by_name, key=str.casefold)]

    @handles(api.RemoveAgent)
    async def remove(self, request: api.RemoveAgent) -> SavedAgent:
        agent = self.named(request.name)
        self.refuse_if_used(agent.name, "agent", "fallback")
        with self.ledger.change() as change:
            change.session.exec(delete(SavedAgentRow).where(col(SavedAgentRow.name) == agent.name))
            # A discarded task can be restored, and then runs on the bare runtime.
            for task in map(change.__getitem__, self.ledger.plan.by_state[State.DISCARDED]):
                if gone := [f for f in ("agent", "fallback") if getattr(task, f) == agent.name]:
                    change.update(task.id, **dict.fromkeys(gone))
        del self.by_name[agent.name]
        self.engine.changes.publish("agents")
        return concealed(agent)

    def _save(self, agent: SavedAgent) -> SavedAgent:
        if agent.fallback == agent.name:
            raise invalid("An agent cannot be its own fallback.", "Name another saved agent.")
        choice = self._resolve({}, given_in(agent, AgentOptions), None)
        if agent.args and choice.runtime == "command":
            raise invalid("A shell command takes no extra arguments.", "Put them in its line.")
        options = {name: getattr(choice, name) for name in AgentOptions.__struct_fields__}
        agent = checked_setup(replace(agent, **options))
        with self.engine.database.transaction() as session:
            session.merge(SavedAgentRow(name=agent.name, document=to_document(agent)))
        self.by_name[agent.name] = agent
        self.ledger.admit()  # more of its tasks may be allowed to work now
        self.engine.changes.publish("agents")
        return concealed(agent)

    def _resolve(
        self, defaults: dict[str, Any], chosen: dict[str, Any], workspace: Workspace | None
    ) -> AgentChoice:
        if name := chosen.get("agent"):
            saved = given_in(self.named(name), AgentOptions)
            # Its credentials are meant for its own program.
            if any(chosen.get(f) not in (None, "", saved.get(f)) for f in ("runtime", "command")):
                raise invalid(
                    f"The saved agent {name} has its own runtime and command.",
                    "Choose either the agent or a runtime.",
                )
            chosen = {f: v for f, v in chosen.items() if f not in ("runtime", "command")}
            defaults = defaults | saved
        fields = defaults | chosen
        fields |= {field: fields.get(field) or None for field in _NAMES}
        if fields["fallback"]:
            self.named(fields["fallback"])
        if fields["fallback"] == fields["agent"]:
            fields["fallback"] = None
        if fields["agents_file"]:
            Library(self.engine.settings).read(fields["agents_file"])
        if (proposer := calling_agent.get()) and self.ledger[proposer].sandbox:
            fields["sandbox"] = True
        default = workspace.runtime if workspace else DEFAULT_RUNTIME
        return checked_choice(AgentChoice(**fields), default)

    def _at_capacity(self, task: Task, working: Counter[str | None]) -> str | None:
        agent = self.by_name.get(task.agent or "")
        if agent and agent.concurrency and working[agent.name] >= agent.concurrency:
            return f"Waits for {agent.name}, which works on {agent.concurrency} at a time."
        return None
