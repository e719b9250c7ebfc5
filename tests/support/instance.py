"""A real iwf server in a throwaway home, with nothing of this machine's environment."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import httpx

from iwf.client import Client
from iwf.client.server import running_server
from iwf.settings import Settings

ROOT = Path(__file__).parents[2]
GIT_CONFIG = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
PATH = os.pathsep.join(dict.fromkeys([str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"]))
CLIS = ("CLAUDE", "CODEX", "GEMINI", "OPENCODE", "PI", "GENTLE_SHELL", "CURSOR")


def eventually(condition, seconds=30):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held"
        time.sleep(0.02)
    return value


class Instance:
    def __init__(self, folder, python=sys.executable, **env):
        self.folder = Path(folder)
        self.home = self.folder / "data"
        self.python = str(python)
        user = self.folder / "user"
        user.mkdir(parents=True, exist_ok=True)
        (user / ".gitconfig").write_text(GIT_CONFIG)
        self.env = {
            "HOME": str(user),
            "PATH": PATH,
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "IWF_HOME": str(self.home),
            "IWF_PORT": "0",
            **{f"IWF_{cli}_BIN": str(self.folder / f"no-such-{cli.lower()}") for cli in CLIS},
            **env,
        }
        self.settings = Settings(self.home)
        self.client = Client(self.settings)
        # The client must never start a server of its own, which would get this process's home.
        self.client._transport.server = lambda: self.server
        self.task = self.client.task
        self.process = None

    @property
    def server(self):
        server = running_server(self.settings)
        assert server, f"The server is not running:\n{self.log}"
        return server

    @property
    def log(self):
        path = self.folder / "server.log"
        return path.read_text() if path.exists() else ""

    def spawn(self, *args):
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [self.python, "-P", "-m", *args],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self, command="serve"):
        self.spawn("iwf", command, "--no-open")
        eventually(lambda: running_server(self.settings) or self.process.poll() is not None, 90)
        self.env["IWF_PORT"] = self.server.url.rpartition(":")[
            2
        ]  # so that open pages find it again
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def close(self):
        try:
            self.run("stop", "--agents", "--yes", check=False, env={"IWF_HOME": str(self.home)})
        finally:
            if self.process:
                self.kill()

    def run(self, *args, check=True, cwd=None, stdin=b"", env=None):
        """Run an `iwf` command as a script would."""
        done = subprocess.run(
            [self.python, "-P", "-m", "iwf", *map(str, args)],
            env=self.env | (env or {}),
            cwd=cwd or self.folder,
            input=stdin,
            capture_output=True,
            timeout=120,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def http(self, method, path, signed_in=True, headers=None, **options):
        server = self.server
        bearer = {"Authorization": f"Bearer {server.token}"} if signed_in else {}
        headers = bearer | (headers or {})
        return httpx.request(
            method, server.url + path, headers=headers, trust_env=False, timeout=60, **options
        )

    def add(self, repo, prompt="Do it", start=True, **options):
        return self.task.add(prompt, workspace=repo.path, start=start, **options)

    def wait(self, task, *states):
        return self.task.wait(task.id, until=states, timeout=90)

    def reviewed(self, repo, command, **options):
        """A task that has run `command` and awaits review."""
        return self.wait(self.add(repo, command=command, **options), "awaiting_review")

    def events(self, task, *kinds):
        return [e for e in self.client.events(task.id) if not kinds or isinstance(e, kinds)]
