"""${message}."""

import sqlalchemy as sa
from alembic import op

revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}


def upgrade() -> None:
    ${(upgrades or "pass").replace("sqlmodel.sql.sqltypes.AutoString", "sa.String")}
