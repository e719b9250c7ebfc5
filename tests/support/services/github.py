"""GitHub. Every request and reply is checked against GitHub's published OpenAPI description."""

import json
import re
from functools import cache

from openapi_schema_validator import OAS30Validator

from ..instance import ROOT
from ..programs import absent
from .forge import ForgeStandIn
from .server import Receiver, Response, route

REPO = "/repos/acme/shop"
_BLANKS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}


@cache
def description():
    path = ROOT / ".tools/openapi/node_modules/@octokit/openapi/generated/api.github.com.json"
    if not path.exists():
        absent("GitHub's OpenAPI description is not installed; run scripts/install-openapi")
    return json.loads(path.read_bytes())


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description()["components"][kind][name]
    return node


@cache
def _operation(method, path):
    templates = sorted(description()["paths"].items(), key=lambda item: item[0].count("{"))
    return next(
        methods[method.lower()]
        for template, methods in templates
        if method.lower() in methods and re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", template), path)
    )


def _validate(value, schema):
    OAS30Validator({"allOf": [schema], "components": description()["components"]}).validate(value)


def _filled(schema, given):
    """`given`, with a blank for each required field that it lacks. It may invent no field."""
    schema = _resolved(schema)
    if choices := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        return _filled(choices[0], given)
    if isinstance(given, list):
        return [_filled(schema["items"], item) for item in given]
    if given is ... and schema.get("nullable"):
        return None
    if isinstance(given, dict) or (given is ... and schema.get("type") == "object"):
        fields = dict.fromkeys(schema.get("required", ()), ...) | ({} if given is ... else given)
        return {name: _filled(schema["properties"][name], value) for name, value in fields.items()}
    return schema.get("enum", [_BLANKS.get(schema.get("type"))])[0] if given is ... else given


class GitHubStandIn(ForgeStandIn):
    kind, prefix, failed, passed = "github", "/api/v3", "failure", "success"

    def __init__(self, repo):
        description()
        super().__init__(repo)
        self.storage = Receiver()

    def __exit__(self, *_):
        self.storage.__exit__()
        super().__exit__()

    def respond(self, request):
        response = super().respond(request)
        if not request.path.startswith(self.prefix) or response.status == 401:
            return response
        operation = _operation(request.method, request.path.removeprefix(self.prefix))
        parameters = {p["name"]: p for p in map(_resolved, operation.get("parameters", ()))}
        for name, value in request.query.items():
            schema = _resolved(parameters[name]["schema"])
            _validate(int(value) if schema["type"] == "integer" else value, schema)
        if request.body:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            assert request.json.keys() <= schema["properties"].keys()
            _validate(request.json, schema)
        content = _resolved(operation["responses"][str(response.status)]).get("content")
        if not content:
            return response
        schema = content["application/json"]["schema"]
        data = _filled(schema, response.data)
        _validate(data, schema)
        return response._replace(data=data)

    def _pull(self, proposal):
        return {
            "number": proposal.number,
            "title": proposal.title,
            "html_url": f"{self.url}/acme/shop/pull/{proposal.number}",
            "state": "closed" if proposal.merged_as else "open",
            "draft": proposal.draft,
            "merged": bool(proposal.merged_as),
            "merge_commit_sha": proposal.merged_as,
            "mergeable_state": "clean",
            "head": {"sha": self.head(proposal), "ref": proposal.branch},
            "base": {"ref": proposal.base},
            "comments": len(proposal.comments),
        }

    @route("GET", "/user")
    def user(self, _):
        return {"login": "me", "user_view_type": "private"}

    @route("GET", f"{REPO}/pulls")
    def pulls(self, request):
        return [
            {"number": p.number} for p in self.find(request.query["head"].removeprefix("acme:"))
        ]

    @route("POST", f"{REPO}/pulls")
    def create(self, request):
        if self.find(request.json["head"]):
            return Response({"message": "A pull request already exists"}, 422)
        fields = (request.json[name] for name in ("head", "base", "title", "body", "draft"))
        return Response(self._pull(self.propose(*fields)), 201)

    @route("GET", rf"{REPO}/pulls/(\d+)")
    def pull(self, _, number):
        return self._pull(self.proposals[int(number) - 1])

    @route("PUT", rf"{REPO}/pulls/(\d+)/merge")
    def merge_pull(self, request, number):
        proposal = self.proposals[int(number) - 1]
        if request.json["sha"] != self.head(proposal):
            return Response({"message": "Head branch was modified"}, 409)
        self.merge(proposal, request.json["merge_method"] == "squash")
        return {"merged": True, "sha": proposal.merged_as}

    @route("GET", rf"{REPO}/commits/(\w+)/check-runs")
    def checks(self, _, sha):
        if sha not in self.ci:
            return {"check_runs": []}
        running = self.ci[sha] == "in_progress"
        check = {
            "id": 7,
            "name": "tests",
            "app": {"slug": "github-actions"},
            "check_suite": {"id": 3},
        }
        check |= (
            {"status": "in_progress"}
            if running
            else {"status": "completed", "conclusion": self.ci[sha]}
        )
        return {"check_runs": [check]}

    @route("GET", rf"{REPO}/commits/\w+/status")
    def status(self, _):
        return {"state": "pending", "statuses": []}

    @route("GET", f"{REPO}/actions/runs")
    def runs(self, _):
        return {"workflow_runs": [{"name": "CI", "check_suite_id": 3}]}

    @route("GET", f"{REPO}/actions/jobs/7/logs")
    def job_log(self, _):
        return Response(None, 302, {"Location": f"{self.storage.url}/log"})

    @route("GET", rf"{REPO}/pulls/\d+/reviews")
    def reviews(self, _):
        return [{"user": {"login": "reviewer"}, "state": "APPROVED", "body": ""}]

    @route("GET", rf"{REPO}/pulls/(\d+)/comments")
    def line_comments(self, request, number):
        comments = [
            {"id": n, "user": {"login": author}, "body": text, "path": path, "line": line}
            for n, (author, text, path, line) in enumerate(self.proposals[int(number) - 1].comments)
        ]
        return self.paged(request, comments)

    @route("GET", "/issues")
    def list_issues(self, request):
        issues = [
            {
                "number": n,
                "title": title,
                "body": None,
                "state": "open",
                "labels": ["P1"],
                "repository": {"full_name": self.project},
            }
            for n, title in enumerate(self.issues, 1)
        ]
        return self.paged(request, [*issues, {"pull_request": {}}])

    @route("GET", rf"{REPO}/issues/\d+/comments")
    def comments(self, _):
        return [{"user": {"login": "me"}, "body": text} for text in self.issue_comments]

    @route("POST", rf"{REPO}/issues/\d+/comments")
    def comment(self, request):
        self.issue_comments.append(request.json["body"])
        return Response({}, 201)
