"""Reading a file of records: checked whole, in bounded memory, before its first batch is handed out."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from app.data.fields import Kind
from app.data.kinds import ANSWERS, KINDS, QUESTIONS, RATINGS
from app.errors import InvalidInput
from app.files.attributes import StoredTypes
from app.files.batches import Columns, as_batches
from app.files.checks import GIVEN, check_field
from app.files.choices import STACK_EXCHANGE
from app.files.column_options import parse_column_options
from app.files.conventions import Conventions
from app.files.doubts import RatingTally
from app.files.formats import open_source
from app.files.mapping import ColumnMapper
from app.files.options import Options
from app.files.repeats import MergeAttributes, canonical, key_columns, merge_repeats
from app.files.report import PROBLEMS_LISTED, Report, bad_rows
from app.files.source import LINE, PROBLEM, Column
from app.files.spool import Spool
from app.files.stackexchange import SOURCES, Posts
from app.files.text import as_blocks, read_text
from app.files.writing import as_records

PREVIEW_ROWS = 10


class CheckedFile:
    """The good rows of a file, as one record for each key. They wait on disk, so that the file is parsed only once."""

    def __init__(self, options: Options, scratch: Path | None) -> None:
        self.report = Report()
        self.records = 0  # that `batches` holds
        self._options, self._scratch = options, scratch
        self._spools: dict[Kind, Spool] = {}
        self._ratings = RatingTally()
        self._posts: Posts | None = None

    def batches(self) -> Iterator[tuple[Kind, Columns]]:
        """The records, with the fields that the file or `set` supplies."""
        for kind, spool in self._spools.items():
            for rows in spool:
                yield from ((kind, columns) for columns in self._batches_of(kind, rows))

    def distinct(self, kind: Kind, *, keys_only: bool) -> Iterator[Columns]:
        """One record for each key: the one that an import would leave standing."""
        for rows in self._spools[kind]:
            key = key_columns(kind, rows)
            if kind.replaced_whole:
                rows = rows.sort("at", maintain_order=True) if "at" in rows.columns else rows
                rows = rows.unique(key, keep="last")
            yield from as_batches(kind, rows.select(key)) if keys_only else self._batches_of(kind, rows)

    @property
    def kinds(self) -> list[Kind]:
        return list(self._spools)

    def close(self) -> None:
        while self._spools:
            self._spools.popitem()[1].close()

    def read_records(self, file: IO[bytes], kind: Kind, stored: StoredTypes) -> None:
        asked, conventions = parse_column_options(kind, self._options), None
        while conventions is None or conventions.needs_second_pass():
            self.close()
            source = open_source(file, kind, self._options, asked)
            self.report, self._ratings = Report(source.format), RatingTally()
            conventions = conventions or Conventions.of(source, self._options)
            mapper = ColumnMapper(kind, source, asked, conventions, stored, self.report)
            for chunk in source.chunks:
                self._keep(kind, mapper.read(chunk), source.unit)
        self._refuse_bad_rows(1)
        self.report.rating_range = self._ratings.range
        if not (self._options.zeros or source.exported):
            self._ratings.refuse_unclear_zeros()
        self._merge(sparse=source.sparse, merge_attributes=mapper.attributes.merge)
        mapper.refuse_another_kind(ids_repeat=self.report.repeated > 0)

    def read_posts(self, file: IO[bytes]) -> None:
        if self._options.columns or self._options.set or self._options.attributes:
            raise InvalidInput(
                "A Stack Exchange dump names its own fields. Leave out `columns`, `set` and `attributes`."
            )
        self._posts, self.report = Posts(), Report("Stack Exchange posts", columns=dict(SOURCES))
        conventions = Conventions({"label_separator": "pipe", "decimal": "point"})
        for parts in self._posts.read(as_blocks(read_text(file, self._options.encoding))):
            for kind, rows in zip((QUESTIONS, ANSWERS), parts, strict=True):
                for field in (field for field in kind.fields if field.name in rows.columns):
                    rows = check_field(rows, field, Column(rows[field.name]), conventions)
                self._keep(kind, rows, "Line")
        self._refuse_bad_rows(1)
        self._merge(sparse=False)

    def _batches_of(self, kind: Kind, rows: pl.DataFrame) -> Iterator[Columns]:
        if self._posts and kind is ANSWERS:
            rows = rows.with_columns(accepted=self._posts.accepted(rows["id"]))
        for part in _split_by_fields(rows):
            yield from as_batches(kind, part)

    def _keep(self, kind: Kind, rows: pl.DataFrame, unit: str) -> None:
        report = self.report
        if rows[PROBLEM].null_count() < len(rows):
            bad, rows = rows.filter(pl.col(PROBLEM).is_not_null()), rows.filter(pl.col(PROBLEM).is_null())
            shown = bad.select(LINE, PROBLEM).head(PROBLEMS_LISTED - len(report.problems))
            report.problems += [f"{unit} {line} {problem}" for line, problem in shown.iter_rows()]
            report.rejected += len(bad)
            self._refuse_bad_rows(PROBLEMS_LISTED)
        if kind is RATINGS:
            if self._options.zeros == "unrated":
                report.unrated += int((rows["value"] == 0).sum())
                rows = rows.filter(pl.col("value") != 0)
            self._ratings.add(rows["value"])
        report.rows += len(rows)
        if kind not in self._spools:
            self._spools[kind] = Spool(self._scratch)
        self._spools[kind].append(canonical(kind, rows.drop(LINE, PROBLEM)))

    def _refuse_bad_rows(self, least: int) -> None:
        if self.report.rejected >= least and not self._options.skip_bad:
            raise bad_rows(self.report)

    def _merge(self, *, sparse: bool, merge_attributes: MergeAttributes | None = None) -> None:
        for kind, spool in self._spools.items():
            merged = self._spools[kind] = Spool(self._scratch)
            # The first field is tried alone, since Postgres inserts a user's rows faster when they come together.
            always_given = [name for name in kind.key if kind[name].required]
            with closing(spool):
                for rows in spool.partitions([always_given[:1], always_given]):
                    rows = _with_defaults(kind, rows)
                    records = merge_repeats(kind, rows, merge_attributes)
                    self.report.repeated += len(rows) - len(records)
                    given = [name for name in rows.columns if name.startswith(GIVEN)]
                    if kind.replaced_whole:  # No field is inherited, and the audit shows every decision.
                        records = rows.drop(given)
                    elif not sparse:  # In a table, a field whose cells are all empty gets its default.
                        records = records.drop(given)
                    self.records += len(records)
                    self.report.preview += as_records(kind, records.head(PREVIEW_ROWS - len(self.report.preview)))
                    merged.append(records)


@contextmanager
def check_file(
    file: IO[bytes], kind: str, options: Options, stored: StoredTypes | None = None, scratch: Path | None = None
) -> Iterator[CheckedFile]:
    """Check a file of one kind of records, or a Stack Exchange dump."""
    with closing(CheckedFile(options, scratch)) as checked:
        if kind == STACK_EXCHANGE:
            checked.read_posts(file)
        else:
            checked.read_records(file, KINDS[kind], stored or StoredTypes())
        yield checked


def _with_defaults(kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
    """A JSON key may first appear far down a file, and the chunks above it then have nulls for its field."""
    fields = (
        field for field in kind.fields if field.name in rows.columns and isinstance(field.default, str | float | int)
    )
    return rows.with_columns(pl.col(field.name).fill_null(pl.lit(field.default)) for field in fields)


def _split_by_fields(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Group records by the fields that they leave out, which keep their stored value."""
    flags = [name for name in rows.columns if name.startswith(GIVEN)]
    rows = rows.with_columns(pl.col(flags).fill_null(False))
    varying = [name for name in flags if not rows[name].all()]
    for part in rows.partition_by(varying) if varying else [rows]:
        yield part.drop(*flags, *(name.removeprefix(GIVEN) for name in varying if not part[name][0]))
