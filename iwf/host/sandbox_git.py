"""The view of a repository from a sandbox: one branch can move, and nothing else can change."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from ..errors import Refusal

OWN_BRANCH_SUFFIX = "/work"
"""Git moves a branch by renaming a file beside it, so a sandboxed one needs a folder to itself."""
# Git deletes empty folders of refs, and ignores a file with such a name.
_KEEPER = "iwf.lock"
_LINKS_THAT_A_LOCK_FOLLOWS = 5

Mounts = dict[Path, list[str]]
"""Bubblewrap's arguments for each path inside."""


def bound(paths: list[Path], writable: bool = False) -> Mounts:
    how = "--bind-try" if writable else "--ro-bind-try"
    return {path: [how, str(path), str(path)] for path in paths}


def git_folders(worktree: Path) -> tuple[Path, Path] | None:
    """The worktree's own and the repository's, by files that the sandbox cannot change."""
    try:
        pointer = (worktree / ".git").read_text().removeprefix("gitdir: ").rstrip("\n")
        own = (worktree / pointer).resolve()
        return own, (own / (own / "commondir").read_text().rstrip("\n")).resolve()
    except OSError:
        return None


def git_mounts(worktree: Path, own: Path, common: Path, branch: str | None) -> Mounts:
    if (common / "reftable").is_dir():
        raise Refusal(
            "This repository keeps all its branches in one reftable, so a sandbox cannot "
            "write to one of them alone.",
            "Convert it with: git refs migrate --ref-format=files",
        )
    for folder in (branch_folders := _branch_folders(common, branch)):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _KEEPER).touch()
    (own / "config.worktree").touch()
    objects = common / "objects"
    # These come and go, and bubblewrap fails on one that goes while it is being mounted.
    entries = [
        path
        for path in common.iterdir()
        if path.suffix not in (".lock", ".new") and path.name != "iwf-kept"
    ]
    pointers = [own / name for name in ("commondir", "gitdir", "config.worktree")]
    return (
        {common: ["--tmpfs", str(common)]}
        | bound(entries)
        | _lockable_packed_refs(common)
        | bound([own, objects, common / "lfs", common / "rr-cache", *branch_folders], True)
        | bound([worktree / ".git", *pointers, objects / "info", objects / "pack"])
    )


def _lockable_packed_refs(common: Path) -> Mounts:
    """`packed-refs` stays current and read-only, yet can be locked, as every rebase does.

    A mount of the file would go stale when git replaces it, and through a plain link the lock
    would land in the read-only folder. But git follows only so many links to place a lock.
    """
    private = common / "iwf-sandbox"
    links = [private / str(number) for number in range(_LINKS_THAT_A_LOCK_FOLLOWS)]
    chain = [common / "packed-refs", *links, private / "real" / "packed-refs"]
    # With its staging file's name taken, git cannot pack the branch into a copy that is then lost.
    staging = links[-1].with_suffix(".new")
    return {
        private / "real": ["--ro-bind", str(common), str(private / "real")],
        staging: ["--dir", str(staging)],
        **{link: ["--symlink", str(target), str(link)] for link, target in pairwise(chain)},
    }


def release_branch(repository: Path, branch: str) -> None:
    """Remove what kept the folders of a deleted branch in place."""
    for common in (repository / ".git", repository):
        for folder in _branch_folders(common, branch):
            with suppress(OSError):
                (folder / _KEEPER).unlink()
                folder.rmdir()


def _branch_folders(common: Path, branch: str | None) -> list[Path]:
    if not (branch and branch.endswith(OWN_BRANCH_SUFFIX)):
        return []
    folder = branch.removesuffix(OWN_BRANCH_SUFFIX)
    return [common / "refs" / "heads" / folder, common / "logs" / "refs" / "heads" / folder]
