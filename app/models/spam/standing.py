"""How much a message from each user is worth, by PageRank on who wrote to whom (Brin & Page 1998).

A ring of accounts that answer one another passes its rank on to its victims and earns little back, so its members'
messages count for little however many they swap.
"""

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array, Rows

DAMPING = 0.95
ROUNDS = 40


def standing(contacts: Rows, size: int) -> Array:
    """For each user, 0 to 1: the rank that one of their contacts carries, over half of what is usual."""
    recipients = np.bincount(contacts.sender, minlength=size)
    starts = np.append(0, np.cumsum(recipients))
    received = csr_array((np.ones(len(contacts)), contacts.recipient, starts), shape=(size, size)).T
    per_contact = 1 / np.maximum(recipients, 1)
    rank = np.ones(size)
    for _ in range(ROUNDS):  # What silent users hold would return to everyone alike, which only changes the scale.
        rank = 1 + DAMPING * (received @ (rank * per_contact))
    flow = rank * per_contact
    conversations = np.bincount(contacts.sender[contacts.mutual], minlength=size)
    # Weighted by flow, or a large ring would set the median and pass as real.
    usual = np.quantile(flow, 0.5, weights=flow * conversations, method="inverted_cdf")
    return np.minimum(flow / (usual / 2), 1)
