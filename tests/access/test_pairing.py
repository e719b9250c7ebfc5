import asyncio
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
import zxingcpp
from PIL import Image
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

from iwf.access.codes import CODE_SECONDS, Attempts, Codes
from iwf.access.keys import Keys
from iwf.api.events import Output
from iwf.errors import Refusal
from tests.support.devices import Device, key_in
from tests.support.instance import eventually
from tests.support.proxy import free_port


def closes(iwf, headers, cause):
    """Whether an open websocket with these headers is closed by `cause`."""

    async def watch():
        socket = await websocket_connect(
            HTTPRequest(f"ws{iwf.server.url[4:]}/notices", headers=headers)
        )
        cause()
        return await asyncio.wait_for(socket.read_message(), 20) is None

    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, watch()).result()


def test_the_terminal_s_qr_code_signs_one_device_in(iwf):
    printed = iwf.run("pair").stdout
    rows = [line for line in printed.splitlines() if line.startswith(("█", "▀"))]
    picture = Image.new("L", (len(rows[0]), 2 * len(rows)))
    for y, row in enumerate(rows):
        for x, block in enumerate(row):
            picture.putpixel((x, 2 * y), 255 * (block in "█▀"))
            picture.putpixel((x, 2 * y + 1), 255 * (block in "█▄"))
    [code] = zxingcpp.read_barcodes(picture.resize((400, 400), Image.Resampling.NEAREST))
    assert code.text in printed and "Only this computer" in printed
    assert Device(iwf, code.text).get().status_code == 200

    before = iwf.client.device.list()
    again = httpx.get(code.text, trust_env=False)
    assert (again.status_code, dict(again.cookies)) == (401, {})
    assert "used or expired" in again.text
    assert len(iwf.client.device.list()) == len(before)


def test_a_code_expires_and_forgives_typing():
    now = [0]
    codes = Codes(lambda: now[0])
    late, *typed = (codes.new() for _ in range(50))
    for code in typed:
        assert codes.redeem(
            f" {code.lower().replace('-', ' ').replace('0', 'o').replace('1', 'l')}\n"
        )
    assert not codes.redeem("")
    now[0] = CODE_SECONDS
    assert not codes.redeem(late)


def test_guessing_is_limited_for_each_address_and_in_all():
    now = [0]
    attempts = Attempts(lambda: now[0])
    for number in range(100):
        attempts.check(f"10.0.0.{number}")
        attempts.failed(f"10.0.0.{number}", "guess")
    with pytest.raises(Refusal, match="Try again in 60 seconds"):
        attempts.check("10.0.1.1")
    now[0] = 60
    attempts.check("10.0.1.1")


def test_a_guesser_is_held_off_and_nobody_else(iwf):
    def sign_in(code, address):
        forwarded = {"X-Forwarded-For": address}
        return iwf.http("POST", "/login", False, forwarded, data={"token": code}).status_code

    device, code = Device(iwf), iwf.client.server.code()
    assert [sign_in(f"guess{n}", "100.64.0.7") for n in range(11)] == [401] * 10 + [429]
    assert sign_in(code, "100.64.0.7") == 429
    assert sign_in(code, "100.64.0.8") == 303
    assert device.get().status_code == 200


@pytest.mark.parametrize(("token", "held_off"), [("", 200), ("sesame", 429)])
def test_guessing_the_token_is_limited_and_shuts_out_only_a_short_one(new_iwf, token, held_off):
    iwf = new_iwf()
    iwf.settings.make_home()
    (iwf.home / "token").write_text(token)
    iwf.start()

    def ask(bearer):
        headers = {"Authorization": f"Bearer {bearer}", "X-Forwarded-For": "100.64.0.7"}
        return iwf.http("GET", "/api/tasks", False, headers).status_code

    assert {ask("outdated") for _ in range(15)} == {401}
    assert [ask(f"guess{n}") for n in range(10)] == [401] * 9 + [429]
    assert ask(iwf.server.token) == held_off
    assert iwf.task.list() == []


@pytest.mark.parametrize(
    ("asked", "destination"),
    [
        ("task=a1&view=diff", "./?task=a1&view=diff"),
        ("next=//evil.example/%0d%0aX:1", "./?next=%2F%2Fevil.example%2F%0D%0AX%3A1"),
        ("token=x", "./"),
    ],
)
def test_signing_in_leads_back_to_what_was_asked_for_and_never_away(iwf, asked, destination):
    with httpx.Client(base_url=iwf.server.url, trust_env=False) as http:
        assert http.get(f"/?{asked}").status_code == 401

        def sign_in():
            return re.sub(
                r".iwf-claim=[\w-]+$", "", http.get(iwf.server.login_url).headers["Location"]
            )

        assert sign_in() == destination
        count = len(iwf.client.device.list())
        assert sign_in() == "./"
        assert len(iwf.client.device.list()) == count


