"""Reading and writing tickets on Jira, GitHub and GitLab."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

from ..api.ticket import Move, TicketComment
from ..connections.remote import Remote
from ..errors import Refusal
from ..forge.client import web_link
from ..forge.github import author_of

MOST_TICKETS = 500
_PRIORITIES = {
    **dict.fromkeys(["blocker", "highest", "critical", "urgent", "p0"], 2),
    **dict.fromkeys(["high", "p1"], 1),
    **dict.fromkeys(["minor", "low", "p3"], -1),
    **dict.fromkeys(["trivial", "lowest", "p4"], -2),
}


class Found(NamedTuple):
    key: str
    title: str
    description: str
    status: str
    priority: str
    url: str


def task_priority(name: str) -> int:
    return _PRIORITIES.get(name.lower(), 0)


def _priority_in(labels: Iterable[str]) -> str:
    """Forges have no such field, but labels like `P1` or `priority::high`."""
    words = (label.replace("/", ":").rpartition(":")[2].strip() for label in labels)
    return next((word for word in words if task_priority(word)), "")


class Tracker(ABC):
    def __init__(self, remote: Remote) -> None:
        self.remote = remote

    @abstractmethod
    async def search(self) -> list[Found]:
        """All of them, or else more than MOST_TICKETS. Never part of a list."""

    @abstractmethod
    async def comments(self, key: str) -> list[TicketComment]: ...

    @abstractmethod
    async def comment(self, key: str, text: str) -> None: ...

    async def moves(self, key: str) -> list[Move]:
        return []

    async def move(self, key: str, move: Move) -> None:
        raise NotImplementedError

    async def status(self, key: str) -> str | None:
        return None


class Jira(Tracker):
    async def search(self) -> list[Found]:
        found: dict[str, Found] = {}
        query = {"jql": self.remote.connection.jql, "maxResults": 100}
        fields, start = ["summary", "description", "status", "priority"], 0
        while len(found) <= MOST_TICKETS:
            page = await self.remote.send("POST", "/search", **query, fields=fields, startAt=start)
            # The server may cap a page below what was asked for.
            start += len(page["issues"])
            before = len(found)
            found |= {issue["key"]: self._found(issue) for issue in page["issues"]}
            if len(found) >= page["total"]:
                break
            if len(found) == before or start >= page["total"]:
                raise Refusal(
                    f"{self.remote.name} sent {len(found)} of {page['total']} issues.",
                    "They may have changed meanwhile. Sync again.",
                )
        return list(found.values())

    def _found(self, issue: dict[str, Any]) -> Found:
        fields = issue["fields"]
        status, priority = ((fields.get(k) or {}).get("name", "") for k in ("status", "priority"))
        url = f"{self.remote.connection.url}/browse/{quote(issue['key'])}"
        return Found(
            issue["key"], fields["summary"], fields.get("description") or "", status, priority, url
        )

    async def comments(self, key: str) -> list[TicketComment]:
        found: list[dict[str, Any]] = []
        while True:
            page = await self.remote.get(f"{_issue(key)}/comment", startAt=len(found))
            found += page["comments"]
            if not page["comments"] or len(found) >= min(page["total"], 5000):
                return [
                    TicketComment((c.get("author") or {}).get("name", ""), c["body"]) for c in found
                ]

    async def comment(self, key: str, text: str) -> None:
        await self.remote.send("POST", f"{_issue(key)}/comment", body=text)

    async def moves(self, key: str) -> list[Move]:
        found = (await self.remote.get(f"{_issue(key)}/transitions"))["transitions"]
        return [Move(str(item["id"]), item["name"], item["to"]["name"]) for item in found]

    async def move(self, key: str, move: Move) -> None:
        await self.remote.send("POST", f"{_issue(key)}/transitions", transition={"id": move.id})

    async def status(self, key: str) -> str | None:
        return str(
            (await self.remote.get(_issue(key), fields="status"))["fields"]["status"]["name"]
        )


def _issue(key: str) -> str:
    return f"/issue/{quote(key, safe='')}"


class GitHubIssues(Tracker):
    async def search(self) -> list[Found]:
        # Pull requests come in this list too, so more are read than can be kept.
        mine: dict[str, Any] = {"filter": "assigned", "state": "open", "sort": "updated"}
        return [
            Found(
                f"{issue['repository']['full_name']}#{issue['number']}",
                issue["title"],
                issue.get("body") or "",
                issue["state"],
                _priority_in(x if isinstance(x, str) else x["name"] for x in issue["labels"]),
                web_link(issue["html_url"]),
            )
            for issue in await self.remote.pages("/issues", **mine)
            if "pull_request" not in issue
        ]

    async def comments(self, key: str) -> list[TicketComment]:
        found = await self.remote.pages(self._comments(key))
        return [TicketComment(author_of(comment), comment.get("body") or "") for comment in found]

    async def comment(self, key: str, text: str) -> None:
        await self.remote.send("POST", self._comments(key), body=text)

    def _comments(self, key: str) -> str:
        project, _, number = key.rpartition("#")
        return f"/repos/{quote(project)}/issues/{int(number)}/comments"


class GitLabIssues(Tracker):
    async def search(self) -> list[Found]:
        mine = {"scope": "assigned_to_me", "state": "opened", "order_by": "updated_at"}
        return [
            Found(
                issue["references"]["full"],
                issue["title"],
                issue.get("description") or "",
                issue["state"],
                _priority_in(issue["labels"]),
                web_link(issue["web_url"]),
            )
            for issue in await self.remote.pages("/issues", MOST_TICKETS, **mine)
        ]

    async def comments(self, key: str) -> list[TicketComment]:
        notes = await self.remote.pages(self._notes(key), sort="asc")
        return [
            TicketComment(n["author"]["username"], n["body"]) for n in notes if not n.get("system")
        ]

    async def comment(self, key: str, text: str) -> None:
        await self.remote.send("POST", self._notes(key), body=text)

    def _notes(self, key: str) -> str:
        project, _, number = key.rpartition("#")
        return f"/projects/{quote(project, safe='')}/issues/{int(number)}/notes"


TRACKERS: dict[str, type[Tracker]] = {"jira": Jira, "github": GitHubIssues, "gitlab": GitLabIssues}
