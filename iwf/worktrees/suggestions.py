"""Proposing a workspace's set-up, check and files to copy, from the project's own files."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..api.readiness import SuggestCommands, Suggestion
from ..engine.service import Service, handles
from ..git import command as git
from ..project.toolchain import node_tools, python_tools, text_of
from ..workspaces.service import Workspaces

Commands = tuple[str, list[str]]
"""A set-up, and checks."""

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


def _node(root: Path) -> Commands:
    if not (node := node_tools(root)):
        return "", []
    names = ("lint", "typecheck", "test")
    return node.setup, [f"{node.manager} run {name}" for name in names if name in node.scripts]


def _python(root: Path) -> Commands:
    runner, setup, declared = python_tools(root)
    tools = {"ruff": "ruff check", "pytest": "pytest"}
    return setup, [runner + line for tool, line in tools.items() if setup and tool in declared]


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
            if re.search(rf"^{name} *:(?!=)", text_of(root / file), re.MULTILINE):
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
