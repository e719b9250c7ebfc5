"""Giving one worktree a profile, by the file in which Gentle AI looks for a project's."""

import os
from pathlib import Path

from ..errors import Refusal
from ..host.sandbox_git import git_folders
from .documents import Document, envelope, formatted, read, replace_file

# It ignores itself too, so neither file shows in the task's diff.
_IGNORE = b"# Written by iwf for this task's profile.\n/profile.json\n/.gitignore\n"


def pin(worktree: Path, profile: str | None) -> None:
    """With None, remove a pin that iwf wrote."""
    folder = worktree.resolve() / ".pi" / "gentle-ai"
    file, ignore = folder / "profile.json", folder / ".gitignore"
    # Through a link, a sandboxed agent could have iwf write where it cannot.
    linked = any(Path(os.path.realpath(path)) != path for path in (file, ignore))
    ours = not linked and read(ignore) == _IGNORE
    if profile is None:
        for path in (file, ignore) if ours else ():
            path.unlink(missing_ok=True)
        return
    shared = [
        common / "gentle-ai" / "profile-pin.json" for common in (git_folders(worktree) or ())[1:]
    ]
    for other in (*shared, file):
        if other.is_file() and not (ours and other == file):
            if (pinned := Document(other, "profile_pin").content.get("profile")) == profile:
                return
            raise Refusal(
                f"{other} pins the profile {pinned}, which Gentle AI would use instead.",
                f"Remove that pin to use {profile}, or clear the task's profile.",
            )
    if not ours and (linked or ignore.exists()):
        cause = (
            f"{folder} has a link or a .gitignore of its own, so iwf cannot pin a profile there."
        )
        raise Refusal(cause, "Remove that, or clear the task's profile.")
    replace_file(ignore, read(ignore), _IGNORE)
    replace_file(file, read(file), formatted(envelope("profile_pin", profile=profile)).encode())
