"""GitLab, on any instance."""

from typing import Any, Literal
from urllib.parse import quote

from ..api.pull import Job, Progress, Pull, Remark, Verdict
from .client import Forge, remark, web_link

_WAITING = ["created", "waiting_for_resource", "preparing", "pending", "running", "scheduled"]
_PROGRESS: dict[str, Progress] = {
    **dict.fromkeys([*_WAITING, "canceling"], "pending"),
    **dict.fromkeys(["manual", "canceled"], "manual"),
    "success": "passed",
    "failed": "failed",
    "skipped": "skipped",
}
_ENDED: dict[str, Literal["merged", "closed"]] = {"merged": "merged", "closed": "closed"}


class GitLab(Forge):
    @property
    def _project(self) -> str:
        return f"/projects/{quote(self.project, safe='')}"

    def _request(self, number: int) -> str:
        return f"{self._project}/merge_requests/{number}"

    async def find(self, branch: str, base: str) -> int | None:
        wanted = {"source_branch": branch, "target_branch": base, "state": "opened"}
        found = await self.remote.get(f"{self._project}/merge_requests", **wanted)
        # A fork may have a branch of the same name.
        own = (item for item in found if item["source_project_id"] == item["target_project_id"])
        return next((int(item["iid"]) for item in own), None)

    async def create(self, branch: str, base: str, title: str, body: str, draft: bool) -> int:
        made = await self.remote.send(
            "POST",
            f"{self._project}/merge_requests",
            source_branch=branch,
            target_branch=base,
            title=f"Draft: {title}" if draft else title,
            description=body,
        )
        return int(made["iid"])

    async def glance(self, number: int) -> list[Any]:
        request = await self.remote.get(self._request(number))
        jobs = []
        if pipeline := request.get("head_pipeline"):
            jobs = await self.remote.pages(f"{self._project}/pipelines/{int(pipeline['id'])}/jobs")
        return [request, jobs]

    async def read(self, number: int, glance: list[Any]) -> Pull:
        request, jobs = glance
        pipeline, bridges = request.get("head_pipeline") or {}, []
        if pipeline:
            bridges = await self.remote.pages(
                f"{self._project}/pipelines/{int(pipeline['id'])}/bridges"
            )
        # Just after a push, the head pipeline is still the previous commit's.
        of_merged_result = pipeline.get("ref", "").endswith(("/merge", "/train"))
        stale = not pipeline or (pipeline["sha"] != request["sha"] and not of_merged_result)
        approvals = await self.remote.get(f"{self._request(number)}/approvals")
        discussions = await self.remote.pages(f"{self._request(number)}/discussions")
        notes = [
            note for thread in discussions for note in thread["notes"] if not note.get("system")
        ]
        state = _ENDED.get(request["state"]) or ("draft" if request.get("draft") else "open")
        landed = (
            request.get("merge_commit_sha") or request.get("squash_commit_sha") or request["sha"]
        )
        shown = [*(_job(job, True) for job in jobs), *(_job(job, False) for job in bridges)]
        return Pull(
            connection=self.remote.name,
            project=self.project,
            number=number,
            url=web_link(request["web_url"]),
            title=request["title"],
            state=state,
            head=request["sha"] or "",
            base=request["target_branch"],
            readiness=request.get("detailed_merge_status") or "",
            merge_commit=landed if state == "merged" else None,
            ci=None if stale else _PROGRESS.get(pipeline["status"], "unknown"),
            jobs=[] if stale else shown,
            reviews=[
                Verdict(by["user"]["username"], "approved")
                for by in approvals.get("approved_by") or ()
            ],
            comments=[*map(_remark, notes)],
        )

    async def merge(self, number: int, head: str, squash: bool) -> None:
        await self.remote.send("PUT", f"{self._request(number)}/merge", sha=head, squash=squash)

    async def log(self, job: Job) -> str:
        return await self.remote.log(f"{self._project}/jobs/{int(job.id)}/trace")


def _job(job: dict[str, Any], has_log: bool) -> Job:
    status = job["status"]
    excused = status == "failed" and job.get("allow_failure")
    progress = "skipped" if excused else _PROGRESS.get(status, "unknown")
    link = web_link(job.get("web_url"))
    return Job(str(job["id"]), job["name"], progress, status, link, job.get("stage") or "", has_log)


def _remark(note: dict[str, Any]) -> Remark:
    place = note.get("position") or {}
    line = place.get("new_line") or place.get("old_line")
    return remark(
        str(note["id"]), note["author"]["username"], note["body"], place.get("new_path"), line
    )
