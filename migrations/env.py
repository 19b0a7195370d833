"""Alembic's entry point. `app.store.migrate` supplies the connection and owns the transaction."""

from alembic import context

from app.store.migrate import VERSION_TABLE
from app.store.schema import metadata

connection = context.config.attributes["connection"]
context.configure(
    connection=connection,
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    version_table_schema=connection.exec_driver_sql("SELECT current_schema()").scalar(),
)
context.run_migrations()
