"""`iwf team init`, `update` and `remove`, which show their changes before they make them."""

import sys
from typing import Any, get_args

import click

from ...api.operation import DECLARED
from ...api.project import InitTeam, RemoveTeam, Runtime, TeamSetup, UpdateTeam
from ...client import Client
from ...settings import Settings
from ..display import plain, show, table
from ..operations import command_for, confirm, values_of

_QUESTIONS: dict[str, tuple[str, Any, str]] = {
    "runtime": ("What does the project run on?", click.Choice(get_args(Runtime)), "other"),
    "test": ("Which command runs its tests? Leave it empty for none", str, ""),
}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _command(request: type, question: str) -> click.Command:
    declaration = DECLARED[request]

    def run(as_json: bool, yes: bool, diff: bool, **given: Any) -> None:
        client, values = Client(Settings()), values_of(declaration, given)
        plan = client.invoke(declaration, values | {"dry_run": True})
        if plan.undetected and sys.stdin.isatty() and not yes:
            for field in plan.undetected:
                text, kind, default = _QUESTIONS[field]
                values[field] = click.prompt(text, default, type=kind, show_default=False, err=True)
            plan = client.invoke(declaration, values | {"dry_run": True})
        if not as_json:
            click.echo(_plan(plan, diff))
        if not values.get("dry_run"):
            if plan.pending:
                confirm(question, yes)
            known, plan = plan.notes, client.invoke(declaration, {"seen": plan.digest} | values)
            if not as_json:
                news = [plain(note) for note in plan.notes if note not in known]
                click.echo(" ".join(["Done." if plan.pending else "Nothing to change.", *news]))
        if as_json:
            show(plan, as_json)

    made = command_for(declaration)
    made.callback = run
    made.params.append(click.Option(["--diff"], is_flag=True, help="Show every changed line."))
    return made


def _plan(plan: TeamSetup, every_line: bool) -> str:
    parts = []
    if answers := plan.answers:
        stack = [
            name for name in (answers.runtime, answers.framework) if name not in (None, "none")
        ]
        about = f"{answers.name}: {', '.join(map(str, stack)) or 'no known stack'}"
        parts.append(plain(f"{about}; source in {answers.source}; {answers.roles} roles"))
    if plan.changes:
        parts.append(table([(c.action, c.path, c.note) for c in plan.changes], header=False))
    for change in plan.changes:
        if change.diff and (every_line or change.action == "update"):
            lines = plain(f"{change.path}\n{change.diff}").split("\n")
            parts.append("\n".join(click.style(line, _COLOURS.get(line[:1])) for line in lines))
    for heading, facts in (
        ("iwf will run:", plan.commands),
        ("Agents will get:", plan.credentials),
    ):
        if facts:
            rows = table([(f"  {name}", value) for name, value in facts.items()], header=False)
            parts.append(f"{heading}\n{rows}")
    return "".join(f"{part}\n\n" for part in [*parts, *map(plain, plan.notes)]).removesuffix("\n")


COMMANDS = {
    "team.init": _command(InitTeam, "Set the project up like this?"),
    "team.update": _command(UpdateTeam, "Update the project like this?"),
    "team.remove": _command(RemoveTeam, "Remove these, and stop enforcing the gates?"),
}
