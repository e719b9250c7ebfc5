"""Write the manual's reference from the code.

python -m scripts.reference
"""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from iwf.api import declarations
from iwf.api.operation import Declaration
from iwf.cli.help import first_sentence
from iwf.cli.root import Commands, iwf
from iwf.client.fields import fields_of
from iwf.variables import VARIABLES

DOCS = Path(__file__).parents[1] / "docs"
NOTE = "<!-- Written by `python -m scripts.reference`. Edit the code, not this. -->"
COMMON = ("as_json", "yes")
END = "<!-- End of what is written from the code. -->"


def _prose(text: str | None) -> str:
    parts = re.split(r"(`[^`]*`)", " ".join((text or "").split()))
    return "".join(p if p[:1] == "`" else re.sub(r"([<*])", r"\\\1", p) for p in parts)


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    cells = [header, *([cell.replace("|", r"\|") for cell in row] for row in rows)]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _command(command: click.Command, parent: click.Context) -> Iterator[str]:
    context = click.Context(command, parent, command.name)
    if isinstance(command, Commands):
        for section in command.sections(context).values():
            for member in section:
                yield from _command(member, context)
        return
    usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    yield f"**`{' '.join([context.command_path, *usage])}`**: {_prose(command.help)}"
    own = [p for p in command.params if isinstance(p, click.Option) and p.name not in COMMON]
    records = [*filter(None, (param.get_help_record(context) for param in own))]
    explained = getattr(command, "arguments", {}).items()
    records[:0] = [(name.upper(), text) for name, text in explained if text and name != "id"]
    if options := [f"- `{flag}` {_prose(text)}".rstrip() for flag, text in records]:
        yield "\n".join(options)


def commands() -> str:
    assert isinstance(iwf, Commands)
    context = click.Context(iwf, info_name="iwf")
    sections = iwf.sections(context)
    parts = [
        "# Commands",
        NOTE,
        "Every command also takes `--json`, `--yes` and `--help`. [Interfaces](interfaces.md) has"
        " what they share.",
        _table(
            ("Topic", "Commands"),
            [
                (title, ", ".join(f"[{c.name}](#iwf-{c.name})" for c in members))
                for title, members in sections.items()
            ],
        ),
    ]
    for command in (command for members in sections.values() for command in members):
        parts.append(f"## iwf {command.name}")
        parts += [_prose(first_sentence(command))] * isinstance(command, Commands)
        parts += _command(command, context)
    return "\n\n".join(parts) + "\n"


def _operation(declaration: Declaration) -> tuple[str, ...]:
    fields = (f"**{f.name}**" if f.required else f.name for f in fields_of(declaration))
    name = f"`{declaration.name}`" + " †" * declaration.for_agents
    route = f"`{declaration.method} {declaration.path}`"
    return name, route, ", ".join(fields), _prose(declaration.summary)


def operations() -> str:
    parts = [
        "# Operations",
        NOTE,
        "An operation `group.verb` is `client.group.verb()` in [Python](interfaces.md#python), and"
        " has a route below\n`/api`. Required fields are bold. † marks what an agent's credential"
        " may call. `/api/openapi.json`\nhas the types of all fields and results.",
    ]
    for group in sorted({name.partition(".")[0] for name in declarations()}):
        members = [d for name, d in sorted(declarations().items()) if name.startswith(f"{group}.")]
        header = ("Operation", "Route", "Fields", "Does")
        parts += [f"## {group}", _table(header, [*map(_operation, members)])]
    return "\n\n".join(parts) + "\n"


def settings() -> str:
    """The page as it is, with its table of variables written anew."""
    parts = [NOTE]
    for title, variables in VARIABLES.items():
        rows = [
            (
                f"[`IWF_{v.name}`]({v.page}.md)" if v.page else f"`IWF_{v.name}`",
                v.default,
                v.meaning,
            )
            for v in variables
        ]
        parts += [f"## {title}", _table(("Variable", "Default", "Meaning"), rows)]
    before, _, rest = (DOCS / "settings.md").read_text().partition(NOTE)
    return before + "\n\n".join([*parts, END]) + rest.partition(END)[2]


PAGES = {"commands.md": commands, "operations.md": operations, "settings.md": settings}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (DOCS / name).write_text(write())
