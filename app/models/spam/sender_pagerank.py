"""The weight of each sender's messages, from PageRank on who wrote to whom (Brin & Page 1998).

A ring of accounts that answer one another passes its rank on to its victims and gets little back, so its members'
messages weigh little however many they exchange.
"""

import numpy as np

from app.data.rows import Array, Rows
from app.models.arrays import link_matrix
from app.models.network.pagerank import pagerank

DAMPING = 0.95  # Above the usual 0.85, so that a ring keeps less of the rank that every account starts with.
ROUNDS = 40  # The weights are capped at 1, so the ranks need not be precise.


def sender_weights(contacts: Rows, size: int) -> Array:
    """(users,) in [0, 1]: the rank that one of a user's contacts carries, divided by half of the median."""
    ranks = pagerank(link_matrix(contacts.sender, contacts.recipient, (size, size)), damping=DAMPING, max_rounds=ROUNDS)
    per_contact = ranks / np.maximum(np.bincount(contacts.sender, minlength=size), 1)
    conversations = np.bincount(contacts.sender[contacts.mutual], minlength=size)
    # The median is weighted by rank, or a large ring would set it.
    median = np.quantile(per_contact, 0.5, weights=per_contact * conversations, method="inverted_cdf")
    return np.minimum(per_contact / (median / 2), 1)
