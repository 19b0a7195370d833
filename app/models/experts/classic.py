"""Experts by their best answers (Bouguessa, Dumoulin & Wang, 2008), or by links from askers (Zhang et al., 2007)."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import pair_keys, split_keys, unit_length
from app.models.base import Training
from app.models.experts.history import AnswerHistory
from app.models.experts.rankings import Authorities, TopicRankings
from app.models.network.hits import hits
from app.models.network.pagerank import pagerank


def fit_best_answers(world: World, training: Training) -> TopicRankings:
    """Counts of best answers, scaled to unit length within each topic."""
    history = AnswerHistory.gather(world)
    authorities = Authorities.fit(history)
    won = authorities.best_answers
    table = won.with_values(unit_length(won.owners, won.values.astype(np.float64)))
    return TopicRankings(history.topics, table, authorities, history.kept())


def fit_pagerank(world: World, training: Training) -> TopicRankings:
    def rank(links: csr_array, topics: Array) -> Array:
        ranks = pagerank(links)  # Within a separate part, these are in proportion to the part's own PageRank.
        return ranks / np.bincount(topics, ranks)[topics]

    return _fit_by_links(world, rank)


def fit_hits(world: World, training: Training) -> TopicRankings:
    return _fit_by_links(world, lambda links, topics: hits(links, topics).authority)


def _fit_by_links(world: World, score: Callable[[csr_array, Array], Array]) -> TopicRankings:
    """Score every topic's graph at once, as the separate parts of one graph whose nodes are (topic, user) pairs."""
    history = AnswerHistory.gather(world)
    won, asked = history.won, history.won.asker >= 0
    ends = np.append(pair_keys(won.topic, won.author), pair_keys(won.topic, won.asker)[asked])
    nodes, node = np.unique(ends, return_inverse=True)
    authors, askers = np.split(node, [len(won)])
    links = csr_array((np.ones(len(askers)), (askers, authors[asked])), (len(nodes), len(nodes)))
    (topics, users), experts = split_keys(nodes), distinct(authors)
    table = history.tally(topics[experts], users[experts], score(links, topics)[experts])
    return TopicRankings(history.topics, table, Authorities.fit(history), history.kept())
