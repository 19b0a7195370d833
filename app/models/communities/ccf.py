"""Combinational collaborative filtering (Chen, Zhang & Chang, 2008): a community's members and words share its topics.

Gibbs sampling finds a start and EM refines it. With members alone this is PLSA's C-U model, with words alone its C-D.
"""

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.rules import offered_communities
from app.data.world import World
from app.models.base import Training
from app.models.communities import em
from app.models.communities.gibbs import sample_topics
from app.models.communities.topics import Topics, topic_count
from app.models.public import member_matrix
from app.models.text.tfidf import Vocabulary, community_documents

MAX_WORDS = 50_000
KEY_WORDS = 12
"""A community costs members × words, so only its heaviest words shape the topics."""
REPEATS = 1.0
"""How many memberships a word is paired with, at most. In the paper it is all of them, and then a large community's
description, counted once for each member, outweighs who those members are."""
ALPHA_PER_MEMBER, MIN_ALPHA, MAX_ALPHA = 0.02, 0.02, 1.0
"""The prior on a community's topics grows with it, or it would swamp what little is known of a small one."""
BETA = 0.1
STEPS = 10
"""Most users join a community or two, and plain EM run to the end learns them by heart: hence priors and few steps."""


def fit_ccf(world: World, training: Training, repeats: float = REPEATS) -> Topics:
    return _fit(world, member_matrix(world), _descriptions(world), training, repeats)


def fit_plsa(world: World, training: Training) -> Topics:
    return _fit(world, member_matrix(world), [""] * len(world.communities), training)


def fit_description(world: World, training: Training) -> Topics:
    return _fit(world, csr_array((len(world.communities), 0), dtype=np.float32), _descriptions(world), training)


def _descriptions(world: World) -> list[str]:
    texts = community_documents(world, world.communities.rows.n)
    return [text if public else "" for text, public in zip(texts, offered_communities(world), strict=True)]


def _fit(
    world: World, members: csr_array, descriptions: list[str], training: Training, repeats: float = REPEATS
) -> Topics:
    vocabulary, counts = Vocabulary.fit(descriptions, max_words=MAX_WORDS)
    words = _key_words(vocabulary, counts)
    word_weights = np.minimum(repeats * np.diff(words.indptr).clip(1) / np.diff(members.indptr).clip(1), 1)
    words = _word_shares(words, word_weights)
    alpha = np.clip(ALPHA_PER_MEMBER * np.diff(members.indptr), MIN_ALPHA, MAX_ALPHA)[:, None]
    fitted = gibbs_start(members, words, alpha, np.random.default_rng(training.seed))
    parts = em.split(members, words)
    for _ in range(STEPS):
        fitted = em.step(fitted, parts, training.workers, alpha, BETA)[0]
    return Topics.build(world, fitted.mixtures, members, vocabulary, _word_shares(counts))


def gibbs_start(members: csr_array, words: csr_array, alpha: Array, rng: np.random.Generator) -> em.Parameters:
    """A membership is paired with a random word of its community, with the chance that the words sum to.

    In a community without members, each word stands alone.
    """
    joins, lengths = members.tocoo(), np.diff(words.indptr)
    entries = words.tocoo()
    alone = np.diff(members.indptr)[entries.row] == 0
    drawn = words.indptr[joins.row] + (rng.random(joins.nnz) * lengths[joins.row]).astype(int)
    paired = np.where(rng.random(joins.nnz) < words.sum(axis=1)[joins.row], np.append(words.indices, -1)[drawn], -1)
    sides = np.append(joins.col, np.full(alone.sum(), -1)), np.append(paired, entries.col[alone])
    counts = sample_topics(
        np.append(joins.row, entries.row[alone]),
        sides,
        (*members.shape, words.shape[1]),
        topic_count(members.shape[0]),
        alpha=alpha,
        beta=BETA,
        rng=rng,
    )
    return em.Parameters.from_counts(*counts)


def _key_words(vocabulary: Vocabulary, counts: csr_array) -> csr_array:
    """The counts of each community's heaviest words among those that another community uses too."""
    entries = counts.tocoo()
    shared = np.bincount(entries.col)[entries.col] > 1
    order = np.lexsort((-entries.data * vocabulary.idf[entries.col] * shared, entries.row))
    kept = order[(np.arange(len(order)) - counts.indptr[entries.row] < KEY_WORDS) & shared[order]]
    return csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), counts.shape)


def _word_shares(counts: csr_array, total: Array | float = 1.0) -> csr_array:
    """Each row scaled to sum to `total`, so that a long description weighs no more than a short one."""
    totals = np.repeat(counts.sum(axis=1) / total, np.diff(counts.indptr))
    return csr_array((counts.data / totals, counts.indices, counts.indptr), counts.shape)
