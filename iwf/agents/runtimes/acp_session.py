"""Opening an ACP session, and setting its model, effort and mode."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import ClassVar

from ...api import events
from ...api.runtime import Model
from ..codec import Offer, Outcome, Session, Start
from .dialogue import Json
from .failures import failure
from .json_rpc import JsonRpc

NOT_LOGGED_IN = -32000
_COST_MARK = " $"


class AcpSession(JsonRpc):
    login: ClassVar[str] = "Run the agent in a terminal and log in."
    login_method: ClassVar[str | None] = None

    asking: bool = False
    session: str = ""
    servers: list[Json] = []
    """Until the session is open."""
    takes_images: bool = False
    wanted: dict[str, str] = {}
    """The settings still to be made, by category."""
    options: dict[str, str] = {}
    """The id of the option for each category. Empty for one that has a method of its own."""
    model: str | None = None
    cost: float = 0
    """The session's running total."""

    def _bookmark(self) -> Session:
        """A later process needs the total so far, to tell what it has added."""
        return Session(f"{self.session}{_COST_MARK}{self.cost}" if self.cost else self.session)

    def _greet(self, start: Start) -> Iterator[Outcome]:
        task = start.task
        self.session, _, cost = (task.conversation or "").partition(_COST_MARK)
        self.asking, self.cost = start.asking, float(cost or 0)
        chosen = {"model": task.model, "thought_level": task.effort}
        self.wanted |= {category: value for category, value in chosen.items() if value}
        self.servers = [
            server.settings()
            | {"name": server.name, "env": [{"name": k, "value": v} for k, v in server.env.items()]}
            for server in start.mcp_servers
        ]
        client = {"name": "iwf", "version": version("iwf")}
        yield self._call("initialize", protocolVersion=1, clientCapabilities={}, clientInfo=client)

    def _replied(self, method: str, result: Json) -> Iterable[Outcome]:
        if method == "initialize":
            abilities = result.get("agentCapabilities") or {}
            self.takes_images = bool((abilities.get("promptCapabilities") or {}).get("image"))
            if self.resuming and not abilities.get("loadSession"):
                return self._lost_conversation("This agent cannot continue a conversation.")
            if self.login_method:
                return (self._call("authenticate", methodId=self.login_method),)
        if method in ("initialize", "authenticate"):
            return self._open()
        self.session = str(result.get("sessionId") or self.session)
        models = self._note_options(result)
        return (Offer(models),) if self.asking else self._configure()

    def _refused(self, method: str, error: Json) -> Iterable[Outcome]:
        ended = self._failure(error)
        logged_out = error.get("code") == NOT_LOGGED_IN or method == "authenticate"
        if self.asking and logged_out:
            return (Offer([], logged_in=False),)
        if method == "session/load" and not logged_out and ended.outcome == "failed":
            return self._lost_conversation(
                f"The agent could not load the conversation: {ended.error}"
            )
        return (ended,)

    def _failure(self, error: Json) -> events.TurnEnded:
        data = error.get("data")
        details = (data.get("details") or data.get("message")) if isinstance(data, dict) else data
        reason = f"{error['message']}: {details}" if details else str(error["message"])
        code = error.get("code")
        return failure(reason, self.login, 401 if code == NOT_LOGGED_IN else code)

    def _open(self) -> Iterator[Outcome]:
        servers, self.servers = self.servers, []
        method = "session/load" if self.resuming else "session/new"
        yield self._call(method, sessionId=self.session or None, cwd=self.cwd, mcpServers=servers)

    def _note_options(self, result: Json) -> list[Model]:
        models = []
        if "modes" in result:
            self.options["mode"] = ""
        if listed := result.get("models"):
            self.options["model"], self.model = "", str(listed["currentModelId"])
            models = [Model(m["modelId"], m["name"]) for m in listed["availableModels"]]
        for option in result.get("configOptions") or ():
            category = str(option.get("category") or option["id"])
            self.options[category] = str(option["id"])
            if category == "model":
                self.model = str(option["currentValue"])
                flat = [one for entry in option["options"] for one in entry.get("options", [entry])]
                models = [Model(one["value"], one["name"]) for one in flat]
        for model in models:
            model.default = model.id == self.model
        return models

    def _configure(self) -> Iterator[Outcome]:
        """One setting at a time, since the choice of efforts depends on the model."""
        while self.wanted:
            category = next(iter(self.wanted))
            value = self.wanted.pop(category)
            if category in self.options:
                self.model = value if category == "model" else self.model
                yield self._set(category, value)
                return
            name = category.replace("thought_level", "effort")
            yield events.Notice(f"The agent offers no choice of {name}, so {value} is not used.")
        self.ready = True
        yield from self._flush()

    def _set(self, category: str, value: str) -> Outcome:
        if option := self.options[category]:
            return self._call(
                "session/set_config_option", sessionId=self.session, configId=option, value=value
            )
        return self._call(
            f"session/set_{category}", sessionId=self.session, **{f"{category}Id": value}
        )
