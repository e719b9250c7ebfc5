"""How checks, merges, disk use and proposed commands are printed."""

import shlex
from typing import Any

import click

from ...api.check import CheckResult
from ...api.history import Merge
from ...api.landing import CheckReport
from ...api.readiness import DiskUse, Suggestion
from ...api.workspace import Workspace
from ..display import describe, describe_all, plain, table, when

COMMANDS: dict[str, click.Command] = {}


def _verdict(result: CheckResult) -> str:
    return "ok" if result.passed else "failed"


@describe_all.register
def _reports(_: CheckReport, reports: Any) -> str:
    def block(result: CheckResult, output: str) -> str:
        took = "passed before" if result.reused else f"{result.seconds:.1f} s"
        head = table([(_verdict(result), result.commit[:10], took, result.command)], header=False)
        return f"{head}\n{plain(output)}".rstrip()

    return "\n\n".join(block(report.result, report.output) for report in reports)


@describe_all.register
def _history(_: Merge, merges: Any) -> str:
    rows = [
        (
            when(merge.at),
            merge.task,
            f"{merge.base} {(merge.commit or '')[:10]}",
            merge.kind + ", reverted" * merge.reverted,
            " ".join(filter(None, (merge.runtime, merge.model))),
            f"{len(merge.checks)} passed" if merge.checks else "none",
            merge.rule or (merge.person or "").partition(" <")[0],
            merge.title,
        )
        for merge in merges
    ]
    return table(
        [("WHEN", "TASK", "COMMIT", "HOW", "AGENT", "CHECKS", "LET IN BY", "TITLE"), *rows]
    )


def _size(count: int) -> str:
    unit, name = (1e9, "GB") if count >= 1e9 else (1e6, "MB") if count >= 1e6 else (1e3, "kB")
    return f"{count / unit:.1f} {name}"


@describe_all.register
def _disk(_: DiskUse, uses: Any) -> str:
    rows = [(_size(u.bytes), u.workspace, u.kind, u.task or "", u.title) for u in uses]
    total = (_size(sum(use.bytes for use in uses)), "in all", "", "", "")
    return table([("SIZE", "WORKSPACE", "KIND", "TASK", "WHAT"), *rows, total])


@describe.register
def _suggestion(found: Suggestion) -> str:
    pairs = [("--setup", found.setup), ("--check", found.check)]
    options = [pair for pair in (*pairs, *(("--copy", name) for name in found.copy)) if pair[1]]
    if not options:
        return "The project's files name no set-up or check that iwf knows."
    lines = [("iwf", "workspace", "add", found.path), *options]
    return plain("To use these, run:\n\n" + " \\\n  ".join(map(shlex.join, lines)))


@describe_all.register
def _workspaces(_: Workspace, workspaces: Any) -> str:
    rows = [(w.name, w.path, w.runtime, w.setup, w.check) for w in workspaces]
    return table([("NAME", "PATH", "AGENT", "SET-UP", "CHECK"), *rows])


@describe.register
def _workspace(workspace: Workspace) -> str:
    facts = {
        workspace.name: workspace.path,
        "  agent": workspace.runtime,
        "  copy": ", ".join(workspace.copy),
        "  set-up": workspace.setup,
        "  check": workspace.check or "none; for a proposal, run: iwf workspace suggest",
    }
    return table([(name, fact) for name, fact in facts.items() if fact], header=False)
