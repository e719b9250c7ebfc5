"""A development server that tells each caller the cookies that it was sent."""

import asyncio
import os

from tornado.web import Application, RequestHandler
from tornado.websocket import WebSocketHandler


class Page(RequestHandler):
    def get(self):
        self.set_cookie("theirs", "1")
        self.set_cookie("iwf-forged", "1")
        self.write(f"Cookies: [{self.request.headers.get('Cookie', '')}] ")
        self.write(self.request.body)

    post = get


class Leave(RequestHandler):
    """Goes to another host name on this same port, and shows what its scripts find there."""

    def get(self):
        self.write("""<script>
            const name = location.search.slice(1);
            if (location.hostname !== name) location.hostname = name;
            else document.write(`Storage: ${JSON.stringify([localStorage, sessionStorage])}`);
        </script>""")
        self.write(f"<pre>{self.request.headers.get('Cookie', '')}</pre>")


class Socket(WebSocketHandler):
    def on_message(self, message):
        self.write_message(f"{message} [{self.request.headers.get('Cookie', '')}]")


async def main():
    Application([("/socket", Socket), ("/leave", Leave), ("/.*", Page)]).listen(
        int(os.environ["PORT"]), "127.0.0.1"
    )
    print(f"Listening as {os.getpid()}.", flush=True)
    await asyncio.Event().wait()


asyncio.run(main())
