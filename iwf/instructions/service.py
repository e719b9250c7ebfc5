"""Editing the AGENTS.md library."""

from ..api import instructions as api
from ..engine.service import Service, handles
from ..errors import Refusal
from ..roster.service import Roster
from .library import Library


class Instructions(Service):
    def open(self) -> None:
        self._library = Library(self.engine.settings)

    @handles(api.ListInstructions)
    async def list_all(self, _: api.ListInstructions) -> list[str]:
        return self._library.names()

    @handles(api.ShowInstructions)
    async def show(self, request: api.ShowInstructions) -> str:
        return self._library.read(request.name)

    @handles(api.SaveInstructions)
    async def save(self, request: api.SaveInstructions) -> None:
        name = request.name.strip().removesuffix(".md")
        known = request.replaces is not None and name in self._library.names()
        if known and self._library.read(name) != request.replaces:
            raise Refusal(
                f"{name} {'was changed elsewhere' if request.replaces else 'already exists'}.",
                "Save your text under another name, or open that file and edit it.",
            )
        self._library.write(name, request.text)
        self.engine.changes.publish("instructions")

    @handles(api.RemoveInstructions)
    async def remove(self, request: api.RemoveInstructions) -> None:
        self.engine.service(Roster).refuse_if_used(request.name, "agents_file")
        self._library.remove(request.name)
        self.engine.changes.publish("instructions")
