"""Keeping connections, and handing out their HTTP clients."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import asdict, replace

from ..api import connection as api
from ..api.connection import DEFAULT_JQL, Connection
from ..engine.engine import Engine
from ..engine.service import Service, handles
from ..errors import invalid, missing
from .remote import TIMEOUT_SECONDS, Remote, checked_url, trust
from .secret_store import SecretStore

_PUBLIC = {"github": "https://github.com", "gitlab": "https://gitlab.com"}


class SavedConnections(Struct):
    by_name: dict[str, Connection] = {}


class Connections(Service):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.by_name = engine.database.setting(SavedConnections).by_name
        self.secrets = SecretStore(engine.settings.home)
        self.on_removed: list[Callable[[str], None]] = []
        self._remotes: dict[str, Remote] = {}

    def named(self, name: str) -> Connection:
        if name not in self.by_name:
            raise missing(f"There is no connection {name!r}.", "Add it in Settings.")
        return self.by_name[name]

    async def remote(self, name: str) -> Remote:
        connection = self.named(name)
        if name not in self._remotes or self._remotes[name].connection is not connection:
            token = await self.secrets.get(_secret_name(connection))
            timeout = self.engine.settings.seconds("SERVICE_SECONDS", TIMEOUT_SECONDS)
            self._remotes[name] = Remote(connection, token, timeout)
        return self._remotes[name]

    @handles(api.SetConnection)
    async def set(self, request: api.SetConnection) -> Connection:
        old = self.by_name.get(request.name)
        kind = request.kind or (old.kind if old else None)
        url = request.url or (old.url if old else _PUBLIC.get(kind or ""))
        if not (kind and url):
            raise invalid("A new connection needs its kind and URL.", "Give --kind and --url.")
        given = {k: v for k, v in asdict(request).items() if v is not None and k != "token"}
        new = replace(old or Connection(request.name, kind, url), **given)
        new.url, new.ca = checked_url(url), new.ca.strip()
        new.jql = (new.jql.strip() or DEFAULT_JQL) if kind == "jira" else ""
        trust(new)
        token = (request.token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise invalid("The token holds a line break or an odd character.", "Copy it again.")
        if token:
            await self.secrets.set(_secret_name(new), token)
        elif not old or old.url != new.url:
            cause = "A token is not sent to a new address." if old else "It needs a token."
            raise invalid(cause, "Enter the token for this URL.")
        self._save(self.by_name | {new.name: new})
        await self._hang_up(new.name)
        if old and old.url != new.url:
            await self.secrets.set(_secret_name(old), None)
        return new

    @handles(api.ListConnections)
    async def list_all(self, _: api.ListConnections) -> list[Connection]:
        return list(self.by_name.values())

    @handles(api.CheckConnection)
    async def check(self, request: api.CheckConnection) -> str:
        return f"Signed in as {await user_of(await self.remote(request.name))}."

    @handles(api.RemoveConnection)
    async def remove(self, request: api.RemoveConnection) -> Connection:
        connection = self.named(request.name)
        for listener in self.on_removed:
            listener(connection.name)
        self._save({key: value for key, value in self.by_name.items() if key != request.name})
        await self._hang_up(request.name)
        await self.secrets.set(_secret_name(connection), None)
        return connection

    async def _hang_up(self, name: str) -> None:
        if remote := self._remotes.pop(name, None):
            await remote.close()

    def _save(self, by_name: dict[str, Connection]) -> None:
        self.engine.database.save_setting(SavedConnections(by_name))
        self.by_name = by_name
        for topic in ("connections", "pulls", "tickets"):
            self.engine.changes.publish(topic)


async def user_of(remote: Remote) -> str:
    """The name under which the token's owner comments."""
    path, key = {
        "github": ("/user", "login"),
        "gitlab": ("/user", "username"),
        "jira": ("/myself", "name"),
    }[remote.connection.kind]
    with remote.reading():
        return str((await remote.get(path))[key])


def _secret_name(connection: Connection) -> str:
    # With the URL in its name, no crash between two writes can pair a token with another host.
    return f"{connection.name} ({connection.url})"
