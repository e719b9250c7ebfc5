"""`.claude/project-config.yaml`. A hook reads it before every edit, so this imports little."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from ..errors import invalid
from ..markup.tree import Node, Unreadable, normalised, parse
from .file import CONFIG_FILE, config_text

Command = Annotated[str, Meta(max_length=10_000, pattern=r"^[^\x00]*$")]
"""A shell line. An empty one is skipped."""
Switchable = Literal["write-guard", "schema", "stop", "metrics", "handoff-reminder"]

_TEST_FILE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test[_.-][^/]*$|[._-](tests?|spec)\.\w+$"
    r"|[a-z]Tests?\.\w+$"
)
_NEARLY = 0.91
_SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_PLACES = ("source", "tests", "directories", "definitions", "generated_types")


class Project(Struct):
    name: str = ""
    description: str = ""


class Stack(Struct):
    runtime: str = ""
    framework: str = ""
    language: str = ""
    test_runner: str = ""
    linter: str = ""
    formatter: str = ""
    deploy_command: Command = ""
    dev_command: Command = ""


class Schema(Struct):
    enabled: bool = False
    definitions: list[str] = []
    generated_types: list[str] = []
    generate_command: Command = ""
    config_file: str = ""

    def defines(self, path: str) -> bool:
        named = within(path, [*self.definitions, *filter(None, [self.config_file])])
        return self.enabled and named and not self.generates(path)

    def generates(self, path: str) -> bool:
        return self.enabled and within(path, self.generated_types)


class Specs(Struct):
    enabled: bool = False
    directories: list[str] = []
    id_prefix: str = ""


class Paths(Struct):
    source: list[str] = field(default_factory=lambda: ["src"])
    tests: list[str] = field(default_factory=lambda: ["tests"])
    handoffs: str = "docs/agent-comms"


class Agents(Struct):
    count: Annotated[int, Meta(ge=4, le=6)] = 4
    builder_mode: str = ""
    planner_mode: str = ""


class Quality(Struct):
    typecheck_command: Command = ""
    test_command: Command = ""
    lint_command: Command = ""
    coverage_threshold: Annotated[float, Meta(ge=0, le=100)] = 0
    coverage_command: Command = ""
    """For a project whose test command prints no coverage."""


class Variable(Struct):
    name: Annotated[str, Meta(pattern=r"^(?!IWF_)[A-Za-z_][A-Za-z0-9_]*\Z")]
    field: Annotated[str, Meta(pattern="^[^#]+$")] = "password"


class Credential(Struct):
    bitwarden_entry: Annotated[str, Meta(min_length=1)]
    alias: str = ""
    env_vars: list[Variable] = []
    roles: list[str] = []
    """Those that get it beside the deployer, in a project that deploys."""

    @property
    def variables(self) -> dict[str, str]:
        """As references that the vault resolves."""
        return {each.name: f"bw:{self.bitwarden_entry}#{each.field}" for each in self.env_vars}


class Gates(Struct, forbid_unknown_fields=True):
    skip: list[Switchable] = []
    extra: dict[str, Command] = {}
    """The project's own checks by name, which the stop gate runs last."""


class ProjectConfig(Struct):
    project: Project = field(default_factory=Project)
    stack: Stack = field(default_factory=Stack)
    schema: Schema = field(default_factory=Schema)
    specs: Specs = field(default_factory=Specs)
    paths: Paths = field(default_factory=Paths)
    agents: Agents = field(default_factory=Agents)
    quality: Quality = field(default_factory=Quality)
    credentials: list[Credential] = []
    gates: Gates = field(default_factory=Gates)

    def is_test(self, path: str) -> bool:
        # Tests that lie beside the source are told by their names.
        return self.is_with_tests(path) or looks_like_test(path)

    def is_with_tests(self, path: str) -> bool:
        """Whether it is in a place that holds nothing else."""
        return within(path, set(self.paths.tests) - {".", *self.paths.source})

    def is_source(self, path: str) -> bool:
        return within(path, self.paths.source) and not self.is_test(path)

    def wants(self, gate: Switchable) -> bool:
        return gate not in self.gates.skip

    @property
    def deploys(self) -> bool:
        return bool(self.stack.deploy_command.strip()) or self.agents.count > 4

    @property
    def variables(self) -> dict[str, str]:
        return dict(pair for each in self.credentials for pair in each.variables.items())

    def variables_for(self, role: str) -> dict[str, str]:
        """Those of the credentials that name the role."""
        named = (each for each in self.credentials if role in map(str.casefold, each.roles))
        return dict(pair for each in named for pair in each.variables.items())


