"""A browser's part in signing in, without a browser."""

import httpx


class Device:
    def __init__(self, iwf, link=None):
        self.url = iwf.server.url
        reply = httpx.get(link or iwf.client.device.pair(url=self.url).link, trust_env=False)
        assert reply.status_code == 303, reply.text
        [(name, value)] = reply.cookies.items()
        self.id = value.partition(".")[0]
        self.headers = {"Cookie": f"{name}={value}"}

    def get(self, path="/api/tasks"):
        return httpx.get(self.url + path, headers=self.headers, trust_env=False, timeout=60)
