"""Matching adverts and apps to people through the topics' words (Chen, Zhang & Chang, 2008)."""

from collections.abc import Callable

import numpy as np

from app.data.rows import Array
from app.data.rules import suggestible
from app.data.world import World
from app.models.base import NOTHING, Scored
from app.models.communities.topics import Topics
from app.models.shortlist import positive

MAX_TEXT_WORDS = 32
"""Of a longer text, the heaviest words count."""
ROWS_AT_ONCE = 50_000


def interests(world: World, topics: Topics, user: int) -> Scored:
    """Columns of the vocabulary, by P(d|u) = Σ_z P(d|z) P(z|u)."""
    topics = topics.public(world)
    return positive(topics.words @ topics.current_user_mixtures(world, np.array([user]))[0])


def audience(world: World, topics: Topics, text: str) -> Scored:
    """The users who may be suggested, by the geometric mean of P(d|u) over the text's known words."""
    topics = topics.public(world)
    if (scorer := _text_scorer(topics, text)) is None:
        return NOTHING
    found = positive(topics.score_users(world, scorer))
    return found.where(suggestible(world, found.ids))


def audience_communities(world: World, topics: Topics, text: str) -> Scored:
    """The communities that are not hidden, by the same mean of P(d|c)."""
    topics = topics.public(world)
    if (scorer := _text_scorer(topics, text)) is None:
        return NOTHING
    return positive(scorer(topics.current_mixtures(world)))


def _text_scorer(topics: Topics, text: str) -> Callable[[Array], Array] | None:
    """What scores topic mixtures for the text, unless none of its words is known."""
    counts = topics.vocabulary.count([text])
    counts.data *= topics.words[counts.indices].any(axis=1)  # A word of hidden communities alone is unknown.
    counts.eliminate_zeros()
    if not counts.nnz:
        return None
    heaviest = np.argsort(-topics.vocabulary.weigh(counts).data, kind="stable")[:MAX_TEXT_WORDS]
    chances, shares = topics.words[counts.indices[heaviest]].T, counts.data[heaviest] / counts.data[heaviest].sum()

    def score(mixtures: Array) -> Array:
        parts = np.array_split(mixtures, 1 + len(mixtures) // ROWS_AT_ONCE)
        with np.errstate(divide="ignore"):  # An empty mixture scores exp(−∞) = 0.
            return np.concatenate([np.exp((np.log(part @ chances) * shares).sum(axis=1)) for part in parts])

    return score
