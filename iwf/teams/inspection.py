"""Between a turn's end and the next: its diff must be in its lane, and its handoff sound."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..agents.service import Agents
from ..api.events import Notice
from ..api.specs import Handoff, Setback, SubmitHandoff
from ..api.task import State, Task
from ..engine.engine import calling_agent
from ..engine.service import Service, handles
from ..errors import Refusal
from ..gates.report import as_text
from ..gates.service import Gates, Policy
from ..gates.site import paths_of
from ..git import command as git
from ..git.diff import changed_files
from ..git.worktree import Worktree, name_files
from ..landing.hooks import LandingHooks
from ..workspaces.service import Workspaces
from ..worktrees import traces
from ..worktrees.shell import Abandoned
from ..writing import write_whole
from . import book, documents, intake, lanes, shapes
from .charter import file_of, read_spec
from .documents import Fault
from .flow import Verdict
from .reactions import send_back
from .records import (
    BUILDER,
    DEPLOYER,
    ENDS,
    PLANNER,
    REVIEWER,
    TESTER,
    Charter,
    SpecRecord,
    SpecTurn,
)
from .specs import Specs

_OVER = "This turn's handoff has been routed, so what it changes now stays out of its spec."


class Case(NamedTuple):
    spec: SpecRecord
    charter: Charter
    turn: SpecTurn
    worktree: Worktree
    taken: set[str]


class Inspection(Service):
    def open(self) -> None:
        self._specs, self._gates = self.engine.service(Specs), self.engine.service(Gates)
        self._workspaces = self.engine.service(Workspaces)
        self._swept: dict[str, int] = {}
        hooks = self.engine.service(LandingHooks)
        hooks.before_commit.append(self._file_away)
        # Before the gates, so that no test runs for a turn that goes back anyway.
        hooks.before_review.insert(0, self._inspect)
        hooks.before_review.append(self._brief)
        self._gates.policies.append(self._policy)

    @handles(SubmitHandoff)
    async def submit(self, request: SubmitHandoff) -> Handoff:
        agent = calling_agent.get()
        if not (case := agent and self._case(self.ledger[agent])):
            raise Refusal(
                "Only a team's role can hand off, during its turn.",
                "Write the file in the spec's folder, then run: iwf spec resume ID",
            )
        spec, charter, turn, worktree, taken = case
        document = documents.parse(request.handoff.encode(errors="replace"))
        handoff = intake.checked(document, turn.file, spec, charter, turn.role, taken)
        if not spec.id and handoff.target not in ENDS:
            handoff.file = f"{charter.folder(handoff.spec)}/{Path(turn.file).name}"
        path = worktree.path.resolve() / handoff.file
        if path.resolve() != path:
            raise Refusal(f"{handoff.file} is behind a link.", "Make it a plain folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, documents.pretty(document).encode(), outside=worktree.path)
        return handoff

    def _case(self, task: Task) -> Case | None:
        """None unless the task is its spec's current turn."""
        if not (task.spec and task.step):
            return None
        spec = self._specs.record(task.spec)
        if not spec.current or spec.current.task != task.id:
            return None
        with self.engine.database.transaction() as session:
            taken = set() if spec.id else book.names(session, spec.workspace)
            charter = book.charter(session, spec.key)
        return Case(spec, charter, spec.current, self._workspaces.worktree(task), taken)

    async def _file_away(self, task: Task) -> None:
        """Stamp the handoff and link LATEST.json to it, so that both are in the turn's commit."""
        if not (case := self._case(task)):
            return
        spec, charter, turn, worktree, taken = case
        routed, root = {each.file for each in spec.routed}, worktree.path
        found = (root / charter.folder(spec.id)).glob("*.json" if spec.id else "*/*.json")
        names = {path.relative_to(root).as_posix() for path in found} - routed
        for name, data in sorted(intake.contents(root, list(names)).items(), reverse=True):
            with suppress(Fault):
                document = documents.parse(data)
                intake.checked(document, name, spec, charter, turn.role, taken)
                if shapes.rank(document) == shapes.FULL and await _is_new(case, name, task):
                    document["metadata"].setdefault("received_at", documents.iso(time.time()))
                    write_whole(root / name, documents.pretty(document).encode(), outside=root)
                    latest = (root / name).with_name(intake.LATEST)
                    latest.unlink(missing_ok=True)
                    latest.symlink_to(Path(name).name)
                    return

    async def _inspect(self, task: Task) -> None:
        if not (case := self._case(task)):
            if task.spec and task.step:
                self.engine.service(Agents).note(task.id, Notice(_OVER))
            return
        assert task.head and task.fork_commit
        spec, charter, turn, worktree, taken = case
        changed = paths_of(await changed_files(worktree.repository, task.fork_commit, task.head))
        strayed = _out_of_lane(case, changed)
        if (
            strayed
            and all(map(lanes.is_litter, strayed))
            and self._swept.get(task.id) != task.turns
        ):
            # Not worth a round with the agent. Without a verdict, it is finished anew.
            self._swept[task.id] = task.turns
            await traces.put_back(worktree, strayed, task.fork_commit)
            return
        filed = [p for p in changed if lanes.is_filed(p, charter.config) and p not in strayed]
        files = intake.contents(worktree.path, filed) or await _ignored_handoffs(case)
        setbacks = []
        if strayed:
            lane = lanes.in_words(charter.roles[turn.role])
            text = (
                f"The {turn.role} may change {lane}, so iwf has undone {name_files(strayed, 30)}."
            )
            setbacks.append(Setback("lane", f"{text} That work is kept as {task.head[:12]}.", 0))
        try:
            handoff = intake.chosen(files, spec, charter, turn, taken)
        except Fault as fault:
            setbacks.append(Setback("handoff", str(fault), 0))
        if self.ledger[task.id].changed_at != task.changed_at:
            raise Abandoned
        if not setbacks:
            self._specs.verdicts[task.id] = Verdict(handoff, changed)
            return
        remedy = f"End your turn with a handoff that is true of the files as they are: {turn.file}"
        with self._specs.steering(spec.key) as flow:
            flow.spec.turns[-1].refused = [intake.mark_of(*file) for file in files.items()]
            send_back(flow, setbacks, remedy)
        # After that is stored: if a crash comes between, the same fault is only found again.
        await traces.put_back(worktree, strayed, task.fork_commit)
        raise Abandoned

    def _policy(self, task: Task) -> Policy | None:
        """Whoever passes code on, or vouches for it, has the checks run. Not one who gives up."""
        if not (task.spec and task.step):
            return None
        if not (verdict := self._specs.verdicts.get(task.id)) or not (case := self._case(task)):
            return Policy(checks=False, role=task.step)
        handoff, config = verdict.handoff, case.charter.config
        gives_up = handoff.target in (*ENDS, PLANNER, BUILDER) and not shapes.is_success(handoff)
        coded = any(lanes.is_product(path, config) for path in verdict.changed)
        return Policy((task.step in (BUILDER, TESTER) or coded) and not gives_up, task.step)

    async def _brief(self, task: Task) -> None:
        verdict = self._specs.verdicts.get(task.id)
        if not (verdict and task.state is State.FINISHING and (case := self._case(task))):
            return
        spec, charter, handoff = case.spec, case.charter, verdict.handoff
        root = Path(self._workspaces.by_name[task.workspace].path)
        if not spec.id and (file := file_of(root, charter.config, handoff.spec)):
            verdict.picked = read_spec(root, file)
        if handoff.target == REVIEWER:
            report = await self._gates.pre_review(task)
            handoff.warnings += report.warnings
            verdict.notes.append(f"## iwf's checks of that turn\n\n{as_text(report)}")
        if handoff.target == DEPLOYER:
            verdict.hazards = await _hazards(case, task)
        work = [path for path in verdict.changed if not lanes.is_filed(path, charter.config)]
        files, text = list(dict.fromkeys(spec.files + work)), f"{spec.context}\n{charter.text}"
        verdict.notes += await self._specs.briefing(spec, handoff.target, files, text)


