"""Near-duplicate texts by MinHash (Broder 1997) on character 4-grams, with locality-sensitive hashing to find them.

A signature keeps one byte of each minimum (Li & König 2010). The share of bytes on which two signatures agree estimates
the Jaccard similarity of the two texts' 4-grams.
"""

import hashlib
import re

import numba
import numpy as np

from app.data.rows import Array, Rows, grown
from app.models.spam.normalization import fold, split_links

HASHES, BAND = 64, 3  # Two texts with a similarity of 0.5 share one of the 21 bands 94 times in 100.
NEAR_COPY = 0.5  # Two copies of a sentence, each with three random words added, are about this similar.
SHINGLE = 4
SHORT_LETTERS = 20  # A shorter text has too few 4-grams to estimate from, and matches only its exact copies.
BARE_LETTERS = 12  # A shorter one keeps its digits and signs, or "Track 1" would equal "Track 2".
MAX_FRUITLESS = 100  # centres tried in one cluster that gather too few, which bounds the work on a long chain
LINKS = 3  # of one text
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"minhash").digest(4 * HASHES), "<u4") | np.uint32(1)
"""Stored decisions on waves hold signatures, so these must never change."""


def sketch(texts: list[str]) -> Rows:
    """Each text's `signature` (texts, HASHES), its length in `letters`, and hashes of its `links` (texts, LINKS).

    Case, look-alikes, digits, punctuation, handles and links do not change a signature. A missing link is 0, and
    `letters` is 0 for a text with nothing but links and handles.
    """
    distinct = {text: position for position, text in enumerate(dict.fromkeys(texts))}
    cores, links = [], np.zeros((len(distinct), LINKS), np.int64)
    for text, position in distinct.items():
        words, found = split_links(fold(text))
        letters = _NOT_LETTERS.sub("", words)
        cores.append(letters if len(letters) >= BARE_LETTERS else "".join(words.split())[: SHORT_LETTERS - 1])
        for slot, link in enumerate(found[:LINKS]):
            links[position, slot] = hash_link(link)
    characters = np.frombuffer(bytearray("".join(cores), "utf-32-le"), np.uint32)
    signatures, lengths = _signatures(characters, np.cumsum([0, *map(len, cores)]), _MULTIPLIERS)
    sketches = Rows(signature=signatures, letters=lengths, links=links)
    return sketches[np.array([distinct[text] for text in texts], np.intp)]


def hash_link(link: str) -> int:
    """Negative, so that it differs from every cluster's number."""
    return -1 - int.from_bytes(hashlib.blake2b(link.encode(), digest_size=7).digest())


def around_centres(signatures: Array, clusters: Array, smallest: int) -> Array:
    """Splits clusters into sets of at least `smallest` near-copies of one centre.

    Single linkage chains different texts together through those between them, above all texts made from templates.
    Returns, for each signature, the position of one member that stands for its set, or -1.
    """
    order = np.argsort(clusters, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(clusters[order])) + 1, len(order))
    return _split_clusters(signatures, order, ends, smallest)


class NearCopyIndex:
    """Single-linkage clusters of signatures, which arrive in batches. The caller keeps the signatures.

    Its memory is fixed: a bucket holds the latest signature that fell into it.
    """

    def __init__(self, expected: int) -> None:
        """`expected` is about the most signatures that it will hold."""
        self._buckets = np.zeros(2 ** min((32 * expected + 1).bit_length(), 22), np.int32)  # position + 1
        self._parents = np.empty(0, np.int32)
        self._size = 0

    def extend(self, signatures: Array) -> None:
        """`signatures` starts with those that it holds already."""
        self._parents = grown(self._parents, len(signatures))
        _insert(signatures, self._size, self._buckets, self._parents)
        self._size = len(signatures)

    def clusters(self) -> Array:
        """(signatures,) the position of the first signature in each one's cluster."""
        return _roots(self._parents[: self._size])

    def nearest(self, signatures: Array, queries: Array) -> tuple[Array, Array]:
        """For each query, the position of the most similar signature found, or -1, and that similarity."""
        return _nearest(signatures, np.ascontiguousarray(queries), self._buckets)


