"""What the rows that miss their goals cost before any of iwf runs."""

import asyncio
import statistics
import subprocess
import sys
import threading
import time

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application
from tornado.websocket import WebSocketHandler

from .measure_streaming import AGENTS, SECONDS, WATCH
from .rig import page_of, rig

STACK = "import panel, panel.io.server, sqlmodel, networkx, git, httpx"
BARE_PAGE = """url => {
  const log = document.createElement("div");
  document.body.replaceChildren(log);
  new WebSocket(url).onmessage = ({ data }) => {
    log.appendChild(document.createElement("p")).append(data);
    if (log.children.length > 25) log.firstChild.remove();
  };
  return log;
}"""


class Lines(WebSocketHandler):
    def check_origin(self, origin):
        return True

    def open(self):
        self.set_nodelay(True)
        self.talking = asyncio.create_task(self.talk())

    async def talk(self):
        while self.ws_connection:
            self.write_message(f"line {time.time() * 1000:.0f} " + "words " * 8)
            await asyncio.sleep(0.02)


def _megabytes(imports):
    line = f"{imports}; import psutil; print(psutil.Process().memory_info().rss)"
    return f"{int(subprocess.check_output([sys.executable, '-c', line])) / 1e6:.0f} MB"


def _bare_socket():
    async def serve():
        HTTPServer(Application([("/", Lines)])).add_sockets(sockets)
        await asyncio.Event().wait()

    sockets = bind_sockets(0, "127.0.0.1")
    threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
    return f"ws://127.0.0.1:{sockets[0].getsockname()[1]}/"


def measure():
    yield "Memory after importing Panel", _megabytes("import panel")
    yield "  and SQLModel, networkx, GitPython and httpx", _megabytes(STACK)
    yield "  and the MCP SDK", _megabytes(f"{STACK}, mcp")
    with rig() as (iwf, repo):
        for _ in range(AGENTS):
            iwf.wait(iwf.add(repo, "50"), "running")
        with page_of(iwf) as page:
            page.goto(f"{iwf.server.url}/worker.js")  # plain text, on loopback
            page.evaluate_handle(BARE_PAGE, _bare_socket()).evaluate(WATCH)
            page.wait_for_timeout(SECONDS * 1000)
            cuts = statistics.quantiles(page.evaluate("delays"), n=20)
    yield "A bare websocket's line to pixels, p50 / p95", f"{cuts[9]:.0f} / {cuts[18]:.0f} ms"
