"""Running a function where it can harm nothing, whatever input it makes up.

It gets loopback only, processes of its own, the system's programs to read, and an empty /tmp.
It has no privileges, so file permissions bind it even if the tests run as root.
"""

import subprocess
import sys
from pathlib import Path

from .instance import PATH, ROOT
from .programs import program

_SYSTEM = (
    "usr",
    "bin",
    "lib",
    "lib64",
    "sbin",
    "etc/alternatives",
    "etc/passwd",
    "etc/ld.so.cache",
)


def confined(function, *args, small_disk_mb=0, seconds=170):
    """Call it with plain values, and return what it prints. The small disk is /small."""
    readable = [*(f"/{name}" for name in _SYSTEM), sys.base_prefix, sys.prefix, ROOT]
    module = ".".join(Path(function.__code__.co_filename).relative_to(ROOT).with_suffix("").parts)
    done = subprocess.run(
        [
            *(program("bwrap"), "--unshare-all", "--cap-drop", "ALL", "--new-session"),
            *("--die-with-parent", "--dev", "/dev", "--proc", "/proc"),
            *("--size", str(2 << 30), "--tmpfs", "/tmp", "--chdir", "/tmp"),
            *(("--size", str(small_disk_mb << 20), "--tmpfs", "/small") if small_disk_mb else ()),
            *(word for path in readable for word in ("--ro-bind-try", path, path)),
            *("--remount-ro", "/", sys.executable, "-c"),
            f"from {module} import {function.__name__} as call; call(*{args!r})",
        ],
        env={"PATH": PATH, "HOME": "/tmp", "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=seconds,
    )
    assert done.returncode == 0, done.stdout[-60_000:]
    return done.stdout
