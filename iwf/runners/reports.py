"""What runners say of their agents. Each is believed only about the launches that it was given."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..agents.launch import Launch
from ..agents.service import Agents
from ..api.events import Notice
from ..errors import Refusal
from ..limits.service import Guardrails
from . import protocol
from .link import Link
from .remote_process import RemoteProcess

if TYPE_CHECKING:
    from .service import Runners

_BEATS_IN_A_SILENCE = 5


def process_of(runners: "Runners", link: Link, launch_id: str) -> RemoteProcess | None:
    launch = runners.engine.service(Agents).launches.get(launch_id.partition("-")[0])
    return _held(launch, link) if launch and launch.id == launch_id else None


def _held(launch: Launch, link: Link) -> RemoteProcess | None:
    if isinstance(process := launch.process, RemoteProcess) and process.link is link:
        return None if launch.closed else process
    return None


def _launches(runners: "Runners", link: Link) -> Iterator[tuple[Launch, RemoteProcess]]:
    for launch in list(runners.engine.service(Agents).launches.values()):
        if process := _held(launch, link):
            yield launch, process


def welcome(runners: "Runners", link: Link) -> protocol.Welcome:
    subjects, guardrails = runners.bus.subjects(link.row.id), runners.engine.service(Guardrails)
    return protocol.Welcome(
        runners.mark,
        subjects.inbox,
        subjects.reports,
        runners.silence_seconds / _BEATS_IN_A_SILENCE,
        [record.key for record in runners.mirrors.records.values() if record.runner == link.name],
        {
            launch.id: protocol.Progress(
                process.sizes(),
                process.is_full,
                launch.begun,
                guardrails.of(runners.ledger[launch.task_id]),
            )
            for launch, process in _launches(runners, link)
        },
        list(link.calls),
        link.problems(),
    )


def receive(runners: "Runners", runner_id: str, data: bytes) -> None:
    if not (host := runners.by_id.get(runner_id)):
        return
    try:
        batch: list[protocol.Report] = host.link.parse(data, list[protocol.Report])
    except Refusal as refusal:
        host.link.turn_away(str(refusal))
        return
    for report in batch:
        _take(runners, host.link, report)


def _take(runners: "Runners", link: Link, report: protocol.Report) -> None:
    match report:
        case protocol.Output() if process := process_of(runners, link, report.launch):
            process.take(report)
        case protocol.Exit() if process := process_of(runners, link, report.launch):
            if process.is_complete(report):
                if report.limit:
                    runners.engine.service(Guardrails).trip(process.task_id, report.limit)
                process.lacked_room = report.lacked_room
                process.end(report.status)
                runners.following.want(process.task_id)  # after which the mirror needs no runner
        case protocol.Said() if (pending := link.calls.get(report.call)) and pending.on_text:
            pending.on_text(report.offset, report.text)
        case protocol.Changed(task_id):
            if (record := runners.mirrors.records.get(task_id)) and record.runner == link.name:
                runners.following.want(task_id)


async def cut_off(runners: "Runners", link: Link, task_ids: list[str]) -> None:
    agents = runners.engine.service(Agents)
    await asyncio.gather(*(agents.stop_launch(launch) for launch, _ in _launches(runners, link)))
    for task_id in task_ids:
        text = f"The runner {link.name} was revoked. To go on elsewhere: iwf task move {task_id}"
        agents.note(task_id, Notice(text))
        runners.mirrors.forget(task_id)
