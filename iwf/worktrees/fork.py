"""What a task's work is compared with, so that its diff shows only its own changes."""

from ..api.task import Task
from ..git import command as git
from ..git.repository import Repository
from ..git.worktree import IWF_AUTHOR

# With fixed dates, the same commits always join in the same one.
_TIMELESS = IWF_AUTHOR | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@1 +0000")


async def fork_of(repository: Repository, task: Task, *heads: str) -> str:
    """A commit with all that `heads` have from the task's base and from its `start_from`."""
    theirs = (f"refs/heads/{task.base}", *task.start_from)
    shared = []
    for head in heads:
        reply = await git.attempt(repository.path, "merge-base", "--all", head, *theirs)
        shared += reply.text.split()
    fork, *others = await repository.independent(*shared) or [task.start_commit or heads[0]]
    for other in others:
        # Where they clash the markers stay in, and so the diff shows how that was resolved.
        merge = ("merge-tree", "--write-tree", "--allow-unrelated-histories", fork, other)
        tree = (await git.attempt(repository.path, *merge)).text.partition("\n")[0]
        join = ("commit-tree", "--no-gpg-sign", "-p", fork, "-p", other, "-m", "iwf start", tree)
        fork = (await git.run(repository.path, *join, env=_TIMELESS)).text
    if others:
        await repository.keep(f"{task.id}/fork", fork)
    return fork
