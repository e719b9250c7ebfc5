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


class Socket(WebSocketHandler):
    def on_message(self, message):
        self.write_message(f"{message} [{self.request.headers.get('Cookie', '')}]")


async def main():
    Application([("/socket", Socket), ("/.*", Page)]).listen(int(os.environ["PORT"]), "127.0.0.1")
    print(f"Listening as {os.getpid()}.", flush=True)
    await asyncio.Event().wait()


asyncio.run(main())
