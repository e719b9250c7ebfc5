"""`iwf gate`: the project's gates in the current checkout. They need no server."""

import sys
from pathlib import Path

import click

from ...api.gates import GateReport
from ...api.risk import Rules, ShowRules
from ...client import Client
from ...client.server import running_server
from ...errors import Refusal
from ...gates.report import as_text
from ...settings import Settings
from ..display import describe, plain, show
from ..operations import command

_base = click.option("--base", help="The branch that this work is for; by default the main one.")


@describe.register
def _report(report: GateReport) -> str:
    return plain(as_text(report))


def _end(report: GateReport, as_json: bool, last_line: str = "") -> None:
    show(report, as_json)
    if last_line and not as_json:
        click.echo(f"\n{last_line}")
    sys.exit(1 if report.failures else 0)


def _rules() -> Rules:
    """The workspace's own are kept by the server."""
    settings = Settings()
    try:
        return (
            Client(settings).call(ShowRules(str(Path.cwd())))
            if running_server(settings)
            else Rules()
        )
    except Refusal:  # it is no workspace, or an agent asks
        return Rules()


@command
def check(as_json: bool, yes: bool) -> None:
    """Run the stop gate: write guard, schema, typecheck, lint, tests and coverage."""
    from ...gates import by_hand

    _end(by_hand.run(by_hand.check), as_json)


@command
@click.option("--reset", is_flag=True, help="Begin a new loop.")
def loop(reset: bool, as_json: bool, yes: bool) -> None:
    """One round of check and fix. A fix that made things worse is undone."""
    from ...gates import by_hand

    report = by_hand.run(by_hand.check_round, reset)
    verdict = f"FIX, then run this again. That was round {report.round}."
    verdict = f"STOP. {report.halted}" if report.halted else verdict
    _end(report, as_json, verdict if report.failures else "PASSED.")


@command
@_base
def review(base: str | None, as_json: bool, yes: bool) -> None:
    """Run the pre-review checks on the whole branch, and class its risk."""
    from ...gates import by_hand

    _end(by_hand.run(by_hand.review, base, _rules()), as_json)


@command
@_base
def risk(base: str | None, as_json: bool, yes: bool) -> None:
    """Class the whole branch as LOW, MEDIUM, HIGH or CRITICAL, or UNKNOWN with no changes."""
    from ...gates import by_hand

    _end(by_hand.run(by_hand.risk, base, _rules()), as_json)


@command
@click.argument("step", type=click.Choice(["backup", "apply", "rollback"]))
def schema(step: str, as_json: bool, yes: bool) -> None:
    """Back the schema up, generate its types after a change, or go back to the backup."""
    from ...gates import by_hand

    _end(by_hand.run(by_hand.change_schema, step), as_json)


@command
def metrics(as_json: bool, yes: bool) -> None:
    """Sum up the agents' tool calls, by role and tool."""
    from ...gates import by_hand

    show(by_hand.run(by_hand.tool_use), as_json)


COMMANDS = {f"gate.{each.name}": each for each in (check, loop, review, risk, schema, metrics)}
