"""How long to wait for a commit. A signer may be showing a prompt that nobody can see."""

import os
from pathlib import Path

from . import command as git

_SIGNER_SECONDS = 45
_COMMIT_HOOKS = ("pre-commit", "pre-merge-commit", "commit-msg")


async def commit_seconds(folder: Path) -> float:
    """Hooks may rightly take minutes. Without them, only the signer can be holding things up."""
    if (await git.attempt(folder, "config", "--type=bool", "commit.gpgSign")).text == "true":
        hooks = folder / (await git.run(folder, "rev-parse", "--git-path", "hooks")).text
        if not any(os.access(hooks / name, os.X_OK) for name in _COMMIT_HOOKS):
            return _SIGNER_SECONDS
    return git.TIMEOUT_SECONDS
