"""Collapsed Gibbs sampling of topics (Griffiths & Steyvers, 2004), for tokens with one or more sides.

LDA's token is one word. CCF's is a member paired with a word, and both sides share the token's topic.
"""

from collections.abc import Sequence

import numba
import numpy as np

from app.data.rows import Array

MIN_SWEEPS, MAX_SWEEPS = 20, 200
DRAWS = 10_000_000
"""About how many times a topic is drawn in all, within those bounds."""


def sample_topics(
    documents: Array,
    sides: Sequence[Array],
    shape: tuple[int, ...],
    topics: int,
    *,
    alpha: Array | float,
    beta: float,
    rng: np.random.Generator,
) -> list[Array]:
    """Topic counts plus their prior: one array for the documents, then one for each side's values.

    `shape` has the number of documents and of each side's values. A token lacks a side where it is negative.
    """
    firsts = np.cumsum([0, *shape])
    tokens = np.column_stack([documents, *sides])
    tokens = np.where(tokens < 0, -1, tokens + firsts[:-1]).astype(np.int32)
    assigned = rng.integers(topics, size=len(tokens), dtype=np.int32)
    counts, totals = np.full((firsts[-1], topics), beta), np.empty((len(sides), topics))
    counts[: shape[0]] = alpha
    for column in tokens.T:
        np.add.at(counts, (column[column >= 0], assigned[column >= 0]), 1)
    parts = np.split(counts, firsts[1:-1])
    totals[:] = [part.sum(axis=0) for part in parts[1:]]
    for _ in range(int(np.clip(DRAWS / max(len(tokens), 1), MIN_SWEEPS, MAX_SWEEPS))):
        sweep(tokens, assigned, counts, totals, rng.random(len(tokens)))
    return parts


@numba.njit(cache=True, nogil=True, error_model="numpy")
def sweep(tokens: Array, assigned: Array, counts: Array, totals: Array, draws: Array) -> None:
    """Redraw each token's topic. A token is rows of `counts`: its document's, then its sides'."""
    topics = counts.shape[1]
    odds = np.empty(topics)
    for token in range(len(tokens)):
        _count(tokens, token, assigned[token], -1.0, counts, totals)
        document = tokens[token, 0]
        for topic in range(topics):
            odds[topic] = counts[document, topic]
        for side in range(len(totals)):
            value = tokens[token, side + 1]
            if value >= 0:
                for topic in range(topics):
                    odds[topic] *= counts[value, topic] / totals[side, topic]
        for topic in range(1, topics):
            odds[topic] += odds[topic - 1]
        drawn = 0
        while drawn < topics - 1 and odds[drawn] < draws[token] * odds[topics - 1]:
            drawn += 1
        assigned[token] = drawn
        _count(tokens, token, drawn, 1.0, counts, totals)


@numba.njit(inline="always")
def _count(tokens: Array, token: int, topic: int, change: float, counts: Array, totals: Array) -> None:
    counts[tokens[token, 0], topic] += change
    for side in range(len(totals)):
        if tokens[token, side + 1] >= 0:
            counts[tokens[token, side + 1], topic] += change
            totals[side, topic] += change
