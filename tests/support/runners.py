"""Real runners, each with a home of its own, and perhaps a network namespace."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager

import psutil

from . import scripted_model
from .instance import Instance, eventually
from .programs import absent


def nats_server():
    path = f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin"
    return shutil.which("nats-server", path=path) or absent("nats-server is not installed")


def engines_of(iwf):
    children = psutil.Process(iwf.process.pid).children()
    return [child for child in children if child.name() == "nats-server"]


class RunnerMachine(Instance):
    """An instance's throwaway home and empty environment, with a runner in place of a server."""

    def __init__(self, iwf, folder, name, *options, prefix=(), url=None, token=None, **env):
        super().__init__(folder, **env)
        self.iwf, self.name, self.options, self.prefix = iwf, name, options, prefix
        self.url = url or iwf.server.url
        self.env["IWF_RUNNER_TOKEN"] = token or iwf.client.runner.add(name).token
        self.data = self.home / "runners" / name

    @property
    def arguments(self):
        return ["runner", "start", "--server", self.url, "--name", self.name, *self.options]

    @property
    def shown(self):
        return next(r for r in self.iwf.client.runner.list() if r.name == self.name)

    def launch(self):
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.prefix, self.python, "-P", "-m", "iwf", *map(str, self.arguments)],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def start(self):
        seen = self.log.count("Connected")
        self.launch()
        eventually(lambda: self.log.count("Connected") > seen or self.process.poll(), 90)
        assert self.process.poll() is None, self.log
        return self

    def twin(self, task):
        return eventually(lambda: next(self.data.glob(f"worktrees/*/{task.id}/.git"), None)).parent

    def close(self):
        if self.process:
            self.kill()
        marks = {folder.name for folder in self.data.glob("launches/*")}
        for process in psutil.process_iter(["environ"]) if marks else ():
            if (process.info["environ"] or {}).get("IWF_LAUNCH") in marks:
                process.kill()


class Namespace:
    """A network of its own, with one cable to this one."""

    def __init__(self, ip):
        self._ip, self.name = ip, f"iwf{secrets.token_hex(4)}"
        # From the range that is set aside for tests of networks.
        net, low = f"198.18.{secrets.randbelow(256)}", 4 * secrets.randbelow(64)
        self.outside, self.inside = f"{net}.{low + 1}", f"{net}.{low + 2}"
        self.prefix = [ip, "netns", "exec", self.name]

    def ip(self, line):
        subprocess.run([self._ip, *line.split()], check=True, capture_output=True)

    @contextmanager
    def scripted_model(self, port):
        """On this network's own loopback, so that a cut does not take it from the agents."""
        line = [*self.prefix, sys.executable, scripted_model.__file__, "serve", f"--port={port}"]
        with subprocess.Popen(line, stdout=subprocess.PIPE) as model:
            try:
                model.stdout.readline()
                yield
            finally:
                model.kill()

    def cut(self):
        """Packets vanish, and neither side is told."""
        self.ip(f"link set {self.name} down")

    def mend(self):
        self.ip(f"link set {self.name} up")


@contextmanager
def namespace():
    ip = shutil.which("ip", path="/usr/sbin:/usr/bin:/sbin:/bin") or absent("ip is not installed")
    space = Namespace(ip)
    name = space.name
    try:
        space.ip(f"netns add {name}")
    except subprocess.CalledProcessError as error:
        absent(f"no network namespace can be made: {error.stderr.decode()}")
    try:
        space.ip(f"link add {name} type veth peer name eth0 netns {name}")
        space.ip(f"addr add {space.outside}/30 dev {name}")
        space.ip(f"-n {name} addr add {space.inside}/30 dev eth0")
        for line in (
            f"link set {name} up",
            f"-n {name} link set eth0 up",
            f"-n {name} link set lo up",
        ):
            space.ip(line)
        yield space
    finally:
        subprocess.run([ip, "link", "del", name], capture_output=True)
        space.ip(f"netns del {name}")
