"""Keeping two worktrees alike while either may be edited. Both sides run this."""

import asyncio
import shutil
import tempfile

from ..git import command as git
from ..git.placed import listed
from ..git.repository import Repository
from ..git.rewrite import set_heads
from ..git.three_way import commit_tree, merge_trees
from ..git.worktree import FROM_INPUT, IWF_AUTHOR, Worktree
from .protocol import Files

# Fixed, so that both sides make the same commit. Late, as git walks history by date.
_STAMPED = IWF_AUTHOR | dict.fromkeys(
    ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@4000000000 +0000"
)


async def look(worktree: Worktree) -> Files:
    heads, tree = await asyncio.gather(worktree.heads(), worktree.tree())
    return Files(tuple(heads), tree)


async def at_head(worktree: Worktree) -> Files:
    """For one that has just been checked out."""
    head, tree = (await git.run(worktree.path, "rev-parse", "HEAD", "HEAD^{tree}")).text.split()
    return Files((head,), tree)


async def carrier(repository: Repository, files: Files, *also: str) -> str:
    """A commit from which all of `files` and `also` can be reached."""
    parents = [word for head in dict.fromkeys((*files.heads, *also)) for word in ("-p", head)]
    plain = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--no-gpg-sign")
    args = (*plain, *parents, "-m", "iwf sync", files.tree)
    return (await git.run(repository.path, *args, env=_STAMPED)).text


async def combine(repository: Repository, base: Files, agents: Files, users: Files) -> Files:
    """Both sides' changes since `base`. Where they clash, markers keep both."""
    heads = users.heads if agents.heads == base.heads else agents.heads
    if agents.tree in (base.tree, users.tree):
        return Files(heads, users.tree)
    if users.tree == base.tree:
        return Files(heads, agents.tree)
    root = await commit_tree(repository, base.tree)
    one, other = [await commit_tree(repository, side.tree, root) for side in (agents, users)]
    (merged,) = await merge_trees(repository, [(one, other)])
    return Files(heads, merged.tree)


async def apply(worktree: Worktree, branch: str, old: Files, new: Files, staged: bool) -> None:
    """Write what differs, and refuse if one of those files was edited since `old` was seen.

    Unless `staged`, the index is left to whoever works there, for as long as HEAD stays.
    """
    moves = old.heads != new.heads
    if staged or moves:
        await _write(worktree, old, new, {})
    elif old.tree != new.tree:
        with tempfile.TemporaryDirectory(prefix="iwf-") as scratch:
            index = shutil.copy2(worktree.git_folder / "index", scratch)
            await _write(worktree, old, new, {"GIT_INDEX_FILE": str(index)})
        # One that this machine ignores would otherwise count as deleted.
        ask = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A")
        if added := (await git.run(worktree.path, *ask, old.tree, new.tree)).paths:
            await git.attempt(worktree.path, "add", "-fN", *FROM_INPUT, stdin=listed(added))
    if moves:
        await set_heads(worktree, branch, new.heads)


async def _write(worktree: Worktree, old: Files, new: Files, env: dict[str, str]) -> None:
    await worktree.stage(env)
    args = ("read-tree", "-m", "-u", "--no-recurse-submodules", old.tree, new.tree)
    await git.run(worktree.path, *args, env=env | await worktree.placed.ignoring())
