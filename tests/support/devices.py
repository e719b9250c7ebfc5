"""A browser's part in signing in, without a browser."""

import re

import httpx


def key_in(page):
    return re.search(r'data-key="(\w*)"', page.text)[1]


class Device:
    def __init__(self, iwf, link=None):
        self.url = iwf.server.url
        with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as http:
            page = http.get(link or iwf.client.device.pair(url=self.url).link)
            assert page.status_code == 200, page.text
            [(name, value)] = http.cookies.items()
        self.id = value.partition(".")[0]
        self.cookie = {"Cookie": f"{name}={value}"}
        self.headers = self.cookie | {"X-Iwf-Key": key_in(page)}

    def get(self, path="/api/tasks"):
        return httpx.get(self.url + path, headers=self.headers, trust_env=False, timeout=60)