def test_revoking_ends_one_device_at_once_and_for_good(own_iwf, repo):
    iwf = own_iwf
    lost, kept = Device(iwf), Device(iwf)
    number = lost.get("/api/changes").json()["number"]
    eventually(lambda: any(d.used_at > d.paired_at for d in iwf.client.device.list()))
    spare = iwf.client.device.pair().link
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(lost.get, f"/api/changes?after={number}&wait=50")
        assert closes(iwf, lost.headers, lambda: iwf.run("device", "revoke", lost.id))
        assert waiting.result().status_code == 401
    assert httpx.get(spare, trust_env=False).status_code == 401
    iwf.restart()
    assert (lost.get().status_code, kept.get().status_code) == (401, 200)
    assert re.findall(r"^\w{8} ", iwf.run("device", "list").stdout, re.M) == [f"{kept.id} "]
    for forged in (lost.cookie["Cookie"].replace(lost.id, kept.id), kept.cookie["Cookie"]):
        assert (
            iwf.http("GET", "/api/tasks", False, lost.headers | {"Cookie": forged}).status_code
            == 401
        )


def test_a_new_token_signs_everyone_out_and_leaves_agents_as_they_were(own_iwf, repo, tmp_path):
    iwf, go = own_iwf, tmp_path / "go"
    device, old = Device(iwf), {"Authorization": f"Bearer {iwf.server.token}"}
    line = f"until [ -e '{go}' ]; do sleep .1; done; iwf task show $IWF_TASK; iwf device list; true"
    task = iwf.wait(iwf.add(repo, "Outlast it", command=f"exec 2>&1; {line}"), "running")
    assert iwf.run("token", "renew", check=False).returncode
    assert closes(iwf, old, lambda: iwf.run("token", "renew", "--yes"))
    assert device.get().status_code == iwf.http("GET", "/api/tasks", False, old).status_code == 401
    assert iwf.client.device.list() == []
    go.touch()
    said = "".join(event.text for event in iwf.events(iwf.wait(task, "awaiting_review"), Output))
    assert "Outlast it" in said and "An agent may not use device.list" in said


def test_a_key_left_at_a_former_port_opens_nothing_unless_a_proxy_holds_the_address(new_iwf):
    iwf = new_iwf(IWF_PUBLIC_URL="https://iwf.example").start()
    direct, former = Device(iwf), urlsplit(iwf.server.url).netloc
    proxied = direct.cookie | {"Host": "iwf.example"}
    claim = iwf.http("GET", f"/login?token={iwf.server.token}", False, proxied).headers["Location"]
    proxied["X-Iwf-Key"] = key_in(iwf.http("GET", claim[1:], False, proxied))
    iwf.env["IWF_PORT"] = str(free_port())
    iwf.restart()
    for host in (former, "iwf.example", urlsplit(iwf.server.url).netloc):
        assert (
            iwf.http("GET", "/api/tasks", False, direct.headers | {"Host": host}).status_code == 401
        )
    assert iwf.http("GET", "/api/tasks", False, proxied).status_code == 200


def test_nothing_else_can_listen_as_localhost_on_iwf_s_port(iwf):
    with pytest.raises(OSError):  # also where there is no IPv6
        socket.create_server(("::1", urlsplit(iwf.server.url).port), family=socket.AF_INET6)


def test_deleting_the_token_s_file_forgets_the_devices(own_iwf):
    device = Device(own_iwf)
    own_iwf.kill()
    (own_iwf.home / "token").unlink()
    own_iwf.start()
    assert (device.get().status_code, own_iwf.client.device.list()) == (401, [])


def test_a_token_file_saved_by_an_editor_holds_the_same_token(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfsesame\r\n")
    assert Keys(tmp_path).token == "sesame"


def test_no_credential_reaches_the_log(iwf):
    token = iwf.server.token
    for query in (f"token={token}", f"code=%ff&x={token}", f"token={token}%ff"):
        assert iwf.http("GET", f"/login?{query}", False).status_code in (303, 400)
    assert iwf.http("PUT", f"/login?token={token}", False).status_code == 405
    assert iwf.http("POST", "/login", False, content=b"x" * 20_000).status_code == 413
    assert token not in iwf.log
