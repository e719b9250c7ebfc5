"""Telling what a set-up or a check did to a worktree from the work that is in it."""

import json
from pathlib import Path

from ..api.task import Task
from ..git import command as git
from ..git.placed import listed, paths_in, write_whole
from ..git.repository import Repository
from ..git.worktree import FROM_INPUT, Worktree


def _notes(worktree: Worktree) -> Path:
    # On disk, so that what a command leaves is known for what it is after a crash too.
    return worktree.git_folder / "iwf-before"


async def _status(worktree: Worktree) -> list[str]:
    args = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all")
    return paths_in(await git.run(worktree.path, *args, env=await worktree.placed.ignoring()))


async def begin(worktree: Worktree, for_good: bool) -> None:
    await end(worktree)
    names = [entry[3:] for entry in await _status(worktree)]
    write_whole(_notes(worktree), json.dumps([for_good, names]).encode())


def begun(worktree: Worktree) -> bool:
    return _notes(worktree).exists()


async def end(worktree: Worktree) -> tuple[list[str], list[str]]:
    """The files that were made since `begin`, now kept out of the work, and the changed ones."""
    if not begun(worktree):
        return [], []
    for_good, names = json.loads(_notes(worktree).read_text())
    before = set(names)
    entries = [entry for entry in await _status(worktree) if entry[3:] not in before]
    made = [entry[3:].rstrip("/") for entry in entries if entry[0] == "?"]
    if made:
        await worktree.placed.add(made, for_good)
    _notes(worktree).unlink()
    return made, [entry[3:] for entry in entries if entry[0] != "?"]


async def put_back(worktree: Worktree, changed: list[str]) -> None:
    if changed:
        args = ("restore", "--source=HEAD", "--staged", "--worktree", *FROM_INPUT)
        await git.run(worktree.path, *args, stdin=listed(changed))


async def note_placed_files_in_history(worktree: Worktree, task: Task, fork: str) -> None:
    """An agent may commit what a set-up placed. That must not reach the base's history either."""
    if placed := worktree.placed.for_good:
        args = ("log", "-z", "--format=", "--name-only", "--no-renames", f"{fork}..HEAD", "--")
        touched = set(paths_in(await git.run(worktree.path, *args)))
        touched |= {str(folder) for name in touched for folder in Path(name).parents}
        if not touched.isdisjoint(placed):
            (head,) = await worktree.heads()
            await worktree.repository.keep(f"{task.id}/with-placed-files", head)


async def holds_placed_files(repository: Repository, task: Task) -> bool:
    return await repository.contains(task.head or "", f"refs/iwf/{task.id}/with-placed-files")
