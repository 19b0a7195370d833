"""A file as blocks of whole lines, within the limits on a line and on the unpacked size."""

import gzip
import zlib
from collections.abc import Iterator
from typing import IO

import webencodings

from app import limits
from app.errors import InvalidInput, TooLarge

Blocks = Iterator[tuple[int, str]]
BLOCK_BYTES = 3 * 2**19  # about 50,000 ratings
GZIP_MAGIC = b"\x1f\x8b"
OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"7z\xbc\xaf": "a 7z archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"PAR1\x15": "a Parquet file",
}


def read_bytes(file: IO[bytes]) -> Iterator[bytes]:
    """The file's content from its start, in blocks, unpacked if it is gzipped."""
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    for magic, name in OTHER_FORMATS.items():
        if start.startswith(magic):
            raise InvalidInput(f"This is {name}. Unpack it or save it as CSV, and send that, plain or gzipped.")
    stream = gzip.GzipFile(fileobj=file, mode="rb") if start.startswith(GZIP_MAGIC) else file
    try:
        while block := stream.read(BLOCK_BYTES):
            check_size(stream.tell())
            yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput("The gzip file is damaged or cut short. Pack it again.") from error


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"A file may hold {limits.FILE_BYTES / 2**30:g} GB, unpacked. Split it and import each part.")


def line_too_long(line: int) -> TooLarge:
    return TooLarge(f"Line {line} is longer than {limits.LINE_BYTES / 2**20:g} MB. Put each record on its own line.")


def read_blocks(file: IO[bytes], encoding: str) -> Blocks:
    """Blocks that end in a line break, each with the number of its first line."""
    if not encoding.isascii() or webencodings.lookup(encoding) is None:
        raise InvalidInput(f"encoding={encoding[:40]!r} is not known. Try utf-8, utf-16, windows-1252 or latin1.")
    line, rest = 1, ""
    try:
        pieces, _ = webencodings.iter_decode(read_bytes(file), encoding, errors="strict")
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
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InvalidInput(
            f"Line {line} is not {error.encoding} text: it has the byte 0x{error.object[error.start]:02X}. "
            "Save the file as UTF-8, or name its encoding, as in encoding=windows-1252."
        ) from error
    if rest:
        yield line, rest + "\n"


def count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def with_newlines(text: str) -> str:
    """The text with the line ends of Windows and old Macs replaced."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
