"""Outside programs that tests need."""

import os
import shutil
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pytest

from . import scripted_model
from .instance import ROOT


def absent(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    """The first of these that is on PATH."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or absent(f"{names[0]} is not installed")


def agent_cli(name):
    """Only the pinned copy, never one that the machine already had."""
    path = ROOT / ".tools" / "node_modules" / ".bin" / name
    return path if path.exists() else absent(f"{name} is not installed; run scripts/install-agents")


@contextmanager
def scripted_model_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), scripted_model.Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def claude_environment(folder, port):
    """For an `Instance` in `folder`: the real CLI, with a dummy key, on the scripted model."""
    env = scripted_model.configure("claude", folder / "user", port)
    return env | {"IWF_CLAUDE_BIN": str(agent_cli("claude")), "CLAUDE_CODE_MAX_RETRIES": "1"}
