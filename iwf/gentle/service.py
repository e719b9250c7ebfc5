"""Editing Gentle AI's files, and starting a task under one of its profiles."""

import copy
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from ..agents.codec import Start
from ..agents.runtimes import runtime_named
from ..agents.service import Agents
from ..api import gentle as api
from ..api.gentle import Route
from ..api.saved_agents import EditAgent
from ..api.task import Task
from ..engine.service import Service, handles
from ..errors import Refusal, invalid, missing
from ..host.environment import user_environment
from ..lifecycle.transitions import CLOSED
from ..roster.service import Roster
from ..tasks.text import checked_text
from .documents import Document, Json, changed, envelope, formatted, parse, version_of
from .pin import pin
from .roles import create_role, role_files
from .routes import ORCHESTRATOR, checked_name, checked_role, checked_route, routes_in, set_route

_HOME_VARIABLE = "GENTLE_PI_CONFIG_HOME"
_CHOOSE_EXPORT = "Choose a file that Gentle AI or iwf has exported."


class Gentle(Service):
    def open(self) -> None:
        self.engine.service(Agents).contributors.append(self._apply_profile)

    @handles(api.ListProfiles)
    async def list_profiles(self, _: api.ListProfiles) -> api.Profiles:
        return _show(self._profiles())

    @handles(api.AddProfile)
    async def add_profile(self, request: api.AddProfile) -> api.Profiles:
        store = self._profiles(request.seen)
        config = copy.deepcopy(_named(store, request.copy)) if request.copy else {}
        for role, route in self._routing().routes.items() if request.from_routing else ():
            set_route(config, role, route)
        store.content["profiles"][_free_name(store, request.name)] = config
        return _saved(store)

    @handles(api.RenameProfile)
    async def rename_profile(self, request: api.RenameProfile) -> api.Profiles:
        store = self._profiles(request.seen)
        _named(store, old := request.name)
        new, content = _free_name(store, request.to), store.content
        content["profiles"] = {new if n == old else n: c for n, c in content["profiles"].items()}
        if content.get("active") == old:
            content["active"] = new
        shown, roster = _saved(store), self.engine.service(Roster)
        for agent in [agent for agent in roster.by_name.values() if agent.profile == old]:
            await roster.edit(EditAgent(name=agent.name, profile=new))
        tasks = self.ledger.plan.tasks.values()
        users = [task for task in tasks if task.profile == old and task.state not in CLOSED]
        with self.ledger.change() as change:
            for task in users:
                change.update(task.id, profile=new)
        for task in users:
            if task.conversation and (worktree := _worktree(task)):
                pin(worktree, new)  # Gentle AI reads it for each sub-agent
        return shown

    @handles(api.DeleteProfile)
    async def delete_profile(self, request: api.DeleteProfile) -> api.Profiles:
        store = self._profiles(request.seen)
        _named(store, name := request.name)
        if store.content.get("active") == name:
            raise Refusal(f"{name} is the active profile.", "Activate another first.")
        self.engine.service(Roster).refuse_if_used(name, "profile")
        del store.content["profiles"][name]
        return _saved(store)

    @handles(api.RouteInProfile)
    async def route_in_profile(self, request: api.RouteInProfile) -> api.Profiles:
        store = self._profiles(request.seen)
        config = _named(store, request.name)
        role = request.role if request.role in routes_in(config) else checked_role(request.role)
        set_route(config, role, checked_route(request.model, request.effort))
        return _saved(store)

    @handles(api.ActivateProfile)
    async def activate_profile(self, request: api.ActivateProfile) -> api.Profiles:
        store = self._profiles(request.seen)
        self._replace_routing(routes_in(_named(store, request.name)))
        store.content["active"] = request.name
        return _saved(store)

    @handles(api.ExportProfile)
    async def export_profile(self, request: api.ExportProfile) -> str:
        config = _named(self._profiles(), request.name)
        return formatted(envelope("profile", name=request.name, config=config))

    @handles(api.ImportProfile)
    async def import_profile(self, request: api.ImportProfile) -> api.Profiles:
        given = parse(request.text, "The file", "profile", _CHOOSE_EXPORT)
        store = self._profiles(request.seen)
        name = _free_name(store, request.name or given.get("name"))
        store.content["profiles"][name] = _imported(given, "config")
        return _saved(store)

    @handles(api.ShowRouting)
    async def show_routing(self, _: api.ShowRouting) -> api.Routing:
        return self._routing()

    @handles(api.SetRoute)
    async def set_global_route(self, request: api.SetRoute) -> api.Routing:
        known = self._routing(request.seen).routes
        if request.role == ORCHESTRATOR:
            cause = "The orchestrator is no role, so the global routing has no place for it."
            raise invalid(cause, "Give it a model in a profile or in the task.")
        role = request.role if request.role in known else checked_role(request.role)
        self._route({role: checked_route(request.model, request.effort)})
        return self._routing()

    @handles(api.ExportRouting)
    async def export_routing(self, _: api.ExportRouting) -> str:
        agents: Json = {}
        for role, route in self._routing().routes.items():
            set_route(agents, role, route)
        return formatted(envelope("routing", agents=agents))

    @handles(api.ImportRouting)
    async def import_routing(self, request: api.ImportRouting) -> api.Routing:
        given = parse(request.text, "The file", "routing", _CHOOSE_EXPORT)
        self._routing(request.seen)
        self._replace_routing(routes_in(_imported(given, "agents")))
        return self._routing()

    @handles(api.ListGentleRoles)
    async def list_roles(self, _: api.ListGentleRoles) -> list[api.Role]:
        files = role_files(self._roles_folder).values()
        return [api.Role(file.name, file.field("description") or "") for file in files]

    @handles(api.AddGentleRole)
    async def add_role(self, request: api.AddGentleRole) -> list[api.Role]:
        if (name := checked_role(request.role)) == ORCHESTRATOR:
            raise invalid("The orchestrator is the main agent.", "Choose another name.")
        prompt = checked_text(request.prompt, "prompt")
        create_role(self._roles_folder, name, request.description, request.tools, prompt)
        return await self.list_roles(api.ListGentleRoles())

    @property
    def _home(self) -> Path:
        default = user_environment().get(_HOME_VARIABLE) or "~/.pi/gentle-ai"
        return self.engine.settings.folder(_HOME_VARIABLE, default)

    @property
    def _roles_folder(self) -> Path:
        pi = user_environment().get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
        return self.engine.settings.folder("PI_AGENTS_DIR", f"{pi}/agents")

    def _profiles(self, seen: str | None = None) -> Document:
        store = Document(self._home / "profiles.json", "profiles")
        if seen not in (None, version_of(store.data)):
            raise changed(store.path)
        profiles = store.content.setdefault("profiles", {})
        if not isinstance(profiles, dict):
            raise invalid(
                f"In {store.path}, profiles is not an object.", "Mend it, then try again."
            )
        return store

    def _routing(self, seen: str | None = None) -> api.Routing:
        """A role that models.json does not name goes by its own front matter."""
        models = Document(self._home / "models.json")
        own = {name: file.route for name, file in role_files(self._roles_folder).items()}
        routes = {name: route for name, route in own.items() if route != Route()}
        routes |= routes_in(models.content)
        routes.pop(ORCHESTRATOR, None)
        if seen not in (None, version := version_of(models.data, routes)):
            raise changed(models.path)
        return api.Routing(str(models.path), version, routes)

    def _replace_routing(self, routes: dict[str, Route]) -> None:
        cleared = dict.fromkeys(routes_in(Document(self._home / "models.json").content), Route())
        self._route({r: route for r, route in (cleared | routes).items() if r != ORCHESTRATOR})

    def _route(self, routes: dict[str, Route]) -> None:
        models, files = Document(self._home / "models.json"), role_files(self._roles_folder)
        for role, route in routes.items():
            set_route(models.content, role, route)
        models.save()
        for role in routes.keys() & files.keys():
            files[role].set_route(routes[role])

    def _apply_profile(self, start: Start) -> None:
        task = start.task
        if "profile" not in runtime_named(task.runtime).can:
            return
        if self.engine.settings.get(_HOME_VARIABLE):
            start.env[_HOME_VARIABLE] = str(self._home)
        if task.profile:
            # A pin routes only the roles. The main agent's model goes on the command line.
            main = routes_in(_named(self._profiles(), task.profile)).get(ORCHESTRATOR, Route())
            start.task = replace(
                task, model=task.model or main.model, effort=task.effort or main.effort
            )
        # The form's preview is of a task that does not exist.
        if task.id in self.ledger.plan.tasks and (worktree := _worktree(task)):
            pin(worktree, task.profile)


