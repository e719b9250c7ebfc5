"""Jira Data Center, under a path, with a cap on its pages."""

from collections import defaultdict

from .server import Response, StandIn, route

STATUSES = ["To Do", "In Progress", "Done"]


class JiraStandIn(StandIn):
    kind, prefix, page_size = "jira", "/jira/rest/api/2", 50

    def __init__(self):
        super().__init__()
        self.url += "/jira"
        self.issues, self.comments = {}, defaultdict(list)

    def add(self, key, summary, description=None, priority="Medium"):
        named = {"status": {"name": "To Do"}, "priority": {"name": priority}}
        self.issues[key] = {"summary": summary, "description": description, **named}

    def status(self, key):
        return self.issues[key]["status"]["name"]

    @route("GET", "/myself")
    def myself(self, _):
        return {"name": "me"}

    @route("POST", "/search")
    def search(self, request):
        issues = [{"key": key, "fields": fields} for key, fields in self.issues.items()]
        start = request.json["startAt"]
        return {
            "startAt": start,
            "total": len(issues),
            "issues": issues[start : start + self.page_size],
        }

    @route("GET", "/issue/([^/]+)")
    def issue(self, _, key):
        return {"key": key, "fields": self.issues[key]}

    @route("GET", "/issue/(.+)/comment")
    def read_comments(self, request, key):
        start, comments = int(request.query["startAt"]), self.comments[key]
        return {"total": len(comments), "comments": comments[start : start + 2]}

    @route("POST", "/issue/(.+)/comment")
    def comment(self, request, key):
        self.comments[key].append({"author": {"name": "me"}, "body": request.json["body"]})
        return Response(self.comments[key][-1], 201)

    @route("GET", "/issue/(.+)/transitions")
    def transitions(self, _, key):
        moves = [
            {"id": str(n), "name": f"Move to {s}", "to": {"name": s}}
            for n, s in enumerate(STATUSES)
        ]
        return {"transitions": [move for move in moves if move["to"]["name"] != self.status(key)]}

    @route("POST", "/issue/(.+)/transitions")
    def transition(self, request, key):
        self.issues[key]["status"] = {"name": STATUSES[int(request.json["transition"]["id"])]}
        return Response(None, 204)
