"""Reading a sheet of a workbook. It becomes tab-separated text, and so gets the same search for its header."""

import os
import zipfile
from typing import IO

import fastexcel
import polars as pl

from app import limits
from app.errors import InvalidInput, TooLarge
from app.files.batches import BATCH_ROWS
from app.files.text import Blocks

_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}  # those of Postgres's COPY, so a row is one line
_LONG_NUMBER = r"^[0-9]{16,}$"
_FILLER = r"^1899-12-3[01] (\d\d:.*)$|^(\d{4}-\d\d-\d\d) 00:00:00$"  # the day of a bare time, the time of a bare day


def read_sheet(file: IO[bytes], name: str | None) -> Blocks:
    try:
        _check_unpacked_size(file)
        file.seek(0)
        workbook = fastexcel.read_excel(file.read())
        rows = _read_cells(workbook, _choose_sheet(workbook, name))
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise InvalidInput(
            "This is a zip archive, or an Excel workbook that is damaged or has a password. "
            "Unpack it or save it again, and send one file."
        ) from None
    cells = pl.all().fill_null("").str.strip_chars(" ").str.replace(_FILLER, "$1$2").str.replace_many(_ESCAPES)
    for start in range(0, len(rows), BATCH_ROWS):
        lines = rows.slice(start, BATCH_ROWS).select(pl.concat_str(cells, separator="\t")).to_series()
        yield start + 1, lines.str.join("\n").item() + "\n"


def _check_unpacked_size(file: IO[bytes]) -> None:
    size = file.seek(0, os.SEEK_END)
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            size = max(size, sum(member.file_size for member in archive.infolist()))
    if size > limits.WORKBOOK_BYTES:
        raise TooLarge(f"A workbook or zip archive may hold {limits.WORKBOOK_BYTES >> 20} MB, unpacked. Send CSV.")


def _read_cells(workbook: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """As text. Excel keeps 15 digits of a number, so a longer one gets an exponent, and cannot pass for an id."""
    rows = sheet.to_polars()
    long = [column.name for column in rows if column.str.contains(_LONG_NUMBER).any()]
    if not long:
        return rows
    # Read as flags, numbers have a value and texts have none.
    flags = workbook.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    for name in long:
        digits = pl.col(name)
        exponential = pl.format("{}.{}E+{}", digits.str.head(1), digits.str.slice(1), digits.str.len_bytes() - 1)
        rounded = flags[name].is_not_null() & rows[name].str.contains(_LONG_NUMBER)
        rows = rows.with_columns(pl.when(rounded).then(exponential).otherwise(digits).alias(name))
    return rows


def _choose_sheet(workbook: fastexcel.ExcelReader, name: str | None) -> fastexcel.ExcelSheet:
    """The sheet of that name, or else the only visible one that holds anything."""
    names = [one for one in workbook.sheet_names if name is None or one.casefold() == name.casefold()]
    sheets = [workbook.load_sheet(one, header_row=None, skip_rows=0, dtypes="string") for one in names]
    filled = [sheet for sheet in sheets if sheet.width and sheet.visible == "visible"] or sheets[:1]
    if len(filled) != 1:
        listed = ", ".join(workbook.sheet_names[:20])
        raise InvalidInput(f"The workbook's sheets are {listed}. Say which, as in sheet={workbook.sheet_names[0]}.")
    return filled[0]
