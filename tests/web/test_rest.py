import socket

import pytest
from openapi_spec_validator import validate

from iwf.api import declarations
from iwf.api.operation import MAX_REQUEST_BYTES, MAX_TEXT_BYTES
from tests.support.repo import Repo


def test_the_description_is_valid_and_complete(iwf):
    description = iwf.http("GET", "/api/openapi.json").json()
    validate(description)
    names = {op["operationId"] for path in description["paths"].values() for op in path.values()}
    assert names == declarations().keys()


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/api/tasks", b"{nope", 400, "not a JSON object"),
        ("POST", "/api/tasks", b"[]", 400, "not a JSON object"),
        ("POST", "/api/tasks", b'{"prompt": "\xff"}', 400, "not a JSON object"),
        ("POST", "/api/tasks", b'{"prompt": 1}', 400, "prompt"),
        ("POST", "/api/tasks", b'{"prompt": "a", "colour": 1}', 400, "colour"),
        ("POST", "/api/tasks", b'{"prompt": " "}', 400, "empty"),
        ("POST", "/api/workspaces", b'{"path": "/a\\u0000b"}', 400, "no folder"),
        ("GET", "/api/tasks?state=odd", None, 400, "odd"),
        ("GET", "/api/tasks/..%2F..%2Ftoken/log", None, 404, "no task"),
        ("GET", "/api/nothing", None, 404, "no route"),
        ("PUT", "/api/tasks", None, 405, "does not take PUT"),
    ],
)
def test_bad_requests_get_a_cause_and_a_remedy(iwf, method, path, body, status, cause):
    reply = iwf.http(method, path, content=body)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["cause"] and reply.json()["error"]["remedy"]


def test_a_pasted_log_fits_and_more_is_refused(iwf, repo):
    log = "A line of a log, é\n" * 400_000
    assert Repo(iwf.reviewed(repo, "cat > got", prompt=log).worktree).read("got") == log
    reply = iwf.http("POST", "/api/tasks", json={"prompt": "x" * (MAX_TEXT_BYTES + 1)})
    assert (reply.status_code, "16 MB" in reply.text) == (413, True)


def test_a_huge_request_is_refused_before_it_is_sent(iwf):
    host, port = iwf.server.url.removeprefix("http://").split(":")
    head = (
        f"POST /api/tasks HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {iwf.server.token}\r\n"
        f"Content-Length: {10 * MAX_REQUEST_BYTES}\r\n\r\n"
    )
    with socket.create_connection((host, int(port)), timeout=30) as connection:
        connection.sendall(head.encode())
        assert b" 413 " in connection.recv(100)
