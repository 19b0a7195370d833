"""Which format a file has, judged by its first bytes."""

from dataclasses import replace
from itertools import chain
from typing import IO

from app.data.fields import Kind
from app.errors import InvalidInput
from app.files.choices import STACK_EXCHANGE
from app.files.column_options import ColumnOptions
from app.files.delimited import read_delimited
from app.files.excel import read_sheet
from app.files.jsonlines import is_json_array, is_json_lines, read_json_array, read_json_lines
from app.files.options import Options
from app.files.parquet import read_parquet
from app.files.source import Source
from app.files.text import Blocks, as_blocks, read_text

PARQUET_MAGIC = b"PAR1\x15"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, as .xlsx and .ods are; .xls
EMPTY = Source("empty")  # as an export of no records is


def open_source(file: IO[bytes], kind: Kind, options: Options, asked: ColumnOptions) -> Source:
    file.seek(0)
    start = file.read(len(PARQUET_MAGIC))
    file.seek(0)
    if start == PARQUET_MAGIC:
        return read_parquet(file, kind)
    if start.startswith(WORKBOOK_MAGIC):
        as_text = options.model_copy(update={"separator": "tab", "quoting": "postgres"})
        sheet = _read_text(read_sheet(file, options.sheet), kind, as_text, asked)
        return replace(sheet, format="Excel", unit="Row")
    pieces = read_text(file, options.encoding)
    first = next(pieces, "")
    if not options.separator and is_json_array(first):
        return read_json_array(chain([first], pieces), kind)
    return _read_text(as_blocks(chain([first], pieces)), kind, options, asked)


def _read_text(blocks: Blocks, kind: Kind, options: Options, asked: ColumnOptions) -> Source:
    head = next((block for block in blocks if not block[1].isspace()), None)
    if head is None:
        return EMPTY
    text = head[1]
    if text.lstrip().startswith("<?xml"):
        raise InvalidInput(f"This is XML. A Stack Exchange dump's Posts.xml imports as the kind `{STACK_EXCHANGE}`.")
    if "\0" in text[:2]:
        raise InvalidInput("The file begins with a NUL byte. If it is UTF-16, say encoding=utf-16le or utf-16be.")
    if not options.separator and is_json_lines(text):
        return read_json_lines(chain([head], blocks), kind)
    return read_delimited(chain([head], blocks), kind, options, asked)
