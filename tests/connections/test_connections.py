import stat
import time

import pytest

from iwf.errors import Refusal
from tests.support.repo import Repo
from tests.support.services.jira import JiraStandIn
from tests.support.services.server import HANG_UP, TOKEN, Receiver, Response

KEYRING = """
import json, os, pathlib
from keyring.backend import KeyringBackend
class Ring(KeyringBackend):
    priority, file = 1, pathlib.Path(os.environ["HOME"], "ring.json")
    def all(self): return json.loads(self.file.read_text()) if self.file.exists() else {}
    def get_password(self, service, name): return self.all().get(name)
    def set_password(self, service, name, secret):
        self.file.write_text(json.dumps(self.all() | {name: secret}))
    def delete_password(self, service, name): self.set_password(service, name, None)
"""


@pytest.fixture
def jira():
    with JiraStandIn() as jira:
        yield jira


def holders(folder):
    return [p.name for p in folder.rglob("*") if p.is_file() and TOKEN.encode() in p.read_bytes()]


def test_the_token_stays_in_a_private_file_and_with_its_url(own_iwf, jira, repo):
    iwf, connections = own_iwf, own_iwf.client.connection
    jira.connect(iwf, token=f"{TOKEN}\r\n")
    connections.set("jira", token="", jql="project = A")
    assert connections.test("jira") == "Signed in as me."
    with pytest.raises(Refusal, match="Enter the token"):
        connections.set("jira", url="https://127.0.0.1:1")
    assert TOKEN not in iwf.http("GET", "/api/connections").text
    assert TOKEN not in Repo(iwf.reviewed(repo, "env > env").worktree).read("env")
    assert holders(iwf.folder) == ["secrets.json"]
    assert stat.S_IMODE((iwf.home / "secrets.json").stat().st_mode) == 0o600
    connections.remove("jira")
    assert holders(iwf.folder) == []


def test_a_keyring_is_used_where_there_is_one(new_iwf, jira, tmp_path):
    (tmp_path / "ring.py").write_text(KEYRING)
    iwf = new_iwf(PYTHONPATH=str(tmp_path), PYTHON_KEYRING_BACKEND="ring.Ring").start()
    jira.connect(iwf)
    iwf.restart()
    assert iwf.client.connection.test("jira") == "Signed in as me."
    assert holders(iwf.folder) == ["ring.json"]


def test_an_unknown_certificate_needs_a_ca_or_a_choice(own_iwf, jira):
    jira.connect(own_iwf, ca="")
    with pytest.raises(Refusal, match="Give the connection its CA"):
        own_iwf.client.connection.test("jira")
    assert not jira.requests
    own_iwf.client.connection.set("jira", insecure=True)
    assert own_iwf.client.connection.test("jira") == "Signed in as me."
    for fields, message in [
        ({"ca": "junk"}, "not a PEM"),
        ({"url": "http://jira.invalid"}, "https"),
    ]:
        with pytest.raises(Refusal, match=message):
            jira.connect(own_iwf, **fields)


def test_each_failure_has_its_own_message(new_iwf, jira):
    iwf = new_iwf(IWF_SERVICE_SECONDS="2").start()
    jira.connect(iwf)
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 600)}
    with Receiver() as elsewhere:
        for message, fault in {
            "has expired": Response({"message": "Bad credentials"}, 401),
            r"lacks a scope.*\(repo\)": Response({}, 403, {"X-Accepted-OAuth-Scopes": "repo"}),
            "login page": Response(b"<html>Sign in</html>"),
            "does not understand": Response(None),
            "No token follows": Response(None, 302, {"Location": elsewhere.url}),
            "cannot be reached": HANG_UP,
            "in time": lambda true: time.sleep(3) or true,
            r"resets at \d\d:\d\d": Response({}, 403, spent),
        }.items():
            jira.faults["GET /myself"] = fault
            with pytest.raises(Refusal, match=message):
                iwf.client.connection.test("jira")
        assert not elsewhere.requests
    asked = len(jira.requests)
    with pytest.raises(Refusal, match="rate limit"):
        iwf.client.connection.test("jira")
    assert len(jira.requests) == asked