def _worktree(task: Task) -> Path | None:
    return Path(task.worktree) if task.worktree and Path(task.worktree, ".git").is_file() else None


def _show(store: Document) -> api.Profiles:
    profiles = {
        n: routes_in(c) for n, c in store.content["profiles"].items() if isinstance(c, dict)
    }
    active = next((name for name in profiles if name == store.content.get("active")), None)
    return api.Profiles(str(store.path), version_of(store.data), active, profiles)


def _saved(store: Document) -> api.Profiles:
    store.save()
    return _show(store)


def _named(store: Document, name: str) -> Json:
    if not isinstance(config := store.content["profiles"].get(name), dict):
        known = ", ".join(store.content["profiles"])
        remedy = f"Choose from: {known}." if known else "Create it on the Gentle AI screen."
        raise missing(f"Gentle AI has no profile {name!r}.", remedy)
    return config


def _free_name(store: Document, name: object) -> str:
    if (checked := checked_name(name, "profile")) in store.content["profiles"]:
        raise Refusal(f"There is a profile {checked} already.", "Choose another name.")
    return checked


def _imported(given: Json, member: str) -> Json:
    """Gentle AI reads its files strictly, so one bad entry would spoil all of them."""
    if not isinstance(config := given.get(member), dict):
        raise invalid(f"The file has no {member}.", _CHOOSE_EXPORT)
    for role, route in routes_in(config).items():
        checked_role(role)
        checked_route(route.model, route.effort)
        if route.effort not in (None, *get_args(api.Effort)):
            raise invalid(f"The file gives {role} an unknown effort.", _CHOOSE_EXPORT)
    return config
