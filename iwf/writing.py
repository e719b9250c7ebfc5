"""Replacing a file at once."""

import os
from pathlib import Path


def write_whole(
    file: Path, content: bytes, private: bool = False, outside: Path | None = None
) -> None:
    """Nobody reads half of it, and a link that was put in its place is not followed.

    A `private` one is never readable by other users on the way. The draft is made `outside`
    a worktree, where a crash would leave it to pass for work.
    """
    draft = (outside or file).with_name(f".iwf-{os.urandom(8).hex()}")
    try:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(file)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
