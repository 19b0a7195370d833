"""Spammers found without labels: they write to many, and few people of standing write to them.

A two-class mixture is fitted by EM. It keeps the idea of Bouguessa (2011), but models counts rather than their ratio,
so that one unanswered message means little, and it weighs each correspondent, so that a ring cannot vouch for itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from app.data.rows import Array, Rows
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.cohesion import scatter_evidence, ties_among_recipients
from app.models.spam.company import list_evidence, ring_evidence
from app.models.spam.counts import Classes
from app.models.spam.standing import standing
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN, unjudged

ROUNDS, ROUNDS_ON_STANDING, REFITS = 6, 3, 2
TELLING_CONTACTS = 5  # A sender with fewer says nothing about the network.
LEAST_SENDERS, SAMPLE = 10, 5_000
SILENT_RATE, SHUNNED_RATE = 0.2, 0.3
LEAST_UNANSWERED = 10
FAN_OUT_BINS = 7


@dataclass(frozen=True, eq=False)
class Replies:
    users: Rows
    """By user number: `verdict` and `probability`, and the counts that `reasons` gives."""
    usual_rate: float = 0.0
    """How often real people's contacts are answered. Zero if the network could not be judged."""
    silent: bool = False
    """Many write, but hardly anyone replies, so the lack of a reply means nothing."""

    def reasons(self, user: int) -> list[Reason]:
        """What stood against the user at the fit, beyond the bare count of replies."""
        if not 0 <= user < len(self.users) or self.users.verdict[user] < SUSPECT:
            return []
        earned, unanswered = self.users.earned[user], self.users.unanswered[user]
        found, expected = self.users.found[user], self.users.expected[user]
        text = (
            f"{counted(unanswered, 'stranger')} had time to answer and did not, and it heard from "
            f"{counted(earned, 'account')} in good standing, where {self.usual_rate:.0%} of contacts are mutual"
        )
        reasons = [Reason("unanswered", text, [])]
        if found <= 1.5 * expected:
            text = f"its recipients hardly know one another: {counted(found, 'tie')}, where chance gives {expected:.0f}"
            reasons.append(Reason("scattered", text, []))
        if (partners := self.users.partners[user]) >= 3:
            reasons.append(Reason("ring", f"swaps messages with {counted(partners, 'other doubtful account')}", []))
        return reasons


def fit_replies(contacts: Rows, decided: Array, latest: float, seed: int) -> Replies:
    """`decided` holds the moderators' verdict on each user, and `latest` is the time of the newest message."""
    size = len(decided)
    started = contacts.mutual & (contacts.at <= contacts.back_at)
    answered, ignored = (np.bincount(contacts.sender[which], minlength=size) for which in (started, contacts.cold))
    active = answered + ignored >= TELLING_CONTACTS
    rates = answered[active] / (answered + ignored)[active]
    enough = len(rates) >= LEAST_SENDERS or np.count_nonzero(answered) >= 3 * LEAST_SENDERS
    silent = len(rates) >= LEAST_SENDERS and bool(np.quantile(rates, 0.75) < SILENT_RATE)
    if silent or not enough:
        return Replies(unjudged(0), silent=silent)
    network = _Network(
        contacts.replace(started=started),
        decided,
        np.bincount(contacts.sender, minlength=size) > 0,
        standing(contacts, size),
        np.bincount(contacts.sender, contacts.cold * _overdue(contacts, latest), size),
    )
    return _fit(network, np.random.default_rng(seed))


@dataclass(frozen=True, eq=False)
class _Network:
    contacts: Rows
    decided: Array
    sends: Array
    standing: Array
    unanswered: Array

    def counts(self, weights: Array) -> Rows:
        """Everyone who wrote to a user counts as `earned`, by their weight, whether in reply or not."""
        contacts, size = self.contacts, len(weights)
        earned = np.bincount(contacts.recipient, weights[contacts.sender], size)
        replies = np.bincount(contacts.sender, contacts.started * weights[contacts.recipient], size)
        return Rows(earned=earned, unanswered=self.unanswered, fan_out=self.unanswered + replies)

    def overruled(self, spam: Array) -> Array:
        """Decisions set what an account's messages are worth to others, but not the model's opinion of it."""
        return np.where(self.decided == UNKNOWN, spam, self.decided == SPAM)


