"""The installer's last step, run by the Python that it has unpacked.

It adds the command and the menu entry, and puts this version in place of a server that runs.
"""

import os
import plistlib
import re
import shlex
import shutil
import sys
from importlib.resources import files
from pathlib import Path

from .. import __version__
from ..client.server import start_server
from ..errors import Refusal
from ..settings import Settings
from ..startup import control
from ..startup.managers import manager_for

LAUNCHER = Path.home() / ".local" / "bin" / "iwf"
_ICON = Path(str(files("iwf.assets") / "app" / "icon-512.png"))


def _write_script(path: Path, *args: str) -> None:
    # Isolated, so that no PYTHONPATH or user site reaches this Python.
    command = shlex.join([sys.executable, "-I", "-m", "iwf", *args])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # pipx leaves a link here, which must not be written through
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)


def _add_to_menu() -> None:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    entry = data / "applications" / "iwf.desktop"
    # The specification escapes twice: within the quotes, and then as a value.
    program = re.sub(r'(["`$\\])', r"\\\1", str(LAUNCHER)).replace("\\", "\\\\").replace("%", "%%")
    entry.parent.mkdir(parents=True, exist_ok=True)
    entry.write_text(
        "[Desktop Entry]\nType=Application\nName=iwf\nComment=Run coding agents in parallel\n"
        f'Exec="{program}" desktop\nIcon={_ICON}\nCategories=Development;\nStartupWMClass=iwf\n'
    )


def _add_to_applications() -> None:
    from PIL import Image

    contents = Path.home() / "Applications" / "iwf.app" / "Contents"
    _write_script(contents / "MacOS" / "iwf", "desktop")
    (contents / "Resources").mkdir(exist_ok=True)
    Image.open(_ICON).save(contents / "Resources" / "iwf.icns")
    about = {
        "CFBundleName": "iwf",
        "CFBundleIdentifier": "local.iwf.desktop",
        "CFBundleExecutable": "iwf",
        "CFBundleIconFile": "iwf",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": __version__,
    }
    (contents / "Info.plist").write_bytes(plistlib.dumps(about))


def _take_over(settings: Settings) -> None:
    if manager_for(settings).file.exists():
        control.install(settings)
    elif control.stop_server(settings):
        start_server(settings)


def _remove_old_versions() -> None:
    """The one before this stays, since agents that run may still call it."""
    marks = Path(sys.prefix).parent.glob("*/iwf-releases")
    others = [mark.parent for mark in marks if mark.parent != Path(sys.prefix)]
    for folder in sorted(others, key=lambda folder: folder.stat().st_ctime)[:-1]:
        shutil.rmtree(folder)


def main() -> None:
    _write_script(LAUNCHER)
    _add_to_applications() if sys.platform == "darwin" else _add_to_menu()
    try:
        _take_over(Settings())
    except Refusal as refusal:
        sys.exit(f"iwf {__version__} is installed, but did not start: {refusal}")
    _remove_old_versions()
    print(f"iwf {__version__} is installed. Open it from your applications, or run: {LAUNCHER}")
    if not shutil.which("git"):
        print("It needs git, which is not installed yet.")


if __name__ == "__main__":
    main()
