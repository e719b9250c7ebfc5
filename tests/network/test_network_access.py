import socket

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from iwf.errors import Refusal
from iwf.network.addresses import checked_url
from tests.support.instance import Instance, eventually
from tests.support.proxy import free_port, listens
from tests.support.tailscale import ADDRESS, NAME, Tailscale

OTHER = {"Handlers": {"/": {"Proxy": "http://127.0.0.1:3000"}}}


@pytest.fixture
def tailscale(tmp_path):
    return Tailscale(tmp_path)


@pytest.fixture
def iwf(new_iwf, tailscale):
    instance = new_iwf(IWF_TAILSCALE_BIN=str(tailscale.program)).start()
    instance.env["IWF_PORT"] = "0"  # a fixed port would win over the saved one
    return instance


def answers_to(iwf, name):
    return iwf.http("GET", "/api/tasks", headers={"Host": name}).status_code == 200


def test_the_card_moves_the_listener_and_falls_back(iwf, visit):
    own, other = int(iwf.server.url.rpartition(":")[2]), free_port(ADDRESS)
    card = visit(iwf, "?screen=settings&section=access").get_by_role(
        "region", name="Network access"
    )

    def set_port(port):
        card.get_by_label("Port").fill(str(port))
        card.get_by_label("Port").press("Enter")

    expect(card.get_by_role("combobox")).to_have_value(ADDRESS)
    assert not listens(ADDRESS, own) and not answers_to(iwf, NAME)
    card.get_by_role("switch", name="Listen on an interface").click()
    expect(card).to_contain_text(f"http://{NAME}:{own}")
    assert httpx.get(f"http://{ADDRESS}:{own}/api/tasks", trust_env=False).status_code == 401
    assert answers_to(iwf, NAME)

    with socket.create_server((ADDRESS, other)):
        set_port(other)
        expect(card.get_by_role("alert")).to_contain_text(
            f"in use. iwf stays on {ADDRESS}, port {own}"
        )
    expect(card.get_by_label("Port")).to_have_value(str(own))
    set_port(80)
    expect(card.get_by_role("alert")).to_contain_text("from 1024 to 65535")
    assert listens(ADDRESS, own)

    with socket.create_connection((ADDRESS, own), timeout=30) as connected:
        set_port(other)
        assert connected.recv(1) == b""
    assert listens(ADDRESS, other) and not listens(ADDRESS, own)
    card.get_by_role("switch", name="Listen on an interface").click()
    expect(card).to_contain_text("Only this computer")
    assert not listens(ADDRESS, other) and not answers_to(iwf, NAME)


def test_a_saved_address_is_taken_up_when_it_becomes_free_and_the_environment_wins(iwf):
    port = free_port("127.0.0.3")
    iwf.run("network", "set", "--enabled", "--address", "127.0.0.3", "--port", port)
    assert iwf.client.device.pair().link.startswith(f"http://127.0.0.3:{port}/login?code=")
    iwf.kill()
    with socket.create_server(("127.0.0.3", port)):
        iwf.start()
        assert "the port is in use" in iwf.run("network", "show").stdout
    eventually(lambda: iwf.client.network.show().urls == [f"http://127.0.0.3:{port}"])

    iwf.env["IWF_HOST"] = "127.0.0.1"
    iwf.restart()
    assert not listens("127.0.0.3", port)
    assert "IWF_HOST" in iwf.client.network.show().fixed["address"]
    with pytest.raises(Refusal, match="IWF_HOST"):
        iwf.client.network.set(enabled=True, address="127.0.0.3")


def test_serve_leaves_other_settings_alone_and_avoids_funnel(iwf, tailscale):
    before = {
        "TCP": {"443": {"HTTPS": True}},
        "Web": {f"{NAME}:443": OTHER},
        "AllowFunnel": {f"{NAME}:8443": True},
        "Foreground": {"session": {"TCP": {"8444": {"HTTPS": True}}}},
    }
    tailscale.set(serve=before)
    for _ in range(2):
        assert iwf.json("tailscale", "on")["urls"] == [f"https://{NAME}:8445"]
    assert answers_to(iwf, f"{NAME}:8445") and not iwf.client.network.show().enabled

    def target():
        return tailscale["serve"]["Web"][f"{NAME}:8445"]["Handlers"]["/"]["Proxy"]

    assert target() == iwf.server.url
    iwf.env["IWF_PORT"] = str(free_port())
    iwf.restart()
    eventually(lambda: target() == iwf.server.url)
    eventually(lambda: iwf.client.network.show().tailnet.url)

    shared = tailscale["serve"]
    shared["Web"][f"{NAME}:8445"]["Handlers"]["/wiki"] = wiki = {"Path": "/srv/wiki"}
    tailscale.set(serve=shared)
    assert iwf.json("tailscale", "off")["urls"] == []
    before["TCP"]["8445"] = {"HTTPS": True}
    before["Web"][f"{NAME}:8445"] = {"Handlers": {"/wiki": wiki}}
    assert tailscale["serve"] == before
    assert not answers_to(iwf, NAME)


def test_a_tailscale_that_cannot_serve_says_why_and_changes_nothing(iwf, tailscale):
    for state, message in [
        ({"backend": "NeedsLogin"}, "logged out. Log in with: tailscale up"),
        ({"backend": "Stopped"}, "switched off"),
        ({"backend": None}, "failed to connect to local tailscaled"),
        ({"backend": "Running", "https": False}, "HTTPS is not enabled"),
        ({"https": True, "denied": True}, "--operator"),
    ]:
        tailscale.set(**state)
        with pytest.raises(Refusal, match=message):
            iwf.client.tailscale.on()
    tailscale.program.unlink()
    assert "not installed" in iwf.run("tailscale", "on", check=False).stderr
    assert (tailscale["serve"], tailscale["calls"], iwf.client.network.show().urls) == ({}, [], [])


def test_a_bad_address_changes_nothing(iwf):
    before = iwf.client.network.show()
    for fields in [
        {"enabled": True, "address": "example.org"},
        {"port": 65536},
        {"port": 0},
        {"public_url": "example.org"},
        {"public_url": "javascript://example.org"},
        {"public_url": "https://user:secret@example.org"},
    ]:
        with pytest.raises(Refusal) as refused:
            iwf.client.network.set(**fields)
        assert refused.value.status == 400 and refused.value.remedy
    assert iwf.client.network.show() == before


def test_a_bad_public_address_stops_the_start(tmp_path):
    done = Instance(tmp_path, IWF_PUBLIC_URL="desk").run("serve", "--no-open", check=False)
    assert done.returncode and "IWF_PUBLIC_URL" in done.stderr


def test_an_address_is_written_as_browsers_write_it():
    assert checked_url(" HTTPS://Bücher.example:443/iwf/ ") == "https://xn--bcher-kva.example/iwf"
    assert checked_url("http://[::1]:9000") == "http://[::1]:9000"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(["", "https://", "http://a"]), st.text("aZ09.:/[]@%?#\\ \n\0é", max_size=12))
def test_any_text_is_refused_or_a_stable_address(start, rest):
    try:
        url = checked_url(start + rest)
    except Refusal:
        return
    assert checked_url(url) == url and url.isascii() and not set(url) & set(" \n\0?#@\\")
