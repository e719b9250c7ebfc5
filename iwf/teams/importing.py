"""Taking over a project that was run by the IWO orchestrator."""

import io
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from dotenv import dotenv_values

from ..api.alert import AddChannel, Kind
from ..api.teams import ImportTeam, SetTeam
from ..api.workspace import Workspace
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import Refusal
from ..git import command as git
from ..ops.register import Register
from ..project.service import Projects
from ..text import decoded
from .teams import Teams

_PREFIX = "IWO_"
_NTFY = "https://ntfy.sh"
_COMMITTED = (
    "Nothing is taken from .env, which is committed, so that anyone with a commit could choose "
    "where your alerts go. If you trust its IWO_ variables, export them and run: iwf team import"
)
_RULES = {"AUTO_APPROVE_SAFE_DEPLOYS": "safe", "AUTO_DEPLOY_ALL": "always"}
_UNUSED = {
    "PROJECT_ROOT": "the workspace is the project",
    "LOG_DIR": "iwf keeps each turn's log with its task",
}


class Importing(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.takers: list[Callable[[str, dict[str, str]], Awaitable[list[str]]]] = []
        """Given the workspace and the variables without IWO_, each says what it took over."""

    def open(self) -> None:
        self._teams = self.engine.service(Teams)
        self.engine.service(Projects).on_installed.append(self._installed)

    @handles(ImportTeam)
    async def take_over(self, request: ImportTeam) -> list[str]:
        workspace = await self._teams.find(request.workspace)
        file = Path(workspace.path) / ".env"
        values, notes = _variables(_read(file)), list[str]()
        if values and (await git.run(file.parent, "ls-files", "--", ":(icase).env")).text:
            values, notes = {}, [_COMMITTED]
        values |= _variables(request.env)
        notes += [f"IWO_{k} is not needed: {why}." for k, why in _UNUSED.items() if k in values]
        notes += [
            f"IWO_{name} is not taken over, so deploys wait for you. To have that rule, run: "
            f"iwf team set --auto-deploy {rule}"
            for name, rule in _RULES.items()
            if _is_on(values.get(name, ""))
        ]
        for take in (self._settings, self._health, self._ntfy, self._webhook, *self.takers):
            try:
                notes += await take(workspace.name, values)
            except Refusal as refusal:
                notes.append(f"Left out: {refusal}")
        self.engine.service(Register).sync(workspace)
        self._teams.update(workspace.name, imported=notes, taken_over=True)
        return notes

    async def _installed(self, workspace: Workspace) -> list[str]:
        """Only the first time: after that the settings are the user's."""
        self._teams.enrol(workspace)  # anew, as its folder of handoffs may have moved
        again = self._teams.of(workspace.name).taken_over
        notes = [] if again else await self.take_over(ImportTeam(workspace.name))
        await self._teams.hire(workspace.name, self._teams.charter(workspace))
        return notes

    async def _settings(self, workspace: str, values: dict[str, str]) -> list[str]:
        if "AUTO_CONTINUE" not in values:
            return []
        await self.engine.call(SetTeam(workspace, auto_continue=_is_on(values["AUTO_CONTINUE"])))
        return [f"Auto-continue is {'on' if _is_on(values['AUTO_CONTINUE']) else 'off'}."]

    async def _health(self, workspace: str, values: dict[str, str]) -> list[str]:
        if not (urls := values.get("HEALTH_CHECK_URLS", "").replace(",", " ").split()):
            return []
        await self.engine.call(SetTeam(workspace, health_url=urls))
        return [f"After a deploy, iwf checks {', '.join(urls)}."]

    async def _ntfy(self, workspace: str, values: dict[str, str]) -> list[str]:
        if "NTFY_TOPIC" not in values:
            return []
        url = f"{values.get('NTFY_SERVER', _NTFY).rstrip('/')}/{values['NTFY_TOPIC']}"
        return await self._channel(workspace, "ntfy", url)

    async def _webhook(self, workspace: str, values: dict[str, str]) -> list[str]:
        url = values.get("WEBHOOK_URL")
        return await self._channel(workspace, "webhook", url) if url else []

    async def _channel(self, workspace: str, kind: Kind, url: str) -> list[str]:
        """A project's file can send its own alerts somewhere, and never another's."""
        channel = await self.engine.call(AddChannel(f"{kind} {workspace}", kind, url, workspace))
        return [f"This workspace's alerts go to {channel.host}, as the channel “{channel.name}”."]


def _read(file: Path) -> Mapping[str, str | None]:
    """Not interpolated, which could put the server's own secrets in a URL."""
    text = decoded(file.read_bytes(), file.name, "replace") if file.is_file() else ""
    return dotenv_values(stream=io.StringIO(text, None), interpolate=False)


def _variables(values: Mapping[str, str | None]) -> dict[str, str]:
    return {
        name.removeprefix(_PREFIX): value.strip()
        for name, value in values.items()
        if name.startswith(_PREFIX) and value and value.strip()
    }


def _is_on(value: str) -> bool:
    return value.casefold() in ("1", "true", "yes", "on")
