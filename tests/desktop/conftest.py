import os
import subprocess

import pytest

from tests.support.instance import eventually
from tests.support.programs import program


class Display:
    """A screen of its own, and the programs started on it."""

    def __init__(self, folder):
        self._folder = folder
        self._started = []
        reading, writing = os.pipe()
        screen = ["-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
        self.start(program("Xvfb"), "-displayfd", str(writing), *screen, pass_fds=[writing])
        os.close(writing)
        with os.fdopen(reading) as number:
            self.env = {
                "DISPLAY": f":{number.readline().strip()}",
                "SHELL": "/bin/sh",
                # Chromium's sandbox refuses root, and there is no GPU.
                "QTWEBENGINE_CHROMIUM_FLAGS": "--no-sandbox --disable-gpu",
            }

    def start(self, *command, env=None, **options):
        with (self._folder / "display.log").open("a") as log:
            quiet = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._started.append(subprocess.Popen(command, env=env, **quiet | options))
        return self._started[-1]

    def add_tray(self):
        self.start(program("trayer"), "--edge", "bottom", env=self.env | {"HOME": self._folder})
        eventually(lambda: self.windows("--class", "trayer"))

    def windows(self, *wanted):
        search = [program("xdotool"), "search", "--onlyvisible", *wanted]
        return subprocess.run(search, env=self.env, capture_output=True).stdout.split()

    @property
    def log(self):
        return (self._folder / "display.log").read_text()

    def close(self):
        for process in reversed(self._started):
            process.terminate()
            process.wait()


@pytest.fixture
def display(tmp_path):
    screen = Display(tmp_path)
    yield screen
    screen.close()
    assert "Traceback" not in screen.log, screen.log
