"""A file as blocks of whole lines, within the limits on a line and on the unpacked size."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import webencodings

from app import limits
from app.errors import InvalidInput, TooLarge

Blocks = Iterator[tuple[int, str]]
BLOCK_BYTES = 3 * 2**19  # about 50,000 ratings
GZIP_MAGIC = b"\x1f\x8b"
OTHER_FORMATS = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1\x15": "a gzipped workbook, archive or Parquet file",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": "a bzip2 archive",
    rb"\xfd7zXZ\0": "an xz archive",
    rb"Rar!\x1a\x07": "a RAR archive",
    rb"(?s).{257}ustar(?:\0|  \0)": "a tar archive",
    rb"SQLite format 3\0": "an SQLite database",
    rb"%PDF-\d": "a PDF document",
}
_CHARACTER_SETS = r"utf-(?:8|16|32)|cp|iso8859|mac-|euc|shift|gb|big5|koi8"  # Python also has codecs such as zlib.


def read_bytes(file: IO[bytes]) -> Iterator[bytes]:
    """The file's content from its start, in blocks, unpacked if it is gzipped."""
    file.seek(0)
    gzipped = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if gzipped else file
    try:
        while block := stream.read(BLOCK_BYTES):
            check_size(stream.tell())
            if stream.tell() == len(block):
                _refuse_other_formats(block)
            yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput("The gzip file is damaged or cut short. Pack it again.") from error


def _refuse_other_formats(start: bytes) -> None:
    for magic, name in OTHER_FORMATS.items():
        if re.match(magic, start):
            raise InvalidInput(f"This is {name}. Unpack it or save it as CSV, and send that. Text may be gzipped.")


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"A file may hold {limits.FILE_BYTES / 2**30:g} GB, unpacked. Split it and import each part.")


def line_too_long(line: int) -> TooLarge:
    return TooLarge(f"Line {line} is longer than {limits.LINE_BYTES / 2**20:g} MB. Put each record on its own line.")


def read_text(file: IO[bytes], encoding: str) -> Iterator[str]:
    """The file's text in pieces that may end anywhere."""
    line = 1
    try:
        for piece in webencodings.iter_decode(read_bytes(file), _look_up(encoding), errors="strict")[0]:
            yield piece
            line += piece.count("\n")
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InvalidInput(
            f"Line {line} is not {error.encoding} text: it has the byte 0x{error.object[error.start]:02X}. "
            "Save the file as UTF-8, or name its encoding, as in encoding=windows-1252."
        ) from error
    except UnicodeError as error:
        raise InvalidInput(f"The file is not {encoding} text: {error}.") from error


def _look_up(encoding: str) -> webencodings.Encoding:
    """By the web's name for it, or by Python's."""
    with suppress(LookupError, ValueError):
        if found := webencodings.lookup(encoding):
            return found
        codec = codecs.lookup(encoding)
        if re.match(_CHARACTER_SETS, codec.name):
            return webencodings.lookup(codec.name) or webencodings.Encoding(codec.name, codec)
    raise InvalidInput(f"encoding={encoding[:40]!r} is not known. Try utf-8, utf-16, windows-1252 or latin-1.")


def as_blocks(pieces: Iterator[str]) -> Blocks:
    """Blocks that end in a line break, each with the number of its first line."""
    line, rest = 1, ""
    for piece in pieces:
        text = rest + piece
        # A carriage return at the very end may be the first half of CRLF.
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        block, rest = text[:end], text[end:]
        if block:
            yield line, block
            line += count_lines(block)
        if len(rest) > limits.LINE_BYTES:
            raise line_too_long(line)
    if rest:
        yield line, rest + "\n"


def count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def with_newlines(text: str) -> str:
    """The text with the line ends of Windows and old Macs replaced."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
