"""Disk space that is set aside beyond a file's end, so that a full disk loses no output."""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

AHEAD_BYTES = 1_000_000
_BLOCK_BYTES = 4096
_KEEP_SIZE = 1

if sys.platform == "linux":
    # Python's own posix_fallocate would also move the end, where the agent appends.
    _libc = ctypes.CDLL(None)
    _libc.fallocate.argtypes = (ctypes.c_int, ctypes.c_int, ctypes.c_int64, ctypes.c_int64)

    def _allocate(descriptor: int, offset: int, size: int) -> None:
        _libc.fallocate(descriptor, _KEEP_SIZE, offset, size)
else:

    def _allocate(descriptor: int, offset: int, size: int) -> None:
        pass


def set_aside(file: Path, size: int = AHEAD_BYTES) -> None:
    """If its file system can, and never the last of the disk, which is needed to start at all."""
    with suppress(OSError), file.open("r+b", buffering=0) as opened:
        if shutil.disk_usage(file).free > 4 * size:
            _allocate(opened.fileno(), opened.seek(0, os.SEEK_END), size)


def keep_ahead(file: Path, descriptor: int) -> bool:
    """Set more aside once half is used. Returns whether the file can still grow."""
    if _left(descriptor) > AHEAD_BYTES // 2:
        return True
    set_aside(file)
    with suppress(FileNotFoundError):
        return _left(descriptor) > _BLOCK_BYTES or shutil.disk_usage(file).free > _BLOCK_BYTES
    return True


def give_back(file: Path) -> None:
    """Only once nothing writes to it any more."""
    with suppress(OSError):
        os.truncate(file, file.stat().st_size)


def _left(descriptor: int) -> int:
    facts = os.fstat(descriptor)
    return facts.st_blocks * 512 - facts.st_size
