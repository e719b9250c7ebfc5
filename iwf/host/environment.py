"""The environment that iwf hands to agents and hooks: the user's, without iwf's own."""

import os
import sys
from pathlib import Path

# Set when iwf is started from a git hook. They would point every git call at that repository.
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def user_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("IWF_")}
    if sys.prefix != sys.base_prefix:
        own = str(Path(sys.prefix, "bin"))
        folders = env.get("PATH", os.defpath).split(os.pathsep)
        env["PATH"] = os.pathsep.join(folder for folder in folders if folder != own)
        if env.get("VIRTUAL_ENV") == sys.prefix:
            del env["VIRTUAL_ENV"]
    return env