def _out_of_lane(case: Case, changed: list[str]) -> list[str]:
    """Another role's or spec's handoff is history. Manual mode's files are shared by all."""
    role, config = case.charter.roles[case.turn.role], case.charter.config
    others = {each.file for each in case.spec.routed if each.role != role.name and each.full}
    others |= {path for path in changed if lanes.filed_under(path, config) in case.taken}
    return [p for p in changed if p in others or not lanes.allows(role, p, config, case.spec.id)]


async def _hazards(case: Case, task: Task) -> list[str]:
    """Of all that would be deployed, also what came by no role's turn."""
    fork = case.spec.fork or task.start_commit
    assert fork and task.head
    changed = paths_of(await changed_files(case.worktree.repository, fork, task.head))
    return [path for path in changed if lanes.is_hazard(path, case.charter.config)]


async def _ignored_handoffs(case: Case) -> dict[str, bytes]:
    """Some projects keep their handoffs out of git."""
    listing = (
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
    )
    reply = await git.run(case.worktree.path, *listing, "--", case.charter.folder(case.spec.id))
    return intake.contents(case.worktree.path, [name for name in reply.names if "/." not in name])


async def _is_new(case: Case, name: str, task: Task) -> bool:
    """Not left by an earlier run of the same spec."""
    earlier = f"{task.start_commit}:{name}"
    return name == case.turn.file or not await case.worktree.repository.resolve(earlier)
