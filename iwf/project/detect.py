"""Telling a project's stack and commands from its files, and writing them as its configuration."""

import re
import tomllib
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
import yaml
from msgspec.structs import replace

from ..api.project import Answers
from .config import Agents, Paths, Project, ProjectConfig, Quality, Specs, Stack
from .toolchain import NodeTools, node_tools, python_tools, text_of

_WRANGLER = ("wrangler.toml", "wrangler.json", "wrangler.jsonc")
_DENO = ("deno.json", "deno.jsonc")
_NODE_FRAMEWORKS = {"next": "nextjs", "hono": "hono", "express": "express"}
_SOURCES = ("src", "app", "lib", "pages", "routes", "islands", "components", "packages", "apps")
_TESTS = ("tests", "test", "__tests__", "e2e")
_SPECS = ("specs", "docs/specs")
_HEADER = """\
# Read by iwf and by this project's Claude Code hooks. An empty command is skipped.
# After changing stack, schema.enabled or credentials, run: iwf team update

"""


def detect(root: Path) -> tuple[ProjectConfig, str]:
    """The configuration, and the command that would set a worktree up."""
    config = ProjectConfig(Project(root.name))
    node, setup = node_tools(root), ""
    # A Python project often has a package.json for its tools.
    if _is_python(root) and not (node and "test" in node.scripts) and not _present(root, _WRANGLER):
        setup = _python(root, config)
    elif _present(root, _DENO):
        _deno(root, config)
    elif node:
        _node(root, node, config)
        setup = node.setup if node.dependencies else ""
    if _present(root, _WRANGLER):
        config.stack.runtime = "cloudflare-workers"
        config.stack.deploy_command = config.stack.deploy_command or "npx wrangler deploy"
    packages = sorted(path.parent.name for path in root.glob("*/__init__.py"))
    source = _present(root, dict.fromkeys([*_SOURCES, *(p for p in packages if p not in _TESTS)]))
    config.paths = Paths(source or ["."], _present(root, _TESTS) or ["tests"])
    config.specs = Specs(True, _present(root, _SPECS) or ["specs"])
    config.agents.count = 5 if config.stack.deploy_command else 4
    return config, setup


def answers_in(config: ProjectConfig) -> Answers:
    stack, quality = config.stack, config.quality
    found = {
        "name": config.project.name,
        "description": config.project.description,
        "runtime": stack.runtime or None,
        "framework": stack.framework or "none",
        "source": ", ".join(config.paths.source),
        "typecheck": quality.typecheck_command,
        "lint": quality.lint_command,
        "test": quality.test_command,
        "coverage": quality.coverage_threshold,
        "deploy": stack.deploy_command,
        "roles": config.agents.count,
    }
    return Answers(**found)  # type: ignore[arg-type]


def undetected(config: ProjectConfig, given: Answers) -> list[str]:
    found = {"runtime": config.stack.runtime, "test": config.quality.test_command}
    return [name for name, value in found.items() if not value and getattr(given, name) is None]


def with_answers(config: ProjectConfig, given: Answers) -> ProjectConfig:
    known = msgspec.structs.asdict(answers_in(config))
    a = {
        name: value if (own := getattr(given, name)) is None else own
        for name, value in known.items()
    }
    framework = "" if a["framework"] == "none" else a["framework"]
    source = [folder.strip() for folder in a["source"].split(",") if folder.strip()]
    return replace(
        config,
        project=Project(a["name"], a["description"]),
        stack=replace(
            config.stack,
            runtime=a["runtime"] or "",
            framework=framework,
            deploy_command=a["deploy"],
        ),
        paths=replace(config.paths, source=source or ["."]),
        agents=Agents(a["roles"]),
        quality=Quality(a["typecheck"], a["test"], a["lint"], a["coverage"]),
    )


