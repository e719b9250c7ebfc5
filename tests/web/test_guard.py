import asyncio
import re

import httpx
import pytest
from panel.io.server import get_server
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.ioloop import IOLoop
from tornado.websocket import websocket_connect

from iwf.api import declarations
from iwf.client.server import running_server
from iwf.web.routes import routes as added_routes
from tests.support.devices import Device, key_in
from tests.support.instance import Instance
from tests.support.panel_serve import panel_serve

PAGES = [
    "/",
    "/app",
    "/ws",
    "/app/ws",
    "/autoload.js",
    "/metadata",
    "/static/js/bokeh.min.js",
    "/api/openapi.json",
]
CODE = [
    "/",
    "/app",
    "/static/js/bokeh.min.js",
    "/static/extensions/iwf/x",
    "/worker.js",
    "/manifest.webmanifest",
]


@pytest.fixture(scope="module", params=["iwf serve", "panel serve"])
def served(request, tmp_path_factory):
    instance = Instance(tmp_path_factory.mktemp("guard"))
    instance.start() if request.param == "iwf serve" else panel_serve(instance, "--warm")
    yield instance
    instance.close()


def bokeh_paths():
    """A path for each route that Bokeh and Panel register."""
    server = get_server(
        {"/": lambda: None}, address="127.0.0.1", port=0, loop=IOLoop(make_current=False)
    )
    server.unlisten()
    patterns = [rule.matcher.regex.pattern for rule in server._tornado.wildcard_router.rules]
    assert len(patterns) > 5
    return [re.sub(r"\(.*\)", "x", pattern).rstrip("$?").replace("\\", "") for pattern in patterns]


def test_a_route_with_a_credential_of_its_own_refuses_a_wrong_one(served):
    for route in (route for route in added_routes() if route.audience == "anyone"):
        path = re.sub(r"\{\w+\*?\}", "x", route.path)
        statuses = {served.http(method, path, False).status_code for method in ("GET", "POST")}
        assert statuses - {405} and statuses <= {401, 403, 404, 405}, route.path


def every_route():
    routes = [(d.method, "/api" + re.sub(r"\{\w+\}", "x", d.path)) for d in declarations().values()]
    added = [re.sub(r"\{\w+\*?\}", "x", r.path) for r in added_routes() if r.audience != "anyone"]
    routes += [(method, path) for path in added for method in ("GET", "POST")]
    return [*routes, *(("GET", page) for page in (*PAGES, *bokeh_paths()))]


def test_every_route_is_closed_without_a_credential(served):
    for method, path in every_route():
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            reply = served.http(method, path, signed_in=False, headers=headers)
            assert reply.status_code == 401, (method, path)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}, 403),
    ],
)
def test_another_site_is_refused_even_with_a_credential(served, headers, status):
    for path in [*PAGES, "/api/tasks"]:
        assert served.http("GET", path, headers=headers).status_code == status

    async def open_websocket():
        signed = headers | {"Authorization": f"Bearer {served.server.token}"}
        await websocket_connect(HTTPRequest(f"ws{served.server.url[4:]}/ws", headers=signed))

    with pytest.raises(HTTPClientError, match=str(status)):
        asyncio.run(open_websocket())


def test_the_link_becomes_a_cookie_and_once_a_key(served):
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as http:
        assert http.get(f"{served.server.url}/login?token=wrong").status_code == 401
        page = http.get(served.server.login_url)
        assert "HttpOnly" in page.history[0].headers["Set-Cookie"]
        key, tasks = {"X-Iwf-Key": key_in(page)}, f"{served.server.url}/api/tasks"
        assert http.get(tasks, headers=key).json() == []
        assert key_in(http.get(page.url)) == ""
    assert httpx.get(tasks, headers=key, trust_env=False).status_code == 401
    assert served.server.token not in served.log + page.text + str(page.url)


def test_the_cookie_alone_opens_only_the_page_s_code(served):
    cookie = Device(served).cookie
    for method, path in every_route():
        status = served.http(method, path, False, cookie).status_code
        assert status == 401 or path in CODE, (method, path)


def test_a_sign_in_code_works_once(served):
    link = f"/login?code={served.client.server.code()}"
    assert [served.http("GET", link, signed_in=False).status_code for _ in range(2)] == [303, 401]


def test_the_session_that_installs_the_guard_is_blank(new_iwf, visit):
    iwf = new_iwf()
    url, first = panel_serve(iwf)
    assert 'http-equiv="refresh"' in first.text and "iwf Inter" not in first.text
    assert running_server(iwf.settings).url == url
    assert iwf.http("GET", "/app", signed_in=False).status_code == 401
    visit(iwf).get_by_role("heading", name="Add your first repository").wait_for()


def test_panel_serve_joins_a_running_engine(own_iwf, repo, browser):
    own_iwf.reviewed(repo, "true", title="From the other server")
    second = Instance(own_iwf.folder / "second", IWF_HOME=str(own_iwf.home))
    try:
        url, _ = panel_serve(second, "--warm")
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(f"{url}/login?token={own_iwf.server.token}")
            page.get_by_text("From the other server").wait_for()
            own_iwf.client.device.revoke(own_iwf.client.device.list()[0].id)
            page.get_by_text("You are not signed in.").wait_for()
    finally:
        second.kill()
