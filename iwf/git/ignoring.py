"""Asking git what it ignores."""

import os
from collections.abc import Collection
from pathlib import Path

from . import command as git


async def ignored_among(root: Path, paths: Collection[str], *options: str) -> set[str]:
    if not paths:
        return set()
    # With ./ in front, a name that starts with a colon is only a name.
    names = os.fsencode("".join(f"./{path}\0" for path in paths))
    reply = await git.attempt(root, "check-ignore", "-z", "--stdin", *options, stdin=names)
    return {name.removeprefix("./") for name in reply.paths}
