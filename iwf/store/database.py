"""The connection to SQLite."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import URL, Engine, event
from sqlalchemy.exc import OperationalError
from sqlmodel import Session, create_engine

from ..errors import storage_failed
from .tables import SettingRow
from .upgrade import upgrade

Setting = TypeVar("Setting", bound=msgspec.Struct)


def to_document(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def once_stored(session: Session, action: Callable[[], object]) -> None:
    """Do something if and when the transaction commits."""
    event.listen(session, "after_commit", lambda _: action())


def _connect(path: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)))

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


class Database:
    def __init__(self, path: Path, backups: Path) -> None:
        upgrade(path, backups)
        self._engine = _connect(path)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Commits on leaving. Never await inside: writers take turns by not yielding."""
        try:
            with Session(self._engine, expire_on_commit=False) as session, session.begin():
                yield session
        except OperationalError as error:
            raise storage_failed(error.orig or error) from error

    def setting(self, kind: type[Setting]) -> Setting:
        """The saved value of a group of settings, or its defaults. The class's name is its key."""
        with self.transaction() as session:
            row = session.get(SettingRow, kind.__name__)
        return msgspec.json.decode(row.document, type=kind) if row else kind()

    def save_setting(self, value: msgspec.Struct) -> None:
        with self.transaction() as session:
            session.merge(SettingRow(name=type(value).__name__, document=to_document(value)))

    def close(self) -> None:
        self._engine.dispose()
