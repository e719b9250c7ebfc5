"""The `iwf` command. It loads Panel and the database only to serve."""

import gc
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("iwf: Windows lacks the FIFOs and process groups that agents need; use WSL 2.")
    if sys.argv[1:2] == ["hook"]:  # called around every tool call, so it cannot wait for the rest
        from ..gates.hook import answer

        sys.exit(answer(sys.argv[2:]))
    # Imports make next to no garbage, and looking for it often takes a sixth of a command's time.
    gc.set_threshold(20_000, 2, 2)
    # Otherwise httpx loads its own command line, with Pygments and Rich, which iwf never runs.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    from .root import run

    run()
