"""Installing an update that the user has agreed to. It runs outside the server that it replaces."""

import shlex
import subprocess

from ..api.computer import DownloadUpdate
from ..client import Client
from ..errors import Refusal


def install(client: Client) -> str:
    """Returns what to tell the user."""
    download = client.call(DownloadUpdate())
    if download.path.endswith(".whl"):
        # pip, pipx and uv each keep records of their own, so the right one has to do it.
        wheel = shlex.quote(download.path)
        return (
            f"iwf {download.version} is downloaded and verified. Install it as you did this one:\n"
            f"  pipx install --force {wheel}\n  uv tool install --force {wheel}\n"
            "Then restart iwf. Agents go on."
        )
    done = subprocess.run(
        ["sh", download.path], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise Refusal(f"The installer failed: {done.stderr.strip()[-1000:]}", "Try again.")
    return f"iwf {download.version} is installed."
