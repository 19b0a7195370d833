"""EM for P(u, d | c) = Σ_z P(z|c) P(u|z) P(d|z), as a sum over parts of the communities (Chen, Zhang & Chang, 2008).

A triple of community, member and word weighs n(c, u) × n(c, d). A community without words, or without members, drops
that factor, so with one side empty this is PLSA (Hofmann, 1999). If its words' counts sum to less than 1, it drops the
factor for the rest of each membership.
"""

from dataclasses import dataclass
from itertools import pairwise

import numba
import numpy as np
from scipy.sparse import csr_array, hstack

from app.data.rows import Array
from app.data.sets import distinct
from app.models.arrays import entry_rows
from app.models.base import Workers

FLOOR = 1e-12  # A probability of 0 would stay 0.
TRIPLES_PER_PART = 500_000
MAX_PARTS = 32


@dataclass(frozen=True, eq=False)
class Parameters:
    mixtures: Array  # (communities, topics): P(z|c)
    members: Array  # (users, topics): P(u|z)
    words: Array  # (words, topics): P(d|z)

    @classmethod
    def from_counts(cls, mixtures: Array, members: Array, words: Array) -> "Parameters":
        return cls(normalised(mixtures), normalised(members, axis=0), normalised(words, axis=0))


@dataclass(frozen=True, eq=False)
class Bags:
    """The members, or the words, of some communities. The last column, of chance 1, tops each row up to sum 1."""

    values: Array  # what the other columns are: only those that occur, so that a part's sums stay small
    counts: csr_array

    @classmethod
    def pack(cls, counts: csr_array) -> "Bags":
        values = distinct(counts.indices)
        missing = csr_array(np.maximum(1 - counts.sum(axis=1), 0)[:, None])
        return cls(values, hstack([counts[:, values], missing], format="csr", dtype=np.float64))

    def with_chances(self, chances: Array) -> tuple[Array, ...]:
        chances = np.vstack([chances[self.values], np.ones(chances.shape[1])])
        starts, columns = np.asarray(self.counts.indptr, np.int32), np.asarray(self.counts.indices, np.int32)
        return starts, columns, self.counts.data, chances


@dataclass(frozen=True, eq=False)
class Part:
    communities: slice
    members: Bags
    words: Bags


def normalised(weights: Array, axis: int = -1) -> Array:
    floored = weights + FLOOR
    floored /= floored.sum(axis=axis, keepdims=True)
    return floored


def split(members: csr_array, words: csr_array, triples_per_part: int = TRIPLES_PER_PART) -> list[Part]:
    """Parts of about equal work. They depend on the data alone, so any workers give the same result."""
    work = np.cumsum(np.diff(members.indptr).clip(1).astype(np.int64) * np.diff(words.indptr).clip(1))
    total = int(work.max(initial=0))
    shares = np.linspace(0, total, min(1 + total // triples_per_part, MAX_PARTS) + 1)
    cuts = distinct(np.searchsorted(work, shares, side="right")).tolist()
    return [Part(slice(a, b), Bags.pack(members[a:b]), Bags.pack(words[a:b])) for a, b in pairwise(cuts)]


def step(
    parameters: Parameters, parts: list[Part], workers: Workers, alpha: Array | float = 0.0, beta: float = 0.0
) -> tuple[Parameters, float]:
    """The parameters after one step, and the log likelihood before it.

    `alpha` is added to each community's count of each topic, and `beta` to each user's.
    """
    mixtures, members, words = (np.zeros_like(array) for array in vars(parameters).values())
    likelihood = 0.0
    for part, sums in zip(parts, workers.map(expect, parameters, parts), strict=True):
        mixtures[part.communities] = sums[0]
        members[part.members.values] += sums[1][:-1]
        words[part.words.values] += sums[2][:-1]
        likelihood += sums[3]
    return Parameters.from_counts(mixtures + alpha, members + beta, words), likelihood


def expect(parameters: Parameters, part: Part) -> tuple[Array, Array, Array, float]:
    """One part's expected topic counts by community, member and word, and its log likelihood."""
    mixtures = parameters.mixtures[part.communities]
    members, words = part.members.with_chances(parameters.members), part.words.with_chances(parameters.words)
    sums = np.zeros_like(mixtures), np.zeros_like(members[-1]), np.zeros_like(words[-1])
    return *sums, _add_triples(mixtures, members, words, sums)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add_triples(
    mixtures: Array, members: tuple[Array, ...], words: tuple[Array, ...], sums: tuple[Array, ...]
) -> float:
    member_starts, member_columns, member_counts, member_chances = members
    word_starts, word_columns, word_counts, word_chances = words
    by_community, by_member, by_word = sums
    topics = mixtures.shape[1]
    joint, likelihood = np.empty(topics), 0.0
    for community in range(len(mixtures)):
        for m in range(member_starts[community], member_starts[community + 1]):
            member = member_columns[m]
            for w in range(word_starts[community], word_starts[community + 1]):
                word, count, chance = word_columns[w], member_counts[m] * word_counts[w], 0.0
                for z in range(topics):
                    joint[z] = mixtures[community, z] * member_chances[member, z] * word_chances[word, z]
                    chance += joint[z]
                likelihood += count * np.log(chance)
                for z in range(topics):
                    share = joint[z] * (count / chance)
                    by_community[community, z] += share
                    by_member[member, z] += share
                    by_word[word, z] += share
    return likelihood


def fold_in(counts: csr_array, chances: Array, prior: Array | float, steps: int = 12) -> Array:
    """The topic mixtures of new documents, with each word's `chances` by topic held fixed."""
    owners = entry_rows(counts)
    add_up = csr_array((counts.data, np.arange(counts.nnz), counts.indptr), (counts.shape[0], counts.nnz))
    chances = normalised(chances[counts.indices].astype(np.float64))
    mixtures = np.ones((counts.shape[0], chances.shape[1]))
    for _ in range(steps):
        mixtures = normalised(add_up @ normalised(mixtures[owners] * chances) + prior)
    return mixtures
