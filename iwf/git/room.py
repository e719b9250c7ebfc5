"""Whether a checkout can take a commit. Git itself finds out with half of the files written."""

import os
import shutil
from pathlib import Path

from . import command as git

_BLOCK = 4096
_FOR_GIT = 200_000
"""Bytes for its index, refs and logs, beside a second copy of the index."""


async def obstacle(checkout: Path, old: str, new: str) -> str | None:
    listing = await git.run(checkout, "diff-tree", "-r", "-z", "--no-renames", "--raw", old, new)
    fields = listing.stdout.split(b"\0")
    records, names = fields[:-1:2], fields[1::2]
    for folder in {(checkout / os.fsdecode(name)).parent for name in names}:
        nearest = next(path for path in (folder, *folder.parents) if os.path.isdir(path))  # noqa: PTH112
        if not os.access(nearest, os.W_OK):
            return f"The folder {nearest} is read-only."
    blobs = b"".join(record.split()[3] + b"\n" for record in records)
    sizes = await git.run(checkout, "cat-file", "--batch-check=%(objectsize)", stdin=blobs)
    needed = sum(int(size) + _BLOCK for size in sizes.text.split("\n") if size.isdecimal())
    index = checkout / ".git" / "index"
    needed += _FOR_GIT + (index.stat().st_size if index.is_file() else 0)
    if needed > (free := shutil.disk_usage(checkout).free):
        return f"The new files need {needed / 1e6:.1f} MB, and {free / 1e6:.1f} MB are free."
    return None
