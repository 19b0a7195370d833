"""Reading a file of records: checked whole, in bounded memory, before its first batch is handed out."""

import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from app.data.fields import Kind
from app.data.kinds import ANSWERS, KINDS, QUESTIONS
from app.errors import InvalidInput
from app.files.batches import Columns, as_batches
from app.files.checks import check_rows
from app.files.choices import STACK_EXCHANGE
from app.files.conventions import Conventions
from app.files.delimited import read_delimited
from app.files.jsonlines import is_json, read_json_lines
from app.files.names import field_named
from app.files.options import Options
from app.files.source import LINE, PROBLEM, SHAPE, Source
from app.files.stackexchange import Posts
from app.files.text import read_blocks
from app.files.writing import spell

PREVIEW_ROWS = 10
PROBLEMS_SHOWN = 20


@dataclass
class Report:
    """How a file was read."""

    format: str = ""
    rows: int = 0
    columns: dict[str, str] = field(default_factory=dict)  # each field's column
    ignored: list[str] = field(default_factory=list)
    rejected: int = 0
    problems: list[str] = field(default_factory=list)
    preview: list[dict[str, Any]] = field(default_factory=list)


class CheckedFile:
    """The good rows of a file. They wait on disk, so that the file is parsed only once."""

    def __init__(self, spool: IO[bytes], options: Options) -> None:
        self.report = Report()
        self._spool, self._options = spool, options
        self._chunks: list[tuple[Kind, int]] = []
        self._posts: Posts | None = None

    def batches(self) -> Iterator[tuple[Kind, Columns]]:
        """The records in the file's order, with the fields that the file or `set` supplies."""
        self._spool.seek(0)
        for kind, size in self._chunks:
            rows = pl.read_ipc(io.BytesIO(self._spool.read(size)))
            if self._posts and kind is ANSWERS:
                rows = rows.with_columns(accepted=self._posts.accepted(rows["id"]))
            for part in _split_by_shape(kind, rows):
                yield from ((kind, columns) for columns in as_batches(part))

    def read_records(self, file: IO[bytes], kind: Kind) -> None:
        conventions = None
        while conventions is None or conventions.needs_second_pass():
            self._start_over()
            constants = _parse_constants(kind, self._options)
            source = _open_source(file, kind, self._options, constants)
            conventions = conventions or _conventions_of(source, self._options)
            for rows in source.chunks:
                filled = [pl.lit(value).alias(name) for name, value in constants.items() if name not in rows.columns]
                self._keep(kind, check_rows(kind, rows.with_columns(filled), conventions))
            self._describe(source, {name: f"always {value}" for name, value in constants.items()})

    def read_posts(self, file: IO[bytes]) -> None:
        if self._options.columns or self._options.set:
            raise InvalidInput("A Stack Exchange dump names its own fields. Leave out `columns` and `set`.")
        self._posts = Posts()
        for questions, answers in self._posts.read(read_blocks(file, self._options.encoding)):
            self._keep(QUESTIONS, check_rows(QUESTIONS, questions, Conventions({"label_separator": "pipe"})))
            self._keep(ANSWERS, check_rows(ANSWERS, answers, Conventions({"decimal": "point"})))
        self._describe(self._posts.source, {})

    def _start_over(self) -> None:
        self.report, self._chunks = Report(), []
        self._spool.seek(0)

    def _keep(self, kind: Kind, rows: pl.DataFrame) -> None:
        report, bad = self.report, rows.filter(pl.col(PROBLEM).is_not_null())
        shown = bad.select(LINE, PROBLEM).head(PROBLEMS_SHOWN - len(report.problems))
        report.problems += [f"Line {line} {problem}" for line, problem in shown.iter_rows()]
        if len(bad) and not self._options.skip_bad:
            raise InvalidInput(f"{report.problems[0]} Nothing was written; skip_bad leaves such rows out.")
        good = rows.filter(pl.col(PROBLEM).is_null()).drop(LINE, PROBLEM)
        report.rejected += len(bad)
        report.rows += len(good)
        if len(report.preview) < PREVIEW_ROWS:
            report.preview += spell(kind, good.head(PREVIEW_ROWS - len(report.preview))).to_dicts()
        if len(good) and not self._options.dry_run:
            packed = io.BytesIO()
            good.write_ipc(packed, compression="lz4")
            self._chunks.append((kind, self._spool.write(packed.getbuffer())))

    def _describe(self, source: Source, constants: dict[str, str]) -> None:
        self.report.format, self.report.ignored = source.format, source.ignored
        self.report.columns = constants | source.columns


@contextmanager
def check_file(file: IO[bytes], kind: str, options: Options, scratch: Path | None = None) -> Iterator[CheckedFile]:
    """Check a file of one kind of records, or a Stack Exchange dump. A dry run has a report, but no batches."""
    with tempfile.TemporaryFile(dir=scratch) as spool:
        checked = CheckedFile(spool, options)
        if kind == STACK_EXCHANGE:
            checked.read_posts(file)
        else:
            checked.read_records(file, KINDS[kind])
        yield checked


def _open_source(file: IO[bytes], kind: Kind, options: Options, constants: dict[str, str]) -> Source:
    blocks = read_blocks(file, options.encoding)
    head = next(blocks, None)
    if head is None or (head[1].isspace() and next(blocks, None) is None):
        return Source("empty")  # as an export of no records is
    if head[1].lstrip().startswith("<?xml"):
        raise InvalidInput(f"This is XML. A Stack Exchange dump's Posts.xml imports as the kind `{STACK_EXCHANGE}`.")
    if "\0" in head[1][:2]:
        raise InvalidInput("The file begins with a NUL byte. If it is UTF-16, say encoding=utf-16le or utf-16be.")
    read = read_json_lines if not options.separator and is_json(head[1]) else read_delimited
    return read(chain([head], blocks), kind, options, constants)


def _conventions_of(source: Source, options: Options) -> Conventions:
    stated = options.model_dump(include={"decimal", "dates", "label_separator"}, exclude_none=True)
    if source.format == "JSON Lines":  # Its numbers mean what they mean to the JSON routes.
        return Conventions(stated, assumed={"decimal": "point", "dates": "unix", "label_separator": "pipe"})
    return Conventions(stated, comma_separated=source.format == "comma-separated")


def _parse_constants(kind: Kind, options: Options) -> dict[str, str]:
    constants = {}
    next_pair = f",(?=(?:{'|'.join(one.name for one in kind.fields)}):)"
    for pair in chain.from_iterable(re.split(next_pair, pairs) for pairs in options.set):
        name, colon, value = pair.partition(":")
        if not colon:
            raise InvalidInput(f"set={pair[:40]!r} should be a field and its value, as in set=kind:trust.")
        constants[field_named(kind, name, "set").name] = value
    return constants


def _split_by_shape(kind: Kind, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Group JSON records by the fields that they leave out, which keep their value. Each key keeps its order."""
    if SHAPE not in rows.columns:
        yield rows
        return
    key = [name for name in kind.key if name in rows.columns]
    turn = pl.col(SHAPE).rle_id().over(key) if rows[SHAPE].n_unique() > 1 else pl.lit(0)
    parts = rows.with_columns(turn.alias("#turn")).partition_by("#turn", SHAPE, as_dict=True, include_key=False)
    for (_, shape), part in sorted(parts.items()):
        yield part.drop(one.name for bit, one in enumerate(kind.fields) if shape >> bit & 1)
