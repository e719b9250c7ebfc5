"""A project's roles and spec files, from the user's checkout, which no role works in."""

import re
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct

from ..api.teams import Candidate
from ..errors import invalid, missing
from ..markup.text import read_file
from ..markup.tree import Unreadable, normalised, parse
from ..project.config import ProjectConfig
from ..project.file import own_files
from ..tasks.text import title_from
from .records import BUILDER, DEPLOYER, DOCS, ENDS, PLANNER, REVIEWER, TESTER, Charter, Role
from .shapes import role_named

ROLES_FOLDER = ".claude/roles"
USUAL = (PLANNER, BUILDER, REVIEWER, TESTER, DEPLOYER, DOCS)
_SPEC_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_ROLE_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)")
_NUMBERED = re.compile(
    r"(?:[A-Za-z][A-Za-z0-9]*?[-_])*?[A-Za-z]*\d+[a-z]?(?:\.\d+)*(?![A-Za-z0-9])"
)
_NO_SPEC = re.compile(r"readme|index|_.*|.*template.*|.*[._-]plan", re.IGNORECASE)
_SPEC_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".yaml", ".yml")
_USUAL_FOLDERS = ["specs", "docs/specs"]


class _Front(Struct):
    writes: list[str] | str | None = None
    after: str = TESTER


def checked_id(text: str) -> str:
    if not _SPEC_ID.fullmatch(spec_id := text.strip()):
        remedy = "Use up to 100 letters, digits, dots, _ and -, such as A-1."
        raise invalid(f"{text[:100]!r} cannot be a spec's id.", remedy)
    return spec_id


def checked_role(charter: Charter, name: str) -> str:
    if (role := role_named(name)) not in charter.roles:
        raise invalid(f"This team has no {name[:80]!r}.", f"Use: {', '.join(charter.roles)}.")
    return role


def roles_of(root: Path, config: ProjectConfig) -> dict[str, Role]:
    own = {path.stem.casefold(): path for path in own_files(root, ROLES_FOLDER, "*.md")}
    own.pop("readme", None)
    order = [name for n, name in enumerate(USUAL) if n < config.agents.count or name in own]
    roles = {name: Role(name, _usual_prompt(name)) for name in order}
    for name, path in own.items():
        front, prompt = _role_file(path)
        writes = front.writes.split(",") if isinstance(front.writes, str) else front.writes
        globs = None if writes is None else [g for glob in writes if (g := glob.strip(" /"))]
        roles[name] = Role(name, prompt or _usual_prompt(name), globs)
        if name not in order:
            if front.after not in order:
                cause = f"{ROLES_FOLDER}/{path.name} comes after {front.after[:40]!r}."
                raise invalid(cause, f"Name one of: {', '.join(order)}.")
            order.insert(order.index(front.after) + 1, name)
    return {name: roles[name] for name in order}


def candidates(root: Path, config: ProjectConfig) -> list[Candidate]:
    """`A-1-login.md` and `A-1/spec.md` are both A-1. Numbers sort by their value."""
    found: dict[str, Candidate] = {}
    for folder in config.specs.directories or _USUAL_FOLDERS:
        flat = [(p.stem, p) for p in own_files(root, folder, "*")]
        nested = [(p.parent.name, p) for p in own_files(root, folder, "*/[Ss][Pp][Ee][Cc].*")]
        for name, path in flat + nested:
            spec_id = numbered[0] if (numbered := _NUMBERED.match(name)) else name
            is_spec = path.suffix in _SPEC_SUFFIXES and not _NO_SPEC.fullmatch(name)
            if is_spec and _SPEC_ID.fullmatch(spec_id):
                file = path.relative_to(root).as_posix()
                found.setdefault(spec_id.casefold(), Candidate(spec_id, file))
    return sorted(found.values(), key=lambda c: re.sub(r"\d+", lambda m: m[0].zfill(12), c.id))


def file_of(root: Path, config: ProjectConfig, spec_id: str) -> str | None:
    wanted = spec_id.casefold()
    for candidate in candidates(root, config):
        if wanted in (candidate.id.casefold(), Path(candidate.file).stem.casefold()):
            return candidate.file
    return None


def read_spec(root: Path, file: str) -> tuple[str, str]:
    """Its path from the top of the repository, and its text."""
    path = Path("/") if "\0" in file else (root / file).resolve()
    if not path.is_relative_to(root.resolve()):
        raise invalid(
            f"{file[:200]!r} is outside the repository.", "Copy it in, or paste its text."
        )
    if not path.is_file():
        raise missing(f"There is no file {file[:200]} in {root}.", "Check the path.")
    return path.relative_to(root.resolve()).as_posix(), normalised(read_file(path)).strip()


def title_of(spec_id: str, text: str) -> str:
    body = _FRONT_MATTER.sub("", text, count=1) if text.startswith("---") else text
    title = title_from(body) if body.strip() else ""
    return re.sub(rf"^(spec\W+)?{re.escape(spec_id)}(\W+|$)", "", title, flags=re.IGNORECASE)


def _usual_prompt(name: str) -> str:
    return (files("iwf.assets") / "roles" / f"{name}.md").read_text() if name in USUAL else ""


def _role_file(path: Path) -> tuple[_Front, str]:
    name, text = f"{ROLES_FOLDER}/{path.name}", normalised(read_file(path))
    if not _ROLE_NAME.fullmatch(role := path.stem.casefold()) or role in (*ENDS, "halt"):
        raise invalid(f"{name} cannot name a role.", "Rename it, with letters, digits and -.")
    if not (front := _FRONT_MATTER.match(text)):
        return _Front(), text.strip()
    try:
        fields: object = parse(front[1]).data() if front[1].strip() else {}
        return msgspec.convert(fields, _Front), text[front.end() :].strip()
    except (Unreadable, msgspec.ValidationError) as error:
        remedy = 'Write it like writes: ["docs", "*.md"] and after: reviewer.'
        raise invalid(f"The front matter of {name} cannot be read: {error}", remedy) from None
