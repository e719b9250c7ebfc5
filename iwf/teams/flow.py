"""Moving one spec on, in the same transaction as its tasks. That makes each move happen once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ..api.notifications import Kind
from ..api.specs import Handoff, Settlement
from ..engine.ledger import Change
from ..errors import Refusal
from ..lifecycle.transitions import Trigger
from ..ops.register import Register
from ..tasks.text import one_line
from . import book, briefing, lanes, rails
from .charter import title_of
from .hiring import Hiring
from .records import (
    BUILDER,
    DEPLOYER,
    ENDS,
    PLANNER,
    REVIEWER,
    TESTER,
    Assignment,
    Charter,
    Routed,
    SpecRecord,
)
from .shapes import FULL, digest, is_success, rank, vouches
from .showing import cost_of
from .teams import Teams

if TYPE_CHECKING:
    from .specs import Specs

_MOST_FILES = 200


@dataclass
class Verdict:
    """A turn's handoff, which has passed inspection."""

    handoff: Handoff
    changed: list[str]
    notes: list[str] = field(default_factory=list)
    """For the next role."""
    hazards: list[str] = field(default_factory=list)
    """If it asks for a deploy: the spec's files that make that more than new code."""
    picked: tuple[str, str] | None = None
    """The file and the text of the spec that the planner chose."""


