"""The gates that only read a diff: the write guard, whatever tool wrote it, and the warnings."""

import io
import re
from collections.abc import Callable
from typing import NamedTuple

from ..api.gates import GateResult
from ..api.review import ChangedFile
from ..git import command as git
from ..project.config import ProjectConfig
from . import guard
from .site import Site, paths_of

_MOST_LISTED = 50
_PROSE_OR_DATA = re.compile(r"\.(md|mdx|rst|txt|json|jsonl|lock|csv|svg|snap)$", re.IGNORECASE)
_SMELLS = {
    "names localhost": re.compile(r"\blocalhost\b|\b127\.0\.0\.1\b"),
    "leaves a hack": re.compile(r"TODO.{0,80}hack|FIXME.{0,80}temp", re.IGNORECASE),
    "catches an error without looking at it": re.compile(r"\bcatch *\{|^\s*except *:"),
}


class Texts(NamedTuple):
    path: str
    before: str
    after: str


async def guard_diff(site: Site, old: str, new: str) -> GateResult | None:
    """A diff may change the schema, since the stop gate then generates its types."""
    config = site.config
    if not config.wants("write-guard"):
        return None
    files = await site.changes(old, new)
    paths = paths_of(files)
    denials = []
    if not any(map(config.schema.defines, paths)):
        denials += [denial for path in paths if (denial := guard.path_denial(config, path, True))]
    for texts in await _texts(site, files, lambda path: guard.reads_text(config, path)):
        denials += guard.text_denials(config, *texts)
    return _result("write-guard", denials)


async def platform(site: Site, old: str, new: str) -> GateResult | None:
    files = await site.changes(old, new)
    texts = await _texts(site, files, lambda path: guard.reads_text(site.config, path))
    denials = [denial for each in texts for denial in guard.platform_denials(site.config, *each)]
    return _result("platform", denials) if denials else None


async def warnings(site: Site, old: str, new: str) -> list[str]:
    config = site.config
    files = await site.changes(old, new)
    texts = await _texts(site, files, lambda path: _is_product_code(config, path))
    return _capped([warning for each in texts for warning in _warnings_in(config, each)])


def _is_product_code(config: ProjectConfig, path: str) -> bool:
    written = not (config.schema.generates(path) or _PROSE_OR_DATA.search(path))
    return written and config.is_source(path)


def _warnings_in(config: ProjectConfig, texts: Texts) -> list[str]:
    known = {line.strip() for line in texts.before.split("\n")}
    return guard.type_denials(config, *texts) + [
        f"{texts.path}:{number} {smell}."
        for number, line in enumerate(texts.after.split("\n"), 1)
        if line.strip() not in known
        for smell, pattern in _SMELLS.items()
        if pattern.search(line)
    ]


def _result(gate: str, denials: list[str]) -> GateResult:
    if not denials:
        return GateResult(gate, True, "Nothing forbidden was written")
    return GateResult(gate, False, "These changes are not allowed", "\n".join(_capped(denials)))


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"And {more:,} more."] if more > 0 else lines


async def _texts(
    site: Site, files: list[ChangedFile], wanted: Callable[[str], bool]
) -> list[Texts]:
    """Of the wanted files that still exist, all read by one process."""
    files = [f for f in files if f.new_mode.startswith("100") and wanted(f.path)]
    # What moves in from a place where the rules do not hold is new to them.
    olds = [f.old_blob if wanted(f.old_path or f.path) else None for f in files]
    blobs = list(filter(None, [*olds, *(file.new_blob for file in files)]))
    if not blobs:
        return []
    names = "\n".join(blobs).encode()
    reply = await git.run(site.worktree.repository.path, "cat-file", "--batch", stdin=names)
    stream, text = io.BytesIO(reply.stdout), {}
    for blob in blobs:
        size = stream.readline().split()[-1]
        text[blob] = stream.read(int(size) + 1).decode(errors="replace") if size.isdigit() else ""
    return [
        Texts(file.path, text.get(old or "", ""), text[file.new_blob or ""])
        for file, old in zip(files, olds, strict=True)
    ]
