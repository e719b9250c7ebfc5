"""What iwf needs of a forge."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from ..api.pull import Job, Progress, Pull, Remark
from ..connections.remote import Remote


class Forge(ABC):
    def __init__(self, remote: Remote, project: str) -> None:
        self.remote = remote
        self.project = project

    @abstractmethod
    async def find(self, branch: str, base: str) -> int | None:
        """The number of the open pull request from this branch."""

    @abstractmethod
    async def create(self, branch: str, base: str, title: str, body: str, draft: bool) -> int: ...

    @abstractmethod
    async def glance(self, number: int) -> list[Any]:
        """The few replies that change whenever anything that `read` shows does."""

    @abstractmethod
    async def read(self, number: int, glance: list[Any]) -> Pull: ...

    @abstractmethod
    async def merge(self, number: int, head: str, squash: bool) -> None: ...

    @abstractmethod
    async def log(self, job: Job) -> str: ...


def overall(jobs: Iterable[Job]) -> Progress | None:
    """Pending until all have ended, so that an agent gets every failure at once."""
    found = {job.progress for job in jobs}
    order: list[Progress] = ["pending", "failed", "manual", "unknown", "passed", "skipped"]
    return next((progress for progress in order if progress in found), None)


def remark(key: str, author: str, body: str, path: str | None, line: int | None) -> Remark:
    return Remark(f"{key}-{sha256(body.encode()).hexdigest()[:12]}", author, body, path, line)


def web_link(url: object) -> str:
    """A service's link is clicked in iwf's page, so it must be one that only navigates."""
    return url if isinstance(url, str) and url.startswith(("https://", "http://")) else ""
