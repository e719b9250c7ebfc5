"""Cycle time, rejection rate and the bottleneck."""

from collections import Counter, defaultdict
from statistics import median

from sqlalchemy import select
from sqlmodel import Session, col

from ..api.memory import PipelineFigures, RoleFigures
from .tables import EpisodeRow as Row


def figures(session: Session, workspace: str | None, since: float) -> PipelineFigures:
    names = "workspace", "spec", "role", "target", "rejected", "began_at", "at", "cycle_seconds"
    query = select(*(getattr(Row, name) for name in names)).where(col(Row.at) >= since)
    if workspace:
        query = query.filter_by(workspace=workspace)
    rows = session.connection().execute(query.order_by(col(Row.at))).all()
    turns: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        turns[row.role].append(row.at - row.began_at)
    rejections = [row for row in rows if row.rejected]
    given, taken = Counter(r.role for r in rejections), Counter(r.target for r in rejections)
    roles = [
        RoleFigures(role, len(times), sum(times), median(times), given[role], taken[role])
        for role, times in turns.items()
    ]
    cycles = [row.cycle_seconds for row in rows if row.cycle_seconds is not None]
    return PipelineFigures(
        specs=len({(row.workspace, row.spec) for row in rows}),
        finished=len({(r.workspace, r.spec) for r in rows if r.cycle_seconds is not None}),
        handoffs=len(rows),
        rejections=len(rejections),
        cycle_seconds=median(cycles) if cycles else None,
        rejection_rate=len(rejections) / len(rows) if rows else None,
        bottleneck=max(roles, key=lambda role: role.seconds).role if roles else None,
        roles=roles,
    )
