"""Spammers found without labels: they write to many, and few well-connected people write to them.

A two-class mixture is fitted by EM. It keeps the idea of Bouguessa (2011), but models counts rather than their ratio,
so that one unanswered message means little, and it weighs each correspondent, so that a ring cannot vouch for itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from app.data.rows import Array, Rows
from app.models.base import Reason
from app.models.phrases import counted
from app.models.spam.beta_binomial import SenderClasses
from app.models.spam.cohesion import cohesion_evidence, ties_among_recipients
from app.models.spam.recipient_evidence import list_evidence, ring_evidence
from app.models.spam.sender_pagerank import sender_weights
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN, unjudged

ROUNDS, PAGERANK_ROUNDS, REFITS = 6, 3, 2  # PageRank weighs senders until the mixture's own weights have settled.
MIN_CONTACTS = 5  # A sender with fewer says nothing about the network.
MIN_SENDERS, SAMPLE = 10, 5_000  # The classes have four parameters, which a sample determines well.
SILENT_RATE = 0.2  # If three quarters of the senders are answered less often, the app is not one for replies.
IGNORED_RATE = 0.3  # three times the highest reply rate of the spam class
MIN_UNANSWERED = 10  # for `spam`, however common replies are
FAN_OUT_BINS = 7  # doublings, up to 64 recipients and more


@dataclass(frozen=True, eq=False)
class ReplyMixture:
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
        inbound, unanswered = self.users.inbound[user], self.users.unanswered[user]
        found, expected = self.users.found[user], self.users.expected[user]
        text = (
            f"{counted(unanswered, 'stranger')} had time to answer and did not, and it heard from "
            f"{counted(inbound, 'well-connected account')}, where {self.usual_rate:.0%} of contacts are mutual"
        )
        reasons = [Reason("unanswered", text, [])]
        if found <= 1.5 * expected:
            text = f"its recipients hardly know one another: {counted(found, 'tie')}, where chance gives {expected:.0f}"
            reasons.append(Reason("scattered", text, []))
        if (partners := self.users.partners[user]) >= 3:
            reasons.append(Reason("ring", f"swaps messages with {counted(partners, 'other doubtful account')}", []))
        return reasons


def fit_reply_mixture(contacts: Rows, decided: Array, latest: float, seed: int) -> ReplyMixture:
    """`decided` holds the moderators' verdict on each user, and `latest` is the time of the newest message."""
    size = len(decided)
    started = contacts.mutual & (contacts.at <= contacts.back_at)
    answered, ignored = (np.bincount(contacts.sender[which], minlength=size) for which in (started, contacts.cold))
    active = answered + ignored >= MIN_CONTACTS
    rates = answered[active] / (answered + ignored)[active]
    enough = len(rates) >= MIN_SENDERS or np.count_nonzero(answered) >= 3 * MIN_SENDERS
    silent = len(rates) >= MIN_SENDERS and bool(np.quantile(rates, 0.75) < SILENT_RATE)
    if silent or not enough:
        return ReplyMixture(unjudged(0), silent=silent)
    network = _Network(
        contacts.replace(started=started),
        decided,
        np.bincount(contacts.sender, minlength=size) > 0,
        sender_weights(contacts, size),
        np.bincount(contacts.sender, contacts.cold * _overdue(contacts, latest), size),
    )
    return _fit(network, np.random.default_rng(seed))


@dataclass(frozen=True, eq=False)
class _Network:
    contacts: Rows
    decided: Array
    sends: Array
    sender_weight: Array
    unanswered: Array

    def counts(self, weights: Array) -> Rows:
        """Everyone who wrote to a user counts as `inbound`, by their weight, whether in reply or not."""
        contacts, size = self.contacts, len(weights)
        inbound = np.bincount(contacts.recipient, weights[contacts.sender], size)
        replies = np.bincount(contacts.sender, contacts.started * weights[contacts.recipient], size)
        return Rows(inbound=inbound, unanswered=self.unanswered, fan_out=self.unanswered + replies)

    def with_decisions(self, spam: Array) -> Array:
        """Decisions set what an account's messages are worth to others, but not the model's opinion of it."""
        return np.where(self.decided == UNKNOWN, spam, self.decided == SPAM)


