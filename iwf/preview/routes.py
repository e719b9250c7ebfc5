"""The link to a preview. Where it leads depends on how the browser reaches iwf."""

from urllib.parse import urlsplit

from ..api.network import ShowNetwork
from ..api.preview import ShowPreview
from ..errors import Refusal, forbidden
from ..network.addresses import http_url, is_local
from ..web.handlers import Handler, own_end
from ..web.routes import route
from .passes import pass_for
from .relay import ENTRANCE, start_relay
from .service import Previews, Run


@route("/preview/{id}")
class PreviewLink(Handler):
    """Never in iwf's own origin, where the preview's scripts could read the key."""

    async def post(self, id: str) -> None:
        preview, previews = await self.call(ShowPreview(id)), self.engine.service(Previews)
        if not preview.url:
            raise Refusal("This preview is not running.", "Start it in the task's Preview tab.")
        if not self.caller.device:
            raise forbidden("The link is for a paired browser.", f"Open {preview.url} instead.")
        run = previews.runs[preview.id]
        origin = self._named_origin(preview.id, previews.proxy_url)
        if not origin and is_local(f"http://{self.request.host}"):
            return self.send_json(preview.url)
        origin = origin or await self._relay_origin(run)
        entry = pass_for(self.site, preview.id, run, self.caller.device)
        return self.send_json(f"{origin}{ENTRANCE}?pass={entry}")

    def _named_origin(self, task_id: str, proxy_url: str | None) -> str | None:
        """A name under localhost, as for a container or a tunnel, serves only a browser there."""
        if not proxy_url:
            return None
        url, own = urlsplit(proxy_url.replace("*", task_id)), self.request.host.lower()
        local = is_local(url.geturl()) or (url.hostname or "").endswith(".localhost")
        return url.geturl() if url.netloc != own and local == is_local(f"http://{own}") else None

    async def _relay_origin(self, run: Run) -> str:
        request = self.request
        if request.protocol != "https" and "X-Forwarded-For" not in request.headers:
            return f"http://{request.host_name}:{self._relay_port(run, own_end(request)[0])}"
        tailnet = (await self.call(ShowNetwork())).tailnet
        if tailnet.address and tailnet.name == request.host_name:
            # The tailnet encrypts it, and Serve's configuration needs no entry to clean up.
            return http_url(tailnet.address, self._relay_port(run, tailnet.address))
        raise _no_way_in(run, "A preview needs an address of its own, and your proxy has none yet.")

    def _relay_port(self, run: Run, address: str) -> int:
        if not run.running:
            raise Refusal("This preview has just stopped.", "Start it again.")
        if address not in run.relays:
            try:
                run.relays[address] = start_relay(self.site, address, run)
            except OSError as error:
                raise _no_way_in(run, f"Cannot listen on {address}: {error.strerror}.") from None
        return run.relays[address][0]


def _no_way_in(run: Run, cause: str) -> Refusal:
    return Refusal(
        cause,
        "Have the proxy pass a second name or port on to iwf, keeping the Host header, and set "
        f"IWF_PREVIEW_URL to it. Or run “ssh -L {run.port}:localhost:{run.port} COMPUTER” "
        f"and open http://localhost:{run.port}.",
    )
