"""Bringing a database to this release's format, or refusing it untouched."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, create_engine

from ..errors import Refusal

MIGRATIONS = Path(__file__).parent / "migrations"


def known_revisions() -> set[str]:
    # Read from the file names, so that an ordinary start does not import Alembic.
    return {path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py")}


def upgrade(path: Path, backups: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    known, stored = known_revisions(), _stored_revisions(path, backups)
    if stored - known:
        raise Refusal(
            f"{path} was written by a newer iwf (format {max(stored - known)}).",
            "Upgrade iwf, or set IWF_HOME to another folder. Nothing was changed.",
        )
    if max(known) in stored:
        return
    if stored:
        _back_up(path, backups / f"iwf-{max(stored)}-{time.strftime('%Y%m%d-%H%M%S')}.db")
    _migrate(path)


def _stored_revisions(path: Path, backups: Path) -> set[str]:
    try:
        with closing(sqlite3.connect(path)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if "alembic_version" not in tables:
                return set()
            return {name for (name,) in database.execute("SELECT * FROM alembic_version")}
    except sqlite3.DatabaseError as error:
        raise Refusal(
            f"{path} cannot be read: {error}.", f"Move it away, or put back a copy from {backups}."
        ) from None


def _back_up(path: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)


def _migrate(path: Path) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    engine = create_engine(URL.create("sqlite", database=str(path)))
    try:
        with engine.begin() as connection:
            # Python's driver opens no transaction for DDL, and one cut short must roll back whole.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "heads")
    finally:
        engine.dispose()
