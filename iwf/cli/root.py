"""The tree of commands: those written by hand, and one for each declared operation."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from .. import __version__
from ..api import declarations
from ..errors import Refusal, storage_failed
from .display import plain
from .help import INTRODUCTION, SUMMARIES, first_sentence, sections_of
from .operations import command_for


def _written() -> dict[str, click.Command]:
    """By full name, such as `status` or `task.log`, from each module of `commands`."""
    found: dict[str, click.Command] = {}
    for path in sorted(Path(__file__).with_name("commands").glob("[a-z]*.py")):
        found |= import_module(f"{__package__}.commands.{path.stem}").COMMANDS
    return found


class Commands(click.Group):
    """Builds only the command that is asked for."""

    prefix = ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        declared = (name for name, declaration in declarations().items() if declaration.command)
        below = (name for name in (*_written(), *declared) if name.startswith(self.prefix))
        return sorted({name.removeprefix(self.prefix).partition(".")[0] for name in below})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self.prefix + cmd_name
        if cmd_name not in self.list_commands(ctx):
            return None
        if command := _written().get(name):
            command.name = cmd_name
            return command
        if name in declarations():
            return command_for(declarations()[name])
        group = Commands(cmd_name, no_args_is_help=True)
        group.prefix = f"{name}."
        group.help = SUMMARIES.get(name) or ", ".join(group.list_commands(ctx))
        return group

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A group that can only be read, such as `inbox`, needs no verb."""
        if not args and (verbs := self.list_commands(ctx)) in (["list"], ["show"]):
            args = verbs
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        word, names = args[0], self.list_commands(ctx)
        if word not in names and not word.startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            of_tasks = not self.prefix and f"task.{word}" in {*declarations(), *_written()}
            near = [f"task {word}"] if of_tasks else get_close_matches(word, names, 1)
            guess = f" Did you mean: {ctx.command_path} {near[0]}" if near else ""
            ctx.fail(f"There is no command {word!r}.{guess}")
        return super().resolve_command(ctx, args)

    def sections(self, ctx: click.Context) -> dict[str, list[click.Command]]:
        names = self.list_commands(ctx)
        known = {t: [n for n in ns if n in names] for t, ns in sections_of(self.prefix).items()}
        placed = {name for section in known.values() for name in section}
        known["More commands" if known else "Commands"] = [n for n in names if n not in placed]
        return {
            title: [command for name in section if (command := self.get_command(ctx, name))]
            for title, section in known.items()
            if section
        }

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, commands in self.sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:{width}}", first_sentence(c)) for c in commands])


@click.group(
    cls=Commands,
    help=INTRODUCTION,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="iwf")
def iwf() -> None:
    """Without a command, `run` makes it `serve`."""


def run() -> None:
    args = sys.argv[1:]
    if not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version")):
        args.insert(0, "serve")
    try:
        iwf(args, prog_name="iwf")
    except (Refusal, OSError) as error:
        refusal = error if isinstance(error, Refusal) else storage_failed(error)
        sys.exit(f"iwf: {plain(str(refusal))}")
