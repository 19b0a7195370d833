"""Rows that wait on disk, and their hash partitioning, which groups equal keys in bounded memory."""

import io
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import polars as pl

PARTITION_BYTES = 2**25
MOST_PARTITIONS = 128  # at one level; each is an open file


class Spool:
    """Frames in a compressed temporary file that has no name, and so does not outlive the process."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._sizes: list[int] = []
        self._bytes_in_memory = 0

    def append(self, rows: pl.DataFrame) -> None:
        if len(rows):
            packed = io.BytesIO()
            rows.write_ipc(packed, compression="lz4")
            self._sizes.append(self._file.write(packed.getbuffer()))
            self._bytes_in_memory += int(rows.estimated_size())

    def __iter__(self) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        return (pl.read_ipc(io.BytesIO(self._file.read(size))) for size in self._sizes)

    def partitions(self, keys: Sequence[Sequence[str]]) -> Iterator[pl.DataFrame]:
        """The rows, in frames of about PARTITION_BYTES that each keep their order. This empties the spool.

        They are split by the hash of the first list of columns, and a part that is still too large by the next.
        """
        count = min(math.ceil(self._bytes_in_memory / PARTITION_BYTES), MOST_PARTITIONS)
        if count <= 2 or not keys:
            yield from [pl.concat(self, how="diagonal")] if self._sizes else []
            return self.close()
        with ExitStack() as stack:
            parts = [stack.enter_context(closing(Spool(self._folder))) for _ in range(count)]
            index = (pl.struct(*keys[0]).hash(len(keys)) % count).alias("#part")
            for rows in self._joined():
                by_part = rows.with_columns(index).partition_by("#part", as_dict=True, include_key=False)
                for (number,), part in by_part.items():
                    parts[number].append(part)
            self.close()
            for spool in parts:
                yield from spool.partitions(keys[1:])

    def close(self) -> None:
        self._file.close()

    def _joined(self) -> Iterator[pl.DataFrame]:
        """Larger frames, so that their parts are not tiny."""
        frames: list[pl.DataFrame] = []
        for number, rows in enumerate(self, 1):
            frames.append(rows)
            if number == len(self._sizes) or sum(one.estimated_size() for one in frames) > PARTITION_BYTES / 2:
                yield pl.concat(frames, how="diagonal")
                frames = []
