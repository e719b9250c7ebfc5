"""What the GitHub and GitLab stand-ins share: a real bare repository, served by git itself."""

import subprocess
from dataclasses import dataclass, field
from email.parser import BytesParser
from urllib.parse import urlencode

from ..instance import PATH
from ..repo import Repo
from .server import CA, Response, StandIn


@dataclass
class Proposal:
    number: int
    branch: str
    base: str
    title: str
    body: str
    draft: bool = False
    merged_as: str | None = None
    merged_head: str | None = None
    comments: list = field(default_factory=list)
    """Tuples of author, text, path and line."""


class ForgeStandIn(StandIn):
    project = "acme/shop"

    def __init__(self, repo):
        super().__init__()
        self.proposals, self.issues, self.issue_comments = [], [], []
        self.ci = {}
        """A job's status, in the service's own word, for each commit."""
        self._folder = repo.path.parent / "forge"
        self.bare = Repo(self._folder / f"{self.project}.git")
        repo.git("clone", "-q", "--bare", repo.path, self.bare.path)
        self.bare.git("config", "http.receivePack", "true")
        self.ca_file = self._folder / "ca.pem"
        self.ca_file.write_text(CA)
        repo.git("remote", "add", "origin", f"{self.url}/{self.project}.git")
        repo.git("config", "http.sslCAInfo", self.ca_file)

    def respond(self, request):
        if not request.path.startswith(f"/{self.project}.git/"):
            return super().respond(request)
        env = {
            "PATH": PATH,
            "GIT_PROJECT_ROOT": str(self._folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": request.path,
            "QUERY_STRING": urlencode(request.query),
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], env=env, input=request.body, capture_output=True
        ).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        return Response(content, 200, dict(BytesParser().parsebytes(head)))

    def head(self, proposal):
        return proposal.merged_head or self.bare.tip(f"refs/heads/{proposal.branch}")

    def find(self, branch):
        return [p for p in self.proposals if p.branch == branch and not p.merged_as]

    def propose(self, *fields):
        self.proposals.append(Proposal(len(self.proposals) + 1, *fields))
        return self.proposals[-1]

    def merge(self, proposal, squash=False):
        base, head = self.bare.tip(proposal.base), self.head(proposal)
        tree = self.bare.git("merge-tree", "--write-tree", base, head)
        parents = ["-p", base] if squash else ["-p", base, "-p", head]
        proposal.merged_head = head
        proposal.merged_as = self.bare.git("commit-tree", *parents, "-m", proposal.title, tree)
        self.bare.git("update-ref", f"refs/heads/{proposal.base}", proposal.merged_as)
