"""Bringing a database to this release's format, or refusing it untouched."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import OperationalError
from sqlmodel import SQLModel

from ..errors import Refusal, storage_failed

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
    try:
        if stored:
            copy_database(path, backups / f"iwf-{max(stored)}-{time.strftime('%Y%m%d-%H%M%S')}.db")
        with _transaction(path) as connection:
            if stored:
                migrate(connection)
            else:
                _create(connection, max(known))
    except OperationalError as error:
        raise storage_failed(error.orig or error) from error


def _stored_revisions(path: Path, backups: Path) -> set[str]:
    try:
        with closing(sqlite3.connect(path)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if "alembic_version" not in tables:
                return set()
            return {name for (name,) in database.execute("SELECT * FROM alembic_version")}
    except sqlite3.OperationalError as error:  # the disk is at fault, and the file is sound
        raise storage_failed(f"{error} ({path})") from error
    except sqlite3.DatabaseError as error:
        raise Refusal(
            f"{path} cannot be read: {error}.", f"Move it away, or put back a copy from {backups}."
        ) from None


def copy_database(path: Path, target: Path) -> None:
    """Copy it as it is at one instant. Half a copy never bears the name of a whole one."""
    target.parent.mkdir(exist_ok=True)
    partial = target.with_name("copy.partial")
    for leftover in target.parent.glob("copy.partial*"):
        leftover.unlink()
    partial.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
    except sqlite3.OperationalError as error:
        partial.unlink()
        raise storage_failed(error) from error
    partial.rename(target)


@contextmanager
def _transaction(path: Path) -> Iterator[Connection]:
    engine = create_engine(URL.create("sqlite", database=str(path)))
    try:
        with engine.begin() as connection:
            # Python's driver opens no transaction for DDL, and one cut short must roll back whole.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
    finally:
        engine.dispose()


def _create(connection: Connection, revision: str) -> None:
    """What all the migrations would make, without Alembic, whose 10 MB would stay in memory."""
    for path in Path(__file__).parents[1].glob("*/tables.py"):
        import_module(f"iwf.{path.parent.name}.tables")
    SQLModel.metadata.create_all(connection)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (revision,))


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    config.attributes["connection"] = connection
    command.upgrade(config, "heads")
