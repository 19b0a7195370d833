"""`kith backup` and `kith restore`, which work on the database itself, with or without a server running."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import AsJson, print_counts, progress_bar
from app.cli.service import DataDir
from app.disk import replacing
from app.errors import InvalidInput

File = Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The backup.")]


def backup(file: File, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Write every record, key and audit entry to one new file. The service keeps running."""
    from app.cli.deployment import any_database
    from app.settings import load_settings
    from app.store.backup import back_up

    settings = load_settings(data_dir=data_dir)
    if file.exists():
        raise InvalidInput(f"{file} exists already. Choose another name.")
    if not (settings.database_url or (settings.data_dir / "postgres").exists()):
        raise InvalidInput(f"{settings.data_dir} holds no database. Set --data-dir or KITH_DATABASE_URL.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the unfinished file is removed.
    with any_database(settings, writable=False) as database, progress_bar() as bar, replacing(file) as unfinished:
        task = bar.add_task("Backing up", total=None)
        counts = back_up(database, unfinished, lambda table: bar.update(task, description=f"Backing up {table}"))
    print_counts(counts, as_json=as_json)


def restore(file: File, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Read a backup into a data folder or database that holds no records."""
    from app.cli.deployment import any_database
    from app.settings import load_settings
    from app.store.backup import restore as restore_from

    settings = load_settings(data_dir=data_dir)
    with file.open("rb") as archive, any_database(settings) as database, progress_bar() as bar:
        task = bar.add_task("Restoring", total=None)
        counts = restore_from(database, archive, lambda table: bar.update(task, description=f"Restoring {table}"))
    print_counts(counts, as_json=as_json)
