"""Finding an agent CLI, also for a server that was started with a bare PATH."""

import os
import re
import shutil
from pathlib import Path

from ...errors import Refusal
from ...host.environment import user_environment
from ...settings import Settings
from ..codec import Runtime

_IN_HOME = (
    *(".local/bin", "bin", ".claude/local", ".opencode/bin", ".npm-global/bin", ".bun/bin"),
    *(".volta/bin", ".local/share/pnpm", "Library/pnpm", ".asdf/shims", ".local/share/mise/shims"),
    *(".nvm/versions/node/*/bin", ".local/share/fnm/node-versions/*/installation/bin"),
)
_SHARED = ("/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin")


def setting_for(runtime: Runtime) -> str:
    """The setting that names its program."""
    return f"{runtime.name.upper().replace('-', '_')}_BIN"


def find_program(runtime: Runtime, settings: Settings) -> str:
    setting = setting_for(runtime)
    path = user_environment().get("PATH", os.defpath)
    if chosen := settings.get(setting):
        if found := shutil.which(os.path.expanduser(chosen), path=path):  # noqa: PTH111
            return str(Path(found).absolute())
        raise Refusal(
            f"IWF_{setting} names {chosen}, which is not a program.",
            "Correct or unset it, and restart iwf.",
        )
    if found := _among(runtime, path) or _among(runtime, os.pathsep.join(_usual_folders())):
        return str(Path(found).absolute())
    raise Refusal(
        f"The program {runtime.program} is not in {path}, nor where installers put it, such as "
        "~/.local/bin.",
        f"{runtime.install} Or set IWF_{setting} to its path, and restart iwf.",
    )


def _among(runtime: Runtime, path: str) -> str | None:
    # A name such as `agent` may belong to any program, so it must lead to this one's folder.
    others = filter(None, (shutil.which(name, path=path) for name in runtime.other_names))
    return shutil.which(runtime.program, path=path) or next(
        (other for other in others if runtime.name in os.path.realpath(other)), None
    )


def _usual_folders() -> list[str]:
    def newest_first(pattern: str) -> list[str]:
        folders = map(str, Path.home().glob(pattern))
        return sorted(folders, key=lambda f: [*map(int, re.findall(r"\d+", f))], reverse=True)

    return [*(folder for pattern in _IN_HOME for folder in newest_first(pattern)), *_SHARED]


def path_for(program: str, env: dict[str, str]) -> dict[str, str]:
    """A CLI that was found off the PATH needs its own folder there, for the `node` beside it."""
    path, folder = (env or user_environment()).get("PATH", os.defpath), Path(program).parent
    if str(folder) in path.split(os.pathsep) or not (folder / "node").exists():
        return {}
    return {"PATH": f"{path}{os.pathsep}{folder}"}
