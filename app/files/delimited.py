"""Reading delimited text: CSV in its many dialects, and Postgres's COPY format."""

import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from app.data.fields import Kind, Type
from app.errors import InvalidInput
from app.files.formulas import unguard
from app.files.layout import NOT_A_ROW, Layout, find_layout
from app.files.names import ColumnMap, implied_values, match_names
from app.files.options import Options
from app.files.source import LINE, PROBLEM, Source, check_required, join_time
from app.files.text import Blocks, count_lines

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_END_OF_COPY = re.compile(r"^\\\.\r?$", re.MULTILINE)


def read_delimited(blocks: Blocks, kind: Kind, options: Options, constants: dict[str, str]) -> Source:
    """The table in a file. Values that its header implies are added to `constants`."""
    head = next(blocks)
    required = [field.name for field in kind.fields if field.required and field.name not in constants]
    layout = find_layout(head[1], kind, options, min(len(required), 2 if kind.name == "edges" else 3))
    names = [name or f"column {index + 1}" for index, name in enumerate(layout.header or [""] * layout.width)]
    if layout.header or options.columns:
        column_map = match_names(kind, names, options.columns, constants)
    else:
        column_map = _required_in_order(kind, required, layout)
    if "kind" not in column_map:
        constants |= implied_values(kind, names) | constants
    doubt = " If that line is a record, say header=false." if layout.header and len(column_map) < 2 else ""
    check_required(kind, [*column_map, *constants], names, doubt)

    blocks = chain([head], blocks)
    if layout.dialect.quoting == "postgres":
        blocks = _until_end_of_copy(blocks)
    elif layout.dialect.separator == "tab" and not options.quoting:
        blocks = _refuse_unclear_backslashes(blocks)
    source = Source(f"{layout.dialect.separator}-separated")
    source.note_columns(names, column_map)
    source.chunks = (_pick_fields(rows, layout, kind, column_map) for rows in _split_blocks(blocks, layout, options))
    return source


def _required_in_order(kind: Kind, required: list[str], layout: Layout) -> ColumnMap:
    if layout.width > len(required):
        example = ",".join([*required[:1], "_", *required[1:]])
        raise InvalidInput(
            f"Line {layout.first_line} has {layout.width} columns and no header above it, so it is not clear which is "
            f"which. Name each in order, with _ for one to skip, in the style of columns={example}. "
            f"The fields of {kind.name} are {', '.join(field.name for field in kind.fields)}."
        )
    return {name: (index,) for index, name in enumerate(required[: layout.width])}


def _split_blocks(blocks: Blocks, layout: Layout, options: Options) -> Iterator[pl.DataFrame]:
    rest, line = "", 1
    for _, block in chain(blocks, [(0, "")]):
        if not (text := rest + block):
            return
        rows, rest = layout.dialect.split(text, line, last=not block)
        line += count_lines(text) - count_lines(rest)
        if '"' in text and layout.dialect.separator != "comma" and not options.quoting:
            _refuse_swallowed_rows(rows, layout)
        yield rows.filter(pl.col("line") >= layout.first_line)


def _pick_fields(rows: pl.DataFrame, layout: Layout, kind: Kind, column_map: ColumnMap) -> pl.DataFrame:
    def cell(index: int) -> pl.Expr:
        return pl.col("cells").list.get(index, null_on_oob=True)

    used = sorted({0, *chain(*column_map.values())})
    rows = rows.with_columns(count=pl.col("cells").list.len(), **{str(index): cell(index) for index in used})
    starts_with_text = any(kind[name].type is Type.TEXT for name, found in column_map.items() if 0 in found)
    rows = _drop_other_lines(rows, layout, starts_with_text=starts_with_text)
    rows = rows.with_columns(layout.dialect.values(rows[str(index)]) for index in used)
    fields = {name: join_time([pl.col(str(index)) for index in found]) for name, found in column_map.items()}
    if layout.header == [field.name for field in kind.fields]:  # as an export writes it
        fields = {name: unguard(value) for name, value in fields.items()}
    return rows.select(pl.col("line").alias(LINE), _miscounted(rows, layout).alias(PROBLEM), **fields)


def _drop_other_lines(rows: pl.DataFrame, layout: Layout, *, starts_with_text: bool) -> pl.DataFrame:
    """Leave out comments, empty rows, and the header where files that were joined repeat it."""
    first, misfit = pl.col("0"), pl.col("count") != layout.width
    name = layout.header[0] if layout.header else ""
    unusual = rows.filter(first.str.contains(r'^(?:[-#%/`(\s]|"\s*"|$)') | (first.str.strip_chars(' "\ufeff') == name))
    if unusual.is_empty():
        return rows
    said = pl.col("cells").list.eval(layout.dialect.value(pl.element().str.strip_prefix("\ufeff")))
    joined = said.list.join("\t").str.strip_chars_end()
    comment = first.str.contains(NOT_A_ROW) & (misfit | (not starts_with_text))
    comment |= first.str.contains("^[#%]") & misfit
    dropped = unusual.filter(comment | joined.is_in(["", "\t".join(layout.header or [])]))
    return rows.filter(~pl.col("line").is_in(dropped["line"].implode()))


def _miscounted(rows: pl.DataFrame, layout: Layout) -> pl.Expr:
    if (rows["count"] == layout.width).all():
        return pl.lit(None, pl.String)
    extra = pl.col("cells").list.slice(layout.width).list.join("").str.strip_chars(' "') != ""
    advice = f"where the table has {layout.width}. A cell that holds a separator needs quotes."
    return pl.when((pl.col("count") < layout.width) | extra).then(pl.format("has {} cell(s) " + advice, "count"))


def _refuse_swallowed_rows(rows: pl.DataFrame, layout: Layout) -> None:
    """Two stray quotes look like one cell of many lines. The sign is that each of those lines is a whole row."""
    lines = pl.col("cells").list.join(layout.dialect.delimiter).str.split("\n")
    whole = pl.element().str.count_matches(layout.dialect.delimiter, literal=True) == layout.width - 1
    unclear = rows.select("line", lines).filter(pl.col("cells").list.len() > 1)
    unclear = unclear.filter(pl.col("cells").list.eval(whole).list.all())
    if layout.width > 1 and len(unclear):
        raise InvalidInput(
            f"Line {unclear['line'][0]} opens a quote that closes on a later line, yet each of those lines looks like "
            "a whole row. Say quoting=none if quotes are ordinary characters here, or quoting=csv if it is one cell."
        )


def _until_end_of_copy(blocks: Blocks) -> Blocks:
    """In a dump, SQL follows the table's rows."""
    for line, block in blocks:
        rows, *after = _END_OF_COPY.split(block, maxsplit=1)
        if rows:
            yield line, rows
        if after and any("FROM stdin;" in text for text in chain(after, (text for _, text in blocks))):
            raise InvalidInput("This dump holds several tables. Send one at a time, as `pg_dump --table` writes it.")


def _refuse_unclear_backslashes(blocks: Blocks) -> Blocks:
    r"""`\n` is a line break if Postgres wrote the file. One backslash that it would not write shows that it did not."""
    doubt, literal = "", False
    for line, block in blocks:
        for escape in () if literal else _ESCAPE.finditer(block):
            if literal := escape[1] not in "\\nrtbfvN":
                break
            if not doubt and escape[1] != "N":
                doubt = f"Line {line + count_lines(block[: escape.start()])} has {escape[0]}"
        yield line, block
    if doubt and not literal:
        raise InvalidInput(f"{doubt}. Say quoting=postgres if that is an escape, or quoting=csv to keep it as it is.")
