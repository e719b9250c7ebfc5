"""A server, a generated repository and a browser to measure with."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support import browser
from tests.support.instance import Instance
from tests.support.repo import Repo


def generated_repo(path, files):
    sources = {f"pkg{n // 25}/file{n}.py": f"value_{n} = {n}\n" * 200 for n in range(files)}
    return Repo.create(path, sources)


@contextmanager
def rig(files=100, **env):
    """Its `claude` is `bench/talker.py`."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        talker = Path(folder, "claude")
        script = Path(__file__).with_name("talker.py")
        talker.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{script}"\n')
        talker.chmod(0o755)
        repo = generated_repo(Path(folder, "repo"), files)
        iwf = Instance(Path(folder, "iwf"), IWF_CLAUDE_BIN=str(talker), **env).start()
        try:
            yield iwf, repo
        finally:
            iwf.close()


@contextmanager
def page_of(iwf, query=""):
    path = next(filter(None, map(shutil.which, browser.NAMES)))
    with browser.chromium(path) as chromium, browser.signed_in(chromium, iwf.server, query) as page:
        yield page


def median_seconds(action, runs=15):
    def timed():
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return statistics.median(timed() for _ in range(runs))


def command_seconds(iwf, *words, runs=9):
    """The medians for an `iwf` command and for a bare HTTP client, run in turns."""

    def timed(*args):
        command = [sys.executable, *args]
        return median_seconds(
            lambda: subprocess.run(command, env=iwf.env, check=True, capture_output=True), 1
        )

    floor = ["-c", "import httpx; httpx.Client()"]
    turns = [(timed("-P", "-m", "iwf", *words), timed(*floor)) for _ in range(runs)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def helpers_of(iwf):
    """The server and its supervisors: all of its process tree but the agents."""
    server = psutil.Process(iwf.process.pid)
    return [server, *(p for p in server.children(recursive=True) if p.name() == "sh")]


def cpu_percent(iwf, wait):
    processes = helpers_of(iwf)

    def used():
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    before, start = used(), time.perf_counter()
    wait()
    return 100 * (used() - before) / (time.perf_counter() - start)
