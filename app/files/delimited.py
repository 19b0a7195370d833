"""Reading delimited text: CSV in its many dialects, and Postgres's COPY format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from app.data.fields import Kind, Type
from app.errors import InvalidInput
from app.files.column_options import ColumnOptions
from app.files.formulas import unguard
from app.files.layout import NOT_A_ROW, Layout, find_layout
from app.files.names import are_export_names, match_names
from app.files.options import Options
from app.files.source import LINE, PROBLEM, Chunk, Column, Source
from app.files.text import Blocks, count_lines

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_EXPORT_START = re.compile(r'([a-z_,]+)\r\n"')  # names without quotes, then an id in quotes
_END_OF_COPY = re.compile(r"^\\\.\r?$", re.MULTILINE)


def read_delimited(blocks: Blocks, kind: Kind, options: Options, asked: ColumnOptions) -> Source:
    head = next(blocks)
    blocks = chain([head], blocks)
    export_start = _EXPORT_START.match(head[1])
    exported = export_start is not None and are_export_names(kind, export_start[1].split(","))
    if exported and not options.quoting:
        options = options.model_copy(update={"quoting": "csv"})
    layout = find_layout(head[1], kind, options, asked)
    if layout.dialect.quoting == "postgres":
        blocks = _until_end_of_copy(blocks)
    elif layout.dialect.separator == "tab" and layout.dialect.quoting == "csv" and not options.quoting:
        blocks = _refuse_unclear_backslashes(blocks)

    names = [name or f"column {index + 1}" for index, name in enumerate(layout.header or [""] * layout.width)]
    # A spreadsheet that saves an export again keeps its header and its guards against formulas, but not its quotes.
    guarded = are_export_names(kind, names)
    texts = [field.name for field in kind.fields if field.type is Type.TEXT]
    column_map = match_names(kind, names, asked) if texts and (layout.header or asked.in_order) else {}
    starts_with_text = any(0 in column_map.get(name, ()) for name in texts)
    chunks = (
        _chunk(_drop_other_lines(rows, current, starts_with_text=starts_with_text), current, names, guarded=guarded)
        for rows, current in _split_blocks(blocks, layout, options)
    )
    return Source(f"{layout.dialect.separator}-separated", chunks, has_header=bool(layout.header), exported=exported)


def _split_blocks(blocks: Blocks, layout: Layout, options: Options) -> Iterator[tuple[pl.DataFrame, Layout]]:
    """Each block's rows, with the layout that they were cut by: an escaped quote may first show far down a file."""
    rest, line = "", 1
    for _, block in chain(blocks, [(0, "")]):
        if not (text := rest + block):
            return
        if not options.quoting and layout.dialect.escapes_quotes(text):
            layout = replace(layout, dialect=replace(layout.dialect, quoting="backslash"))
        rows, rest = layout.dialect.split(text, line, last=not block)
        line += count_lines(text) - count_lines(rest)
        if '"' in text and layout.dialect.separator != "comma" and not options.quoting:
            _refuse_swallowed_rows(rows, layout)
        rows = rows.filter(pl.col("line") >= layout.first_line)
        yield rows.with_columns(count=pl.col("cells").list.len(), first=pl.col("cells").list.first()), layout


def _chunk(rows: pl.DataFrame, layout: Layout, names: list[str], *, guarded: bool) -> Chunk:
    def column(index: int) -> Column:
        cells = rows["cells"].list.get(index, null_on_oob=True) if index else rows["first"]
        text = layout.dialect.values(cells)
        return Column(text.to_frame().select(unguard(pl.first())).to_series() if guarded else text)

    return Chunk(names, rows.select(pl.col("line").alias(LINE), _miscounted(rows, layout).alias(PROBLEM)), column)


def _drop_other_lines(rows: pl.DataFrame, layout: Layout, *, starts_with_text: bool) -> pl.DataFrame:
    """Leave out comments, empty rows, and the header where files that were joined repeat it."""
    first, misfit = pl.col("first"), pl.col("count") != layout.width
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
