"""Keeping runs: in the transaction that changes their tasks, and in memory while they are used."""

from collections.abc import Callable

import msgspec
from sqlalchemy import event
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Session, col, delete, select, update

from ..api.run import ENDED
from ..engine.engine import Engine
from ..errors import missing
from ..store.database import once_stored, to_document
from .records import NEEDS_A_PERSON, LiveRun, Order, RunRecord, StepRecord
from .tables import RunOrderRow, RunRow, RunStepRow

_ENDED_IN_MEMORY = 8


class RunBook:
    def __init__(self, engine: Engine, stored: Callable[[LiveRun, set[str]], None]) -> None:
        """`stored` is told of a run and the steps of it that a transaction has changed."""
        self._engine = engine
        self._stored = stored
        self._live: dict[str, LiveRun] = {}

    def __getitem__(self, run_id: str) -> LiveRun:
        if run_id not in self._live:
            self._hold(self._load(run_id))
        return self._live[run_id]

    def _hold(self, new: LiveRun) -> None:
        ended = [key for key, run in self._live.items() if run.record.state in ENDED]
        for key in ended[:-_ENDED_IN_MEMORY]:
            self.forget(key)
        self._live[new.record.id] = new

    def having(self, run_id: str, key: str) -> LiveRun:
        if key not in (run := self[run_id]).steps:
            remedy = f"See its steps with: iwf run show {run_id}"
            raise missing(f"Run {run_id} has no step {key[:80]!r}.", remedy)
        return run

    def forget(self, run_id: str) -> None:
        self._live.pop(run_id, None)

    def unended(self) -> list[LiveRun]:
        with self._engine.database.transaction() as session:
            ids = session.exec(select(RunRow.id).where(col(RunRow.state).not_in(ENDED))).all()
        return [self[run_id] for run_id in ids]

    def records(self, states: list[str], workspace: str | None = None) -> list[RunRecord]:
        """Newest first."""
        query = select(RunRow.document).order_by(col(RunRow.created_at).desc())
        if states:
            query = query.where(col(RunRow.state).in_(states))
        if workspace:
            query = query.where(RunRow.workspace == workspace)
        with self._engine.database.transaction() as session:
            return [*map(msgspec.json.Decoder(RunRecord).decode, session.exec(query))]

    def add(self, session: Session, record: RunRecord, order: Order) -> None:
        place, state = record.place, record.state
        session.add(
            RunRow(
                id=record.id,
                workspace=place.workspace,
                created_at=record.created_at,
                state=state,
                document="",
            )
        )
        session.flush()
        session.add(RunOrderRow(run_id=record.id, document=to_document(order)))
        self._hold(LiveRun(record, order, {}))

    def remove(self, session: Session, run_id: str) -> None:
        def gone() -> None:
            self.forget(run_id)
            self._engine.changes.publish("runs", run_id)

        session.exec(delete(RunRow).where(col(RunRow.id) == run_id))
        once_stored(session, gone)

    def borrow(self, session: Session, run_id: str) -> LiveRun:
        """A run to change in place. If the transaction fails, it is read afresh."""
        borrowed = session.info.setdefault("runs", {})
        if run_id not in borrowed:
            run = borrowed[run_id] = self[run_id]
            event.listen(session, "before_commit", lambda _: self._write(session, run))
            once_stored(session, lambda: self._announce(run))
            event.listen(session, "after_soft_rollback", lambda *_: self.forget(run_id))
        found: LiveRun = borrowed[run_id]
        return found

    def _write(self, session: Session, run: LiveRun) -> None:
        record = run.record
        values = {"state": record.state, "document": to_document(record)}
        session.exec(update(RunRow).where(col(RunRow.id) == record.id).values(values))
        if run.unsaved:
            rows = [
                {"run_id": record.id, "id": key, "document": to_document(run.steps[key])}
                for key in run.unsaved
            ]
            session.connection().execute(insert(RunStepRow).prefix_with("OR REPLACE"), rows)

    def _announce(self, run: LiveRun) -> None:
        changes = self._engine.changes
        changes.publish("runs", run.record.id)
        changed, run.unsaved = run.unsaved, set()
        for key in changed:
            run.numbers.pop(key, None)
            run.numbers[key] = changes.number
        self._stored(run, changed)

    def _load(self, run_id: str) -> LiveRun:
        decode = msgspec.json.decode
        with self._engine.database.transaction() as session:
            if not (row := session.get(RunRow, run_id)):
                raise missing(f"There is no run {run_id[:40]!r}.", "See the ids with: iwf run list")
            order = decode(session.get_one(RunOrderRow, run_id).document, type=Order)
            rows = session.exec(select(RunStepRow).where(RunStepRow.run_id == run_id))
            steps = {step.id: decode(step.document, type=StepRecord) for step in rows}
        run = LiveRun(decode(row.document, type=RunRecord), order, steps)
        run.numbers = dict.fromkeys(run.steps, self._engine.changes.number)
        tasks = [*(job.task_id for _, job in run.open_jobs()), *filter(None, [run.record.result])]
        run.asking = {key for key in tasks if self._engine.ledger[key].state in NEEDS_A_PERSON}
        return run
