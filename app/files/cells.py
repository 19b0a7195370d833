"""Delimited text, cut into rows of cells.

A cell is quoted only if its closing quote stands right before a separator or a line end. Any other quote is a
character like the rest, so `"Weird Al" Yankovic` and `12" single` are kept as written.
"""

import re
from dataclasses import dataclass

import polars as pl

from app import limits
from app.files.choices import SEPARATORS
from app.files.text import line_too_long, with_newlines

_LINE_END = r"\r\n|\n|\r"
_OPENED = {"csv": r'"(?:[^"]|"")*', "backslash": r'"(?:[^"\\]|""|\\[\s\S])*'}  # a quoted cell, up to its last quote
_QUOTE_ESCAPES = {"csv": {'""': '"'}, "backslash": {'""': '"', r"\"": '"', r"\\": "\\"}}
_POSTGRES_ESCAPES = {r"\\": "\\", r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\b": "\b", r"\f": "\f", r"\v": "\v"}
_POSTGRES_NULL = r"\N"


@dataclass(frozen=True)
class Dialect:
    separator: str  # a key of SEPARATORS
    quoting: str

    @property
    def delimiter(self) -> str:
        return SEPARATORS[self.separator]

    def split(self, text: str, line: int, *, last: bool = True) -> tuple[pl.DataFrame, str]:
        """The rows of a block, as `line` and `cells` (still quoted), and the end of it that awaits a closing quote."""
        if self.quoting not in _OPENED or '"' not in text or self.separator == "colons":
            return self._split_plain(text, line), ""
        cells = self._find_cells(text, may_stay_open=not last)
        rest = ""
        if re.fullmatch(f" *{_OPENED[self.quoting]}+", cells["cell"][-1]):
            open_row = pl.col("row") == cells["row"][-1]
            rest = "".join(cells.filter(open_row)["cell"])
            if len(rest) > limits.LINE_BYTES:  # No record is that long, so the quote was a stray one.
                return self.split(text, line)
            cells = cells.filter(~open_row)
        return self._gather_rows(cells, line), rest

    def escapes_quotes(self, text: str) -> bool:
        """Whether the text has a quoted cell that makes sense only if a backslash escapes a quote."""
        if self.quoting != "csv" or r"\"" not in text:
            return False
        mark = re.escape(self.delimiter[0])
        up_to_first_quote = rf'(?:^|{mark})"[^"\n]*+(?<=\\)"'
        return re.search(rf'{up_to_first_quote}(?:[^"{mark}\s]| +\w|"(?:{mark}"|\r?$))', text, re.MULTILINE) is not None

    def value(self, cell: pl.Expr) -> pl.Expr:
        """What a cell says, without its quotes or escapes, and without the spaces around an unquoted one."""
        if self.quoting == "postgres":
            return pl.when(cell != _POSTGRES_NULL).then(cell.str.replace_many(_POSTGRES_ESCAPES))
        cell = cell.str.strip_chars(" \t")
        if self.quoting == "none":
            return cell
        inside = cell.str.strip_prefix('"').str.strip_suffix('"').str.replace_many(_QUOTE_ESCAPES[self.quoting])
        quoted = cell.str.contains(f'^{_OPENED[self.quoting]}"$')
        return pl.when(quoted).then(inside).when(cell != _POSTGRES_NULL).then(cell)

    def values(self, cells: pl.Series) -> pl.Series:
        """The `value` of each cell. Most columns need no work, which one quick search finds out."""
        joined = cells.str.join("").item()
        if not any(character in joined for character in ' \t"\\'):
            return cells
        return cells.to_frame().select(self.value(pl.col(cells.name)).alias(cells.name)).to_series()

    def _split_plain(self, text: str, line: int) -> pl.DataFrame:
        lines = pl.Series([with_newlines(text)]).str.split("\n")[0].head(-1).alias("cells")
        _check_lengths(lines.str.len_bytes(), pl.int_range(line, line + len(lines), eager=True))
        if self.separator == "space":
            lines = lines.str.strip_chars(" \t")
            if "  " in text or "\t" in text:
                lines = lines.str.replace_all(r"[ \t]+", " ")
        return lines.str.split(self.delimiter).to_frame().with_row_index("line", line)

    def _find_cells(self, text: str, *, may_stay_open: bool) -> pl.DataFrame:
        """Every cell with the separator or line end that follows it, and the number of its row."""
        if self.separator == "space":
            bare, end = r" *[^ \t\r\n]*", rf"[ \t]*(?:{_LINE_END})|[ \t]+"
        else:
            bare, end = rf"[^{self.delimiter}\r\n]*", rf"[{self.delimiter}]|{_LINE_END}"
        opened = _OPENED[self.quoting]
        unclosed = rf" *{opened}\z|" if may_stay_open else ""
        cell = pl.Series("cell", [text]).str.extract_all(rf' *{opened}" *(?:{end})|{unclosed}{bare}(?:{end})')[0]
        ends_row = cell.str.ends_with("\n") | cell.str.ends_with("\r")
        return pl.DataFrame({"cell": cell, "row": ends_row.cum_sum() - ends_row})

    def _gather_rows(self, cells: pl.DataFrame, line: int) -> pl.DataFrame:
        cell = pl.col("cell")
        rows = (
            cells.with_columns(
                cells=cell.str.strip_chars_end("\r\n").str.strip_suffix(self.delimiter),
                breaks=cell.str.count_matches(_LINE_END),
                size=cell.str.len_bytes(),
            )
            .group_by(pl.col("row").set_sorted(), maintain_order=True)
            .agg("cells", pl.sum("breaks", "size"))
            .with_columns(line=(line + pl.col("breaks").cum_sum() - pl.col("breaks")).cast(pl.UInt32))
        )
        _check_lengths(rows["size"], rows["line"])
        return rows.select("line", "cells")


def _check_lengths(sizes: pl.Series, lines: pl.Series) -> None:
    if len(too_long := lines.filter(sizes > limits.LINE_BYTES)):
        raise line_too_long(too_long[0])
