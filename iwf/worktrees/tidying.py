"""Coping with what agents do to git, before their work is committed or their worktree goes."""

import time

from ..api.task import Task
from ..errors import Refusal
from ..git import command as git
from ..git import nested
from ..git.worktree import Worktree, name_files

RESCUED = "_rescued"
_HALF_DONE = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


async def tidy_for_commit(worktree: Worktree, task: Task) -> None:
    """Refuse if a commit would miss some of the work, and see that it goes on the task's branch."""
    for name, operation in _HALF_DONE.items():
        if (worktree.git_folder / name).exists():
            raise Refusal(
                f"A {operation} is half done in {worktree.path}, so some work may be missing.",
                "Have the agent complete or abort it, then finish again.",
            )
    if edited := await nested.edited_submodules(worktree.path):
        raise Refusal(
            f"The submodule {name_files(edited)} has uncommitted changes, which cannot be merged.",
            "Have the agent commit or undo them there, then finish again.",
        )
    await _keep_submodules(worktree, task)
    own = f"refs/heads/{task.branch}"
    if (await git.attempt(worktree.path, "symbolic-ref", "-q", "HEAD")).text != own:
        if left_behind := await worktree.repository.resolve(own):
            await worktree.repository.keep(f"{task.id}/left-behind", left_behind)
        await git.run(worktree.path, "update-ref", own, "HEAD")
        await git.run(worktree.path, "symbolic-ref", "HEAD", own)


async def shelter_nested(worktree: Worktree, task: Task, snapshot: str) -> str | None:
    """A snapshot cannot hold another repository's history. Returns a note of what was saved."""
    await _keep_submodules(worktree, task)
    shelter = worktree.path.parent / RESCUED / f"{task.id}-{time.time_ns() // 10**6}"
    source = worktree.repository.path
    if saved := await nested.rescue(worktree.path, worktree.git_folder, snapshot, source, shelter):
        return (
            f"The repository {name_files(saved)}, from inside its worktree, is kept in {shelter}."
        )
    return None


async def _keep_submodules(worktree: Worktree, task: Task) -> None:
    ref = f"refs/iwf/{task.id}/latest"
    await nested.keep_submodule_commits(worktree.path, worktree.repository.path, ref)
