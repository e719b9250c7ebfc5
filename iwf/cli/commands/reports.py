"""How risks, checkpoints and attempts are printed. Their commands come from their declarations."""

import click

from ...api.attempts import Contest
from ...api.checkpoint import Checkpoints
from ...api.risk import Risk
from ...api.screening import Screening
from ...api.task import Task
from ..display import cost_of, describe, plain, table

COMMANDS: dict[str, click.Command] = {}
_PATHS_SHOWN = 5


@describe.register
def _risk(risk: Risk) -> str:
    if not risk.reasons:
        return f"{risk.level}: no rule finds anything." if risk.level else "No changes."
    rows = [
        (r.level, r.text, ", ".join(r.paths[:_PATHS_SHOWN] + ["…"] * (len(r.paths) > _PATHS_SHOWN)))
        for r in risk.reasons
    ]
    return table(rows, header=False)


@describe.register
def _checkpoints(listed: Checkpoints) -> str:
    rows = [
        (str(c.turn), c.commit[:10], str(c.files), f"+{c.added} -{c.removed}", "now" * c.current)
        for c in listed.checkpoints
    ]
    lines = [table([("TURN", "COMMIT", "FILES", "CHANGES", ""), *rows]) if rows else "None yet."]
    if listed.rewound_to is not None:
        lines.append(f"The rewind to turn {listed.rewound_to} can be undone with undo-rewind.")
    return "\n".join(lines)


@describe.register
def _screening(screening: Screening) -> str:
    advice = screening.reviewer
    rows = [
        ("reviewer", f"{advice.state} (task {advice.task}) {advice.text}" if advice else "none"),
        ("merges when", screening.rule or "a person says so"),
        ("held back", screening.held or ""),
    ]
    return table([row for row in rows if row[1]], header=False)


@describe.register
def _contest(contest: Contest) -> str:
    marks = {contest.judges_pick: "judge's pick", contest.kept: "kept"}
    rows = [(*_facts(attempt.task), marks.get(attempt.task.id, "")) for attempt in contest.attempts]
    lines = [table([("ID", "STATE", "AGENT", "CHECKS", "CHANGES", "COST", ""), *rows])]
    if contest.judge:
        lines.append(plain(f"\nJudge: {contest.judge.text or contest.judge.state}"))
        lines += [plain(f"{a.task.id}: {a.reason}") for a in contest.attempts if a.reason]
    return "\n".join(lines)


def _facts(task: Task) -> tuple[str, ...]:
    passed = sum(check.passed for check in task.checks)
    return (
        task.id,
        task.state,
        " ".join(filter(None, (task.runtime, task.model, (task.command or "")[:30]))),
        f"{passed}/{len(task.checks)}" if task.checks else "",
        f"+{task.lines_added} -{task.lines_removed}",
        cost_of(task),
    )
