"""Whether a sender's recipients know one another. A person's do; the names on a spammer's list do only by chance."""

import numba
import numpy as np
from scipy.special import expit, gammaln

from app.data.rows import Array, Rows
from app.models.arrays import pair_keys
from app.models.spam.recipient_evidence import bounded_evidence

SAMPLED_RECIPIENTS = 40  # Their pairs are looked up, so the cost is quadratic.
CHANCE_SHAPE = 15.0  # Ties by chance are nearly Poisson.
# The grid on which real senders' negative binomial is fitted: ties as a multiple of chance, and the shape.
LIFTS = np.geomspace(1, 30, 16)
SHAPES = (1.0, 2.0, 4.0, 8.0)


def ties_among_recipients(contacts: Rows, suspected: Array, rng: np.random.Generator) -> Rows:
    """For each user, the ties `found` among a sample of their recipients, and those `expected` from their degrees.

    Suspected users are left out as recipients and as ends of ties, so that a ring cannot supply its own cohesion.
    """
    size = len(suspected)
    heard = ~suspected[contacts.recipient]
    kept = heard & ~suspected[contacts.sender]
    one_way = kept & ~contacts.mutual
    forwards = pair_keys(contacts.sender[kept], contacts.recipient[kept])
    ties = np.sort(np.concatenate([forwards, pair_keys(contacts.recipient[one_way], contacts.sender[one_way])]))
    tie_starts = np.searchsorted(ties, np.arange(size + 1) << 32)
    starts = np.searchsorted(contacts.sender[heard], np.arange(size + 1))
    neighbours = (ties & 0xFFFFFFFF).astype(np.int32)
    found, expected = _count(starts, contacts.recipient[heard], tie_starts, neighbours, rng.random(size))
    return Rows(found=found, expected=expected)


def cohesion_evidence(ties: Rows, spam: Array, sample: Array) -> Array:
    """Log-odds for spam from each sender's ties, given the present probabilities `spam`. It is fitted on `sample`."""
    fitted, real = ties[sample], 1 - spam[sample]
    choices = [(lift, shape) for lift in LIFTS for shape in SHAPES]
    lift, shape = max(choices, key=lambda choice: real @ _log_likelihood(fitted, *choice))
    ratio = _log_likelihood(ties, 1.0, CHANCE_SHAPE) - _log_likelihood(ties, lift, shape)
    scattered = 0.5  # Some spammers harvest the addresses of a real group.
    for _ in range(5):
        belongs = expit(ratio + np.log(scattered / (1 - scattered)))
        scattered = float(np.clip((spam @ belongs + 0.5) / (spam.sum() + 1), 0.1, 0.9))
    return bounded_evidence(ratio, scattered)


def _log_likelihood(ties: Rows, lift: float, shape: float) -> Array:
    """Negative binomial, without the term that depends on the count alone."""
    mean = lift * ties.expected + 1e-9
    odds = ties.found * np.log(mean / (mean + shape)) + shape * np.log(shape / (mean + shape))
    return gammaln(ties.found + shape) - gammaln(shape) + odds


@numba.njit(cache=True, nogil=True)
def _count(
    starts: Array, recipients: Array, tie_starts: Array, neighbours: Array, offsets: Array
) -> tuple[Array, Array]:
    found, expected = np.zeros(len(offsets)), np.zeros(len(offsets))
    chosen = np.empty(SAMPLED_RECIPIENTS, np.int32)
    for user in range(len(offsets)):
        written = starts[user + 1] - starts[user]
        count = min(written, SAMPLED_RECIPIENTS)
        for k in range(count):
            chosen[k] = recipients[starts[user] + int((k + offsets[user]) * written / count)]
        for k in range(count):
            low, end = tie_starts[chosen[k]], tie_starts[chosen[k] + 1]
            share = (end - low) / max(len(neighbours), 1)
            for later in range(k + 1, count):
                other, high = chosen[later], end
                expected[user] += 1 - np.exp(-share * (tie_starts[other + 1] - tie_starts[other]))
                while low < high:
                    middle = (low + high) // 2
                    if neighbours[middle] < other:
                        low = middle + 1
                    else:
                        high = middle
                found[user] += low < end and neighbours[low] == other
    return found, expected
