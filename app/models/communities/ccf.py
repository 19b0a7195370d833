"""Combinational collaborative filtering (Chen, Zhang & Chang, 2008): a community's members and words share its topics.

Gibbs sampling finds a start and EM refines it. With members alone this is PLSA's C-U model, with words alone its C-D.
"""

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.base import Training
from app.models.communities import em
from app.models.communities.gibbs import sample_topics
from app.models.communities.topics import Topics, member_matrix, topic_count
from app.models.text.tfidf import Vocabulary, community_documents

MAX_WORDS = 50_000
KEY_WORDS = 12
"""A community costs members × words, so only its most telling words shape the topics."""
ALPHA, ALPHA_WITHOUT_MEMBERS, BETA = 1.0, 0.02, 0.1
STEPS = 10
"""Most users join a community or two, and plain EM run to the end learns them by heart: hence priors and few steps."""


def fit_ccf(world: World, training: Training) -> Topics:
    return _fit(member_matrix(world), _descriptions(world), training)


def fit_plsa(world: World, training: Training) -> Topics:
    return _fit(member_matrix(world), [""] * len(world.communities), training)


def fit_description(world: World, training: Training) -> Topics:
    return _fit(csr_array((len(world.communities), 0), dtype=np.float32), _descriptions(world), training)


def _descriptions(world: World) -> list[str]:
    return community_documents(world, world.communities.rows.n)


def _fit(members: csr_array, descriptions: list[str], training: Training) -> Topics:
    vocabulary, counts = Vocabulary.fit(descriptions, max_words=MAX_WORDS)
    words = _key_words(vocabulary, counts)
    alpha = np.where(np.diff(members.indptr) > 0, ALPHA, ALPHA_WITHOUT_MEMBERS)[:, None]
    fitted = gibbs_start(members, words, alpha, np.random.default_rng(training.seed))
    parts = em.split(members, _word_shares(words))
    for _ in range(STEPS):
        fitted = em.step(fitted, parts, training.workers, alpha, BETA)[0]
    return Topics.build(fitted.mixtures, members, vocabulary, _word_shares(counts))


def gibbs_start(members: csr_array, words: csr_array, alpha: Array, rng: np.random.Generator) -> em.Parameters:
    """Each membership is paired with one random word of its community. Without members, each word stands alone."""
    joins, lengths = members.tocoo(), np.diff(words.indptr)
    lonely = words.tocoo()
    alone = np.diff(members.indptr)[lonely.row] == 0
    drawn = words.indptr[joins.row] + (rng.random(joins.nnz) * lengths[joins.row]).astype(int)
    paired = np.where(lengths[joins.row] > 0, np.append(words.indices, -1)[drawn], -1)
    sides = np.append(joins.col, np.full(alone.sum(), -1)), np.append(paired, lonely.col[alone])
    counts = sample_topics(
        np.append(joins.row, lonely.row[alone]),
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


def _word_shares(counts: csr_array) -> csr_array:
    """Each row scaled to sum 1, so that a long description weighs no more than a short one."""
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return csr_array((counts.data / totals, counts.indices, counts.indptr), counts.shape)
