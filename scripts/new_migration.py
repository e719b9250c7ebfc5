"""Write the migration that brings the database in line with the tables.

python scripts/new_migration.py "Add saved agents"
"""

import re
import subprocess
import sys
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from iwf.engine.service import service_types
from iwf.store.upgrade import MIGRATIONS, known_revisions


def main(message: str) -> None:
    service_types()  # each service imports its tables
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS))
    number = f"{int(max(known_revisions(), default='0')) + 1:04}"
    with create_engine("sqlite://").begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "heads")
        command.revision(config, message, autogenerate=True, rev_id=number)
    path: Path = next(MIGRATIONS.glob(f"versions/{number}_*.py"))
    path.write_text(re.sub(r"(?m)^ *# ###.*\n", "", path.read_text()))
    subprocess.run([sys.executable, "-m", "ruff", "format", path], check=True)


if __name__ == "__main__":
    main(sys.argv[1])
