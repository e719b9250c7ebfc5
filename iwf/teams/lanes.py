"""What each role may change. No I/O."""

import posixpath
import re

from ..project.config import ProjectConfig, within
from .records import BUILDER, DOCS, PLANNER, TESTER, Role

_PROSE = (".md", ".markdown", ".rst", ".adoc")
_ILLUSTRATIONS = (".txt", ".mdx", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".mmd")
_PLANS = (".json", ".yaml", ".yml")
_NOTES = (*_PROSE, *_ILLUSTRATIONS, *_PLANS, ".log")
# These steer agents or iwf itself, so whoever could write them could widen their own lane.
_STEERING = re.compile(
    r"(^|/)(\.(claude|codex|cursor|gemini|opencode|pi|iwf|directives|audit)(/|$)"
    r"|(\.ops-actions|\.mcp|opencode)\.jsonc?$)",
    re.IGNORECASE,
)
_INSTRUCTIONS = re.compile(r"(^|/)(agents|claude|gemini)(\.local|\.override)?\.md$", re.IGNORECASE)
_HAZARD = re.compile(
    r"migrat|secret|(^|/)\.env|\.dev\.vars|wrangler\.|\.sql$|schema", re.IGNORECASE
)
_LITTER = re.compile(
    r"(^|/)((__pycache__|\.(pytest|mypy|ruff)_cache|\.nyc_output|node_modules)/|\.coverage$)"
    r"|\.tsbuildinfo$"
)
_IN_WORDS = {
    PLANNER: "plans and specs, but no code",
    BUILDER: "code, tests and documents",
    TESTER: "tests, but no product code",
    DOCS: "documents, but no code",
}


def in_words(role: Role) -> str:
    given = None if role.writes is None else ", ".join(role.writes)
    return (_IN_WORDS.get(role.name) if given is None else given) or "nothing but its handoff"


def is_filed(path: str, config: ProjectConfig) -> bool:
    """Whether it is a handoff, or a note beside one."""
    return within(path, [config.paths.handoffs]) and path.casefold().endswith(_NOTES)


def filed_under(path: str, config: ProjectConfig) -> str | None:
    """The spec whose folder it is in, in lower case, if any."""
    inner = posixpath.relpath(path.casefold(), config.paths.handoffs.casefold())
    return inner.partition("/")[0] if "/" in inner and is_filed(path, config) else None


def is_litter(path: str) -> bool:
    """What running the tests leaves behind, in a project that does not have git ignore it."""
    return bool(_LITTER.search(path))


def is_product(path: str, config: ProjectConfig) -> bool:
    return not (is_filed(path, config) or _is_prose(path, config) or _is_test(path, config))


def is_hazard(path: str, config: ProjectConfig) -> bool:
    """Whether deploying it may take more than new code. A migration may be named like a test."""
    harmless = is_filed(path, config) or _is_prose(path, config) or config.is_with_tests(path)
    return not harmless and bool(_HAZARD.search(path) or config.schema.defines(path))


def allows(role: Role, path: str, config: ProjectConfig, spec_id: str) -> bool:
    if _STEERING.search(path):
        return False
    # A CLI obeys one in whichever folder it reads, so it would steer the roles that come later.
    named = path.casefold() in map(str.casefold, role.writes or ())
    if _INSTRUCTIONS.search(path) and not (role.name == BUILDER or named):
        return False
    if is_filed(path, config):
        return not spec_id or filed_under(path, config) in (None, spec_id.casefold())
    if role.writes is not None:
        return within(path, role.writes)
    if role.name in (PLANNER, DOCS):
        return _is_prose(path, config)
    return role.name == BUILDER or (role.name == TESTER and _is_test(path, config))


def _is_prose(path: str, config: ProjectConfig) -> bool:
    name, specs = path.casefold(), set(config.specs.directories) - {"."}
    beside_prose = within(path, ["docs", "doc", *specs]) and name.endswith(_ILLUSTRATIONS)
    planned = within(path, specs) and name.endswith(_PLANS)
    return (name.endswith(_PROSE) or beside_prose or planned) and not _INSTRUCTIONS.search(path)


def _is_test(path: str, config: ProjectConfig) -> bool:
    named = config.is_test(path) or posixpath.basename(path) == "conftest.py"
    return named and not _is_prose(path, config)
