"""A throwaway iwf for the notebooks, so that they never touch your own tasks or repositories."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import iwf

MODULES = {
    "prices.py": "def total(prices):\n    return sum(prices)\n",
    "orders.py": "def count(order):\n    return len(order)\n",
    "ovens.py": "def celsius(fahrenheit):\n    return (fahrenheit - 32) / 1.8\n",
}


def playground() -> tuple[iwf.Client, Path]:
    """A client of a new server, and a small repository. Both go when the kernel ends."""
    folder = Path(tempfile.mkdtemp(prefix="iwf-playground-"))
    repository = folder / "bakery"
    repository.mkdir()
    for name, text in MODULES.items():
        (repository / name).write_text(text)
    for command in (
        "init -q -b main",
        "config user.name playground",
        "config user.email playground@localhost",
        "config commit.gpgSign false",
        "add -A",
        "commit -q --no-verify -m Start",
    ):
        subprocess.run(["git", *command.split()], cwd=repository, check=True)

    # The components find their server through these, and none of your own settings may reach it.
    for name in [name for name in os.environ if name.startswith("IWF_")]:
        del os.environ[name]
    os.environ |= {"IWF_HOME": str(folder / "data"), "IWF_PORT": "0"}
    stop = [sys.executable, "-m", "iwf", "stop", "--agents", "--yes"]
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(subprocess.run, stop, env=dict(os.environ), capture_output=True)
    client = iwf.connect()
    client.workspace.add(repository, runtime="demo")
    return client, repository
