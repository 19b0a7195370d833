"""The generated people and what goes on between them: ties, posts, messages, clubs, questions and answers."""

import numpy as np

from app.data.kinds import ANSWERS, COMMENTS, COMMUNITIES, EDGES, ITEMS, MEMBERSHIPS, MESSAGES, QUESTIONS, USERS
from app.synthetic import words
from app.synthetic.books import opinions
from app.synthetic.growth import Network, Numbers, draw_in_groups
from app.synthetic.simulation import (
    DAY,
    HISTORY,
    TOPICS,
    Records,
    Simulation,
    Times,
    categories,
    distinct,
    filled,
    numbered,
    repeated,
    slugs,
)

POSTED, BEFRIENDED = 0.3, 0.6
"""How far into a round of growth its posts are written, and its friendships made. Its comments follow."""


def profiles(sim: Simulation) -> Records:
    topics = np.resize(sim.topics, sim.size)
    shy, private = (sim.chance(0.01, sim.size) & (np.arange(sim.size) > 0) for _ in range(2))
    bios = sim.texts(words.BIOS, sim.subjects(topics))
    yield USERS, {"id": sim.ids, "name": sim.names, "bio": bios, "discoverable": ~shy, "private_ties": private}


def ties(sim: Simulation, network: Network) -> Records:
    def edges(kind: str, sources: Numbers, targets: Numbers, at: Times) -> Records:
        ends = {"source": sim.ids[sources], "target": sim.ids[targets]}
        yield EDGES, ends | {"kind": repeated(kind, len(at)), "at": at}

    initiators, friends, rounds = network.friendships.T
    made = sim.in_round(rounds, POSTED, BEFRIENDED)
    yield from edges("friend", initiators, friends, made)
    close = sim.chance(0.4, len(made)) & (sim.topics[initiators] == sim.topics[friends])
    yield from edges("trust", initiators[close], friends[close], sim.after(made[close]))
    friendships = [initiators * sim.size + friends, friends * sim.size + initiators]  # as keys, both ways
    for kind, each in (("follow", 1.5), ("request", 0.05), ("dismiss", 0.05), ("mute", 0.02), ("block", 0.02)):
        people = sim.people(each)
        sources, targets = distinct(people, draw_in_groups(sim.topics, sim.activity**2, sim.topics[people], sim.rng))
        kept = (sources != targets) & ~np.isin(sources * sim.size + targets, friendships)
        yield from edges(kind, sources[kept], targets[kept], sim.times(kept.sum()))


def posts(sim: Simulation, network: Network) -> Records:
    """The year's posts, with friends' comments. They are unlisted: only friends and followers get them, in the feed."""
    authors, rounds = network.posts.T
    ids, subjects = numbered("post", len(authors)), sim.subjects(sim.topics[authors])
    items = {"id": ids, "title": sim.texts(words.POSTS, subjects), "categories": categories(subjects)}
    items |= {"type": repeated("post", len(ids)), "listed": np.zeros(len(ids), bool)}
    yield ITEMS, items | {"author": sim.ids[authors], "at": sim.in_round(rounds, 0, POSTED)}

    readers, read, rounds = network.comments.T
    texts = opinions(sim, subjects[read], np.rint(sim.rng.normal(3.7, 1, len(read))))
    named = np.flatnonzero(sim.chance(0.1, len(read)))
    texts[named] += " What do you think, " + sim.names[authors[read[named]]] + "?"
    comments = {"id": numbered("comment", len(read)), "author": sim.ids[readers], "item": ids[read]}
    yield COMMENTS, comments | {"text": texts, "at": sim.in_round(rounds, BEFRIENDED, 1)}


