"""Telling what a set-up or a check did to a worktree from the work that is in it."""

import asyncio
import json
from pathlib import Path

from ..api.task import Task
from ..git import command as git
from ..git.placed import listed
from ..git.repository import Repository
from ..git.worktree import FROM_INPUT, Worktree
from ..writing import write_whole


def _notes(worktree: Worktree) -> Path:
    # On disk, so that what a command leaves is known for what it is after a crash too.
    return worktree.git_folder / "iwf-before"


def _expected(worktree: Worktree) -> Path:
    """Lists the ignored paths that a set-up or a check made, as it would in any worktree."""
    return worktree.git_folder / "iwf-expected"


def _read_expected(worktree: Worktree) -> list[str]:
    return json.loads(file.read_bytes()) if (file := _expected(worktree)).exists() else []


async def _status(worktree: Worktree) -> dict[str, str]:
    """By path, `?` for untracked, `!` for ignored, or something else for changed."""
    every = ("-uall", "--ignored=matching", "--ignore-submodules=all")
    args = ("status", "--porcelain", "-z", "--no-renames", *every)
    reply = await git.run(worktree.path, *args, env=await worktree.placed.ignoring())
    return {entry[3:].rstrip("/"): entry[0] for entry in reply.paths}


async def begin(worktree: Worktree, for_good: bool) -> None:
    await end(worktree)
    write_whole(_notes(worktree), json.dumps([for_good, await _status(worktree)]).encode())


def begun(worktree: Worktree) -> bool:
    return _notes(worktree).exists()


def is_for_good(worktree: Worktree) -> bool | None:
    """What `begin` was given. None if it has not begun."""
    return bool(json.loads(_notes(worktree).read_text())[0]) if begun(worktree) else None


async def end(worktree: Worktree) -> tuple[list[str], list[str]]:
    """The files that were made since `begin`, now kept out of the work, and the changed ones."""
    if not begun(worktree):
        return [], []
    for_good, before = json.loads(_notes(worktree).read_text())
    # What an earlier run left counts as ignored until this run writes it again.
    new = {
        name: code
        for name, code in (await _status(worktree)).items()
        if name not in before or before[name] + code == "!?"
    }
    if made := [name for name, code in new.items() if code == "?"]:
        await worktree.placed.add(made, for_good)
    if ignored := [name for name, code in new.items() if code == "!"]:
        write_whole(_expected(worktree), json.dumps(_read_expected(worktree) + ignored).encode())
    _notes(worktree).unlink()
    return made, [name for name, code in new.items() if code not in "?!"]


async def unseen(worktree: Worktree) -> list[str]:
    """What a check would find here but not in a clean checkout: the agent's uncommittable files."""
    status, index = await asyncio.gather(
        _status(worktree), git.run(worktree.path, "ls-files", "-z", "-v")
    )
    known = {*_read_expected(worktree), *worktree.placed.names}
    # Git does not look at a file that is marked assume-unchanged or skip-worktree.
    marked = [entry[2:] for entry in index.paths if entry[0] != "H"]
    present = await asyncio.to_thread(lambda: [n for n in marked if (worktree.path / n).exists()])
    return sorted([name for name in status if name not in known] + present)


async def put_back(worktree: Worktree, changed: list[str], source: str = "HEAD") -> None:
    if changed:
        args = ("restore", f"--source={source}", "--staged", "--worktree", *FROM_INPUT)
        await git.run(worktree.path, *args, stdin=listed(changed))


async def note_placed_files_in_history(worktree: Worktree, task: Task, fork: str) -> None:
    """An agent may commit what a set-up placed. That must not reach the base's history either."""
    if placed := worktree.placed.for_good:
        args = ("log", "-z", "--format=", "--name-only", "--no-renames", f"{fork}..HEAD", "--")
        touched = set((await git.run(worktree.path, *args)).paths)
        touched |= {str(folder) for name in touched for folder in Path(name).parents}
        if not touched.isdisjoint(placed):
            (head,) = await worktree.heads()
            await worktree.repository.keep(f"{task.id}/with-placed-files", head)


async def holds_placed_files(repository: Repository, task: Task) -> bool:
    return await repository.contains(task.head or "", f"refs/iwf/{task.id}/with-placed-files")
