"""What changed lines give away: secrets that were added, and tests that were taken out."""

import asyncio
import math
import re
from collections import Counter
from typing import NamedTuple

from ..git import command as git
from ..git.answers import remembered
from ..git.repository import Repository

_TOKENS = {
    "a private key": rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "an AWS key": rb"A[KS]IA[0-9A-Z]{16}\b",
    "a GitHub token": rb"g(?:h[pousr]_[A-Za-z0-9]{36}|ithub_pat_\w{40})",
    "a GitLab token": rb"glpat-[\w-]{20}",
    "a Slack token": rb"xox[abprs]-[\w-]{20}",
    "a Stripe key": rb"k_live_[A-Za-z0-9]{20}",
    "a Google key": rb"AIza[\w-]{35}",
    "an npm token": rb"npm_[A-Za-z0-9]{36}",
    "a model provider's key": rb"sk-(?<!\wsk-)(?=[\w-]{0,60}[A-Z])[\w-]{32}",
    "a password in an address": rb"://[^\s/:@]{1,64}:(?![$<{%*]|pass)[^\s/@]{8,128}@(?!localhost)",
}
_ASSIGNED = re.compile(
    rb"(?:secret|token|passw(?:or)?d|api[_-]?key|access[_-]?key)\w{0,20}[\"']?\s{0,9}[:=]+\s{0,9}"
    rb"[\"']?([\w+/=!@#%^&*-]{12,200})(?:[\"'\s]|$)",
    re.IGNORECASE,
)
_LEAST_BITS_PER_LETTER = 3.3
_TEST = re.compile(
    rb"^.[ \t]*(?:(?:async )?def test|func Test|(?:it|test)(?:\.each)?[ (]+[\"'`\[]"
    rb"|@Test\b|#\[(?:\w+::)?test\]|\[(?:Fact|Test)\])",
    re.MULTILINE,
)
_SKIP = re.compile(
    rb"mark\.(?:skip|xfail)|unittest\.skip|pytest\.skip\(|\b(?:it|test|describe)\.(?:skip|only)\b"
    rb"|\bx(?:it|describe)\(|\bt\.Skip|@(?:Disabled|Ignore)\b|#\[ignore"
)
_PATCH = (
    *("-c", "core.bigFileThreshold=20m", "diff-tree", "-r", "-p", "-M", "-U0"),
    *("--full-index", "--no-ext-diff", "--no-textconv"),
)
_BLOBS = re.compile(rb"^index (\w+)\.\.(\w+)", re.MULTILINE)


class Findings(NamedTuple):
    secrets: list[str]
    """Their kinds. A secret itself is never repeated."""
    tests_gained: int
    skips_gained: int


Blobs = tuple[str | None, str | None]
NOTHING = Findings([], 0, 0)
_MOST_BLAND = 20_000
_bland: set[bytes] = set()
"""Pairs of blobs that gave nothing away. An edit then costs a scan of its own file only."""


@remembered
async def read_findings(repository: Repository, old: str, new: str) -> dict[Blobs, Findings]:
    """By each text file's old and new blob. Those that give nothing away are left out."""
    patch = await git.run(repository.path, *_PATCH, old, new)
    return await asyncio.to_thread(_parse, patch.stdout)


@remembered
async def secrets_in_commits(repository: Repository, fork: str, head: str) -> set[str]:
    """A secret that one commit adds and the next removes is in no diff, but a merge brings it."""
    commits = await git.run(repository.path, "rev-list", "--no-merges", head, f"^{fork}")
    patches = await git.run(repository.path, *_PATCH, "--stdin", stdin=commits.stdout)
    found = await asyncio.to_thread(_parse, patches.stdout)
    return {kind for findings in found.values() for kind in findings.secrets}


def _parse(patch: bytes) -> dict[Blobs, Findings]:
    found = {}
    for section in patch.split(b"\ndiff --git "):
        header, _, hunks = section.partition(b"\n@@")
        if hunks and (blobs := _BLOBS.search(header)) and blobs[0] not in _bland:
            old, new = (blob.decode() if blob.strip(b"0") else None for blob in blobs.groups())
            lines = hunks.split(b"\n")
            added = b"\n".join(line for line in lines if line.startswith(b"+"))
            removed = b"\n".join(line for line in lines if line.startswith(b"-"))
            findings = Findings(
                secrets_in(added),
                len(_TEST.findall(added)) - len(_TEST.findall(removed)),
                len(_SKIP.findall(added)) - len(_SKIP.findall(removed)),
            )
            if findings == NOTHING:
                _bland.add(blobs[0])
            else:
                found[old, new] = findings
    if len(_bland) > _MOST_BLAND:
        _bland.clear()
    return found


def secrets_in(text: bytes) -> list[str]:
    kinds = [kind for kind, pattern in _TOKENS.items() if re.search(pattern, text)]
    if not kinds and any(map(_looks_random, _ASSIGNED.findall(text))):
        return ["a password or key"]
    return kinds


def _looks_random(value: bytes) -> bool:
    shares = [count / len(value) for count in Counter(value).values()]
    bits = -sum(share * math.log2(share) for share in shares)
    mixed = re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value)
    return bool(mixed) and bits >= _LEAST_BITS_PER_LETTER
