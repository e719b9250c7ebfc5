"""The tree of commands: those written by hand, and one for each declared operation."""

import sys
from importlib import import_module
from pathlib import Path

import click

from .. import __version__
from ..api import declarations
from ..errors import Refusal, storage_failed
from .display import plain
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
            return command
        if name in declarations():
            return command_for(declarations()[name])
        group = Commands(cmd_name, no_args_is_help=True)
        group.prefix = f"{name}."
        group.help = ", ".join(group.list_commands(ctx))
        return group


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="iwf")
def iwf() -> None:
    """Launch, steer and review many coding agents. Without a command, iwf serves its page."""


def run() -> None:
    args = sys.argv[1:]
    if not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version")):
        args.insert(0, "serve")
    try:
        iwf(args, prog_name="iwf")
    except (Refusal, OSError) as error:
        refusal = error if isinstance(error, Refusal) else storage_failed(error)
        sys.exit(f"iwf: {plain(str(refusal))}")
