"""Real servers that start in a moment and kill themselves, forked from one that has its imports.

Each line of input describes one server's life, and is answered with its exit status.
"""

import gc
import json
import os
import signal
import sys
import threading
import traceback

from sqlalchemy import Engine, event

SIDE_EFFECTS = {
    "subprocess.Popen",
    "os.rename",
    "os.remove",
    "os.mkdir",
    "os.truncate",
    "os.killpg",
}
TRIPWIRES = {
    "anywhere": "",
    "migration": "sqlite3.connect",
    "merge": "/_merge",
    "landing": "--ff-only",
    "launch": "INSERT INTO launch",
    "handoff": "INSERT INTO handoff",
}


class Fuse:
    """Counts side effects from the first that shows the tripwire, and then kills this process.

    Counting spreads the kills over what the server does, and not over the time that it waits.
    """

    def __init__(self, aim, steps, delay):
        self._tripwire, self._left, self._delay = TRIPWIRES[aim], steps, delay
        self._lit = False
        sys.addaudithook(self._audit)
        event.listen(Engine, "after_cursor_execute", self._statement)
        event.listen(Engine, "commit", lambda _: self._step("COMMIT"))

    def _audit(self, name, args):
        writes = name == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or name in SIDE_EFFECTS or name == "sqlite3.connect":
            self._step(f"{name} {args[:2]}")

    def _statement(self, _connection, _cursor, statement, *_):
        if not statement.startswith(("SELECT", "PRAGMA")):
            self._step(statement)

    def _step(self, what):
        self._lit |= self._tripwire in what
        self._left -= self._lit
        if self._lit and self._left == -1:
            if self._delay:
                threading.Timer(self._delay, die).start()
            else:
                die()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def live(fuse=None, plant=""):
    from iwf.settings import Settings
    from iwf.web.launcher import serve_or_open

    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(0, 1)
    exec(plant, {})
    if fuse:
        Fuse(*fuse)
    serve_or_open(Settings(), browse=False, as_json=False)


def main():
    import alembic.command  # noqa: F401

    import iwf.web.page  # noqa: F401
    from iwf.engine.service import service_types

    service_types()
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            try:
                live(**json.loads(line))
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    main()