def looks_like_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def within(path: str, places: Iterable[str]) -> bool:
    """A place is a file, a folder or a glob. Case is ignored, as it is by macOS's disks."""
    path = path.lower()
    for place in map(str.lower, places):
        globs = (place, f"{place}/*", place.replace("**/", ""))
        if place in (".", path) or path.startswith(f"{place}/"):
            return True
        if "*" in place and any(fnmatchcase(path, glob) for glob in globs):
            return True
    return False


def load_config(root: Path) -> ProjectConfig:
    """The defaults if there is no file."""
    text = config_text(root)
    return ProjectConfig() if text is None else parse_config(text)


def parse_config(text: str) -> ProjectConfig:
    """Keys that iwf does not know are ignored: other tools read this file too."""
    try:
        root = parse(normalised(text))
        _refuse_slips(root)
        return msgspec.convert(_plain(root), ProjectConfig, strict=False)
    except Unreadable as error:
        raise invalid(f"{CONFIG_FILE}, {error}", error.suggestion) from None
    except msgspec.ValidationError as error:
        fault, _, place = str(error).partition(" - at `$")
        line = _line_of(root, re.findall(r"\w+", place))
        cause = f"{CONFIG_FILE}, line {line}: {place.strip('.`') or 'the file'}: {fault}."
        raise invalid(cause, "Mend it, then try again.") from None


def _refuse_slips(root: Node) -> None:
    """A check under a misspelt or unindented key would be skipped, and nobody would know."""
    checks = Quality.__struct_fields__
    for section, value in root.merged_pairs() if root.kind == "mapping" else ():
        if section.text in checks:
            raise _slip(section, f"{section.text} belongs under quality.", "Indent it there.")
        _refuse_near_miss(section, ProjectConfig.__struct_fields__)
        if section.text == "quality" and value.kind == "mapping":
            for key, _ in value.merged_pairs():
                _refuse_near_miss(key, checks)


def _refuse_near_miss(key: Node, known: tuple[str, ...]) -> None:
    if key.text not in known:
        from difflib import get_close_matches

        for meant in get_close_matches(key.text[:100].lower(), known, 1, _NEARLY):
            raise _slip(key, f"{key.text} looks like a slip for {meant}.", "Rename it.")


def _slip(key: Node, message: str, remedy: str) -> Unreadable:
    return Unreadable(key.line, key.column, message, remedy)


def _plain(node: Node, key: str = "") -> Any:
    """The data in the form that the structs take. A key without a value is left out."""
    if node.kind == "mapping":
        pairs = node.merged_pairs()
        seen: set[str] = set()
        for name, _ in pairs:
            if name.text in seen:
                raise _slip(name, f"{name.text} is there twice.", "Keep one.")
            seen.add(name.text)
        data = {k.text: _plain(v, k.text) for k, v in pairs if not v.null}
        return {name: value for name, value in data.items() if value is not None}
    if key in _PLACES:
        named = node.items if node.kind == "list" else [node]
        return [_place(n.text) if n.kind == "text" else _plain(n) for n in named if n.size]
    if node.kind == "list":
        return [_plain(item) for item in node.items if not item.null]
    text = node.text.strip()
    match key:
        case "handoffs" | "config_file":
            return _place(text) if text else None
        case "enabled":
            return _SWITCHES.get(text.lower(), text) or None
        case "coverage_threshold" | "count":
            return text.rstrip("% ") or None
        case "runtime" | "framework" | "language":
            return text.lower()
    return text


def _place(text: str) -> str:
    return posixpath.normpath(text.strip().replace("\\", "/")).strip("/") or "."


def _line_of(node: Node, keys: list[str]) -> int:
    for key in keys:
        numbered = {str(number): item for number, item in enumerate(node.items)}
        named = {k.text: v for k, v in node.merged_pairs()} if node.kind == "mapping" else numbered
        node = named.get(key, node)
    return node.line
