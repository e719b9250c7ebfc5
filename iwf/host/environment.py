"""The environment that iwf hands to agents and hooks: the user's, without iwf's own."""

import os
import sys
from collections.abc import Collection
from pathlib import Path

# Set when iwf is started from a git hook. They would point every git call at that repository.
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Each opens the whole vault, of which an agent is to get only its own values.
_VAULT_KEYS = ("BW_SESSION", "BW_PASSWORD", "BW_CLIENTID", "BW_CLIENTSECRET")


def user_environment(without: Collection[str] = ()) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("IWF_")}
    if sys.prefix != sys.base_prefix:
        own = str(Path(sys.prefix, "bin"))
        folders = env.get("PATH", os.defpath).split(os.pathsep)
        env["PATH"] = os.pathsep.join(folder for folder in folders if folder != own)
        if env.get("VIRTUAL_ENV") == sys.prefix:
            del env["VIRTUAL_ENV"]
    for name in (*_VAULT_KEYS, *without):
        env.pop(name, None)
    return env
