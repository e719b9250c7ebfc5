"""`panel serve app.py`: Panel runs the script anew for each session, the first one unguarded."""

import asyncio
import threading

import panel as pn
import psutil

from ..client.server import await_server
from ..engine.engine import Engine, FolderInUse
from ..errors import Refusal
from ..settings import Settings
from . import guard
from .launcher import RIVAL_SECONDS, greet
from .page import build_page, loop_of, prepare_process
from .site import Site
from .sockets import local_url

_RELOAD = '{% block preamble %}<meta http-equiv="refresh" content="1">{% endblock %}'
_first_run = threading.Lock()
_sites: list[Site] = []


def serve_session() -> None:
    document = pn.state.curdoc
    if document is None:
        raise SystemExit("Run this with: panel serve app.py --warm")
    with _first_run:
        if not _sites:
            _sites.append(site := Site(Settings()))
            prepare_process(site)
            loop_of(document).add_callback(_host_or_join, site)
    if guard.passed(pn.state.headers):
        build_page(_sites[0]).servable(title="iwf")
    else:
        # It slipped in before the guard stood. Coming back, it will have to pass.
        document.template = _RELOAD
        pn.Spacer().servable(title="iwf")


async def _host_or_join(site: Site) -> None:
    connections = psutil.Process().net_connections("tcp")
    address = min(c.laddr for c in connections if c.status == psutil.CONN_LISTEN)
    url = local_url(*address)
    try:
        site.host(Engine(site.settings), url)
    except FolderInUse:
        site.spawn(site.relay())
    except Refusal as refusal:
        raise SystemExit(f"iwf: {refusal}") from None
    if not site.engine:
        await asyncio.to_thread(await_server, site.settings, RIVAL_SECONDS)
    greet(site.server_at(url), "iwf is running", await site.new_link(url))
    if site.engine:
        await site.exit_when_asked(site.engine)