@numba.njit("Tuple((u1[:, ::1], i4[::1]))(u4[::1], i8[::1], u4[::1])", cache=True, nogil=True)
def _signatures(characters: Array, starts: Array, multipliers: Array) -> tuple[Array, Array]:
    signatures, lengths = np.zeros((len(starts) - 1, HASHES), np.uint8), np.zeros(len(starts) - 1, np.int32)
    for text in range(len(lengths)):
        own = characters[starts[text] : starts[text + 1]]
        lengths[text] = len(own) + 2 * np.count_nonzero(own >= 0x2E80)  # A Chinese character says as much as three.
        width = SHINGLE if lengths[text] >= SHORT_LETTERS else len(own)
        minima = np.full(HASHES, 0xFFFFFFFF, np.uint32)
        for first in range(len(own) - width + 1):
            shingle = np.uint32(1)
            for character in own[first : first + width]:
                shingle = np.uint32((shingle ^ character) * np.uint32(0x9E3779B1))
                shingle = np.uint32(shingle ^ (shingle >> np.uint32(15)))
            for k in range(HASHES):
                minima[k] = min(minima[k], np.uint32(shingle * multipliers[k]))
        for k in range(HASHES):
            signatures[text, k] = (minima[k] >> 4) & 0xFF  # A minimum's high bits are nearly always zero.
    return signatures, lengths


@numba.njit(cache=True)
def _bucket(signature: Array, band: int, buckets: int) -> int:
    key = band
    for k in range(band * BAND, (band + 1) * BAND):
        key = 256 * key + signature[k]
    return (key * 0x9E3779B1 >> 16) & (buckets - 1)


@numba.njit(cache=True)
def _agreement(first: Array, second: Array) -> float:
    equal = 0
    for k in range(HASHES):
        equal += first[k] == second[k]
    return equal / HASHES


@numba.njit(cache=True)
def _root(parents: Array, position: int) -> int:
    while parents[position] != position:
        parents[position] = parents[parents[position]]
        position = parents[position]
    return position


@numba.njit("void(u1[:, ::1], i8, i4[::1], i4[::1])", cache=True, nogil=True)
def _insert(signatures: Array, first: int, buckets: Array, parents: Array) -> None:
    for position in range(first, len(signatures)):
        parents[position] = position
        for band in range(HASHES // BAND):
            bucket = _bucket(signatures[position], band, len(buckets))
            other, buckets[bucket] = buckets[bucket] - 1, position + 1
            if other >= 0 and _agreement(signatures[position], signatures[other]) >= NEAR_COPY:
                own_root, other_root = _root(parents, position), _root(parents, other)
                parents[max(own_root, other_root)] = min(own_root, other_root)


@numba.njit("i8[::1](i4[::1])", cache=True, nogil=True)
def _roots(parents: Array) -> Array:
    roots = np.empty(len(parents), np.int64)
    for position in range(len(parents)):
        roots[position] = _root(parents, position)
    return roots


@numba.njit("Tuple((i8[::1], f8[::1]))(u1[:, ::1], u1[:, ::1], i4[::1])", cache=True, nogil=True)
def _nearest(signatures: Array, queries: Array, buckets: Array) -> tuple[Array, Array]:
    positions, similarities = np.full(len(queries), -1), np.zeros(len(queries))
    for query in range(len(queries)):
        for band in range(HASHES // BAND):
            other = buckets[_bucket(queries[query], band, len(buckets))] - 1
            agreement = _agreement(queries[query], signatures[other]) if other >= 0 else 0.0
            if agreement > similarities[query]:
                positions[query], similarities[query] = other, agreement
    return positions, similarities


@numba.njit(cache=True)
def _near(signatures: Array, positions: Array, centre: Array) -> Array:
    near = np.empty(len(positions), np.bool_)
    for k, position in enumerate(positions):
        near[k] = _agreement(signatures[position], centre) >= NEAR_COPY
    return near


@numba.njit(cache=True)
def _consensus(signatures: Array, positions: Array) -> Array:
    """The commonest byte of each hash: about the signature of what the texts share, without each one's additions."""
    centre, votes = signatures[positions[0]].copy(), np.zeros((HASHES, 256), np.int32)
    for position in positions:
        for k, byte in enumerate(signatures[position]):
            votes[k, byte] += 1
            if votes[k, byte] > votes[k, centre[k]]:
                centre[k] = byte
    return centre


@numba.njit("i8[::1](u1[:, ::1], i8[::1], i8[::1], i8)", cache=True, nogil=True)
def _split_clusters(signatures: Array, order: Array, ends: Array, smallest: int) -> Array:
    sets, start = np.full(len(order), -1), 0
    for end in ends:
        left, start, fruitless = order[start:end], end, 0
        while len(left) >= smallest and fruitless < min(len(left), MAX_FRUITLESS):
            seed = left[fruitless * 7919 % len(left)]  # A prime step spreads the tries over the cluster.
            members = _near(signatures, left, _consensus(signatures, left[_near(signatures, left, signatures[seed])]))
            if members.sum() < smallest:
                fruitless += 1
                continue
            sets[left[members]] = left[members][0]
            left = left[~members]
    return sets
