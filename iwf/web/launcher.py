"""`iwf serve`: the engine and the page in one process, in the foreground."""

import asyncio
import ctypes
import gc
import logging
import platform
import resource
import signal
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from ..access.codes import code_link
from ..client.server import Server, await_server, running_server
from ..settings import Settings

if TYPE_CHECKING:
    from ..engine.engine import Engine

Prepare = Callable[["Engine"], Awaitable[None]]
_M_ARENA_MAX = -8
RIVAL_SECONDS = 30
"""How long to wait for the server that has just taken the data folder."""


def serve_or_open(
    settings: Settings, browse: bool, as_json: bool, prepare: Prepare | None = None
) -> None:
    server = running_server(settings)
    if not server:
        from ..engine.engine import FolderInUse

        try:
            return asyncio.run(_serve(settings, browse, as_json, prepare))
        except FolderInUse:
            if not (server := await_server(settings, RIVAL_SECONDS)):
                raise
    greet(server, "iwf is already running", sign_in_link(settings, server), as_json)
    if browse:
        webbrowser.open(sign_in_link(settings, server))
    return None


def sign_in_link(settings: Settings, server: Server) -> str:
    """A browser's command line is public, so it gets a code that works once, not the token."""
    from ..api.access import NewSignInCode
    from ..client import Client

    return code_link(server.url, Client(settings).call(NewSignInCode()))


async def _serve(settings: Settings, browse: bool, as_json: bool, prepare: Prepare | None) -> None:
    gc.disable()  # importing makes next to no garbage, and looking for it takes a fifth of a start
    _share_one_heap()
    from ..engine.engine import Engine
    from .page import start_page_server
    from .site import Site
    from .sockets import listen, local_url

    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    _allow_many_files()
    engine = Engine(settings)
    site = Site(settings)
    try:
        sockets = listen(settings.host, settings.port)
        for signum in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(signum, engine.stop_requested.set)
        accept = start_page_server(site)
        accept(sockets)
        server = site.host(engine, local_url(settings.host, sockets[0].getsockname()[1]), accept)
        # Bokeh collects garbage after every closed page. Going through all modules each time
        # would hold up the loop for a tenth of a second.
        gc.freeze()
        gc.enable()
        if prepare:
            await prepare(engine)
    except BaseException:
        engine.close()
        raise

    greet(server, "iwf is running", await site.new_link(server.url), as_json)
    if browse:
        link = await site.new_link(server.url)
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    await site.exit_when_asked(engine)


def _share_one_heap() -> None:
    """glibc gives each thread a heap, which stays as large as it ever was."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _allow_many_files() -> None:
    """Each live agent holds five descriptors, and macOS starts a process with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = 10240 if hard == resource.RLIM_INFINITY else min(hard, 10240)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def greet(server: Server, what: str, one_time_link: str, as_json: bool = False) -> None:
    """Output that does not go to a terminal may end in a log, which must not hold the token."""
    link = (
        server.login_url
        if sys.stdout.isatty()
        else f"{one_time_link}\nFor another link, run: iwf pair"
    )
    text = f"{what} at {server.url}\nSign in: {link}"
    print(msgspec.json.encode(server).decode() if as_json else text, flush=True)