def as_yaml(config: ProjectConfig) -> str:
    sections = msgspec.to_builtins(config)
    # As other readers of this file expect them: one place as text, and a whole number as such.
    for section in ("paths", "schema"):
        for key, value in sections[section].items():
            if isinstance(value, list) and len(value) < 2:
                sections[section][key] = "".join(value)
    if (least := config.quality.coverage_threshold) == int(least):
        sections["quality"]["coverage_threshold"] = int(least)
    return _HEADER + "\n".join(
        yaml.safe_dump({name: section}, sort_keys=False, allow_unicode=True, width=10**9)
        for name, section in sections.items()
    )


def _present(root: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (root / name).exists()]


def _first(names: Iterable[str], among: Container[str]) -> str:
    return next((name for name in names if name in among), "")


def _line(value: object) -> str:
    return " ".join(re.findall(r"[^\s\x00-\x1f]+", value))[:500] if isinstance(value, str) else ""


def _node(root: Path, node: NodeTools, config: ProjectConfig) -> None:
    def script(*names: str) -> str:
        return f"{node.manager} run {name}" if (name := _first(names, node.scripts)) else ""

    typed = (root / "tsconfig.json").exists()
    config.project = Project(
        _line(node.package.get("name")) or root.name, _line(node.package.get("description"))
    )
    config.stack = Stack(
        "node",
        _NODE_FRAMEWORKS.get(_first(_NODE_FRAMEWORKS, node.dependencies), ""),
        "typescript" if typed else "javascript",
        _first(("vitest", "jest", "mocha", "ava"), node.dependencies),
        _first(("eslint", "@biomejs/biome", "oxlint"), node.dependencies).rpartition("/")[2],
        _first(("prettier", "@biomejs/biome"), node.dependencies).rpartition("/")[2],
        script("deploy"),
        script("dev", "start"),
    )
    # Without the package, npx would fetch a stranger's that is called tsc.
    compiler = "npx tsc --noEmit" if typed and "typescript" in node.dependencies else ""
    typecheck = script("typecheck", "type-check", "check-types") or compiler
    config.quality = Quality(typecheck, script("test"), script("lint"))


def _deno(root: Path, config: ProjectConfig) -> None:
    text = "".join(text_of(root / name) for name in _DENO)  # which may have comments

    def task(name: str) -> str:
        has = re.search(rf'"tasks"\s*:\s*\{{[^}}]*"{name}"\s*:', text)
        return f"deno task {name}" if has else ""

    framework = "fresh" if re.search(r"[$@]fresh/", text) else "hono" if "hono" in text else ""
    config.stack = Stack(
        "deno", framework, "typescript", "deno", "deno", "deno", task("deploy"), task("dev")
    )
    test = task("test") or "deno test --permit-no-files"
    config.quality = Quality("deno check .", test, "deno lint")


def _is_python(root: Path) -> bool:
    declared = _present(root, ("pyproject.toml", "setup.py", "Pipfile", "requirements.txt"))
    return bool(declared) or (not (root / "package.json").exists() and any(root.glob("*.py")))


def _python(root: Path, config: ProjectConfig) -> str:
    tools = python_tools(root)
    words = set(re.findall(r"\w+", tools.declared.lower()))
    with suppress(tomllib.TOMLDecodeError, AttributeError, RecursionError):
        project = tomllib.loads(text_of(root / "pyproject.toml")).get("project", {})
        name, description = _line(project.get("name")), _line(project.get("description"))
        config.project = Project(name or root.name, description)
    runner = tools.runner if tools.setup else "python3 -m "
    checker, linter = _first(("mypy", "pyright"), words), _first(("ruff", "flake8"), words)
    config.stack = Stack(
        "python",
        _first(["fastapi"], words),
        "python",
        _first(["pytest"], words),
        linter,
        _first(("black", "ruff"), words),
    )
    config.quality = Quality(
        checker and f"{runner}{checker} .",
        f"{runner}pytest" if "pytest" in words else "",
        linter
        and runner + {"ruff": "ruff check", "flake8": "flake8 --extend-exclude .venv"}[linter],
    )
    return tools.setup
