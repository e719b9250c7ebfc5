"""Alembic's entry point. The caller supplies the connection and its transaction."""

from alembic import context
from sqlmodel import SQLModel

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    render_as_batch=True,
    user_module_prefix="sqlmodel.sql.sqltypes.",
)
context.run_migrations()
