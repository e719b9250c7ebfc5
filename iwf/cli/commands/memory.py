"""How the teams' history is printed. Its commands come from their declarations."""

import json
import textwrap
from typing import Any

import click

from ...api.memory import Episode, GraphRows, MemoryStatus, PastFinding, PipelineFigures
from ..display import describe, describe_all, plain, table, when
from ..words import duration

COMMANDS: dict[str, click.Command] = {}


def _indented(text: str) -> str:
    return textwrap.indent(plain(text).strip(), "  ")


@describe_all.register
def _episodes(_: Episode, episodes: list[Any]) -> str:
    return "\n\n".join(map(_episode, episodes))


def _episode(e: Episode) -> str:
    head = table(
        [(e.spec, f"{e.role} → {e.target}", e.outcome, e.workspace, when(e.at))], header=False
    )
    lines = [e.summary, *(f"{finding.severity}: {finding.text}" for finding in e.findings)]
    return "\n".join([head, *(_indented(line) for line in lines if line)])


@describe_all.register
def _findings(_: PastFinding, findings: list[Any]) -> str:
    rows = [
        (f.spec, f.severity, ", ".join(f.files[:3]), " ".join(f.text.split())) for f in findings
    ]
    return table([("SPEC", "SEVERITY", "FILES", "FINDING"), *rows])


@describe.register
def _figures(figures: PipelineFigures) -> str:
    if figures.rejection_rate is None:
        return "No handoffs in this period."
    cycle = "unknown" if figures.cycle_seconds is None else duration(figures.cycle_seconds)
    rejected = f"{figures.rejections} of {figures.handoffs} handoffs"
    facts = [
        ("cycle time", f"{cycle} ({figures.finished} of {figures.specs} specs finished)"),
        ("rejection rate", f"{figures.rejection_rate:.0%} ({rejected})"),
        ("bottleneck", figures.bottleneck or ""),
    ]
    roles = [
        (
            r.role,
            r.turns,
            duration(r.seconds),
            duration(r.median_seconds),
            r.rejections,
            r.sent_back,
        )
        for r in figures.roles
    ]
    header = ("ROLE", "TURNS", "TIME", "MEDIAN", "REJECTED", "SENT BACK")
    by_role = table([header, *([*map(str, role)] for role in roles)])
    return f"{table(facts, header=False)}\n\n{by_role}"


@describe.register
def _status(status: MemoryStatus) -> str:
    settings = status.settings
    rows = [
        ("handoffs", str(status.handoffs)),
        ("offer findings", "on" if settings.offer_findings else "off"),
    ]
    if settings.only:
        rows.append(("stores get only", ", ".join(settings.only)))
    for store in status.stores:
        state = f"{store.behind} behind" if store.behind else "nothing to send"
        rows.append((store.store, f"{store.address}, {state}. {store.problem or ''}"))
        if store.store == "qdrant":
            rows.append(("  collection", settings.qdrant_collection))
            rows.append(("  embeddings", settings.ollama_model or "built in"))
    return table(rows, header=False)


@describe.register
def _graph(found: GraphRows) -> str:
    rows = [[v if isinstance(v, str) else json.dumps(v) for v in row] for row in found.rows]
    more = "" if found.complete else "\nThere are more; raise --limit."
    return table([found.columns, *rows]) + more if rows else "No rows."
