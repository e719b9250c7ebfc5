"""What `iwf gate` does, for a person or for a sub-agent."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..api.gates import GateReport, GateResult
from ..api.risk import Risk, Rules
from ..errors import Refusal, invalid
from ..git import command as git
from ..project.file import CONFIG_FILE
from ..risk.assess import assess, with_history
from ..risk.content import read_findings, secrets_in_commits
from . import quality, schema
from .checkout import checkout_at, count_round, notes_of, site_of, stop_gate
from .metrics import METRICS_FOLDER
from .site import Site

Result = TypeVar("Result")
_USUAL_BASES = ("origin/HEAD", "main", "master", "origin/main", "origin/master")


class ToolUse(msgspec.Struct):
    agent: str
    tool: str
    calls: int = 0
    seconds: float = 0


class _Entry(msgspec.Struct):
    tool: str
    agent: str = ""
    duration_ms: float | None = None


def run(work: Callable[..., Awaitable[Result]], *args: Any) -> Result:
    async def here() -> Result:
        return await work(site_of(await checkout_at(Path.cwd())), *args)

    return asyncio.run(here())


async def check(site: Site) -> GateReport:
    return await stop_gate(site, (await site.worktree.heads())[0])


async def check_round(site: Site, reset: bool) -> GateReport:
    with notes_of(site.worktree, "loop") as notes:
        notes.rounds = [] if reset else notes.rounds
        await count_round(site, notes, report := await check(site), undo=True)
        notes.given_up = await site.worktree.tree() if report.halted else None
    return report


async def review(site: Site, base: str | None, rules: Rules) -> GateReport:
    old, new = await _fork_point(site, base), await site.worktree.snapshot()
    report = await quality.pre_review(site, old, new)
    report.risk = await _risk(site, old, new, rules)
    return report


async def risk(site: Site, base: str | None, rules: Rules) -> GateReport:
    old, new = await _fork_point(site, base), await site.worktree.snapshot()
    return GateReport(risk=await _risk(site, old, new, rules))


async def change_schema(site: Site, step: str) -> GateReport:
    if not site.config.schema.enabled:
        raise Refusal("This project has no schema.", f"Set schema.enabled in {CONFIG_FILE}.")
    with notes_of(site.worktree, "schema") as notes:
        if step == "backup":
            notes.start = await site.worktree.snapshot()
            await site.keep("schema-backup", notes.start)
            summary = f"Backed up as the commit {notes.start[:12]}"
        elif not notes.start:
            raise Refusal("The schema has no backup.", "Begin with: iwf gate schema backup")
        elif step == "rollback":
            attempt = await schema.roll_back(site, notes.start)
            summary = f"Rolled back. The attempt is kept as the commit {attempt[:12]}"
        elif result := await schema.regenerate(site, notes.start):
            return GateReport([result])
        else:
            summary = "There is nothing to generate"
    return GateReport([GateResult("schema", True, summary)])


async def tool_use(site: Site) -> list[ToolUse]:
    durations: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    decode = msgspec.json.Decoder(_Entry).decode
    for file in filter(Path.is_file, (site.worktree.path / METRICS_FOLDER).glob("session-*.jsonl")):
        with file.open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError, UnicodeError):  # cut short, or another tool's
                    entry = decode(line)
                    durations[entry.agent, entry.tool].append(entry.duration_ms or 0)
    uses = [ToolUse(*key, len(ms), round(sum(ms) / 1000, 1)) for key, ms in durations.items()]
    return sorted(uses, key=lambda use: (-use.seconds, -use.calls))


async def _fork_point(site: Site, base: str | None) -> str:
    """Where the branch left its base: the whole branch is judged, not its last commit."""
    for name in [base] if base else _USUAL_BASES:
        args = ("merge-base", "--end-of-options", name, "HEAD")
        if (found := await git.attempt(site.worktree.path, *args)).ok:
            return found.text
    cause = f"HEAD shares no commit with {base or ' or '.join(_USUAL_BASES[:3])}."
    raise invalid(cause, "Name the branch that this work is for with --base.")


async def _risk(site: Site, old: str, new: str, rules: Rules) -> Risk:
    repository, checks = site.worktree.repository, site.config.quality
    lines = [checks.typecheck_command, checks.lint_command, checks.test_command]
    findings = await read_findings(repository, old, new)
    assessed = assess(await site.changes(old, new), findings, rules, lines)
    return with_history(assessed, await secrets_in_commits(repository, old, "HEAD"))
