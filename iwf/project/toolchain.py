"""How a project installs and runs its tools, from its own files."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

_NODE = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_PYTHON = {
    "uv.lock": ("uv run ", "uv sync"),
    "poetry.lock": ("poetry run ", "poetry install"),
    "Pipfile.lock": ("pipenv run ", "pipenv sync --dev"),
}


class NodeTools(NamedTuple):
    manager: str
    setup: str
    scripts: dict[str, Any]
    dependencies: set[str]
    package: dict[str, Any]


class PythonTools(NamedTuple):
    runner: str
    """What goes before a tool's name."""
    setup: str
    declared: str
    """The text of the files that name its dependencies."""


def text_of(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(1_000_000)


def node_tools(root: Path) -> NodeTools | None:
    try:
        package = json.loads(text_of(root / "package.json"))
        scripts = dict(package.get("scripts", {}))
        needs = {*package.get("dependencies", ()), *package.get("devDependencies", ())}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    locked = (how for lock, how in _NODE.items() if (root / lock).exists())
    manager, setup = next(locked, ("npm", "npm install --no-package-lock"))
    if "no test specified" in str(scripts.get("test")):  # what npm init writes
        del scripts["test"]
    return NodeTools(manager, setup, scripts, needs, package)


def python_tools(root: Path) -> PythonTools:
    project = text_of(root / "pyproject.toml")
    lists = sorted(
        p.name for p in root.glob("requirements*.txt") if re.fullmatch(r"[\w.-]+", p.name)
    )
    wanted = [f"-r {name}" for name in lists]
    if "[project]" in project or (root / "setup.py").exists():
        extra = re.search(r"optional-dependencies\][^\0]*?^(dev|tests?) *=", project, re.MULTILINE)
        wanted.append(f"-e '.[{extra[1]}]'" if extra else "-e .")
    plain = f"python3 -m venv .venv && .venv/bin/pip install {' '.join(wanted)}" if wanted else ""
    locked = (how for lock, how in _PYTHON.items() if (root / lock).exists())
    runner, setup = next(locked, (".venv/bin/", plain))
    declared = project + "".join(text_of(root / name) for name in (*lists, "Pipfile"))
    return PythonTools(runner, setup, declared)
