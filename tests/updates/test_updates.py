import asyncio
import json
import os
import shutil
import subprocess

import httpx
import pytest

from iwf import __version__
from iwf.errors import Refusal
from iwf.updates.releases import _insist_on_https
from tests.support.instance import ROOT, eventually
from tests.support.programs import absent
from tests.support.releases import release_server

WHEEL = "iwf-99.0.0-py3-none-any.whl"


@pytest.fixture
def releases():
    with release_server() as served:
        served.publish("v99.0.0", WHEEL, b"the new version")
        yield served


def tool(name):
    path = f"{ROOT}/.tools/release/bin{os.pathsep}{os.environ['PATH']}"
    return shutil.which(name, path=path) or absent(f"{name} is not installed")


def test_it_checks_by_itself_unless_switched_off_and_downloads_nothing(new_iwf, releases):
    new_iwf(IWF_RELEASES_URL=f"{releases.url}/never", IWF_UPDATE_CHECK="off").start()
    iwf = new_iwf(IWF_RELEASES_URL=f"{releases.url}/latest").start()
    assert eventually(lambda: iwf.client.update.show().newer) == "99.0.0"
    assert "--yes" in iwf.run("update", "install", check=False).stderr
    assert set(releases.asked) == {"/latest"}


def test_without_an_address_it_says_so(iwf):
    assert "IWF_RELEASES_URL" in iwf.run("update", "check", check=False).stderr


def test_only_a_download_with_the_published_checksum_is_kept(new_iwf, releases):
    iwf = new_iwf(IWF_RELEASES_URL=f"{releases.url}/latest", IWF_UPDATE_CHECK="off").start()
    good = dict(releases.files)
    for files, message in [
        (good | {WHEEL: b"the new vers"}, "is corrupt"),
        (good | {"SHA256SUMS": b"<html>"}, "no checksum"),
        (good | {"SHA256SUMS": b" " * 3_000_000}, "over the limit"),
        ({WHEEL: good[WHEEL]}, "no file SHA256SUMS"),
    ]:
        releases.files = files
        with pytest.raises(Refusal, match=message):
            iwf.client.update.download()
        assert not list(iwf.home.glob("updates/*"))

    releases.files = good | {"SHA256SUMS": b"\xef\xbb\xbf" + good["SHA256SUMS"][:-1] + b"\r\n"}
    assert str(iwf.home / "updates" / WHEEL) in iwf.run("update", "install", "--yes").stdout
    assert (iwf.home / "updates" / WHEEL).read_bytes() == good[WHEEL]

    releases.tag = "../../nightly"
    assert "does not describe a release" in iwf.run("update", "check", check=False).stderr
    for releases.tag in (f"v{__version__}", "v0.0.9"):
        assert "is the latest" in iwf.run("update", "install", "--yes").stdout


def test_plain_http_is_refused_before_anything_is_sent():
    with pytest.raises(Refusal, match="only over HTTPS"):
        asyncio.run(_insist_on_https(httpx.Request("GET", "http://example.invalid/latest")))


def test_the_release_workflow_passes_actionlint():
    subprocess.run([tool("actionlint"), ROOT / ".github/workflows/release.yml"], check=True)


def test_the_compose_file_is_valid_and_publishes_on_loopback_only(tmp_path):
    config = [tool("docker-compose"), "config", "--format", "json"]
    env = {"HOME": tmp_path, "IWF_REPOSITORIES": tmp_path}
    service = json.loads(subprocess.check_output(config, cwd=ROOT, env=env))["services"]["iwf"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert [volume["target"] for volume in service["volumes"]] == ["/data", "/repos"]
