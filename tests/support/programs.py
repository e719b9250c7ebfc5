"""Outside programs that tests need."""

import os
import shlex
import shutil
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from . import scripted_model
from .instance import PATH, ROOT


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


def agent_environment(runtime, folder, port):
    """For an `Instance` in `folder`: the CLI, with a dummy key, on the scripted model."""
    home = folder / "user"
    if runtime == "cursor":
        return {"IWF_CURSOR_BIN": stand_in(folder, "cursor_agent")}
    cli = "pi" if runtime == "gentle-shell" else runtime
    env = scripted_model.configure(cli, home, port)
    env[f"IWF_{cli.upper()}_BIN"] = str(agent_cli(cli))
    if cli == "claude":
        return env | {"CLAUDE_CODE_MAX_RETRIES": "1"}
    if runtime == "gentle-shell":
        env["IWF_GENTLE_SHELL_BIN"] = stand_in(folder, "gentle_shell", agent_cli("pi"))
    return env | {"PATH": f"{ROOT / '.tools' / 'node' / 'bin'}{os.pathsep}{PATH}"}


def claude_environment(folder, port):
    return agent_environment("claude", folder, port)


def stand_in(folder, name, *args):
    """The path of a program that runs one of the scripts in stand_ins/."""
    script = Path(__file__).with_name("stand_ins") / f"{name}.py"
    path = folder / name
    path.write_text(
        f'#!/bin/sh\nexec {shlex.join(map(str, [sys.executable, "-I", script, *args]))} "$@"\n'
    )
    path.chmod(0o755)
    return str(path)
