"""A repository's `origin`: which project it is, and pushing to and fetching from it."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from ..api.connection import Connection
from ..errors import Refusal
from ..git import command as git
from ..git.repository import Repository

NETWORK_SECONDS = 120
_LONGEST_URL = 2000
_REMOTE = re.compile(
    r"(?P<scheme>[a-z+]+)://(?:[^/]*@)?(?P<host>\[[^\]/]+\]|[^/:]+)(?::(?P<port>\d{0,5}))?/(?P<path>.+)"
    r"|(?:[^/@:]+@)?(?P<scp_host>[^/:]+):(?!//)(?P<scp_path>.+)"
)
_SSH_ALIASES = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_NO_PROMPTS = {"SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never", "GIT_ASKPASS": ""}


class Project(NamedTuple):
    connection: Connection
    path: str


def project_of(remote_url: str, connections: Iterable[Connection]) -> Project:
    match = len(remote_url) <= _LONGEST_URL and _REMOTE.fullmatch(remote_url.strip())
    if not match:
        raise Refusal("origin is not on a forge.", "Point it at a GitHub or GitLab project.")
    host = (match["host"] or match["scp_host"]).strip("[]").lower()
    path = unquote(match["path"] or match["scp_path"]).strip("/").removesuffix(".git")
    # Only a web remote shares its port and its leading folders with the forge's own address.
    default_port = {"https": 443, "http": 80}.get(match["scheme"] or "")
    for connection in connections:
        url = urlsplit(connection.url)
        if connection.kind == "jira" or url.hostname != _SSH_ALIASES.get(host, host):
            continue
        if not default_port:
            return Project(connection, path)
        prefix = f"{url.path}/".lstrip("/")
        ports = {int(match["port"] or default_port), url.port or default_port}
        if len(ports) == 1 and path.startswith(prefix):
            return Project(connection, path.removeprefix(prefix).lstrip("/"))
    place = f"{host}:{match['port']}" if default_port and match["port"] else host
    raise Refusal(
        f"origin is on {place}, which matches no connection.",
        f"Add a GitHub or GitLab connection for https://{place} in Settings.",
    )


async def origin_url(repository: Repository) -> str:
    reply = await git.attempt(repository.path, "remote", "get-url", "origin")
    if not reply.ok:
        raise Refusal(f"{repository.path} has no remote called origin.", "Add one with git remote.")
    return reply.text


async def push(repository: Repository, commit: str, branch: str, last_pushed: str | None) -> None:
    """Only this branch, and never over a commit that somebody else put there."""
    ref = f"refs/heads/{branch}"
    only = (
        "--porcelain",
        "--no-follow-tags",
        "--recurse-submodules=no",
        "origin",
        f"{commit}:{ref}",
    )
    pushed = await _network(repository, "push", *only)
    if not pushed.ok and last_pushed:  # a restacked or rewound task rewrites its own commits
        pushed = await _network(
            repository, "push", f"--force-with-lease={ref}:{last_pushed}", *only
        )
    if not pushed.ok:
        raise Refusal(
            f"git could not push {branch}:\n{_without_credentials(pushed.complaint)}",
            "If somebody else pushed there, pull that into the task's worktree and finish again.",
        )


async def fetch(repository: Repository, branch: str) -> str:
    """Returns origin's tip of the branch."""
    ref = f"refs/remotes/origin/{branch}"
    only = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune")
    fetched = await _network(repository, "fetch", *only, "origin", f"+refs/heads/{branch}:{ref}")
    tip = await repository.resolve(ref) if fetched.ok else None
    if not tip:
        cause = f"git could not fetch {branch}:\n{_without_credentials(fetched.complaint)}"
        raise Refusal(cause, "Mend that, then refresh.")
    return tip


async def _network(repository: Repository, *args: str) -> git.Reply:
    return await git.attempt(repository.path, *args, env=_NO_PROMPTS, seconds=NETWORK_SECONDS)


def _without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
