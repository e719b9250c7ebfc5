"""Printing a task's transcript."""

import sys

import click
import msgspec

from ...api import events
from ...client import Client
from ...settings import Settings
from ..display import plain, show
from ..operations import command
from ..words import event_text


@command
@click.argument("task_id", metavar="ID")
@click.option("--follow", "-f", is_flag=True, help="Go on until the task rests.")
def log(task_id: str, follow: bool, as_json: bool, yes: bool) -> None:
    """Print a task's transcript. With --json: an array, or with --follow one event a line."""
    stream = Client(Settings()).events(task_id, follow)
    if as_json and not follow:
        return show(list(stream), as_json)
    colour, line_open = sys.stdout.isatty(), False
    for event in stream:
        if as_json:
            text = msgspec.json.encode(event).decode() + "\n"
        elif text := plain(event_text(event)):
            starts_anew = line_open and not getattr(event, "continues", False)
            line_open = not text.endswith("\n")
            text = "\n" * starts_anew + (_styled(event, text) if colour else text)
        sys.stdout.write(text)
        if follow:
            sys.stdout.flush()
    sys.stdout.write("\n" * line_open)
    return None


def _styled(event: events.Event, text: str) -> str:
    loud = isinstance(event, events.Message | events.Asked | events.Answered)
    return click.style(text, bold=loud, dim=isinstance(event, events.Thinking | events.ToolResult))


COMMANDS = {"task.log": log}
