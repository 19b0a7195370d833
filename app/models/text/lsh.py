"""Random-hyperplane hashing (Charikar, 2002): two vectors at the angle θ agree on a bit with probability 1 − θ/π.

Candidates are the vectors whose signatures differ from the query's in the fewest bits. Tables of buckets would miss
most matches between texts, which often lie more than 60° apart.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array

BITS = 512
ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Signatures:
    planes: NDArray[np.int8]  # (dimensions, BITS): Gaussian, in 32nds
    signatures: NDArray[np.uint64]  # (BITS / 64, vectors)

    @classmethod
    def build(cls, vectors: csr_array, rng: np.random.Generator) -> "Signatures":
        planes = (32 * rng.standard_normal((vectors.shape[1], BITS), np.float32)).round().clip(-127, 127)
        starts = range(0, vectors.shape[0], ROWS_AT_ONCE)
        packed = np.vstack([_pack(sides(vectors[start : start + ROWS_AT_ONCE], planes)) for start in starts])
        return cls(planes.astype(np.int8), np.ascontiguousarray(packed.T))

    def nearest(self, query: Array, count: int, among: Array) -> NDArray[np.int32]:
        """The `count` vectors of `among` that seem to be at the smallest angles to `query`, in any order."""
        used = np.flatnonzero(query)
        signature = _pack(sides(query[used], self.planes[used]))
        distances = np.zeros(self.signatures.shape[1], np.uint16)
        for stored, wanted in zip(self.signatures, signature, strict=True):
            distances += np.bitwise_count(stored ^ wanted)
        return among[np.argpartition(distances[among], min(count, len(among)) - 1)[:count]]


def sides(vectors: Array | csr_array, planes: Array) -> NDArray[np.bool_]:
    """Which side of each plane, a column of `planes`, each vector is on."""
    return vectors @ planes >= 0


def _pack(bits: Array) -> NDArray[np.uint64]:
    return np.packbits(bits, axis=-1).view(np.uint64)
