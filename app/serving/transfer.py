"""Imports and exports between files and the store. The work is done in subprocesses, away from the requests."""

import os
import tempfile
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import closing
from dataclasses import asdict
from multiprocessing.reduction import DupFd
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from app.data.kinds import KINDS
from app.errors import Unavailable
from app.files.choices import Format
from app.files.options import Options
from app.files.text import check_size
from app.store.batch import Batch
from app.store.database import Database
from app.store.reads import list_records, stream_records
from app.store.writes import save_all

if TYPE_CHECKING:
    from app.serving.runtime import Runtime

PAGE_RECORDS = 20_000


async def import_file(runtime: "Runtime", kind: str, content: AsyncIterable[bytes], options: Options) -> dict[str, Any]:
    """Check a file whole, then store it. Returns what was written and how the file was read."""
    folder = runtime.settings.data_dir
    try:
        # The file has no name, so nothing of it outlives the process, however that ends.
        with tempfile.TemporaryFile(dir=folder) as upload:
            await _receive(runtime, content, upload)
            result = await runtime.isolate(_import, runtime.database, DupFd(upload.fileno()), kind, options, folder)
    except OSError as error:
        raise Unavailable(f"The server could not hold the file in its data folder: {error.strerror}.") from None
    await runtime.catch_up()
    return result


async def export_file(runtime: "Runtime", kind: str, format: Format, user: str | None) -> AsyncIterator[bytes]:
    """A kind's records, a page at a time, so that a slow reader holds no transaction open."""
    after = None
    while True:
        page, after = await runtime.isolate(_export_page, runtime.database, kind, format, user, after)
        yield page
        if after is None:
            return


async def _receive(runtime: "Runtime", content: AsyncIterable[bytes], upload: IO[bytes]) -> None:
    size = 0
    async for piece in content:
        size += len(piece)
        check_size(size)
        await runtime.compute(upload.write, piece)
    upload.flush()


def _import(database: Database, upload: Any, kind: str, options: Options, scratch: Path) -> dict[str, Any]:
    from app.files.reading import check_file  # Polars stays out of the API's processes.

    with (
        closing(database),
        os.fdopen(upload.detach(), "rb") as file,
        check_file(file, kind, options, scratch) as checked,
    ):
        counts = save_all(database, (Batch(*batch) for batch in checked.batches()))
    return {**counts, **asdict(checked.report)}


def _export_page(
    database: Database, name: str, format: Format, user: str | None, after: list[Any] | None
) -> tuple[bytes, list[Any] | None]:
    from app.files.writing import write_header, write_records

    kind = KINDS[name]
    header = write_header(kind, format) if after is None else b""
    with closing(database), database.begin() as db:
        if user is None:
            records, after = list_records(db, kind, {}, PAGE_RECORDS, after)
        else:
            records = [record for page in stream_records(db, kind, user) for record in page]
    return header + write_records(kind, records, format), after
