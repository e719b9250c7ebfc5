import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine
from sqlmodel import SQLModel

from iwf.engine.service import service_types
from iwf.errors import Refusal
from iwf.store import upgrade as upgrading
from iwf.store.upgrade import known_revisions, migrate, upgrade

NEXT = """
import os
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9999", {heads!r}
def upgrade():
    op.add_column("setting", sa.Column("extra", sa.String()))
    if os.environ.get("POWER_CUT"):
        os.kill(os.getpid(), 9)
"""


def query(path, sql):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql).fetchall()


@pytest.fixture
def database(tmp_path):
    upgrade(path := tmp_path / "iwf.db", tmp_path / "backups")
    query(path, "INSERT INTO setting VALUES ('kept', '1')")
    return path


@pytest.fixture
def next_release(database, tmp_path, monkeypatch):
    folder = shutil.copytree(upgrading.MIGRATIONS, tmp_path / "migrations")
    heads = tuple(name for (name,) in query(database, "SELECT * FROM alembic_version"))
    (folder / "versions" / "9999_next.py").write_text(NEXT.format(heads=heads))
    monkeypatch.setattr(upgrading, "MIGRATIONS", folder)
    return folder


def test_the_migrations_make_the_tables_that_the_code_declares():
    service_types()
    with create_engine("sqlite://").begin() as connection:
        migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_a_new_database_has_every_table_and_needs_no_migration(tmp_path):
    script = (
        "import sys; from pathlib import Path; from iwf.store.upgrade import upgrade;"
        "upgrade(*map(Path, sys.argv[1:])); assert 'alembic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "iwf.db", tmp_path], check=True)
    service_types()
    with create_engine(f"sqlite:///{tmp_path}/iwf.db").begin() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == max(known_revisions())
        assert compare_metadata(context, SQLModel.metadata) == []


def test_old_data_is_backed_up_and_upgraded(database, next_release, tmp_path):
    upgrade(database, tmp_path / "backups")
    assert query(database, "SELECT name, extra FROM setting") == [("kept", None)]
    (backup,) = (tmp_path / "backups").iterdir()
    assert query(backup, "SELECT * FROM setting") == [("kept", "1")]


def test_a_migration_cut_short_is_done_again(database, next_release, tmp_path):
    script = (
        "import sys; from pathlib import Path; from iwf.store import upgrade as u;"
        "u.MIGRATIONS, *paths = map(Path, sys.argv[1:]); u.upgrade(*paths)"
    )
    args = [sys.executable, "-c", script, next_release, database, tmp_path / "backups"]
    assert subprocess.run(args, env={"POWER_CUT": "1"}).returncode == -9
    upgrade(database, tmp_path / "backups")
    assert query(database, "SELECT name, extra FROM setting") == [("kept", None)]


def test_newer_data_is_refused_untouched(database, tmp_path):
    assert "9999" not in known_revisions()
    query(database, "INSERT INTO alembic_version VALUES ('9999')")
    before = database.read_bytes()
    with pytest.raises(Refusal, match="newer iwf"):
        upgrade(database, tmp_path / "backups")
    assert database.read_bytes() == before


def test_a_damaged_file_is_named_and_kept(new_iwf):
    iwf = new_iwf()
    iwf.home.mkdir()
    (iwf.home / "iwf.db").write_text("not a database" * 100)
    assert "iwf.db cannot be read" in iwf.run("task", "list", check=False).stderr
    assert (iwf.home / "iwf.db").read_text() == "not a database" * 100
