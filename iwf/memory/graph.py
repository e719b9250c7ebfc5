"""The history as a graph, in Neo4j. This module needs the `neo4j` extra."""

import msgspec
from neo4j import READ_ACCESS, GraphDatabase
from neo4j.exceptions import CypherSyntaxError

from ..api.memory import Episode, GraphRows, MemorySettings
from ..errors import invalid
from .findings import files_of
from .mirror import REQUEST_SECONDS

INDEXES = (
    "CREATE INDEX iwf_handoff IF NOT EXISTS FOR (h:HandoffEvent) ON (h.id)",
    "CREATE INDEX iwf_finding IF NOT EXISTS FOR (f:Finding) ON (f.id)",
    "CREATE INDEX iwf_file IF NOT EXISTS FOR (f:File) ON (f.workspace, f.path)",
)
WRITE = """
UNWIND $episodes AS e
MERGE (h:HandoffEvent {id: e.id})
SET h += e.facts
FOREACH (id IN e.previous |
  MERGE (p:HandoffEvent {id: id})
  MERGE (p)-[:NEXT_HANDOFF]->(h))
FOREACH (path IN e.files |
  MERGE (f:File {workspace: e.facts.workspace, path: path})
  MERGE (h)-[:TOUCHED]->(f))
FOREACH (found IN e.findings |
  MERGE (n:Finding {id: found.id})
  SET n.severity = found.severity, n.text = found.text
  MERGE (h)-[:FOUND]->(n)
  FOREACH (path IN found.files |
    MERGE (f:File {workspace: e.facts.workspace, path: path})
    MERGE (n)-[:ABOUT]->(f)))
"""


def _parameters(episode: Episode) -> dict[str, object]:
    facts = msgspec.to_builtins(episode)
    linked = {name: facts.pop(name) for name in ("id", "previous", "files", "findings")}
    findings = [
        fields | {"id": f"{episode.id}/{number}", "files": files_of(finding, episode.files)}
        for number, (fields, finding) in enumerate(
            zip(linked["findings"], episode.findings, strict=True)
        )
    ]
    previous = [episode.previous] if episode.previous else []
    return linked | {"facts": facts, "previous": previous, "findings": findings}


class Graph:
    def __init__(self, settings: MemorySettings, password: str) -> None:
        self._driver = GraphDatabase.driver(
            settings.neo4j_uri,
            auth=(settings.neo4j_user, password) if password else None,
            connection_timeout=REQUEST_SECONDS,
            connection_acquisition_timeout=REQUEST_SECONDS,
            telemetry_disabled=True,
        )
        self._indexed = False

    def write(self, episodes: list[Episode]) -> None:
        with self._driver.session() as session:
            for index in () if self._indexed else INDEXES:
                session.run(index).consume()
            self._indexed = True
            with session.begin_transaction(timeout=REQUEST_SECONDS) as transaction:
                transaction.run(WRITE, episodes=list(map(_parameters, episodes))).consume()

    def query(self, cypher: str, limit: int) -> GraphRows:
        with (
            self._driver.session(default_access_mode=READ_ACCESS) as session,
            session.begin_transaction(timeout=REQUEST_SECONDS) as transaction,
        ):
            try:
                result = transaction.run(cypher)
                columns, records = list(result.keys()), result.fetch(limit + 1)
            except CypherSyntaxError as error:
                raise invalid(f"Neo4j refused the query: {error.message}", "Mend it.") from None
            transaction.rollback()
        rows = [list(record.data().values()) for record in records[:limit]]
        return GraphRows(columns, msgspec.to_builtins(rows, enc_hook=str), len(records) <= limit)

    def close(self) -> None:
        self._driver.close()
