"""Many texts in two arrays, so that processes can map and share them."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import LABEL_SEPARATOR, NOBODY
from app.data.rows import Array

END = b"\xff"  # No UTF-8 holds it.


@dataclass(frozen=True, eq=False)
class Texts:
    utf8: NDArray[np.uint8]
    starts: NDArray[np.int64]  # (n + 1,)

    @classmethod
    def pack(cls, texts: Iterable[str]) -> "Texts":
        encoded = [text.encode() for text in texts]
        starts = np.zeros(len(encoded) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=starts[1:])
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Array | Sequence[int], later: Sequence[str] = ()) -> list[str]:
        """The texts at `rows`; rows past the last one continue in `later`."""
        wanted = np.asarray(rows, np.int32)
        texts = list(map(bytes.decode, _joined(self.utf8, self.starts, wanted).tobytes().split(END)[:-1]))
        if not later:
            return texts
        size = len(self)
        return [text if k < size else later[k - size] for k, text in zip(wanted.tolist(), texts, strict=True)]


@dataclass(frozen=True, eq=False)
class Lookup:
    """Finds a text's row without a dictionary of Python objects."""

    hashes: NDArray[np.uint32]  # ascending
    rows: NDArray[np.int32]

    @classmethod
    def build(cls, texts: Texts) -> "Lookup":
        utf8, starts = texts.utf8.data, texts.starts.data
        hashes = np.fromiter((zlib.crc32(utf8[starts[k] : starts[k + 1]]) for k in range(len(texts))), np.uint32)
        order = np.argsort(hashes, kind="stable").astype(np.int32)
        return cls(hashes[order], order)

    def likeliest(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """For each text its first candidate, or else any row."""
        wanted = np.array([zlib.crc32(text.encode()) for text in texts], np.uint32)
        return self.rows.take(self.hashes.searchsorted(wanted), mode="clip")

    def find(self, text: str, texts: Texts) -> int:
        """The text's row in the texts that this was built from, or NOBODY."""
        utf8 = bytearray(text, "utf-8")
        return _find(self.hashes, self.rows, texts.utf8, texts.starts, np.frombuffer(utf8, "u1"), zlib.crc32(utf8))


def split_labels(joined: str) -> list[str]:
    return joined.split(LABEL_SEPARATOR) if joined else []


@numba.njit("u1[::1](u1[::1], i8[::1], i4[:])", cache=True)
def _joined(utf8: Array, starts: Array, rows: Array) -> Array:
    """The texts at `rows`, each followed by END. Those past the last are empty."""
    size = len(rows)
    for row in rows:
        size += starts[row + 1] - starts[row] if 0 <= row < len(starts) - 1 else 0
    joined, at = np.full(size, END[0], np.uint8), 0
    for row in rows:
        if 0 <= row < len(starts) - 1:
            for k in range(starts[row], starts[row + 1]):
                joined[at] = utf8[k]
                at += 1
        at += 1
    return joined


@numba.njit("i8(u4[::1], i4[::1], u1[::1], i8[::1], u1[::1], u4)", cache=True)
def _find(hashes: Array, rows: Array, utf8: Array, starts: Array, wanted: Array, wanted_hash: int) -> int:
    for k in range(np.searchsorted(hashes, wanted_hash), len(hashes)):
        if hashes[k] != wanted_hash:
            break
        if np.array_equal(utf8[starts[rows[k]] : starts[rows[k] + 1]], wanted):
            return rows[k]
    return NOBODY
