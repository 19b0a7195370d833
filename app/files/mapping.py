"""From a file's own columns to checked values under Kith's field names."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from app.data.fields import Field, Kind, Type
from app.data.kinds import ITEMS
from app.errors import InvalidInput
from app.files import doubts
from app.files.attributes import AttributeReader, StoredTypes
from app.files.checks import check_field, join_time, note_problem
from app.files.column_options import ATTRIBUTE, ColumnOptions, normalize_name
from app.files.conventions import Conventions
from app.files.ids import IdColumn
from app.files.markup import strip_html
from app.files.names import (
    ColumnMap,
    fitting_kinds,
    implied_values,
    is_shopify,
    listed,
    match_names,
    missing_fields,
)
from app.files.report import FileRefused, Report
from app.files.source import LINE, PROBLEM, Chunk, Column, Source

IGNORED_LISTED = 100


class ColumnMapper:
    """Reads the chunks of one source, and notes in the report which column held what."""

    def __init__(
        self,
        kind: Kind,
        source: Source,
        asked: ColumnOptions,
        conventions: Conventions,
        stored: StoredTypes,
        report: Report,
    ) -> None:
        self._kind, self._source, self._asked = kind, source, asked
        self._conventions, self._report = conventions, report
        self.attributes = AttributeReader(kind, source, asked, conventions, stored)
        self._vector_length = stored.vector_length
        self._names: list[str] = []
        self._column_map: ColumnMap = {}
        self._constants = asked.constants
        self._fitting_kinds: dict[str, int] = {}
        self._id_columns: dict[str, IdColumn] = {}

    def read(self, chunk: Chunk) -> pl.DataFrame:
        """The chunk's rows with a column of values for each field that the file supplies."""
        if chunk.names != self._names:
            self._match(chunk)
        rows = chunk.rows
        for field in self._kind.fields:
            if field.name in self._column_map or field.name in self._constants or field.required:
                column = self._column(chunk, field)
                rows = check_field(
                    rows, field, column, self._conventions, self._tidy(field), sparse=self._source.sparse
                )
        kept = {name[1:]: chunk.column(found[0]) for name, found in self._column_map.items() if name[0] == ATTRIBUTE}
        if kept or "attributes" in rows.columns:
            rows = self.attributes.read(rows, kept)
            self._report.attributes = self.attributes.column_types
        if "vector" in rows.columns:
            rows = self._check_vector_lengths(rows)
        return rows

    def refuse_another_kind(self, *, ids_repeat: bool) -> None:
        if self._kind.numbered and "id" in self._column_map and not self._asked.names("id"):
            stated = {ATTRIBUTE + name for name in self._asked.attributes}
            read = {name: found for name, found in self._column_map.items() if name[0] != ATTRIBUTE or name in stated}
            doubts.refuse_links_as_entities(self._kind, self._names, read, self._fitting_kinds, ids_repeat=ids_repeat)

    def _match(self, chunk: Chunk) -> None:
        kind, first = self._kind, not self._names
        if self._source.sparse and self._asked.in_order:
            raise InvalidInput("JSON has no column order. Rename its keys instead, as in columns=reviewer:user.")
        if not self._source.has_header and not self._asked.in_order and not self._asked.by_name:
            self._asked = replace(self._asked, in_order=self._required_in_order(chunk))
        self._names, self._column_map = chunk.names, match_names(kind, chunk.names, self._asked)
        if first and "kind" not in self._column_map:
            self._constants = implied_values(kind, chunk.names) | self._constants
        used = {index for found in self._column_map.values() for index in found}
        unused = [index for index in range(len(chunk.names)) if index not in used]
        self._describe(unused)
        if first:
            self._check_columns(chunk, unused)

    def _required_in_order(self, chunk: Chunk) -> list[str]:
        required = missing_fields(self._kind, self._constants)
        if len(chunk.names) > len(required):
            example = ",".join([*required[:1], "_", *required[1:]])
            line, fields = next(iter(chunk.rows[LINE]), 1), ", ".join(field.name for field in self._kind.fields)
            raise InvalidInput(
                f"{self._source.unit} {line} has {len(chunk.names)} columns and no header above it, so it is not clear "
                f"which is which. Name each in order, with _ for one to skip, in the style of columns={example}. "
                f"The fields of {self._kind.name} are {fields}."
            )
        return required[: len(chunk.names)]

    def _describe(self, unused: Sequence[int]) -> None:
        names, report = self._names, self._report
        report.columns = {name: f"always {value}" for name, value in self._constants.items()}
        for target, found in self._column_map.items():
            field = "attributes" + target if target[0] == ATTRIBUTE else target
            report.columns[field] = " + ".join(names[index][:100] for index in found)
        report.ignored = list(dict.fromkeys(names[index][:100] for index in unused))[:IGNORED_LISTED]

    def _check_columns(self, chunk: Chunk, unused: list[int]) -> None:
        kind, asked, column_map = self._kind, self._asked, self._column_map
        missing = missing_fields(kind, [*column_map, *self._constants])
        self._fitting_kinds = fitting_kinds(chunk.names)
        read = 0 if missing else sum(len(found) for name, found in column_map.items() if name[0] != ATTRIBUTE)
        better = {name: count for name, count in self._fitting_kinds.items() if count > max(read, 1)}
        best = max(better, key=better.__getitem__, default=None)
        self._report.suggested_kind = None if better.get(kind.name) == better.get(best or "") else best
        if missing:
            raise self._no_column_for(kind[missing[0]])
        self.refuse_another_kind(ids_repeat=False)
        if is_shopify(chunk.names):
            self._conventions.assume(label_separator="comma")
        if self._source.exported or asked.in_order:
            return
        if "at" in kind.key and "at" not in column_map and "at" not in self._constants:
            skipped = set(map(normalize_name, asked.by_name))
            doubts.refuse_dropped_times(
                kind, chunk, [i for i in unused if normalize_name(chunk.names[i]) not in skipped]
            )
        if kind is ITEMS and "author" in column_map and "creators" not in column_map and not asked.names("author"):
            doubts.refuse_names_as_accounts(chunk, column_map["author"][0])

    def _no_column_for(self, field: Field) -> FileRefused:
        example = field.choices[0] if field.choices else self._kind.example[field.name]
        message = (
            f"No column holds `{field.name}`; the file has {listed(self._names)}. Name it with `columns`, "
            f"or give every row one value, as in set={field.name}:{example}."
        )
        if suggested := self._report.suggested_kind:
            message += f" It looks like a file of {suggested}."
        if field.name == "value":
            message += " Counts, such as plays, are `events` with a weight."
        if self._source.has_header and not self._source.typed and len(self._column_map) < 2:
            message += " If that line is a record, say header=false."
        return FileRefused(message, suggested_kind=suggested)

    def _column(self, chunk: Chunk, field: Field) -> Column:
        found = self._column_map.get(field.name)
        if not found:
            return Column(pl.repeat(self._constants.get(field.name), len(chunk.rows), dtype=pl.String, eager=True))
        if len(found) > 1:
            return Column(join_time([chunk.column(index).text for index in found]))
        column = chunk.column(found[0])
        if field.type is Type.TEXT and normalize_name(chunk.names[found[0]]).endswith("html"):
            return Column(pl.Series([text and strip_html(text) for text in column.text.to_list()], dtype=pl.String))
        return column

    def _check_vector_lengths(self, rows: pl.DataFrame) -> pl.DataFrame:
        lengths = rows["vector"].list.len()
        if not self._vector_length:
            self._vector_length = next(iter(lengths.filter(rows[PROBLEM].is_null()).drop_nulls()), 0)
        problem = pl.format(
            f"has a `vector` of {{}} numbers, and the other items' have {self._vector_length}.", lengths
        )
        return note_problem(rows, lengths != self._vector_length, problem)

    def _tidy(self, field: Field) -> IdColumn | None:
        """How a column of ids is repaired. A tag or an event's kind is a word, and may well be `2.0` or `null`."""
        stated = self._conventions.stated("ids")
        exact = stated == "exact" or (not stated and (self._source.typed or self._source.exported))
        is_id = field.type in (Type.ID, Type.REFERENCE) and field.name not in ("tag", "kind")
        if exact or not is_id or field.name not in self._column_map:
            return None
        floats_are_integers = True if stated else None
        column = IdColumn(field.name, required=field.required, floats_are_integers=floats_are_integers)
        return self._id_columns.setdefault(field.name, column)