def _fit(network: _Network, rng: np.random.Generator) -> Replies:
    contacts, telling = network.contacts, network.unanswered >= TELLING_CONTACTS
    first = network.counts(network.standing**2 * (network.decided != SPAM))
    spam = network.sends * (first.earned < 0.15 * (first.earned + first.unanswered)) * 1.0
    sample, classes = _sample(network, rng), Classes()
    for round_ in range(ROUNDS):
        weights, doubt = 1 - network.overruled(spam), network.overruled(spam * telling)
        counts = network.counts(weights * network.standing**2 if round_ < ROUNDS_ON_STANDING else weights)
        if round_ % 2 == 0:
            ties = ties_among_recipients(contacts, doubt > 0.5, rng)
        company = scatter_evidence(ties, spam * telling, sample) + list_evidence(contacts, doubt)
        company += ring_evidence(contacts, doubt)
        for _ in range(REFITS):
            classes = classes.refit(counts[sample], spam[sample])
            evidence = classes.evidence(counts) + company
            for _ in range(2):
                spam = network.sends * expit(_prior(counts, spam, network.sends, _floor(classes)) + evidence)
    users = _verdicts(network, counts, spam, classes)
    partners = np.bincount(contacts.sender, contacts.mutual & (users.verdict >= SUSPECT)[contacts.recipient], len(spam))
    facts = vars(ties.replace(earned=counts.earned, unanswered=counts.unanswered, partners=partners))
    return Replies(users.replace(**{name: each.astype(np.float32) for name, each in facts.items()}), classes.real_rate)


def _sample(network: _Network, rng: np.random.Generator) -> Array:
    """The senders that the classes are fitted on: those with enough contacts to tell, or in a thin network, any."""
    contacts = np.bincount(network.contacts.recipient, minlength=len(network.sends)) + network.unanswered
    senders = np.flatnonzero(network.sends & (contacts >= TELLING_CONTACTS))
    return rng.permutation(senders if len(senders) >= 3 * LEAST_SENDERS else np.flatnonzero(network.sends))[:SAMPLE]


def _overdue(contacts: Rows, latest: float) -> Array:
    """For each contact, the share of the network's replies that came sooner than it has been waiting."""
    timed = contacts.mutual & np.isfinite(contacts.at) & (contacts.at <= contacts.back_at)
    delays = np.sort(contacts.back_at[timed] - contacts.at[timed])
    if not len(delays):
        return np.ones(len(contacts))
    steps = delays[:: -(-len(delays) // 1000)]
    return np.searchsorted(steps, latest - contacts.at, side="right") / len(steps)


def _floor(classes: Classes) -> float:
    """So many unanswered contacts in a row befall a real person less than once in a hundred."""
    return max(LEAST_UNANSWERED, np.log(0.01) / np.log1p(-np.clip(classes.real_rate, 0.01, 0.99)))


def _prior(counts: Rows, spam: Array, sends: Array, floor: float) -> Array:
    """Log-odds of spam for each doubling of fan-out. Senders under the floor add none: many are simply outsiders."""
    bins = np.minimum(np.log2(np.maximum(counts.fan_out, 1)).astype(int), FAN_OUT_BINS - 1)
    spammers = np.bincount(bins, spam * (counts.unanswered >= floor), FAN_OUT_BINS)
    return logit(np.minimum((spammers + 0.2) / (np.bincount(bins, sends, FAN_OUT_BINS) + 10), 0.9))[bins]


def _shunned(network: _Network, classes: Classes) -> Array:
    """Senders whom few answer, apart from others like them.

    When victims answer often, the real class absorbs the spammers and the mixture finds none. This does not need it to.
    """
    shunned = network.unanswered >= _floor(classes)
    for _ in range(4):
        earned = network.counts(~shunned * np.sqrt(network.standing)).earned
        shunned &= earned < min(SHUNNED_RATE, classes.real_rate / 2) * (earned + network.unanswered)
    return shunned


def _verdicts(network: _Network, counts: Rows, spam: Array, classes: Classes) -> Rows:
    floor, shunned = _floor(classes), _shunned(network, classes)
    rules = {
        SPAM: (spam >= 0.9) & (counts.unanswered >= floor),
        SUSPECT: shunned | ((spam >= 0.5) & (counts.unanswered >= floor / 2)),
        OK: network.sends & (spam < 0.1) & (counts.earned >= 0.5),
    }
    ignored = counts.unanswered / np.maximum(counts.earned + counts.unanswered, 1)
    probability = np.maximum(spam, shunned * ignored / 2).astype(np.float32)
    return Rows(verdict=np.select(list(rules.values()), list(rules), UNKNOWN).astype(np.int8), probability=probability)
