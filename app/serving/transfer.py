"""Imports and exports between files and the store. The work is done in subprocesses, away from the requests."""

import os
import struct
import tempfile
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from multiprocessing.reduction import DupFd
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from app import limits
from app.data.kinds import KINDS
from app.errors import KithError, TooLarge, Unavailable
from app.files.choices import ExportFormat, Format
from app.files.options import Options
from app.files.text import check_size
from app.store.batch import Batch
from app.store.database import Database
from app.store.field_types import read_attribute_types, read_vector_length
from app.store.reads import Record
from app.store.transfer import count_stored, counts_inserts, read_page, save_each
from app.store.writes import OUTCOMES

if TYPE_CHECKING:
    from app.files.reading import CheckedFile
    from app.serving.runtime import Runtime

PIECE_BYTES = 2**20
PROGRESS = struct.Struct("qq")
"""The records that an import has committed, and how many it has in all. The file outlives a subprocess that dies."""


@dataclass(frozen=True)
class Import:
    kind: str
    options: Options
    by: str = ""
    """The name of the caller's key, for the audit."""


async def import_file(
    runtime: "Runtime",
    job: Import,
    content: AsyncIterable[bytes],
    check: Callable[[list[Record]], None] | None = None,
) -> dict[str, Any]:
    """Check a file whole, then store it. Returns what was written and how the file was read.

    `check` sees the records first, in this process, and may refuse them: for a kind of which there are few.
    """
    folder = runtime.settings.data_dir
    with _temporary_file(folder) as upload, _temporary_file(folder) as progress:
        await _receive(runtime, content, upload)
        if check:
            check(await runtime.isolate(_read_whole, runtime.database, job, DupFd(upload.fileno()), folder))
        files = DupFd(upload.fileno()), DupFd(progress.fileno())
        try:
            result = await runtime.isolate(_import, runtime.database, job, *files, folder)
        except (KithError, OSError) as error:
            if counts := os.pread(progress.fileno(), PROGRESS.size, 0):
                raise _cut_off(error, *PROGRESS.unpack(counts)) from None
            raise
    await runtime.catch_up()
    return result


async def export_file(runtime: "Runtime", kind: str, format: ExportFormat, user: str | None) -> AsyncIterator[bytes]:
    """A kind's records, a page at a time, so that a slow reader holds no transaction open."""
    if format == "parquet":  # Its index comes last, so it is written whole before it is sent.
        with _temporary_file(runtime.settings.data_dir) as file:
            await runtime.isolate(_export_parquet, runtime.database, kind, user, DupFd(file.fileno()))
            file.seek(0)
            while piece := await runtime.compute(file.read, PIECE_BYTES):
                yield piece
        return
    after = None
    while True:
        page, after = await runtime.isolate(_export_page, runtime.database, kind, format, user, after)
        yield page
        if after is None:
            return


@contextmanager
def _temporary_file(folder: Path) -> Iterator[IO[bytes]]:
    """It has no name, so nothing of it outlives the process, however that ends."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            yield file
    except OSError as error:
        raise Unavailable(f"The server could not hold the file in its data folder: {error.strerror}.") from None


async def _receive(runtime: "Runtime", content: AsyncIterable[bytes], upload: IO[bytes]) -> None:
    size = 0
    async for piece in content:
        size += len(piece)
        check_size(size)
        await runtime.compute(upload.write, piece)
    upload.flush()


def _cut_off(error: Exception, done: int, total: int) -> KithError:
    cause = str(error).removesuffix(".")
    return (type(error) if isinstance(error, KithError) else Unavailable)(
        f"The import stopped part of the way, with {done:,} of its {total:,} records written. {cause}. "
        "It is safe to import the whole file again."
    )


@contextmanager
def _checked(database: Database, job: Import, upload: Any, scratch: Path) -> Iterator["CheckedFile"]:
    from app.files.attributes import StoredTypes  # Polars stays out of the API's processes.
    from app.files.reading import check_file

    with closing(database), os.fdopen(upload.detach(), "rb") as file:
        with database.connect() as db:
            attribute_types = read_attribute_types(db, KINDS[job.kind]) if job.kind in KINDS else {}
            stored = StoredTypes(attribute_types, read_vector_length(db))
        with check_file(file, job.kind, job.options, stored, scratch) as checked:
            yield checked


def _read_whole(database: Database, job: Import, upload: Any, scratch: Path) -> list[Record]:
    with _checked(database, job, upload, scratch) as checked:
        if checked.report.rows > limits.BATCH_RECORDS:
            raise TooLarge(f"A file may hold {limits.BATCH_RECORDS:,} {job.kind}.")
        batches = [columns for _, columns in checked.batches()]
    return [dict(zip(batch, values, strict=True)) for batch in batches for values in zip(*batch.values(), strict=True)]


def _import(database: Database, job: Import, upload: Any, progress: Any, scratch: Path) -> dict[str, Any]:
    with os.fdopen(progress.detach(), "wb") as progress_file, _checked(database, job, upload, scratch) as checked:
        report, dry_run = checked.report, job.options.dry_run
        stored, totals = Counter[str](), Counter[str]()
        look_up = dry_run or not all(counts_inserts(database, kind) for kind in checked.kinds)
        if look_up:
            for kind in checked.kinds:
                stored += count_stored(database, kind, checked.distinct(kind, keys_only=not dry_run))
        if not dry_run:
            for totals in save_each(database, (Batch(*batch) for batch in checked.batches()), job.by):
                os.pwrite(progress_file.fileno(), PROGRESS.pack(totals["written"], checked.records), 0)
            if any(kind.latest_wins for kind in checked.kinds):  # Of other kinds, no row that repeats a key loses.
                totals["superseded"] += report.rows - checked.records
    keys = report.rows - report.repeated
    existing = stored["existing"] if look_up else max(keys - totals["inserted"] - totals["skipped"], 0)
    counts = {"new": keys - existing, "existing": existing, "changed": stored["changed"] if dry_run else None}
    return {name: totals[name] for name in OUTCOMES} | counts | asdict(report)


def _export_page(
    database: Database, name: str, format: Format, user: str | None, after: list[Any] | None
) -> tuple[bytes, list[Any] | None]:
    from app.files.writing import write_header, write_records

    kind = KINDS[name]
    header = write_header(kind, format) if after is None else b""
    with closing(database), database.begin() as db:
        records, after = read_page(db, kind, user, after)
    return header + write_records(kind, records, format), after


def _export_parquet(database: Database, name: str, user: str | None, target: Any) -> None:
    from app.files.writing import write_parquet

    def pages() -> Iterator[list[Record]]:
        after = None
        while True:
            with database.begin() as db:
                records, after = read_page(db, KINDS[name], user, after)
            yield records
            if after is None:
                return

    with closing(database), os.fdopen(target.detach(), "wb") as file:
        write_parquet(KINDS[name], pages(), file)
