"""Making a backup's database fit its new place."""

import json
import re
import secrets
import sqlite3
from pathlib import Path

from ..agents.transcript import Transcript

_COLUMNS_WITH_PATHS = """
    SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table'
    AND (c.name IN ('document', 'path') OR (t.name, c.name) = ('prompt', 'text'))
"""


def move_paths(database: sqlite3.Connection, moves: dict[str, str]) -> None:
    """Replace each old path where it is a whole one or starts one, the longest first."""
    in_json = {_quoted(old): _quoted(new) for old, new in moves.items()}
    for table, column in database.execute(_COLUMNS_WITH_PATHS).fetchall():
        pairs = in_json if column == "document" else moves
        choices = "|".join(map(re.escape, sorted(pairs, key=len, reverse=True)))
        pattern = re.compile(rf"(?<![\w./~-])(?:{choices})(?![\w-]|\.\w)")

        def moved(text: str, pattern: re.Pattern[str] = pattern, to: dict[str, str] = pairs) -> str:
            return text and pattern.sub(lambda found: to[found[0]], text)

        database.create_function("moved", 1, moved)
        database.execute(f'UPDATE "{table}" SET {column} = moved({column})')


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)[1:-1]


def disown_agents(database: sqlite3.Connection, transcripts: Path) -> None:
    """The next server is to find every agent gone, as after a reboot.

    They may well still run for the original data folder. Under a new id, a launch cannot find
    and stop them. Its raw output is not there to be read again, so its transcript counts in full.
    """
    running = database.execute("SELECT id, task_id FROM launch WHERE ended_at IS NULL").fetchall()
    for launch, task in running:
        database.execute(
            "UPDATE launch SET id = ?, checkpoint = json_set(checkpoint, '$.events', ?) "
            "WHERE id = ?",
            (f"{task}-{secrets.token_hex(8)}", Transcript(transcripts / task).count, launch),
        )
