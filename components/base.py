"""What every component shares: a feed to the browser, and calls from it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import msgspec
import param
from bokeh.document import Document
from bokeh.models import Div

from iwf.api import declarations
from iwf.api.operation import Gateway, Operation, Result
from iwf.client.transport import RemoteGateway, Transport
from iwf.errors import Refusal
from iwf.settings import Settings

from . import visitors
from .bundled import Bundled

WAIT_SECONDS = 60
"""How long one read of a stream waits for news."""
_UNCONFIRMED_PUSHES = 64
_RETRY_SECONDS = 2

Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])
log = logging.getLogger(__name__)


class Screen(NamedTuple):
    """Where the page offers a component. It sets the component's `task_id` and `workspace`."""

    key: str
    title: str
    place: Literal["main", "task", "dialog"]
    icon: str = ""
    """The outline of a 24 by 24 icon, as SVG path data."""
    order: int = 50


def action(method: Method) -> Method:
    """Let the browser call this method. It must be async: Bokeh runs the others on threads."""
    method.is_action = True  # type: ignore[attr-defined]
    return method


class View(Bundled):
    """A component whose class is named after its folder, which holds its browser half."""

    screen: ClassVar[Screen | None] = None
    feed_follows: ClassVar[tuple[str, ...]] = ()
    """The feed starts afresh when one of these parameters changes."""

    head_start = param.List(doc="What the feed pushed before the browser first spoke.")

    __abstract = True

    def __init__(
        self, gateway: Gateway | None = None, guarded: bool = False, **params: Any
    ) -> None:
        """`guarded` says that whoever opens the app has passed a sign-in of its own."""
        sized = params.keys() & {"sizing_mode", "height", "width"}
        defaults = {"margin": 0, "sizing_mode": "stretch_width", "height": 520}
        if sized:
            defaults = {"margin": 0, "sizing_mode": None if "width" in params else "stretch_width"}
        super().__init__(**(defaults | params))
        self._on_page = gateway is not None
        self._guarded = guarded or self._on_page
        if gateway is None:
            Transport(settings := Settings()).server()
            gateway = RemoteGateway(settings)
        self.gateway = gateway
        self._loop: asyncio.AbstractEventLoop | None = None
        self._feeding: asyncio.Task[None] | None = None
        self._pushed = self._confirmed = 0
        self._unheard: list[str] | None = None
        self._caught_up = asyncio.Event()
        if self.feed_follows:
            self.param.watch(lambda *_: self.refresh(), list(self.feed_follows))

    def _get_model(self, doc: Document, *place: Any, **more: Any) -> Any:
        if self._guarded or visitors.may_see(doc):
            model = super()._get_model(doc, *place, **more)
            if self._unheard is not None:
                # Not through the property, which would also send each addition as a patch.
                model.data._property_values["head_start"] = self._unheard
                self.refresh()
            return model
        return Div(text=visitors.REFUSAL)

    def start_early(self, loop: asyncio.AbstractEventLoop) -> None:
        """Feed while the browser still loads its scripts, so that the data comes with the page."""
        self._loop, self._unheard = loop, []

    async def feed(self) -> None:
        """Push what the view shows, and then whatever changes."""

    async def ask(self, request: Operation[Result]) -> Result:
        return await self.gateway.call(request)

    async def push(self, event: str, data: Any) -> None:
        """Waits while the browser is far behind, so a stalled one costs no memory."""
        while self._pushed - self._confirmed > _UNCONFIRMED_PUSHES:
            self._caught_up.clear()
            await self._caught_up.wait()
        self._pushed += 1
        text = _encoded({"event": event, "data": data, "number": self._pushed})
        if self._unheard is None:
            self._send_msg(text)
        else:
            self._unheard.append(text)

    def refresh(self) -> None:
        """Start the feed afresh. Any thread may call this."""
        if self._loop:
            # In an empty context Panel takes the document's lock for each push.
            self._loop.call_soon_threadsafe(self._restart, context=Context())

    @action
    async def call(self, operation: str, fields: dict[str, Any]) -> Any:
        return await self.ask(declarations()[operation].parse(fields))

    async def _handle_msg(self, message: dict[str, Any]) -> None:  # type: ignore[override]
        if "confirm" in message:
            self._confirmed = message["confirm"]
            self._caught_up.set()
        elif "hello" in message and self._unheard is not None:
            for text in self._unheard[message["hello"] :]:
                self._send_msg(text)
            self._unheard.clear()
            self._unheard = None
        elif "hello" in message:
            self._loop, self._confirmed = asyncio.get_running_loop(), self._pushed
            self.refresh()
        elif getattr(method := getattr(self, message["action"]), "is_action", False):
            try:
                reply = _encoded({"reply": message["id"], "data": await method(*message["args"])})
            except Exception as error:
                reply = _encoded({"reply": message["id"], "error": _explain(error)})
            self._send_msg(reply)

    def _restart(self) -> None:
        if self._feeding:
            self._feeding.cancel()
        self._feeding = asyncio.create_task(self._keep_feeding()) if self._models else None

    async def _keep_feeding(self) -> None:
        while True:
            try:
                return await self.feed()
            except Exception as error:
                await self.push("failed", _explain(error))
                if not (isinstance(error, Refusal) and error.status >= 500):
                    return None
            await asyncio.sleep(_RETRY_SECONDS)

    def _cleanup(self, root: Any = None) -> None:
        super()._cleanup(root)
        if not self._models:
            self.refresh()


def _encoded(message: dict[str, Any]) -> str:
    """One string is much cheaper for Bokeh than the same data as objects."""
    return msgspec.json.encode(message).decode()


def _explain(error: Exception) -> dict[str, str]:
    if isinstance(error, Refusal):
        return {"cause": error.cause, "remedy": error.remedy}
    log.error("A component failed", exc_info=error)
    return {"cause": f"iwf failed: {error!r}.", "remedy": "The server's log has the details."}
