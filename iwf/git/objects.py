"""Asking git which objects it has."""

from collections.abc import Iterable

from . import command as git
from .repository import Repository


async def present(repository: Repository, names: Iterable[str]) -> list[str]:
    """Those of the objects that are here. A name may end in `^{commit}` or `^{tree}`."""
    asked = list(names)
    lines = "".join(f"{name}\n" for name in asked).encode()
    reply = await git.run(repository.path, "cat-file", "--batch-check=%(objectname)", stdin=lines)
    found = zip(asked, reply.text.splitlines(), strict=True)
    # A tag would answer with the id of what it points at.
    return [name for name, answer in found if answer == name.partition("^")[0]]
