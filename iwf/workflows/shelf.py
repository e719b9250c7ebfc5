"""Every workflow that iwf lists: saved ones, those in repositories, and the templates."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace
from sqlmodel import col, delete, select

from ..api.agent_choice import given_in
from ..api.workflow import WorkflowInfo, WorkflowText
from ..engine.engine import Engine
from ..errors import Refusal, invalid, missing
from ..host.local import slug
from ..markup.text import read_file
from ..names import free_name
from ..store.database import to_document
from ..workspaces.service import Workspaces
from .files import files_in, templates
from .reading import read
from .tables import WorkflowRow

_ROUTES = {"check", "schema", "edit", "preview", "import", "from-tasks"}


class Entry(WorkflowText, kw_only=True):
    hook_digest: str | None = None

    @property
    def info(self) -> WorkflowInfo:
        return WorkflowInfo(**given_in(self, WorkflowInfo))

    @property
    def shown(self) -> WorkflowText:
        return WorkflowText(**given_in(self, WorkflowText))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@lru_cache(64)
def described(key: str, source: Literal["saved", "repository", "template"], text: str) -> Entry:
    workflow, faults = read(text)
    return Entry(
        id=key,
        name=workflow.name if workflow and workflow.name else key,
        source=source,
        description=workflow.description if workflow else "",
        steps=len(workflow.steps) if workflow else 0,
        problem=next((str(fault) for fault in faults if fault.severity == "error"), None),
        text=text,
        revision=digest(text)[:16],
    )


class Shelf:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        with engine.database.transaction() as session:
            documents = session.exec(select(WorkflowRow.document))
            entries = [msgspec.json.decode(document, type=Entry) for document in documents]
        self.saved = {entry.id: entry for entry in entries}

    def __iter__(self) -> Iterator[Entry]:
        yield from sorted(self.saved.values(), key=lambda entry: entry.name.casefold())
        for workspace in list(self._engine.service(Workspaces).by_name.values()):
            for path in files_in(Path(workspace.path, ".iwf", "workflows")):
                key = f"{workspace.name}:{path.name}"
                try:
                    entry = described(key, "repository", read_file(path))
                except Refusal as refusal:
                    entry = replace(described(key, "repository", ""), problem=str(refusal))
                yield replace(entry, workspace=workspace.name)
        for path in templates():
            yield described(f"template:{path.stem}", "template", read_file(path))

    def find(self, reference: str) -> Entry:
        """By id, or else by name. The user's own come before a template of the same name."""
        if reference in self.saved:
            return self.saved[reference]
        entries, wanted = list(self), reference.casefold()
        named = [
            e for e in entries if wanted in (e.name.casefold(), Path(e.id.split(":")[-1]).stem)
        ]
        found = [entry for entry in entries if entry.id == reference]
        found = found or [entry for entry in named if entry.source != "template"] or named
        if not found:
            remedy = "Name a file, or one from: iwf workflow list"
            raise missing(f"There is no workflow {reference[:200]!r}.", remedy)
        if len(found) > 1:
            ids = ", ".join(entry.id for entry in found)
            raise invalid(f"Several workflows are called {reference}.", f"Use an id: {ids}.")
        return found[0]

    def own(self, reference: str) -> Entry:
        if (entry := self.find(reference)).source != "saved":
            raise Refusal(
                f"{entry.id} is a file, not a saved workflow.",
                f"Import it first: iwf workflow import {entry.id}",
            )
        return entry

    def free_id(self, name: str) -> str:
        return free_name(slug(name) or "workflow", {*self.saved, *_ROUTES})

    def store(self, entry: Entry) -> Entry:
        entry.has_hook = bool(entry.hook_digest)
        with self._engine.database.transaction() as session:
            session.merge(WorkflowRow(id=entry.id, document=to_document(entry)))
        self.saved[entry.id] = entry
        self._engine.changes.publish("workflows")
        return entry

    def remove(self, entry: Entry) -> None:
        with self._engine.database.transaction() as session:
            session.exec(delete(WorkflowRow).where(col(WorkflowRow.id) == entry.id))
        del self.saved[entry.id]
        self._engine.changes.publish("workflows")
