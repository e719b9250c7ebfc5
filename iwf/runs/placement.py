"""Which repository a run works in, and what a path in its file means for a step."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..api.workflow import StartRun
from ..api.workspace import AddWorkspace
from ..engine.engine import Engine
from ..errors import invalid
from ..git import command as git
from ..git.repository import Repository, current_branch
from ..workflows.templates import names_in, render
from ..workspaces.service import Workspaces
from .records import Order, Placement

_IN_PLACE = "or let agents edit your checkout with --in-place."
_SCRATCH_CONFIG = {
    "user.name": "iwf",
    "user.email": "iwf@localhost",
    "commit.gpgSign": "false",
    "core.hooksPath": os.devnull,
}


async def place_run(engine: Engine, request: StartRun, order: Order, run_id: str) -> Placement:
    workspaces = engine.service(Workspaces)
    folders = [path for text in _work_dirs(order) if (path := _folder(text, request.folder))]
    given = [_folder(value) for value in order.inputs.values()]
    # An input may name a repository, but also a mere folder of data that lies in one.
    named = [*folders, *(path for path in given if path and (path / ".git").exists())]
    spellings = {
        spelling: top
        for path in [*named, *filter(None, given)]
        if (top := _checkout_of(path))
        for spelling in _spellings(path, top)
    }
    tops = [top for path in named if (top := _checkout_of(path))]
    if request.workspace:
        own = (given_folder := _folder(request.workspace)) and _checkout_of(given_folder)
        tops.insert(0, own or Path((await workspaces.find(request.workspace, register=True)).path))
    elif not tops:
        here = _checkout_of(Path(request.folder)) if request.folder else None
        tops = [top for top in (here, *spellings.values()) if top][:1]
    if request.in_place or not tops:
        place = await _scratch(engine, run_id)
        place.caller, place.in_place = request.folder, request.in_place
        place.folder = (str(tops[0]) if tops else request.folder) if request.in_place else None
        return place
    base = request.base or await _base_of(tops[0])
    mains = {top: (await Repository.containing(top)).path for top in dict.fromkeys(tops)}
    if len(others := list(dict.fromkeys(mains.values()))) > 1:
        cause = f"A run works in one repository, and this names both {others[0]} and {others[1]}."
        raise invalid(cause, f"Name only one, {_IN_PLACE}")
    workspace = await workspaces.add(AddWorkspace(str(tops[0])))
    checkouts = [workspace.path, *map(str, mains), *(s for s in spellings if spellings[s] in mains)]
    commit = await Repository(workspace.path).tip(base)
    return Placement(workspace.name, base, commit, list(dict.fromkeys(checkouts)), request.folder)


async def _base_of(checkout: Path) -> str:
    """Its branch. CI checks out a bare commit, which then gets a branch of its own."""
    head = await git.attempt(checkout, "rev-parse", "HEAD", "--abbrev-ref", "HEAD")
    commit, _, name = head.text.partition("\n")
    if not head.ok or name != "HEAD":
        return await current_branch(checkout)
    if not await Repository(checkout).find_branch(branch := f"iwf-at-{commit[:10]}"):
        await git.run(checkout, "branch", branch, commit)
    return branch


def _work_dirs(order: Order) -> list[str]:
    """Those that the inputs alone decide."""
    workflow = order.workflow
    used = {step.agent.casefold() for step in workflow.steps if not step.work_dir}
    templates = [step.work_dir for step in workflow.steps if step.type == "agent"]
    templates += [agent.work_dir for agent in workflow.agents if agent.name.casefold() in used]
    values = {f"inputs.{key}": value for key, value in order.inputs.items()}
    known = [text for text in dict.fromkeys(templates) if set(names_in(text)) <= values.keys()]
    return [render(text, values.__getitem__).strip() for text in known]


def _folder(text: str, caller: str | None = None) -> Path | None:
    """The folder that text names, unless it is none, or lies below wherever the run works."""
    text = os.path.expanduser(text.strip()) if "\0" not in text[:4096] else ""  # noqa: PTH111
    if not text.startswith("/"):
        beside = os.path.normpath(f"{caller}/{text}") if caller and text else ""
        is_other = text.startswith("..") or os.path.exists(f"{beside}/.git")  # noqa: PTH110
        text = beside if beside and is_other and beside != caller else ""
    return Path(text) if os.path.isdir(text) else None  # noqa: PTH112 - false for any odd text


def _checkout_of(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


def _spellings(path: Path, top: Path) -> list[str]:
    """How `path` writes `top`, which may be through a link or from the home folder."""
    found = [parent for parent in (path, *path.parents) if parent.resolve() == top][:1]
    from_home = [f"~/{p.relative_to(Path.home())}" for p in found if Path.home() in p.parents]
    return [str(top), *map(str, found), *from_home]


async def _scratch(engine: Engine, run_id: str) -> Placement:
    """An empty branch of iwf's own repository, through which files still flow from step to step."""
    path = engine.settings.home / "scratch"
    path.mkdir(exist_ok=True)
    repository = Repository(path.resolve())
    async with repository.worktree_lock:
        if not ((path / ".git").exists() and await repository.find_branch("empty")):
            await git.run(path, "init", "-q", "--initial-branch=empty")
            for name, value in _SCRATCH_CONFIG.items():
                await git.run(path, "config", name, value)
            await git.run(path, "commit", "-q", "--allow-empty", "-m", "Start with no files")
    workspace = await engine.service(Workspaces).add(AddWorkspace(str(path)))
    await git.run(path, "branch", base := f"run-{run_id}", "empty")
    return Placement(workspace.name, base, await repository.tip(base))


def work_dir(place: Placement, text: str, worktrees: Iterable[str]) -> str | None:
    """A rendered workDir as a task has it: relative to its worktree, or outside any repository."""
    if not (text := text.strip()):
        return place.folder
    folder = _folder(text, place.caller)
    if folder is None and not text.startswith(("/", "~")):
        if Path(os.path.normpath(text)).parts[:1] == ("..",) or "\0" in text:
            raise invalid(f"The workDir {text[:200]!r} is not a folder.", "Give a full path.")
        return str(Path(place.folder or "", text))
    path = Path(os.path.realpath(folder or os.path.expanduser(text.replace("\0", ""))))  # noqa: PTH111
    for root in sorted([*worktrees, *place.checkouts], key=len, reverse=True):
        if path.is_relative_to(root):
            return str(path.relative_to(root))
    if folder is None:
        raise invalid(f"The workDir {text[:200]!r} is not a folder.", "Create it, or name another.")
    if (top := _checkout_of(folder)) and not place.in_place:
        cause = f"The workDir {folder} is in {top}, which is not this run's repository."
        raise invalid(cause, f"Run it with --workspace {top}, {_IN_PLACE}")
    return str(folder)


def relocated(text: str, paths: Iterable[str], worktree: str) -> str:
    """The text with each of `paths`, where it is a whole path or starts one, as `worktree`."""
    choices = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.~-])(?:{choices})(?![\w-]|\.\w)", lambda _: worktree, text)
