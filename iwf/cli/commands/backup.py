"""Backing up, and restoring into a data folder that no server uses."""

from pathlib import Path

import click

from ...client import Client
from ...errors import Refusal, invalid
from ...settings import Settings
from ..display import progress, show
from ..operations import command


@command
@click.argument("path", required=False)
def backup(path: str | None, as_json: bool, yes: bool) -> None:
    """Save tasks, logs, settings and unmerged work to a new file. Agents go on."""
    with progress("Saving"):
        made = Client(Settings()).backup.create(path=path)
    said = (
        f"Saved to {made.path} ({made.bytes / 1e6:.1f} MB). "
        f"Tasks: {made.tasks}. Worktrees: {made.worktrees}."
    )
    show(made if as_json else said, as_json)
    if made.lacking:
        raise Refusal("\n".join(["The backup is not complete.", *made.lacking]))


@command
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--repository", multiple=True, metavar="NAME=PATH", help="Where a workspace is now.")
@click.option("--without", multiple=True, metavar="NAME", help="Leave this repository out.")
def restore(
    file: Path, repository: tuple[str, ...], without: tuple[str, ...], as_json: bool, yes: bool
) -> None:
    """Bring a backup back into a data folder that has no workspaces."""
    import asyncio

    from ...backup.restoring import restore as restore_into

    places = {name: path for name, _, path in (pair.partition("=") for pair in repository)}
    if bare := [name for name, path in places.items() if not path]:
        raise invalid(f"--repository got {bare[0]!r}.", "Write it as NAME=PATH.")
    paths = {name: Path(path).expanduser().resolve() for name, path in places.items()}
    with progress("Restoring"):
        done = asyncio.run(restore_into(Settings(), file, paths, set(without)))
    said = f"Restored into {done.home}. Tasks: {done.tasks}. Worktrees: {done.worktrees}."
    show(done if as_json else "\n".join([*done.notes, f"{said} Start it with: iwf"]), as_json)


COMMANDS = {"backup": backup, "restore": restore}
