import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from iwf.api import declarations
from iwf.cli.operations import command_for
from iwf.client import Client
from iwf.settings import Settings
from tests.support.instance import eventually
from tests.support.repo import Repo


def test_a_client_command_loads_neither_panel_nor_the_database(iwf):
    imports = iwf.run("task", "list", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "httpx" in loaded
    assert not loaded & {"panel", "bokeh", "sqlalchemy", "sqlite3", "networkx", "git", "tornado"}


def test_every_declared_command_can_be_built():
    for declaration in declarations().values():
        if declaration.command:
            assert {"as_json", "yes"} <= {p.name for p in command_for(declaration).params}


def test_commands_start_one_background_server_in_a_private_folder(new_iwf):
    iwf = new_iwf()
    assert iwf.run("status", check=False).returncode == 1
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: iwf.json("task", "list"), range(3))) == [[], [], []]
    assert iwf.json("status").keys() == {"pid", "url", "login_url", "token"}
    assert "already running" in iwf.run("--no-open").stdout
    assert stat.S_IMODE(iwf.home.stat().st_mode) == 0o700
    iwf.run("stop")
    assert iwf.run("status", check=False).returncode == 1


def test_a_busy_port_is_named(new_iwf):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for args in (["serve", "--no-open"], ["task", "list"], ["doctor"]):
            done = new_iwf(IWF_PORT=port).run(*args, check=False)
            assert done.returncode == 1 and f"Port {port} is in use" in done.stderr + done.stdout


def test_doctor_gives_remedies_and_starts_nothing(new_iwf):
    iwf = new_iwf()
    findings = {finding["name"]: finding for finding in iwf.json("doctor")}
    assert findings["git"]["status"] == "ok"
    assert findings["claude"]["status"] == "absent" and findings["claude"]["remedy"]
    assert not iwf.home.exists()


def test_the_workspace_and_base_come_from_the_current_folder(iwf, repo, tmp_path):
    repo.commit({"src/a.txt": "a"})
    repo.git("worktree", "add", "-qb", "side", tmp_path / "side")
    add = ("task", "add", "-", "--command", "true")
    here = iwf.json(*add, cwd=repo.path / "src", stdin="\ufeff# Café\r\nmore\r\n".encode())
    there = iwf.json(*add, cwd=tmp_path / "side", stdin=b"x")
    assert (here["title"], here["base"], there["base"]) == ("Café", "main", "side")
    beside = iwf.json(*add, "--workspace", repo.path.name, cwd=tmp_path, stdin=b"x")
    assert here["workspace"] == there["workspace"] == beside["workspace"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["task", "show", "nope"], "iwf task list"),
        (["task", "merge", ".."], "no task"),
        (["task", "add", ""], "empty"),
        (["task", "add", "x"], "not in a git repository"),
        (["task", "add", "x", "--workspace", "nope"], "iwf workspace list"),
        (["task", "wait", "x", "--until", "idle,odd"], "awaiting_review"),
        (["task", "discard", "x"], "--yes"),
    ],
)
def test_refusals_go_to_stderr(iwf, args, message):
    done = iwf.run(*args, check=False)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_wait_fails_on_a_timeout_or_another_end(iwf, repo):
    todo, failing = iwf.add(repo, start=False, command="true"), iwf.add(repo, command="false")
    assert "still todo" in iwf.run("task", "wait", todo.id, "--timeout", "0.1", check=False).stderr
    done = iwf.run("task", "wait", failing.id, "--until", "awaiting_review,merged", check=False)
    assert done.returncode == 1 and "ended as failed" in done.stderr


def test_the_log_follows_and_cannot_drive_the_terminal(iwf, repo):
    task = iwf.add(repo, command=r"sleep 1; printf '\033]0;title\007\033[31mred\n'; echo a > a")
    log = iwf.run("task", "log", task.id, "--follow").stdout
    assert "red\n" in log and "\x1b" not in log
    patch = iwf.run("task", "diff", task.id).stdout
    subprocess.run(["git", "apply"], cwd=repo.path, input=patch.encode(), check=True)
    assert repo.read("a") == "a\n"


def test_settings_come_from_a_dot_env_as_windows_saves_it(tmp_path, monkeypatch):
    monkeypatch.delenv("IWF_PORT", raising=False)
    monkeypatch.setenv("IWF_HOST", "localhost")
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfIWF_PORT = "9100"\r\nexport IWF_HOST=::1\r\n')
    assert (Settings(tmp_path).port, Settings(tmp_path).host) == (9100, "localhost")


def test_windows_is_told_to_use_wsl():
    script = "import sys, iwf.cli; sys.platform = 'win32'; iwf.cli.main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 1 and "WSL 2" in done.stderr and done.stderr.count("\n") == 1


def test_the_demo_has_a_chain_at_work_in_its_own_folder(new_iwf):
    iwf = new_iwf()
    iwf.spawn("iwf", "demo", "--no-open")
    try:
        eventually(lambda: "Sign in" in iwf.log, 90)
        tasks = Client(Settings(iwf.home / "demo")).task
        first, second, *_, last = tasks.list()
        assert [tasks.wait(task.id).state for task in (first, second)] == [
            "awaiting_review",
            "waiting",
        ]
        assert last.after and not (iwf.home / "iwf.db").exists()
        tasks.merge(first.id)
        assert "discounted" in Repo(iwf.home / "demo" / "bakery").read("prices.py")
    finally:
        iwf.run("stop", "--agents", env={"IWF_HOME": str(iwf.home / "demo")})
