"""A stand-in for `systemctl --user`: it runs a unit's command in the unit's environment only."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil

home = Path(os.environ["HOME"])
_, user, verb, *args = sys.argv
assert user == "--user"
record = home / "main-pid"


def running():
    try:
        process = psutil.Process(int(record.read_text()))
        return process if process.status() != psutil.STATUS_ZOMBIE else None
    except (FileNotFoundError, psutil.NoSuchProcess):
        return None


if verb == "show":
    print(process.pid if (process := running()) else 0)
if verb in ("restart", "disable"):
    text = (home / ".config/systemd/user" / args[-1]).read_text().replace("%%", "%")
    unit = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
    if process := running():
        others = [] if unit.get("KillMode") == "process" else process.children(recursive=True)
        for victim in (process, *others):
            victim.terminate()
        while running():
            psutil.wait_procs([process], 0.05)
if verb == "restart":
    env = dict(pair.split("=", 1) for pair in shlex.split(unit["Environment"]))
    with (home / "journal").open("a") as journal:
        started = subprocess.Popen(
            shlex.split(unit["ExecStart"]),
            env=env | {"HOME": str(home), "SHELL": "/bin/bash"},
            stdout=journal,
            stderr=journal,
            start_new_session=True,
        )
    record.write_text(str(started.pid))
