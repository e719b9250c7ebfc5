"""GitLab, with a project in a subgroup."""

from .forge import ForgeStandIn
from .server import TOKEN, Response, route

PROJECT = "/projects/acme%2Fweb%2Fshop"
REQUEST = rf"{PROJECT}/merge_requests/(\d+)"


class GitLabStandIn(ForgeStandIn):
    kind, prefix, failed, passed = "gitlab", "/api/v4", "failed", "success"
    project = "acme/web/shop"

    def is_signed_in(self, request):
        return request.headers.get("PRIVATE-TOKEN") == TOKEN

    def _request(self, proposal):
        sha = self.head(proposal)
        pipeline = sha in self.ci and {
            "id": list(self.ci).index(sha),
            "sha": sha,
            "status": self.ci[sha],
        }
        return {
            "id": 9000 + proposal.number,
            "iid": proposal.number,
            "title": proposal.title,
            "web_url": f"{self.url}/{self.project}/-/merge_requests/{proposal.number}",
            "state": "merged" if proposal.merged_as else "opened",
            "draft": proposal.title.startswith("Draft: "),
            "sha": sha,
            "target_branch": proposal.base,
            "source_project_id": 1,
            "target_project_id": 1,
            "detailed_merge_status": "mergeable",
            "merge_commit_sha": proposal.merged_as,
            "head_pipeline": pipeline or None,
            "user_notes_count": len(proposal.comments),
        }

    @route("GET", "/user")
    def user(self, _):
        return {"username": "me"}

    @route("GET", f"{PROJECT}/merge_requests")
    def requests_of(self, request):
        return [self._request(proposal) for proposal in self.find(request.query["source_branch"])]

    @route("POST", f"{PROJECT}/merge_requests")
    def create(self, request):
        if self.find(request.json["source_branch"]):
            return Response({"message": ["Another open merge request already exists"]}, 409)
        names = ("source_branch", "target_branch", "title", "description")
        return Response(self._request(self.propose(*(request.json[name] for name in names))), 201)

    @route("GET", REQUEST)
    def one(self, _, number):
        return self._request(self.proposals[int(number) - 1])

    @route("PUT", f"{REQUEST}/merge")
    def merge_request(self, request, number):
        proposal = self.proposals[int(number) - 1]
        if request.json["sha"] != self.head(proposal):
            return Response({"message": "SHA does not match HEAD of source branch"}, 409)
        self.merge(proposal, request.json["squash"])
        return self._request(proposal)

    @route("GET", f"{REQUEST}/approvals")
    def approvals(self, *_):
        return {"approved_by": [{"user": {"username": "reviewer"}}]}

    @route("GET", f"{REQUEST}/discussions")
    def discussions(self, request, number):
        notes = [
            {
                "id": n,
                "author": {"username": author},
                "body": text,
                "position": {"new_path": path, "new_line": line},
            }
            for n, (author, text, path, line) in enumerate(self.proposals[int(number) - 1].comments)
        ]
        return self.paged(request, [{"notes": [note]} for note in [*notes, {"system": True}]])

    @route("GET", rf"{PROJECT}/pipelines/(\d+)/jobs")
    def jobs(self, _, number):
        return [
            {"id": 7, "name": "tests", "stage": "CI", "status": list(self.ci.values())[int(number)]}
        ]

    @route("GET", rf"{PROJECT}/pipelines/\d+/bridges")
    def bridges(self, _):
        return []

    @route("GET", f"{PROJECT}/jobs/7/trace")
    def trace(self, _):
        return b"section_start:1:step\r\x1b[0K\x1b[31mAssertionError: total is wrong\x1b[0m\n"

    @route("GET", "/issues")
    def list_issues(self, request):
        issues = [
            {
                "references": {"full": f"{self.project}#{n}"},
                "title": title,
                "description": None,
                "state": "opened",
                "labels": ["priority::high"],
                "web_url": f"{self.url}/issues/{n}",
            }
            for n, title in enumerate(self.issues, 1)
        ]
        return self.paged(request, issues)

    @route("GET", rf"{PROJECT}/issues/\d+/notes")
    def notes(self, _):
        return [{"author": {"username": "me"}, "body": text} for text in self.issue_comments]

    @route("POST", rf"{PROJECT}/issues/\d+/notes")
    def note(self, request):
        self.issue_comments.append(request.json["body"])
        return Response({}, 201)
