import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from iwf.api.events import Output
from iwf.settings import Settings
from iwf.startup.managers import Launchd, Systemd
from tests.support.instance import Instance, eventually
from tests.support.programs import program


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def iwf(tmp_path):
    """Its `systemctl` is a stand-in, and its folder's name needs quoting."""
    instance = Instance(tmp_path / "100% 'mine' $HOME")
    stand_in = Path(__file__).with_name("systemctl.py")
    script(tmp_path / "bin/systemctl", f'exec "{sys.executable}" -I "{stand_in}" "$@"')
    instance.env["PATH"] = f"{tmp_path}/bin:{instance.env['PATH']}"
    instance.home.mkdir()
    (instance.home / ".env").write_text("IWF_PORT=0\n")
    yield instance
    instance.close()


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for systemd")
def test_the_service_finds_the_shell_s_agents_and_never_ends_them(iwf, repo, tmp_path):
    user, go = Path(iwf.env["HOME"]), tmp_path / "go"
    agent = f"echo $GREETING; until [ -e '{go}' ]; do sleep .1; done; echo done"
    script(user / ".nvm/bin/my-agent", agent)
    (user / ".bash_profile").write_text("echo Welcome; . ~/.bashrc")
    (user / ".bashrc").write_text(
        '[ -n "$PS1" ] || return\nexport PATH=~/.nvm/bin:$PATH GREETING=hello IWF_HOME=/nowhere\n'
    )
    assert "not installed" in iwf.run("service", "status", check=False).stdout

    by_hand = iwf.start().server.pid
    first = iwf.json("service", "install")
    assert first["running"] and iwf.server.pid != by_hand
    task = iwf.add(repo, command="my-agent")
    eventually(lambda: iwf.events(task, Output))
    before_upgrade = iwf.server.pid
    iwf.run("service", "install")
    assert iwf.server.pid != before_upgrade
    assert iwf.server.token not in (user / "journal").read_text()

    iwf.run("service", "uninstall")
    assert not Path(first["file"]).exists()
    assert iwf.run("service", "status", check=False).returncode == 1
    iwf.start()
    go.touch()
    events = iwf.events(iwf.wait(task, "awaiting_review"), Output)
    assert " ".join(event.text for event in events).split() == ["hello", "done"]


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for systemd")
def test_without_a_user_session_nothing_is_left_behind(iwf, tmp_path):
    script(tmp_path / "bin/systemctl", "echo Failed to connect to bus >&2; exit 1")
    done = iwf.run("service", "install", check=False)
    assert "Failed to connect to bus" in done.stderr and "WSL" in done.stderr
    assert not list(Path(iwf.env["HOME"]).rglob("*.service"))


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "iwf.service"
    unit.write_bytes(Systemd(Settings(tmp_path / '100% "mine" \\ é')).definition())
    verify = [program("systemd-analyze"), "verify", "--man=no", unit]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, "iwf.service" in done.stderr) == (0, False), done.stderr


def test_launchd_is_told_to_leave_agents_alone(tmp_path):
    agent = plistlib.loads(Launchd(Settings(tmp_path / "<a&b>")).definition())
    assert agent["AbandonProcessGroup"] and agent["KeepAlive"] == {"SuccessfulExit": False}
    assert agent["EnvironmentVariables"]["IWF_HOME"] == str(tmp_path / "<a&b>")


def test_an_agent_that_is_not_found_says_where_iwf_looked(new_iwf, repo, tmp_path):
    (tmp_path / "bare").mkdir()
    for name in ("git", "sh"):
        (tmp_path / "bare" / name).symlink_to(program(name))
    iwf = new_iwf(PATH=str(tmp_path / "bare"), IWF_CLAUDE_BIN="").start()
    error = iwf.wait(iwf.add(repo), "failed").error
    assert str(tmp_path / "bare") in error and "IWF_CLAUDE_BIN" in error


def test_the_computer_is_kept_awake_only_while_agents_work(iwf, repo, tmp_path):
    held = tmp_path / "held"
    for name in ("systemd-inhibit", "caffeinate"):
        script(tmp_path / "bin" / name, f"touch '{held}'; cat; rm '{held}'")
    iwf.start()
    task = iwf.wait(iwf.add(repo, "Please ask", runtime="demo"), "waiting")
    assert not held.exists()
    iwf.run("awake", "set", "--enabled")
    eventually(held.exists)
    iwf.kill()
    eventually(lambda: not held.exists())
    iwf.start()
    eventually(held.exists)
    iwf.task.answer(task.id, "Brief")
    eventually(lambda: not held.exists())

    for name in ("systemd-inhibit", "caffeinate"):
        script(tmp_path / "bin" / name, "echo Access denied >&2; exit 1")
    iwf.task.send(task.id, "Please ask")
    assert "Access denied" in eventually(lambda: iwf.client.awake.show().problem)
