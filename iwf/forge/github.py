"""GitHub and GitHub Enterprise."""

from typing import Any, Literal
from urllib.parse import quote

from ..api.pull import Job, Progress, Pull, Verdict
from .client import Forge, overall, remark, web_link

_PROGRESS: dict[str, Progress] = {
    **dict.fromkeys(["queued", "in_progress", "waiting", "requested", "pending"], "pending"),
    **dict.fromkeys(["failure", "error", "timed_out", "startup_failure"], "failed"),
    **dict.fromkeys(["neutral", "skipped"], "skipped"),
    **dict.fromkeys(["action_required", "cancelled", "stale"], "manual"),
    "success": "passed",
}


def author_of(item: dict[str, Any]) -> str:
    return str((item.get("user") or {}).get("login", "ghost"))


class GitHub(Forge):
    @property
    def _repo(self) -> str:
        return f"/repos/{quote(self.project)}"

    async def find(self, branch: str, base: str) -> int | None:
        head = f"{self.project.partition('/')[0]}:{branch}"
        found = await self.remote.get(f"{self._repo}/pulls", head=head, base=base, state="open")
        return int(found[0]["number"]) if found else None

    async def create(self, branch: str, base: str, title: str, body: str, draft: bool) -> int:
        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
        return int((await self.remote.send("POST", f"{self._repo}/pulls", **fields))["number"])

    async def glance(self, number: int) -> list[Any]:
        pull = await self.remote.get(f"{self._repo}/pulls/{number}")
        commit = f"{self._repo}/commits/{quote(pull['head']['sha'], safe='')}"
        checks = await self.remote.pages(f"{commit}/check-runs", within="check_runs")
        return [pull, checks, await self.remote.pages(f"{commit}/status", within="statuses")]

    async def read(self, number: int, glance: list[Any]) -> Pull:
        pull, checks, statuses = glance
        pages, repo, head = self.remote.pages, self._repo, pull["head"]["sha"]
        runs = []
        if any(map(_is_action, checks)):
            runs = await pages(f"{repo}/actions/runs", within="workflow_runs", head_sha=head)
        workflows = {run.get("check_suite_id"): run.get("name") for run in runs}
        jobs = [*(_job(check, workflows) for check in checks), *map(_status_job, statuses)]
        reviews = await pages(f"{repo}/pulls/{number}/reviews")
        verdicts = {author_of(r): r["state"].lower() for r in reviews if r["state"] != "COMMENTED"}
        sources = {
            "r": reviews,
            "l": await pages(f"{repo}/pulls/{number}/comments"),
            "c": await pages(f"{repo}/issues/{number}/comments"),
        }
        return Pull(
            connection=self.remote.name,
            project=self.project,
            number=number,
            url=web_link(pull["html_url"]),
            title=pull["title"],
            state=_state(pull),
            head=head,
            base=pull["base"]["ref"],
            readiness=pull.get("mergeable_state") or "",
            merge_commit=pull.get("merge_commit_sha") if pull.get("merged") else None,
            ci=overall(jobs),
            jobs=jobs,
            reviews=[Verdict(*verdict) for verdict in verdicts.items()],
            comments=[
                remark(
                    f"{kind}{c['id']}",
                    author_of(c),
                    c["body"],
                    c.get("path"),
                    c.get("line") or c.get("original_line"),
                )
                for kind, comments in sources.items()
                for c in comments
                if c.get("body")
            ],
        )

    async def merge(self, number: int, head: str, squash: bool) -> None:
        method = "squash" if squash else "merge"
        await self.remote.send(
            "PUT", f"{self._repo}/pulls/{number}/merge", sha=head, merge_method=method
        )

    async def log(self, job: Job) -> str:
        # A job of GitHub Actions has the id of its check run.
        return await self.remote.log(f"{self._repo}/actions/jobs/{int(job.id)}/logs")


def _state(pull: dict[str, Any]) -> Literal["open", "draft", "merged", "closed"]:
    if pull["state"] == "open":
        return "draft" if pull.get("draft") else "open"
    return "merged" if pull.get("merged") else "closed"


def _is_action(check: dict[str, Any]) -> bool:
    return (check.get("app") or {}).get("slug") == "github-actions"


def _job(check: dict[str, Any], workflows: dict[Any, Any]) -> Job:
    status = check["conclusion"] if check["status"] == "completed" else check["status"]
    return Job(
        id=str(check["id"]),
        name=check["name"],
        progress=_PROGRESS.get(status, "unknown"),
        status=str(status),
        url=web_link(check.get("html_url")),
        workflow=workflows.get((check.get("check_suite") or {}).get("id")) or "",
        has_log=_is_action(check),
    )


def _status_job(status: dict[str, Any]) -> Job:
    state, link = status["state"], web_link(status.get("target_url"))
    return Job(f"s{status['id']}", status["context"], _PROGRESS.get(state, "unknown"), state, link)
