"""The link to a preview. Where it leads depends on how the browser reaches iwf."""

from ..api.preview import ShowPreview
from ..errors import Refusal
from ..network.addresses import is_local
from ..web.handlers import Handler
from ..web.routes import route
from .relay import start_relay
from .service import Previews


@route("/preview/{id}")
class OpenPreview(Handler):
    async def get(self, id: str) -> None:
        preview, request = await self.call(ShowPreview(id)), self.request
        if not preview.url:
            raise Refusal("This preview is not running.", "Start it in the task's Preview tab.")
        self.set_header("Cache-Control", "no-store")
        if is_local(f"http://{request.host}"):
            return self.redirect(preview.url)
        if request.protocol == "https" or "X-Forwarded-For" in request.headers:
            raise Refusal(
                "A preview has a port of its own, which your proxy does not pass on.",
                "Turn on network access in Settings, and open iwf by that address.",
            )
        run = self.engine.service(Previews).runs[id]
        address = request.connection.stream.socket.getsockname()[0]  # type: ignore[union-attr]
        if address not in run.relays:
            run.relays[address] = start_relay(self.site, address, run.port)
        return self.redirect(f"http://{request.host_name}:{run.relays[address][0]}/")
