"""The hooks around a turn of plain Claude Code: its start, and the stop gate at its end."""

import asyncio
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from ..api.gates import GateReport
from ..errors import Refusal
from ..git import command as git
from ..git.worktree import snapshot_base
from ..project.config import ProjectConfig, parse_config, within
from ..project.file import config_text
from .checkout import Checkout, Notes, checkout_at, count_round, notes_of, site_of, stop_gate
from .hook import ROLE, Reply
from .report import as_text, complaint
from .site import paths_of

# A tester's failing test is a finding, and the others write no code.
_UNCHECKED_ROLES = ("planner", "reviewer", "tester", "deployer", "docs")


async def begin(root: Path, session: str) -> None:
    checkout = await checkout_at(root)
    with notes_of(checkout, session) as notes:
        if notes.start is None:  # else the last turn was interrupted, and its edits still count
            notes.start, notes.began_at = await checkout.snapshot(), int(time.time())
            with suppress(Refusal):  # one with a fault must not be held to: the turn may mend it
                parse_config((text := config_text(checkout.path)) or "")
                notes.config = text


async def stop(root: Path, session: str) -> Reply:
    if running := asyncio.current_task():  # so that the commands end with the hook
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
    checkout = await checkout_at(root)
    role = os.environ.get(ROLE, "").lower()
    with notes_of(checkout, session) as notes:
        site = site_of(checkout, notes.config)
        old = await _baseline(checkout, notes)
        changed = paths_of(await site.changes(old, await checkout.snapshot()))
        report = GateReport()
        if changed and not await _loop_gave_up(checkout):
            report = await stop_gate(site, old, commands=role not in _UNCHECKED_ROLES)
            # The user may be editing this checkout too, so nothing is undone unasked.
            await count_round(site, notes, report, undo=False)
        if report.failures and not report.halted:
            return {"decision": "block", "reason": complaint(report)}
        notes.start, notes.config, notes.began_at, notes.rounds = None, None, 0, []
    if report.halted:
        failures = as_text(GateReport(report.failures))
        return {"systemMessage": f"The project's gates still fail. {report.halted}\n{failures}"}
    reminder = handoff_reminder(site.config, role, changed)
    return {"systemMessage": reminder} if reminder else {}


async def _baseline(checkout: Checkout, notes: Notes) -> str:
    """The files at the turn's start, unless it has pulled or switched to other people's work."""
    (head, *_), repository = await checkout.heads(), checkout.repository
    if not (notes.start and await repository.tree_of(notes.start)):
        return head
    began_on = await snapshot_base(repository, notes.start)
    older = ("rev-list", "-1", f"--before=@{notes.began_at - 1}", f"{began_on}..{head}")
    own = (
        await repository.contains(head, began_on)
        and not (await git.run(checkout.path, *older)).text
    )
    return notes.start if own else head


async def _loop_gave_up(checkout: Checkout) -> bool:
    """Once `iwf gate loop` has told the agent to stop, the stop gate must let it."""
    with notes_of(checkout, "loop") as notes:
        return bool(notes.given_up) and notes.given_up == await checkout.tree()


def handoff_reminder(config: ProjectConfig, role: str, changed: list[str]) -> str | None:
    """For a role whose turn changed files, none of them a handoff."""
    written = [path for path in changed if within(path, [config.paths.handoffs])]
    handed_off = any(p.endswith(".json") and not p.endswith("/status.json") for p in written)
    if role and changed and not handed_off and config.wants("handoff-reminder"):
        return f"The {role} has written no handoff in {config.paths.handoffs}. Use /agent-handoff."
    return None
