"""Installs the peers once, outside the project, with their outside addresses muted."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

VERSIONS = {"vibe-kanban": "0.0.71", "Cline Kanban": "0.1.70", "kanbot": "0.9.11"}

# Telemetry, fonts, update checks and cloud metadata. The namespace has no route to them, but a
# peer that waited for one would be measured unfairly.
OUTSIDE_HOSTS = [
    r"o\d+\.ingest\.\w+\.sentry\.io",
    r"[\w.]+\.posthog\.com",
    r"fonts\.g\w+\.com",
    r"vibekanban\.com/release-notes",
    r"api\.github\.com",
    r"github\.com/user-attachments",
    r"\w+\.cline\.bot",
    r"do\.featurebase\.app",
    r"models\.dev",
    r"registry\.\w+\.org",
    r"169\.254\.169\.254",
    r"metadata\.google\.internal",
]
OUTSIDE = re.compile(f'(?<=[/@"])(?:{"|".join(OUTSIDE_HOSTS)})'.encode())


def _mute(file):
    """The new address is as long as the old one, since the file may be a binary."""
    closed_port = b"127.0.0.1:9/"
    padded = OUTSIDE.sub(lambda host: closed_port.ljust(len(host[0]), b"x"), file.read_bytes())
    file.write_bytes(padded)


def _run(folder, *command, **options):
    subprocess.run([*map(str, command)], cwd=folder, check=True, stdout=sys.stderr, **options)


def _vibe_kanban(folder, version):
    _run(folder, "npm", "pack", "--silent", f"vibe-kanban@{version}")
    with tarfile.open(packed := next(folder.glob("*.tgz"))) as package:
        zipped = package.extractfile("package/dist/linux-x64/vibe-kanban.zip")
        zipfile.ZipFile(zipped).extract("vibe-kanban", folder)
    packed.unlink()
    _mute(folder / "vibe-kanban")
    (folder / "vibe-kanban").chmod(0o755)


def _cline_kanban(folder, version):
    _run(
        folder,
        "micromamba",
        "create",
        "-qy",
        "-p",
        folder / "node",
        "-c",
        "conda-forge",
        "nodejs=22",
    )
    env = os.environ | {"PATH": f"{folder}/node/bin:{os.environ['PATH']}"}
    _run(folder, "npm", "install", "--prefix=.", "--ignore-scripts", f"kanban@{version}", env=env)
    built = folder / "node_modules/kanban/dist"
    for file in (built / "cli.js", *built.glob("web-ui/assets/index-*.js")):
        _mute(file)


def _kanbot(folder, version):
    _run(folder, sys.executable, "-m", "venv", "venv")
    _run(folder, folder / "venv/bin/pip", "install", "-q", f"kanbot=={version}")
    terminal = ["@xterm/xterm@5.5.0", "@xterm/addon-fit@0.10.0"]
    _run(folder, "npm", "install", "--prefix=.", "--ignore-scripts", *terminal)
    static = next(folder.glob("venv/lib/*/site-packages/kanbot/server/static"))
    shutil.copytree(folder / "node_modules/@xterm", static / "@xterm")
    lines = (static / "index.html").read_text().splitlines()
    page = "\n".join(line for line in lines if "fonts.googleapis" not in line)
    (static / "index.html").write_text(
        re.sub(r'https://[^"]*/(@xterm/[\w-]+)@[\d.]+', r"/\1", page)
    )


INSTALLERS = {"vibe-kanban": _vibe_kanban, "Cline Kanban": _cline_kanban, "kanbot": _kanbot}


def folder_of(cache, name):
    return Path(cache, f"{name.lower().replace(' ', '-')}-{VERSIONS[name]}")


def install(cache, name):
    folder = folder_of(cache, name)
    if not (folder / "complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        INSTALLERS[name](folder, VERSIONS[name])
        (folder / "complete").touch()
