"""What the choice of recipients says about a sender, in log-odds for spam.

Only some spammers show each sign, so its absence clears nobody, and no sign counts for more than MAX_EVIDENCE.
"""

import numpy as np

from app.data.rows import Array, Rows
from app.models.spam.beta_binomial import log_likelihood

MAX_EVIDENCE = 3.0  # odds of 20 to 1
RING_ANSWERS, VICTIM_ANSWERS = (8, 2), (1, 4)  # beta priors on how often a spammer's message is answered


def bounded_evidence(log_ratio: Array, share: float = 0.5) -> Array:
    """The evidence from a sign that this share of spammers show, while the others look like anybody."""
    return np.minimum(np.logaddexp(np.log(share) + log_ratio, np.log(1 - share)), MAX_EVIDENCE)


def ring_evidence(contacts: Rows, spam: Array) -> Array:
    """Victims ignore most of the spammers who write to them. A ring's members answer one another."""
    senders = spam[contacts.sender]
    answered = np.bincount(contacts.recipient, senders * contacts.mutual, len(spam))
    ignored = np.bincount(contacts.recipient, senders * ~contacts.mutual, len(spam))
    ring, victim = (log_likelihood(answered, ignored, *prior) for prior in (RING_ANSWERS, VICTIM_ANSWERS))
    return bounded_evidence(ring - victim)


def list_evidence(contacts: Rows, spam: Array) -> Array:
    """People write to those whom others write to (Feld 1991). A scraped list holds the obscure just as often."""
    senders = 1 - spam[contacts.sender]
    writers = np.bincount(contacts.recipient, senders, len(spam))
    usual = writers[np.bincount(contacts.recipient, minlength=len(spam)) > 0].mean()
    others = np.maximum(writers[contacts.recipient] - senders, 0)
    # Halved, because one person's recipients are not drawn independently.
    return bounded_evidence(np.bincount(contacts.sender, np.log((usual + 1) / (others + 1)), len(spam)) / 2)
