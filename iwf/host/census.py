"""What each launch's processes use, at a cost that hardly grows with the machine's other ones."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import psutil
from msgspec import Struct

from .process import MARKER


class Use(Struct):
    members: list[psutil.Process] = []

    def cpu_seconds(self) -> float:
        """A process that has ended counts in its parent's time for children."""
        total = 0.0
        for member in self.members:
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
        return total

    def memory_over(self, limit: float) -> float | None:
        """Their memory in bytes, if it is over the limit."""
        if self._total(exact=False) <= limit:
            return None
        # Resident sizes are cheap to read, but count a shared page once for each process.
        return exact if (exact := self._total(exact=True)) > limit else None

    def _total(self, exact: bool) -> int:
        total = 0
        for member in self.members:
            with suppress(psutil.Error):
                size = member.memory_info().rss
                with suppress(psutil.AccessDenied):
                    size = getattr(member.memory_full_info(), "pss", size) if exact else size
                total += size
        return total


class Census:
    def __init__(self) -> None:
        self._members: dict[int, tuple[str, psutil.Process]] = {}
        self._strangers: set[int] = set()
        self._doubtful: set[int] = set()
        """Seen once without a marker, perhaps between fork and exec."""

    def count(self, launches: Collection[str]) -> dict[str, Use]:
        self._enrol(set(psutil.pids()))
        found: defaultdict[str, Use] = defaultdict(Use)
        for launch_id, member in self._members.values():
            if launch_id in launches:
                found[launch_id].members.append(member)
        return found

    def _enrol(self, pids: set[int]) -> None:
        self._members = {pid: entry for pid, entry in self._members.items() if pid in pids}
        self._strangers &= pids
        unknown = pids - self._strangers - self._members.keys()
        for pid in sorted(unknown):
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                # A command may clear its environment, and is then known by its parent.
                parent = self._members.get(process.ppid())
                if owner := process.environ().get(MARKER) or (parent and parent[0]):
                    self._members[pid] = (owner, process)
        unmarked = unknown - self._members.keys()
        self._strangers |= unmarked & self._doubtful
        self._doubtful = unmarked
