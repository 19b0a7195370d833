"""Many texts in two arrays, so that processes can map and share them."""

import hashlib
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.fields import LABEL_SEPARATOR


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

    def take(self, places: Iterable[int], later: Sequence[str] = ()) -> list[str]:
        """The texts at `places`; places past the last one continue in `later`."""
        utf8, starts, size = self.utf8.data, self.starts.data, len(self.starts) - 1
        return [utf8[starts[k] : starts[k + 1]].tobytes().decode() if k < size else later[k - size] for k in places]


@dataclass(frozen=True, eq=False)
class Lookup:
    """Finds a text's place without a dictionary of Python objects."""

    hashes: NDArray[np.uint32]  # ascending
    places: NDArray[np.int32]

    @classmethod
    def build(cls, texts: Texts) -> "Lookup":
        utf8, starts = texts.utf8.data, texts.starts.data
        hashes = np.fromiter((zlib.crc32(utf8[starts[k] : starts[k + 1]]) for k in range(len(texts))), np.uint32)
        order = np.argsort(hashes, kind="stable").astype(np.int32)
        return cls(hashes[order], order)

    def likeliest(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """For each text its first candidate, or else any place."""
        wanted = np.array([zlib.crc32(text.encode()) for text in texts], np.uint32)
        return self.places.take(self.hashes.searchsorted(wanted), mode="clip")

    def candidates(self, text: str) -> list[int]:
        """The places of the texts that hash as this one does."""
        hashes, wanted = self.hashes.data, zlib.crc32(text.encode())
        first = last = bisect_left(hashes, wanted)
        while last < len(hashes) and hashes[last] == wanted:
            last += 1
        return self.places.data[first:last].tolist()


def split_labels(joined: str) -> list[str]:
    return joined.split(LABEL_SEPARATOR) if joined else []


def tombstone(name: str) -> str:
    """What replaces a deleted record's id: it recognises the id without holding it, and no real id looks like it."""
    return "\x01" + hashlib.sha256(name.encode()).hexdigest()[:32]
