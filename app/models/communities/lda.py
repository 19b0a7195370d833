"""Latent Dirichlet allocation (Blei, Ng & Jordan, 2003), with users as documents and their communities as words."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import within
from app.models.base import Training
from app.models.communities.em import fold_in, normalised
from app.models.communities.gibbs import sample_topics
from app.models.communities.topics import Topics, topic_count
from app.models.public import member_matrix
from app.models.text.tfidf import Vocabulary

ALPHA, BETA = 0.1, 0.1  # sparse priors, as most users join few communities


@dataclass(frozen=True, eq=False)
class Lda(Topics):
    def user_mixture(self, mixtures: Array, joined: Array) -> Array:
        """What sampling the user's topics, with the communities' held fixed, would give on average."""
        chances = mixtures[joined[within(joined, len(mixtures))]] / self.prior
        chances = chances[chances.any(axis=1)]
        if not len(chances):
            return np.zeros_like(self.prior)
        return fold_in(csr_array(np.ones((1, len(chances)))), chances, ALPHA)[0].astype(np.float32)


def fit_lda(world: World, training: Training) -> Lda:
    members = member_matrix(world)
    joins = members.tocoo()
    _, counts = sample_topics(
        joins.col,
        [joins.row],
        members.shape[::-1],
        topic_count(members.shape[0]),
        alpha=ALPHA,
        beta=BETA,
        rng=np.random.default_rng(training.seed),
    )
    return Lda.build(world, normalised(counts), members, *Vocabulary.fit([""] * members.shape[0]))
