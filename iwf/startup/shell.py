"""A service or an icon starts with a bare environment. Agents need the one of a terminal."""

import json
import os
import pwd
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

_SECONDS = 20
_DUMP = "import json, os, sys; open(sys.argv[1], 'w').write(json.dumps(dict(os.environ)))"
_THE_SHELL_S_OWN = ("_", "SHLVL", "PWD", "OLDPWD", "PS1")


def adopt_login_environment() -> None:
    """Add what the user's shell sets. iwf's own settings, and folders on PATH, are kept."""
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    try:
        found = _environment_of(shell)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        print(
            f"iwf: {shell} did not give its environment; agents may not be found.", file=sys.stderr
        )
        return
    folders = os.pathsep.join(env.get("PATH", "") for env in (found, os.environ)).split(os.pathsep)
    for name, value in found.items():
        if name not in _THE_SHELL_S_OWN and not (name.startswith("IWF_") and name in os.environ):
            os.environ[name] = value
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))


def _environment_of(shell: str) -> dict[str, str]:
    # Through a file, since start-up scripts print. Interactive, or nvm and its like stay out.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "environment")
        dump = shlex.join([sys.executable, "-I", "-S", "-c", _DUMP, str(file)])
        subprocess.run(
            [shell, "-l", "-i", "-c", dump],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            timeout=_SECONDS,
        )
        found: dict[str, str] = json.loads(file.read_text())
    return found
