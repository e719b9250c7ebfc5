"""Checking a saved agent's own settings, and keeping its secrets from those who read them."""

import re
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from ..agents.runtimes import MAX_ARGUMENT_BYTES
from ..agents.starting import masked_arguments, secret_names
from ..api.saved_agents import HIDDEN, AgentSetup
from ..errors import invalid
from ..instructions.library import checked_instructions
from ..vault.reference import is_reference, parse

Setup = TypeVar("Setup", bound=AgentSetup)


def checked_setup(setup: Setup) -> Setup:
    env, args = setup.env or {}, setup.args or []
    for name in (*env, *(setup.without or ())):
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name.startswith("IWF_"):
            raise invalid(
                f"{name.partition('=')[0][:40]!r} cannot be a variable's name.",
                "Use letters, digits and _, and do not begin with IWF_.",
            )
    for name, value in env.items():
        if is_reference(value) and not all(parse(value)):
            raise invalid(f"{name} names no Bitwarden item.", "Write it as bw:ITEM#FIELD.")
    texts = [*env.values(), *args, setup.folder or ""]
    if any("\0" in text for text in texts) or len("".join(texts).encode()) > MAX_ARGUMENT_BYTES:
        raise invalid(
            f"The arguments and variables hold a NUL or are over {MAX_ARGUMENT_BYTES:,} bytes.",
            "Put long values in a file.",
        )
    if any(HIDDEN in text for text in texts):
        raise invalid(f"{HIDDEN} stands for a secret that is not saved.", "Type the value again.")
    folder = PurePosixPath(setup.folder or ".")
    if folder.is_absolute() or ".." in folder.parts or str(folder).startswith("~"):
        raise invalid(
            f"The working folder {folder} is outside the worktree.",
            "Give it from the top of the repository, such as packages/web.",
        )
    role = setup.role and setup.role.strip() and checked_instructions(setup.role, "role")
    return replace(setup, role=role or None, folder=str(folder) if folder.parts else None)


def concealed(setup: Setup) -> Setup:
    env = setup.env or {}
    hidden = {name: HIDDEN for name in secret_names(setup) if not is_reference(env[name])}
    return replace(
        setup, env=setup.env and env | hidden, args=setup.args and masked_arguments(setup.args)
    )


def with_secrets_of(old: AgentSetup, new: Setup) -> Setup:
    """Undo `concealed` for what came back unchanged."""
    old_env, old_args = old.env or {}, old.args or []
    env = {n: old_env.get(n, v) if v == HIDDEN else v for n, v in (new.env or {}).items()}
    # By the word before it too, since one mask may stand for several secrets.
    shown = masked_arguments(old_args)
    pairs = dict(zip(zip(["", *shown], shown, strict=False), old_args, strict=True))
    words = {mask: word for mask, word in zip(shown, old_args, strict=True) if mask != HIDDEN}
    args = [
        pairs.get((before, word), words.get(word, word))
        for before, word in zip(["", *(new.args or ())], new.args or (), strict=False)
    ]
    return replace(new, env=env or None, args=args or None)
