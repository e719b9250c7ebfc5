"""Add teams and runners."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "directive",
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("written", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("path"),
    )
    op.create_table(
        "notice",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "runner",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("draining", sa.Boolean(), nullable=False),
        sa.Column("seen_at", sa.Float(), nullable=True),
        sa.Column("status", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "episode",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("spec", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.Column("began_at", sa.Float(), nullable=False),
        sa.Column("at", sa.Float(), nullable=False),
        sa.Column("cycle_seconds", sa.Float(), nullable=True),
        sa.Column("words", sa.String(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["workspace"], ["workspace.name"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    with op.batch_alter_table("episode", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_episode_at"), ["at"], unique=False)
        batch_op.create_index("ix_episode_spec", ["workspace", "spec"], unique=False)

    op.create_table(
        "ops_action",
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("spec_id", sa.String(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.Column("in_file", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["workspace"], ["workspace.name"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("workspace", "id"),
    )
    with op.batch_alter_table("ops_action", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ops_action_spec_id"), ["spec_id"], unique=False)

    op.create_table(
        "project",
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("config", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["workspace"], ["workspace.name"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("workspace"),
    )
    op.create_table(
        "spec",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["workspace"], ["workspace.name"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
    )
    with op.batch_alter_table("spec", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_spec_created_at"), ["created_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_spec_name"), ["name"], unique=False)
        batch_op.create_index(batch_op.f("ix_spec_open"), ["open"], unique=False)
        batch_op.create_index(batch_op.f("ix_spec_workspace"), ["workspace"], unique=False)

    op.create_table(
        "team",
        sa.Column("workspace", sa.String(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["workspace"], ["workspace.name"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("workspace"),
    )
    op.create_table(
        "finding_file",
        sa.Column("episode", sa.Integer(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["episode"], ["episode.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("episode", "path"),
    )
    with op.batch_alter_table("finding_file", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_finding_file_path"), ["path"], unique=False)

    op.create_table(
        "gate",
        sa.Column("task_id", sa.String(), nullable=False),
        sa.Column("report", sa.String(), nullable=False),
        sa.Column("rounds", sa.String(), nullable=False),
        sa.Column("events_measured", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["task.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("task_id"),
    )
    op.create_table(
        "handoff",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("spec_key", sa.String(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["spec_key"], ["spec.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("handoff", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_handoff_spec_key"), ["spec_key"], unique=False)

    op.create_table(
        "spec_charter",
        sa.Column("spec_key", sa.String(), nullable=False),
        sa.Column("document", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["spec_key"], ["spec.key"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("spec_key"),
    )
    op.create_table(
        "unsent_episode",
        sa.Column("episode", sa.Integer(), nullable=False),
        sa.Column("store", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["episode"], ["episode.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("episode", "store"),
    )
    with op.batch_alter_table("unsent_episode", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_unsent_episode_store"), ["store"], unique=False)
