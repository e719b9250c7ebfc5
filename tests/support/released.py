"""The data folders that releases have made, from scripts/make_fixture.py."""

import json
import sqlite3
import tarfile
from contextlib import closing

from .instance import ROOT

MADE_IN = "/tmp/iwf-fixture"
ARCHIVES = sorted((ROOT / "tests" / "store" / "released").glob("*.tar.xz"))


def unpack(archive, folder):
    """Make it the data of an `Instance` in `folder`. Returns what the release's API said of it."""
    with tarfile.open(archive) as members:
        members.extractall(folder, filter="data")
    for pattern in ("data/worktrees/*/*/.git", "shop/.git/worktrees/*/gitdir"):
        for pointer in folder.glob(pattern):
            pointer.write_text(pointer.read_text().replace(MADE_IN, str(folder)))
    with closing(sqlite3.connect(folder / "data" / "iwf.db")) as database, database:
        text_columns = """SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c
            WHERE m.type = 'table' AND c.type = 'VARCHAR'"""
        for table, column in database.execute(text_columns).fetchall():
            moved = f'UPDATE "{table}" SET "{column}" = replace("{column}", ?, ?)'
            database.execute(moved, (MADE_IN, str(folder)))
    return json.loads((folder / "answers.json").read_text())