class Flow:
    def __init__(self, specs: "Specs", change: Change, spec: SpecRecord) -> None:
        self.change, self.spec = change, spec
        self._specs, self._engine = specs, specs.engine
        self._teams = specs.engine.service(Teams)
        self.hiring = Hiring(specs.engine, change, spec)

    @cached_property
    def charter(self) -> Charter:
        return book.charter(self.change.session, self.spec.key)

    def is_overtaken(self, verdict: Verdict) -> bool:
        """Whether the spec that a planner picked has been started since its turn was inspected."""
        if self.spec.id or verdict.handoff.target in ENDS:
            return False
        return verdict.handoff.spec.casefold() in book.names(
            self.change.session, self.spec.workspace
        )

    def accept(self, verdict: Verdict) -> None:
        spec, handoff, turn = self.spec, verdict.handoff, self.spec.turns[-1]
        task = self.change[turn.task]
        self.close(Trigger.PASSED_ON)
        if not spec.id and handoff.target in ENDS:
            return self.end(f"The planner found no spec to take. {handoff.action}"[:2000])
        if not spec.id:
            self._adopt(handoff.spec, verdict.picked)
        spec.head, spec.fork = task.head, spec.fork or task.fork_commit
        handoff.task, handoff.started_at, handoff.cost_usd = task.id, turn.started_at, task.cost_usd
        handoff.warnings += rails.oddities(spec, handoff, self.change.now)
        self._note_work(handoff, verdict.changed, merged=task.fork_commit != task.start_commit)
        self.record(handoff)
        return self._route(verdict)

    def record(self, handoff: Handoff) -> None:
        spec = self.spec
        handoff.spec, handoff.spec_key, handoff.workspace = spec.id, spec.key, spec.workspace
        handoff.received_at = self.change.now
        book.add_handoff(self.change.session, handoff)
        route = handoff.sequence, handoff.role, handoff.target
        spec.routed.append(
            Routed(handoff.file, *route, digest(handoff), rank(handoff.document) == FULL)
        )
        if handoff.rejection:
            pair = rails.pair(handoff)
            spec.rejections[pair] = spec.rejections.get(pair, 0) + 1
            spec.rejections_total += 1
        self._engine.service(Register).take_from(self.change.session, handoff)
        for listener in self._specs.on_handoff:
            listener(self.change, handoff)

    def assign(self, due: Assignment, why_wait: str | None = "It was asked for by hand.") -> None:
        """A deploy starts only if there is no reason to wait."""
        spec = self.spec
        spec.phase, spec.due, spec.reason, spec.ended_at = "open", due, None, None
        if excess := self.over_budget():
            return self.ask("halt", excess)
        if due.role == DEPLOYER and why_wait:
            return self.ask("gate", why_wait)
        try:
            return self.hiring.turn(due, self.charter)
        except Refusal as refusal:
            return self.ask("halt", f"The {due.role} cannot start. {refusal}")

    def over_budget(self) -> str | None:
        team = self._teams.of(self.spec.workspace)
        return rails.over_budget(team, cost_of(self.change, self.spec) or 0)

    def ask(self, kind: Literal["gate", "halt"], reason: str) -> None:
        spec = self.spec
        assert spec.due
        spec.reason = text = reason
        if kind == "gate":
            steps = self._engine.service(Register).open_for(self.change.session, spec)
            line = self.charter.config.stack.deploy_command
            text = f"Deploy it{f' with “{line}”' if line else ''}? {one_line(reason)}"
            text += "\n\nManual steps that are still open:\n" * bool(steps)
            text += "\n".join(f"- {step.title}" for step in steps[:20])
        self.hiring.question(kind, spec.due.role, text)

    def close(self, trigger: Trigger, settled: Settlement | None = None, note: str = "") -> None:
        """End the current turn or question."""
        if turn := self.spec.current:
            turn.ended_at, turn.retry_at, self.spec.warnings = self.change.now, None, []
            if settled and not turn.decision:
                turn.settled = settled
                turn.decision = ": ".join(filter(None, (settled.capitalize(), note.strip())))
            self.change.report(turn.task, trigger if turn.kind == "turn" else Trigger.PASSED_ON)

    def end(self, shortfall: str | None) -> None:
        spec = self.spec
        self._stop("ended", shortfall)
        if spec.head:
            spec.result = self.hiring.result(spec.head)
        if shortfall:
            self.tell("problem" if spec.head else "finished", shortfall)
        else:
            self.tell("finished", "The team is done. It is ready for review.")
            self._specs.continue_after(self.change, spec)

    def cancel(self) -> None:
        self.close(Trigger.DISCARD, "cancelled")
        self._stop("cancelled", None)

    def tell(self, kind: Kind, body: str) -> None:
        spec = self.spec
        title = f"{spec.label}: {spec.title}" if spec.title else spec.label
        self._teams.announce(kind, title, body, self.change.session, spec=spec.key)

    def _stop(self, phase: Literal["ended", "cancelled"], reason: str | None) -> None:
        self.spec.phase, self.spec.reason, self.spec.ended_at = phase, reason, self.change.now

    def _adopt(self, spec_id: str, picked: tuple[str, str] | None) -> None:
        self.spec.id, self.spec.picking = spec_id, ""
        if picked:
            self.spec.file, self.charter.text = picked
            self.spec.title = title_of(spec_id, self.charter.text)
            book.save_charter(self.change.session, self.spec.key, self.charter)

    def _note_work(self, handoff: Handoff, changed: list[str], merged: bool) -> None:
        """`merged` says that the turn took in code of the base, which its diff leaves out."""
        spec, config = self.spec, self.charter.config
        work = [path for path in changed if not lanes.is_filed(path, config)]
        handoff.files = list(dict.fromkeys(work + handoff.files))[:_MOST_FILES]
        spec.files = list(dict.fromkeys(spec.files + work))[:_MOST_FILES]
        unchecked = set(spec.unchecked) - {handoff.role}
        if not vouches(handoff) or handoff.target in (PLANNER, BUILDER):
            unchecked.add(handoff.role)
        if merged or any(
            handoff.role == BUILDER or lanes.is_product(path, config) for path in work
        ):
            unchecked |= {REVIEWER, TESTER}
        spec.unchecked = [role for role in (REVIEWER, TESTER) if role in unchecked]
        if handoff.role == DEPLOYER and is_success(handoff):
            spec.health, spec.health_due = [], bool(self._teams.of(spec.workspace).health_urls)

    def _route(self, verdict: Verdict) -> None:
        spec, handoff = self.spec, verdict.handoff
        letter = briefing.letter(handoff, *verdict.notes)
        if handoff.target in ENDS:
            spec.due = Assignment(handoff.role, letter)
            said = f"The {handoff.role} ended it as {handoff.outcome}: {handoff.action}"[:2000]
            return self.end(None if is_success(handoff) else said)
        spec.due = Assignment(handoff.target, letter, handoff.rejection)
        if reason := rails.halt(spec, handoff):
            return self.ask("halt", reason)
        if handoff.target != DEPLOYER:
            return self.assign(spec.due)
        team = self._teams.of(spec.workspace)
        critical = self._engine.service(Register).critical_for(self.change.session, spec)
        self.assign(
            spec.due, why_wait := rails.gate(team, spec, handoff, verdict.hazards, critical)
        )
        if not why_wait and spec.turns[-1].kind == "turn":
            spec.turns[-1].settled = "by_rule"
            spec.turns[-1].decision = f"Let through by the rule “{team.auto_deploy}”"
        return None
