"""Writing episodes to SQLite, and finding them by their words."""

import re
import uuid
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from sqlalchemy import column, table, text
from sqlmodel import Session, col, func, select

from ..api.memory import Episode, Remark
from ..api.specs import Handoff
from ..store.database import to_document
from ..teams.records import ENDS
from .findings import files_of
from .tables import EpisodeRow, FindingFileRow, UnsentRow

MAX_SUMMARY, MAX_FINDING, MAX_FINDINGS, MAX_FILES = 4000, 1000, 100, 500

# Alembic cannot describe a virtual table. This one holds nothing of its own, so it needs no
# migration: it is made from the episodes wherever it is missing.
_WORD_INDEX = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS episode_words USING fts5(words, content=episode,"
    " content_rowid=number, tokenize='porter unicode61 remove_diacritics 2')",
    "CREATE TRIGGER IF NOT EXISTS episode_added AFTER INSERT ON episode BEGIN"
    " INSERT INTO episode_words(rowid, words) VALUES (new.number, new.words); END",
    "INSERT INTO episode_words(episode_words) VALUES ('rebuild')",
    "CREATE TRIGGER episode_removed AFTER DELETE ON episode BEGIN INSERT INTO"
    " episode_words(episode_words, rowid, words) VALUES ('delete', old.number, old.words); END",
)
_words = table("episode_words", column("rowid"), column("words"), column("rank"))
_TERM = re.compile(r'"([^"]*)"|([^\s"]+)')
decode = msgspec.json.Decoder(Episode).decode


class Filter(NamedTuple):
    """The values that an episode's fields must have. None takes any."""

    workspace: str | None = None
    spec: str | None = None
    role: str | None = None
    rejected: bool | None = None

    def wanted(self) -> dict[str, str | bool]:
        return {name: value for name, value in self._asdict().items() if value is not None}


def prepare(session: Session) -> None:
    connection = session.connection()
    last_step = text("SELECT 1 FROM sqlite_master WHERE name = 'episode_removed'")
    if not connection.execute(last_step).first():
        for statement in _WORD_INDEX:
            connection.exec_driver_sql(statement)


def words_of(episode: Episode) -> str:
    findings = (finding.text for finding in episode.findings)
    return "\n".join(filter(None, [episode.title, episode.summary, *findings]))


def last_number(session: Session) -> int:
    return session.exec(select(func.max(EpisodeRow.number))).one() or 0


def record(session: Session, handoff: Handoff, title: str, stores: Iterable[str]) -> None:
    earlier = _of_spec(session, handoff.workspace, handoff.spec)
    episode = _episode(handoff, title, earlier)
    route = f"{episode.spec} {episode.role} {episode.outcome}"
    row = EpisodeRow(
        number=handoff.number,
        **{name: getattr(episode, name) for name in ("id", "target", "began_at", "at")},
        **{name: getattr(episode, name) for name in Filter._fields},
        cycle_seconds=episode.at - _start_of([*earlier, episode]) if episode.final else None,
        words="\n".join([route, words_of(episode), *episode.files]),
        document=to_document(episode),
    )
    session.add(row)
    session.flush()
    paths = {path for finding in episode.findings for path in files_of(finding, episode.files)}
    session.add_all(FindingFileRow(episode=row.number, path=path) for path in paths)
    session.add_all(UnsentRow(episode=row.number, store=store) for store in stores)


def _episode(handoff: Handoff, title: str, earlier: list[Episode]) -> Episode:
    findings = [(finding.severity, finding.text) for finding in handoff.findings]
    remarks = [*findings, *(("unresolved", issue) for issue in handoff.unresolved)]
    # A reviewer that lists no files has looked at the spec's.
    files = handoff.files or [path for episode in earlier for path in episode.files if remarks]
    # Neo4j would refuse a larger number for ever, and with it all that comes after.
    counts = {name: count for name, count in handoff.tests.items() if 0 <= count < 2**63}
    key = to_document([handoff.spec_key, handoff.number, handoff.received_at])
    return Episode(
        id=str(uuid.uuid5(uuid.NAMESPACE_OID, key)),
        previous=earlier[-1].id if earlier else None,
        workspace=handoff.workspace,
        spec=handoff.spec,
        title=title,
        sequence=handoff.sequence,
        role=handoff.role,
        target=handoff.target,
        outcome=handoff.outcome,
        rejected=handoff.rejection,
        final=handoff.target in ENDS,
        began_at=min(handoff.started_at or handoff.received_at, handoff.received_at),
        at=handoff.received_at,
        summary="\n".join(filter(None, [handoff.summary, handoff.action]))[:MAX_SUMMARY],
        findings=[
            Remark(severity, text[:MAX_FINDING]) for severity, text in remarks[:MAX_FINDINGS]
        ],
        files=list(dict.fromkeys(path.removeprefix("./") for path in files))[:MAX_FILES],
        tests_passed=counts.get("passed"),
        tests_failed=counts.get("failed"),
        task=handoff.task,
    )


def _start_of(episodes: list[Episode]) -> float:
    """A spec that is run again after its end starts a new cycle."""
    ends = [index for index, episode in enumerate(episodes[:-1]) if episode.final]
    return episodes[ends[-1] + 1 if ends else 0].began_at


def _of_spec(session: Session, workspace: str, spec: str) -> list[Episode]:
    query = select(EpisodeRow.document).filter_by(workspace=workspace, spec=spec)
    return list(map(decode, session.exec(query.order_by(col(EpisodeRow.number)))))


def by_ids(session: Session, ids: list[str]) -> list[Episode]:
    """In the order given, without those that are gone."""
    query = select(EpisodeRow.id, EpisodeRow.document).where(col(EpisodeRow.id).in_(ids))
    documents = dict(session.exec(query).all())
    return [decode(documents[key]) for key in ids if key in documents]


def search(session: Session, query: str, only: Filter, limit: int) -> list[Episode]:
    found = select(EpisodeRow.document).filter_by(**only.wanted()).limit(limit)
    if query.strip():
        found = found.join(_words, _words.c.rowid == EpisodeRow.number)
        found = found.where(_words.c.words.match(_expression(query))).order_by(_words.c.rank)
    return list(map(decode, session.exec(found.order_by(col(EpisodeRow.number).desc()))))


def _expression(query: str) -> str:
    """Every term is quoted, so none is FTS5's syntax. A bare word also finds longer ones."""
    terms = _TERM.findall(query.replace("\0", " "))
    quoted = [f'"{word}"*' if word else f'"{phrase}"' for phrase, word in terms]
    return " ".join(term for term in quoted if any(map(str.isalnum, term))) or '""'
