"""Proposing a workspace's set-up, check and files to copy, from the project's own files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ..api.readiness import SuggestCommands, Suggestion
from ..engine.service import Service, handles
from ..git import command as git
from ..workspaces.service import Workspaces

Commands = tuple[str, list[str]]
"""A set-up, and checks."""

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
_OTHERS: dict[str, Commands] = {
    "Cargo.toml": ("cargo fetch", ["cargo test"]),
    "go.mod": ("go mod download", ["go vet ./...", "go test ./..."]),
    "Gemfile": ("bundle install", []),
    ".rspec": ("", ["bundle exec rspec"]),
    "composer.json": ("composer install", []),
    "mix.exs": ("mix deps.get", ["mix test"]),
    "gradlew": ("", ["./gradlew check"]),
    "pom.xml": ("", ["mvn -q verify"]),
}
_LOCAL_SETTINGS = (".env", ".env.*", ".envrc", ".npmrc", "*.local", "*.local.*")


def _text(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(1_000_000)


def _node(root: Path) -> Commands:
    try:
        scripts = dict(json.loads(_text(root / "package.json")).get("scripts", {}))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return "", []
    locked = (how for lock, how in _NODE.items() if (root / lock).exists())
    tool, setup = next(locked, ("npm", "npm install --no-package-lock"))
    if "no test specified" in str(scripts.get("test")):  # what npm init writes
        del scripts["test"]
    return setup, [f"{tool} run {n}" for n in ("lint", "typecheck", "test") if n in scripts]


def _python(root: Path) -> Commands:
    project = _text(root / "pyproject.toml")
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
    named = project + "".join(_text(root / name) for name in (*lists, "Pipfile"))
    tools = {"ruff": "ruff check", "pytest": "pytest"}
    return setup, [runner + line for tool, line in tools.items() if setup and tool in named]


def _by_language(root: Path) -> Iterator[Commands]:
    yield _node(root)
    yield _python(root)
    yield from (commands for name, commands in _OTHERS.items() if (root / name).exists())


def _own(root: Path, names: tuple[str, ...]) -> str | None:
    """The project's own way to do a job, which knows better than any guess."""
    for name in names:
        for script in (f"{folder}/{name}" for folder in ("scripts", "script", "bin")):
            if (root / script).is_file() and (root / script).stat().st_mode & 0o100:
                return script
        for tool, file in (("make", "Makefile"), ("just", "justfile")):
            if re.search(rf"^{name} *:(?!=)", _text(root / file), re.MULTILINE):
                return f"{tool} {name}"
    return None


class Suggestions(Service):
    @handles(SuggestCommands)
    async def suggest(self, request: SuggestCommands) -> Suggestion:
        root = Path((await self.engine.service(Workspaces).find(request.workspace)).path)
        setups, checks = zip(*_by_language(root), strict=True)
        setup = _own(root, ("setup", "bootstrap")) or " && ".join(filter(None, setups))
        check = _own(root, ("check", "test")) or " && ".join(c for some in checks for c in some)
        ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        found = await git.attempt(root, *ignored, "--", *(f":(glob){g}" for g in _LOCAL_SETTINGS))
        return Suggestion(str(root), setup, check, [n for n in found.names if "/" not in n])
