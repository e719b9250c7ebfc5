"""The hooks around a turn of plain Claude Code: its start, and the stop gate at its end."""

import asyncio
import os
import signal
from pathlib import Path

from ..api.gates import GateReport
from ..project.config import ProjectConfig, config_text, within
from .checkout import Notes, checkout_at, count_round, notes_of, site_of, stop_gate
from .hook import ROLE, Reply
from .report import as_text, complaint
from .site import paths_of

# A tester's failing test is a finding, and the others write no code.
_UNCHECKED_ROLES = ("planner", "reviewer", "tester", "deployer", "docs")


async def begin(root: Path, session: str) -> None:
    checkout = await checkout_at(root)
    with notes_of(checkout, session) as notes:
        if notes.start is None:  # else the last turn was interrupted, and its edits still count
            notes.start, notes.config = await checkout.snapshot(), config_text(checkout.path)


async def stop(root: Path, session: str) -> Reply:
    if running := asyncio.current_task():  # so that the commands end with the hook
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
    checkout = await checkout_at(root)
    role = os.environ.get(ROLE, "").lower()
    with notes_of(checkout, session) as notes:
        site = site_of(checkout, notes.config)
        old = notes.start or (await checkout.heads())[0]
        changed = paths_of(await site.changes(old, await checkout.snapshot()))
        report = GateReport()
        if changed:
            report = await stop_gate(site, old, commands=role not in _UNCHECKED_ROLES)
            # The user may be editing this checkout too, so nothing is undone unasked.
            await count_round(site, notes, report, undo=False)
        if report.failures and not report.halted:
            return {"decision": "block", "reason": complaint(report)}
        notes.start, notes.config, notes.rounds = None, None, Notes().rounds
    if report.halted:
        failures = as_text(GateReport(report.failures))
        return {"systemMessage": f"The project's gates still fail. {report.halted}\n{failures}"}
    reminder = handoff_reminder(site.config, role, changed)
    return {"systemMessage": reminder} if reminder else {}


def handoff_reminder(config: ProjectConfig, role: str, changed: list[str]) -> str | None:
    """For a role whose turn changed files, none of them a handoff."""
    handed_off = any(within(path, [config.paths.handoffs]) for path in changed)
    if role and changed and not handed_off and config.wants("handoff-reminder"):
        return f"The {role} has written no handoff in {config.paths.handoffs}. Use /agent-handoff."
    return None
