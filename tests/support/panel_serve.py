"""iwf under Panel's own server."""

import httpx

from .instance import ROOT, eventually
from .proxy import free_port


def panel_serve(instance, *options):
    """Returns the address, and the reply to the very first request."""
    url = f"http://127.0.0.1:{free_port()}"
    instance.spawn(
        "panel",
        "serve",
        ROOT / "app.py",
        "--address",
        "127.0.0.1",
        "--port",
        url.rpartition(":")[2],
        *options,
    )

    def first_reply():
        try:
            return httpx.get(f"{url}/app", trust_env=False, timeout=60)
        except httpx.ConnectError:
            return None

    reply = eventually(first_reply, 90)
    eventually(lambda: "Sign in: " in instance.log)
    return url, reply
