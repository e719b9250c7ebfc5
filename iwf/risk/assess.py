"""The reasons for which a diff is risky. Nothing here does I/O."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from ..api.review import ChangedFile
from ..api.risk import Level, Reason, Risk, Rules
from ..project.config import looks_like_test
from .content import NOTHING, Blobs, Findings

LEVELS: tuple[Level, ...] = get_args(Level)
_CI = re.compile(
    r"^\.(github/(workflows|actions)|circleci|buildkite|ci|gitea|forgejo|woodpecker|husky|githooks)/"
    r"|(^|/)(\.(gitlab-ci|travis|drone|pre-commit-config)|(azure|bitbucket)-pipelines|lefthook)"
    r"\.ya?ml$|(^|/)(Jenkinsfile|CODEOWNERS)$"
    r"|^\.claude/(hooks/|project-config\.yaml$|settings[.\w]*\.json$)"
)
# Each of these can decide what a check runs, or what counts as passing.
_CHECK_SETTINGS = re.compile(
    r"(^|/)((GNU)?makefile|justfile|rakefile|taskfile\.ya?ml|package\.json|pyproject\.toml"
    r"|setup\.cfg|\.?(tox|pytest|mypy)\.(ini|toml)|(conftest|noxfile)\.py|\.?ruff\.toml|\.flake8"
    r"|\.coveragerc|\.(eslint|mocha)rc[.\w]*|(eslint|jest|vitest|playwright)\.config\.\w+"
    r"|biome\.jsonc?|tsconfig[.\w]*\.json|\.golangci\.\w+|cargo\.toml|pom\.xml|build\.gradle[.\w]*"
    r"|\.gitattributes|\.gitmodules)$",
    re.IGNORECASE,
)
# A handoff is named after its spec and its role, such as AUTH-1/005-deployer.json.
HANDOFF = re.compile(r"^docs/agent-comms/[^/]+/[^/]+\.json$")
_LINK, _SUBMODULE = "120000", "160000"


def assess(
    files: list[ChangedFile], findings: Mapping[Blobs, Findings], rules: Rules, checks: list[str]
) -> Risk:
    """`checks` are the shell lines that the task must pass."""
    if not files:
        return Risk(None, [])
    found = [(file, findings.get((file.old_blob, file.new_blob), NOTHING)) for file in files]
    patterns = _compiled(rules)
    run = {posixpath.normpath(word) for word in re.findall(r"[^\s;&|<>()'\"=]+", " ".join(checks))}
    tests_lost = sum(content.tests_gained for _, content in found) < 0
    paths: defaultdict[tuple[Level, str], list[str]] = defaultdict(list)
    for file, content in found:
        for reason in (*_by_content(file, content, tests_lost), *_by_name(file, patterns, run)):
            paths[reason].append(file.path)
    reasons = [Reason(level, text, named) for (level, text), named in paths.items()]
    reasons += _by_size(sum(file.added + file.removed for file in files), rules)
    reasons.sort(key=lambda reason: -LEVELS.index(reason.level))
    return Risk(reasons[0].level if reasons else "LOW", reasons)


def with_history(risk: Risk, secrets: set[str]) -> Risk:
    """Add the kinds of secret that the task's commits hold, although its diff may not."""
    shown = {reason.text for reason in risk.reasons}
    hidden = [
        Reason(
            "CRITICAL", f"An earlier commit holds what looks like {kind}; squash to leave it out"
        )
        for kind in sorted(secrets)
        if _adds(kind) not in shown
    ]
    return Risk("CRITICAL", hidden + risk.reasons) if hidden else risk


def _adds(secret: str) -> str:
    return f"Adds what looks like {secret}"


def _compiled(rules: Rules) -> list[tuple[Level, re.Pattern[str]]]:
    classes = zip(LEVELS[:0:-1], (rules.critical, rules.high, rules.medium), strict=True)
    return [(level, re.compile(text, re.IGNORECASE)) for level, texts in classes for text in texts]


def _by_content(
    file: ChangedFile, content: Findings, tests_lost: bool
) -> Iterator[tuple[Level, str]]:
    for kind in content.secrets:
        yield "CRITICAL", _adds(kind)
    was_test = looks_like_test(file.old_path or file.path)
    if (was_test and (file.status == "deleted" or not looks_like_test(file.path))) or (
        tests_lost and content.tests_gained < 0
    ):
        yield "HIGH", "Deletes tests"
    if content.skips_gained > 0 and was_test:
        yield "HIGH", "Skips tests"
    if file.new_mode in (_LINK, _SUBMODULE) and not HANDOFF.match(file.path):
        yield "MEDIUM", "Points a link or a submodule at something that the diff does not show"


def _by_name(
    file: ChangedFile, patterns: Iterable[tuple[Level, re.Pattern[str]]], run: set[str]
) -> Iterator[tuple[Level, str]]:
    names = [name for name in (file.path, file.old_path) if name and not HANDOFF.match(name)]
    if any(map(_CI.search, names)):
        yield "HIGH", "Edits CI or hook settings"
    elif run.intersection(names):
        yield "HIGH", "Edits a file that the check names"
    elif any(map(_CHECK_SETTINGS.search, names)):
        yield "HIGH", "Edits build or check settings"
    for level, pattern in patterns:
        if any(map(pattern.search, names)):
            yield level, f"Path matches “{pattern.pattern}”"
            return


def _by_size(lines: int, rules: Rules) -> list[Reason]:
    limits: dict[Level, int] = {"HIGH": rules.high_lines, "MEDIUM": rules.medium_lines}
    over = [
        Reason(level, f"Changes {lines:,} lines, over {limit:,}")
        for level, limit in limits.items()
        if lines > limit
    ]
    return over[:1]
