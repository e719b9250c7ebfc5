"""Keeping workflows, and starting them once the user has agreed to what they run."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Literal

import msgspec
import networkx as nx
from msgspec.structs import replace

from ..api import workflow as api
from ..api import workflow_edits as edits
from ..api.agent_choice import given_in
from ..api.run import Run
from ..api.saved_agents import AddAgent, AgentSetup
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal, invalid
from ..markup.tree import normalised
from ..roster.names import checked_name
from ..roster.service import Roster
from ..runners.service import Runners
from ..runs.records import Order
from ..runs.service import Runs
from ..tasks.service import Tasks
from ..workspaces.service import Workspaces
from . import reshaping
from .capture import workflow_from
from .cast import Cast, cast_of, declared, preview_of, refuse_unfit
from .checks import template_names
from .definition import Workflow, json_schema
from .editing import edit
from .inputs import filled_inputs
from .reading import read, read_valid
from .sharing import exported
from .shelf import Entry, Shelf, described, digest
from .tables import ConsentRow
from .writing import as_data, as_yaml


class Workflows(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.shelf = Shelf(engine)

    async def start(self, request: api.StartRun, trigger: str) -> Run:
        entry = self._entry(request.workflow, request.text)
        workflow, faults = await asyncio.to_thread(read_valid, entry.text)
        cast = self._cast(workflow, entry.kept_agents)
        refuse_unfit(workflow, cast, bool(self.engine.service(Runners).hosts))
        inputs, notes = filled_inputs(workflow, request.inputs)
        self._need_consent(self._preview(entry, workflow, faults, cast), request.agree)
        known = self.engine.service(Workspaces).by_name
        if entry.workspace and not request.workspace:
            if entry.workspace not in known:
                cause = f"The workspace of {entry.id}, {entry.workspace}, has been removed."
                raise Refusal(cause, "Add it again, or name another.")
            request = replace(request, workspace=entry.workspace)
        request = replace(request, workflow=entry.id or None)
        warnings = notes + [f"Line {fault.line}: {fault.message}" for fault in faults]
        order = Order(workflow, inputs, cast)
        return await self.engine.service(Runs).start(request, order, trigger, warnings)

    @handles(api.StartRun)
    async def run(self, request: api.StartRun) -> Run:
        return await self.start(request, "manual")

    @handles(api.CheckWorkflow)
    async def check(self, request: api.CheckWorkflow) -> api.Checked:
        reading = await asyncio.to_thread(read, request.text)
        workflow = reading.workflow
        names = template_names(workflow) if workflow else []
        return api.Checked(reading.valid, reading.faults, msgspec.to_builtins(workflow), names)

    @handles(api.ReadSchema)
    async def schema(self, _: api.ReadSchema) -> dict[str, Any]:
        return json_schema()

    @handles(api.EditText)
    async def edit_text(self, request: api.EditText) -> str:
        text = request.text
        for path, value in request.changes:
            text = await asyncio.to_thread(edit, text, tuple(path), value)
        return text

    @handles(edits.AddEntry)
    async def add_entry(self, request: edits.AddEntry) -> str:
        return await self._reshape(
            request.text, reshaping.add_entry, request.section, request.after
        )

    @handles(edits.SetArrow)
    async def set_arrow(self, request: edits.SetArrow) -> str:
        ends = request.source, request.target
        return await self._reshape(request.text, reshaping.set_arrow, *ends, request.wanted)

    @handles(edits.RemoveStep)
    async def remove_step(self, request: edits.RemoveStep) -> str:
        return await self._reshape(request.text, reshaping.remove_step, request.number)

    @handles(edits.RenameEntry)
    async def rename_entry(self, request: edits.RenameEntry) -> str:
        entry = request.section, request.number
        return await self._reshape(request.text, reshaping.rename, *entry, request.name)

    async def _reshape(self, text: str, how: Callable[..., list[Any]], *args: Any) -> str:
        if not (workflow := (await self.check(api.CheckWorkflow(text))).definition):
            raise invalid("That text cannot be read as a workflow.", "Mend its faults first.")
        return await self.edit_text(api.EditText(text, how(workflow, *args)))

    @handles(api.ListWorkflows)
    async def list_all(self, _: api.ListWorkflows) -> list[api.WorkflowInfo]:
        return await asyncio.to_thread(lambda: [entry.info for entry in self.shelf])

    @handles(api.ShowWorkflow)
    async def show(self, request: api.ShowWorkflow) -> api.WorkflowText:
        return self.shelf.find(request.workflow).shown

    @handles(api.PreviewWorkflow)
    async def preview(self, request: api.PreviewWorkflow) -> api.Preview:
        entry = self._entry(request.workflow, request.text)
        workflow, faults = await asyncio.to_thread(read_valid, entry.text)
        if request.importing:
            return self._import_preview(workflow, faults, request.keep_agents)[0]
        return self._preview(entry, workflow, faults, self._cast(workflow, entry.kept_agents))

    @handles(api.ImportWorkflow)
    async def import_text(self, request: api.ImportWorkflow) -> api.WorkflowInfo:
        workflow, faults = await asyncio.to_thread(read_valid, request.text)
        preview, cast = self._import_preview(workflow, faults, request.keep_agents)
        self._need_consent(preview, request.agree)
        for agent in preview.agents:
            if agent.origin == "new":
                setup = given_in(cast[agent.name.casefold()], AgentSetup)
                await self.engine.call(AddAgent(agent.name, **setup))
        kept = [agent.name for agent in preview.agents if agent.origin != "file"]
        return self._store(workflow, request.text, kept).info

    @handles(api.SaveWorkflow)
    async def save(self, request: api.SaveWorkflow) -> api.WorkflowText:
        workflow, _ = await asyncio.to_thread(read_valid, request.text)
        if not request.workflow:
            return self._store(workflow, request.text, []).shown
        old = self.shelf.own(request.workflow)
        if request.revision not in (None, old.revision):
            cause = f"{old.name} was saved from elsewhere while you edited it."
            raise Refusal(cause, "Copy your text, then discard your changes to see that version.")
        # To edit an agent here is to want this version of it, not the saved agent.
        before, after = declared(read_valid(old.text)[0]), declared(workflow)
        kept = [n for n in old.kept_agents if before.get(n.casefold()) == after.get(n.casefold())]
        return self._store(workflow, request.text, kept, old).shown

    @handles(api.SaveTasksAsWorkflow)
    async def save_tasks(self, request: api.SaveTasksAsWorkflow) -> api.WorkflowInfo:
        keys = {self.ledger[key].id for key in request.tasks}
        if request.linked:
            graph = self.ledger.plan.graph.to_undirected(as_view=True)
            keys = {key for first in keys for key in nx.node_connected_component(graph, first)}
        tasks = [self.ledger[key] for key in keys]
        workflow = workflow_from(request.name, tasks, self.engine.service(Tasks).prompt)
        return self._store(read_valid(text := as_yaml(as_data(workflow)))[0], text, []).info

    @handles(api.ExportWorkflow)
    async def export(self, request: api.ExportWorkflow) -> str:
        text = self.shelf.find(request.workflow).text
        return await asyncio.to_thread(exported, text, request.format)

    @handles(api.DeleteWorkflow)
    async def delete(self, request: api.DeleteWorkflow) -> api.WorkflowInfo:
        self.shelf.remove(entry := self.shelf.own(request.workflow))
        return entry.info

    def _entry(self, reference: str | None, text: str | None) -> Entry:
        if (reference is None) == (text is None):
            raise invalid("Give either a workflow or its text.", "See: iwf workflow list")
        if reference:
            return self.shelf.find(reference)
        return Entry(id="", name="", source="repository", text=text or "", revision="")

    def _store(
        self, workflow: Workflow, text: str, kept: list[str], old: Entry | None = None
    ) -> Entry:
        key = old.id if old else self.shelf.free_id(workflow.name)
        entry = replace(described(key, "saved", normalised(text)), kept_agents=kept)
        token = workflow.settings.hook_token
        entry.hook_digest = digest(token) if token else None
        if old:
            entry.workspace, entry.schedule = old.workspace, old.schedule
            if token == read_valid(old.text)[0].settings.hook_token:
                entry.hook_digest = old.hook_digest
        return self.shelf.store(entry)

    def _cast(self, workflow: Workflow, kept: Collection[str]) -> Cast:
        return cast_of(workflow, self.engine.service(Roster).by_name, kept)

    def _origins(self, cast: Cast) -> dict[str, Literal["new", "kept", "file"]]:
        saved = self.engine.service(Roster).by_name
        return {key: "kept" if saved.get(a.name) is a else "file" for key, a in cast.items()}

    def _preview(
        self, entry: Entry, workflow: Workflow, faults: list[api.Fault], cast: Cast
    ) -> api.Preview:
        preview = preview_of(workflow, faults, cast, self._origins(cast))
        with self.engine.database.transaction() as session:
            preview.agreed = entry.source == "saved" or bool(
                session.get(ConsentRow, preview.digest)
            )
        return preview

    def _import_preview(
        self, workflow: Workflow, faults: list[api.Fault], keep: bool
    ) -> tuple[api.Preview, Cast]:
        agents = declared(workflow)
        cast = self._cast(workflow, agents if keep else ())
        origins = self._origins(cast)
        taken = set(map(str.casefold, self.engine.service(Roster).by_name))
        for key in agents.keys() - taken:
            # One that cannot be saved under its name still works in this workflow.
            with suppress(Refusal):
                if checked_name(agents[key].name) == agents[key].name:
                    origins[key] = "new"
        return preview_of(workflow, faults, cast, origins), cast

    def _need_consent(self, preview: api.Preview, agree: str | None) -> None:
        if preview.agreed:
            return
        if agree not in ("yes", preview.digest):
            raise Refusal(
                f"{preview.name} has changed since its preview."
                if agree
                else f"You have not agreed to what {preview.name} runs.",
                "Read workflow.preview, then pass its digest as agree.",
                HTTPStatus.PRECONDITION_REQUIRED,
            )
        with self.engine.database.transaction() as session:
            session.merge(ConsentRow(digest=preview.digest))
