"""Alembic's entry point. `app.store.migrate` supplies the connection and owns the transaction."""

from alembic import context

from app.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