def messages(sim: Simulation, network: Network) -> Records:
    """Friends write once they are friends, and mostly get a reply. A few write to strangers, who reply less often."""
    (initiators, friends, rounds), curious = network.friendships.T, sim.people(0.3)
    senders = np.concatenate([initiators, friends[::2], curious])
    recipients = np.concatenate([friends, initiators[::2], sim.anyone(len(curious))])
    made = sim.after_rounds(np.append(rounds, rounds[::2]) + BEFRIENDED)
    since = np.append(made, np.full(len(curious), sim.now - HISTORY))
    chances = np.repeat([0.8, 0.45], [len(made), len(curious)])
    kept = senders != recipients
    senders, recipients, since, chances = (column[kept] for column in (senders, recipients, since, chances))
    sent, subjects = sim.after(since), sim.subjects(sim.topics[senders])
    ends = sim.ids[senders], sim.ids[recipients]
    yield MESSAGES, {"sender": ends[0], "recipient": ends[1], "text": sim.texts(words.MESSAGES, subjects), "at": sent}
    replied = sim.chance(chances, len(senders))
    replies = {"text": sim.texts(words.REPLIES, subjects[replied]), "at": sim.after(sent[replied], DAY)}
    yield MESSAGES, {"sender": ends[1][replied], "recipient": ends[0][replied]} | replies


class Clubs:
    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        per_topic = max(sim.size // (15 * TOPICS), 3)
        ranks, topics = np.divmod(np.arange(per_topic * TOPICS), TOPICS)
        self.subjects = topics * words.SUBJECTS_PER_TOPIC + ranks % words.SUBJECTS_PER_TOPIC
        titles = filled(words.CLUBS)[(ranks + topics) % len(words.CLUBS), self.subjects]
        branches, towns = np.divmod(ranks // words.SUBJECTS_PER_TOPIC, len(words.TOWNS))
        self.names = np.array(words.TOWNS, object)[(towns + self.subjects) % len(words.TOWNS)] + " " + titles
        self.names += np.array([f" {branch + 1}" if branch else "" for branch in branches], object)
        self.ids = slugs(self.names)
        self.descriptions = sim.texts(words.CLUB_DESCRIPTIONS, self.subjects)
        people = np.concatenate([[0], sim.people(3)])
        self.members, self.joined = distinct(people, sim.choose(people, per_topic))

    def records(self) -> Records:
        yield COMMUNITIES, {"id": self.ids, "name": self.names, "description": self.descriptions}
        memberships = {"user": self.sim.ids[self.members], "community": self.ids[self.joined]}
        yield MEMBERSHIPS, memberships | {"at": self.sim.times(len(self.members))}


def questions(sim: Simulation) -> Records:
    """A few people of each topic know far more than the rest: they answer more, and are accepted more."""
    askers = sim.people(0.8)
    ids, subjects = numbered("question", len(askers)), sim.subjects(sim.topics[askers])
    asked, texts = sim.times(len(askers)), sim.texts(words.QUESTIONS, subjects)
    topics = categories(subjects)
    yield QUESTIONS, {"id": ids, "author": sim.ids[askers], "topics": topics, "text": texts, "at": asked}

    skill = sim.rng.normal(0, 1, sim.honest)
    about = np.repeat(np.arange(len(askers)), sim.rng.poisson(2.2, len(askers)))
    authors = draw_in_groups(sim.topics, np.exp(1.6 * skill), sim.topics[askers[about]], sim.rng)
    about, authors = distinct(about, authors)
    about, authors = (column[authors != askers[about]] for column in (about, authors))
    merit = skill[authors] + sim.rng.normal(0, 0.7, len(about))
    best = np.full(len(askers), -np.inf)
    np.maximum.at(best, about, merit)
    answers = {"id": numbered("answer", len(about)), "question": ids[about], "author": sim.ids[authors]}
    answers |= {"accepted": (merit == best[about]) & sim.chance(0.8, len(about)), "score": np.floor(2 * merit + 1)}
    yield ANSWERS, answers | {"text": sim.texts(words.ANSWERS, subjects[about]), "at": sim.after(asked[about], 2 * DAY)}