def _fit(network: _Network, rng: np.random.Generator) -> ReplyMixture:
    contacts, informative = network.contacts, network.unanswered >= MIN_CONTACTS
    first = network.counts(network.sender_weight**2 * (network.decided != SPAM))
    spam = network.sends * (first.inbound < 0.15 * (first.inbound + first.unanswered)) * 1.0
    sample, classes = _sample(network, rng), SenderClasses()
    for round_ in range(ROUNDS):
        weights, suspicion = 1 - network.with_decisions(spam), network.with_decisions(spam * informative)
        counts = network.counts(weights * network.sender_weight**2 if round_ < PAGERANK_ROUNDS else weights)
        if round_ % 2 == 0:
            ties = ties_among_recipients(contacts, suspicion > 0.5, rng)
        recipient_evidence = cohesion_evidence(ties, spam * informative, sample) + list_evidence(contacts, suspicion)
        recipient_evidence += ring_evidence(contacts, suspicion)
        for _ in range(REFITS):
            classes = classes.refit(counts[sample], spam[sample])
            evidence = classes.evidence(counts) + recipient_evidence
            for _ in range(2):
                spam = network.sends * expit(_prior(counts, spam, network.sends, _min_unanswered(classes)) + evidence)
    users = _verdicts(network, counts, spam, classes)
    partners = np.bincount(contacts.sender, contacts.mutual & (users.verdict >= SUSPECT)[contacts.recipient], len(spam))
    facts = vars(ties.replace(inbound=counts.inbound, unanswered=counts.unanswered, partners=partners))
    users = users.replace(**{name: each.astype(np.float32) for name, each in facts.items()})
    return ReplyMixture(users, classes.real_rate)


def _sample(network: _Network, rng: np.random.Generator) -> Array:
    """The senders that the classes are fitted on: those with enough contacts to tell, or in a thin network, any."""
    contacts = np.bincount(network.contacts.recipient, minlength=len(network.sends)) + network.unanswered
    senders = np.flatnonzero(network.sends & (contacts >= MIN_CONTACTS))
    return rng.permutation(senders if len(senders) >= 3 * MIN_SENDERS else np.flatnonzero(network.sends))[:SAMPLE]


def _overdue(contacts: Rows, latest: float) -> Array:
    """For each contact, the share of the network's replies that came sooner than it has been waiting."""
    timed = contacts.mutual & np.isfinite(contacts.at) & (contacts.at <= contacts.back_at)
    delays = np.sort(contacts.back_at[timed] - contacts.at[timed])
    if not len(delays):
        return np.ones(len(contacts))
    steps = delays[:: -(-len(delays) // 1000)]
    return np.searchsorted(steps, latest - contacts.at, side="right") / len(steps)


def _min_unanswered(classes: SenderClasses) -> float:
    """So many unanswered contacts in a row befall a real person less than once in a hundred."""
    return max(MIN_UNANSWERED, np.log(0.01) / np.log1p(-np.clip(classes.real_rate, 0.01, 0.99)))


def _prior(counts: Rows, spam: Array, sends: Array, floor: float) -> Array:
    """Log-odds of spam for each doubling of fan-out. Senders under the floor add none: many are simply outsiders."""
    bins = np.minimum(np.log2(np.maximum(counts.fan_out, 1)).astype(int), FAN_OUT_BINS - 1)
    spammers = np.bincount(bins, spam * (counts.unanswered >= floor), FAN_OUT_BINS)
    return logit(np.minimum((spammers + 0.2) / (np.bincount(bins, sends, FAN_OUT_BINS) + 10), 0.9))[bins]


def _mostly_ignored(network: _Network, classes: SenderClasses) -> Array:
    """Senders whom few answer, apart from others like them.

    When victims answer often, the real class absorbs the spammers and the mixture finds none. This does not need it to.
    """
    ignored = network.unanswered >= _min_unanswered(classes)
    for _ in range(4):
        inbound = network.counts(~ignored * np.sqrt(network.sender_weight)).inbound
        ignored &= inbound < min(IGNORED_RATE, classes.real_rate / 2) * (inbound + network.unanswered)
    return ignored


def _verdicts(network: _Network, counts: Rows, spam: Array, classes: SenderClasses) -> Rows:
    floor, ignored = _min_unanswered(classes), _mostly_ignored(network, classes)
    rules = {
        SPAM: (spam >= 0.9) & (counts.unanswered >= floor),
        SUSPECT: ignored | ((spam >= 0.5) & (counts.unanswered >= floor / 2)),
        OK: network.sends & (spam < 0.1) & (counts.inbound >= 0.5),
    }
    unanswered_share = counts.unanswered / np.maximum(counts.inbound + counts.unanswered, 1)
    probability = np.maximum(spam, ignored * unanswered_share / 2).astype(np.float32)
    return Rows(verdict=np.select(list(rules.values()), list(rules), UNKNOWN).astype(np.int8), probability=probability)
