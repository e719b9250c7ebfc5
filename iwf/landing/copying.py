"""Copying files that git does not track, such as local settings, into a worktree."""

from pathlib import PurePosixPath

from ..errors import invalid


def checked_globs(globs: list[str]) -> list[str]:
    kept = [glob.strip() for glob in globs if glob.strip()]
    for glob in kept:
        path = PurePosixPath(glob)
        if path.is_absolute() or {"..", ".git", "~"} & set(path.parts) or "\0" in glob:
            raise invalid(
                f"{glob!r} is not among the repository's files.",
                "Give a glob from its top folder, such as .env or config/*.local.json.",
            )
    return kept
