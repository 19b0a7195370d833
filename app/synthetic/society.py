"""The generated people and what goes on between them: ties, posts, messages, clubs, questions and answers."""

import numpy as np

from app.data.kinds import ANSWERS, COMMENTS, COMMUNITIES, EDGES, ITEMS, MEMBERSHIPS, MESSAGES, QUESTIONS, USERS
from app.synthetic import words
from app.synthetic.books import opinions
from app.synthetic.growth import Network, Numbers, draw_in_groups
from app.synthetic.town import DAY, HISTORY, TASTES, Records, Times, Town, distinct, fill, numbered, same, slugs, topics

POSTED, BEFRIENDED = 0.3, 0.6
"""How far into a round of growth its posts are written, and its friendships made. Its comments follow."""


def profiles(town: Town) -> Records:
    tastes = np.resize(town.tastes, town.size)
    shy, private = (town.chance(0.01, town.size) & (np.arange(town.size) > 0) for _ in range(2))
    bios = town.write(words.BIOS, town.subjects(tastes))
    yield USERS, {"id": town.ids, "name": town.names, "bio": bios, "discoverable": ~shy, "private_ties": private}


def ties(town: Town, network: Network) -> Records:
    def edges(kind: str, sources: Numbers, targets: Numbers, at: Times) -> Records:
        ends = {"source": town.ids[sources], "target": town.ids[targets]}
        yield EDGES, ends | {"kind": same(kind, len(at)), "at": at}

    seekers, friends, rounds = network.friendships.T
    made = town.in_round(rounds, POSTED, BEFRIENDED)
    yield from edges("friend", seekers, friends, made)
    close = town.chance(0.4, len(made)) & (town.tastes[seekers] == town.tastes[friends])
    yield from edges("trust", seekers[close], friends[close], town.after(made[close]))
    for kind, each in (("follow", 1.5), ("request", 0.05), ("dismiss", 0.05), ("mute", 0.02), ("block", 0.02)):
        people = town.people(each)
        sources, targets = distinct(
            people, draw_in_groups(town.tastes, town.activity**2, town.tastes[people], town.rng)
        )
        befriended = np.isin(
            sources * town.size + targets, [seekers * town.size + friends, friends * town.size + seekers]
        )
        kept = (sources != targets) & ~befriended
        yield from edges(kind, sources[kept], targets[kept], town.times(kept.sum()))


def posts(town: Town, network: Network) -> Records:
    """Posts are unlisted items: they are for `rank` to order in a feed, and stay out of the lists of books."""
    authors, rounds = network.posts.T
    ids, subjects = numbered("post", len(authors)), town.subjects(town.tastes[authors])
    items = {"id": ids, "title": town.write(words.POSTS, subjects), "categories": topics(subjects)}
    unlisted = np.zeros(len(ids), bool)
    yield ITEMS, items | {"author": town.ids[authors], "listed": unlisted, "at": town.in_round(rounds, 0, POSTED)}

    readers, read, rounds = network.comments.T
    texts = opinions(town, subjects[read], np.rint(town.rng.normal(3.7, 1, len(read))))
    named = np.flatnonzero(town.chance(0.1, len(read)))
    texts[named] += " What do you think, " + town.names[authors[read[named]]] + "?"
    comments = {"id": numbered("comment", len(read)), "author": town.ids[readers], "item": ids[read]}
    yield COMMENTS, comments | {"text": texts, "at": town.in_round(rounds, BEFRIENDED, 1)}


def messages(town: Town, network: Network) -> Records:
    """Friends write once they are friends, and mostly get a reply. A few write to strangers, who reply less often."""
    (seekers, friends, rounds), curious = network.friendships.T, town.people(0.3)
    senders = np.concatenate([seekers, friends[::2], curious])
    recipients = np.concatenate([friends, seekers[::2], town.anyone(len(curious))])
    made = town.after_rounds(np.append(rounds, rounds[::2]) + BEFRIENDED)
    since = np.append(made, np.full(len(curious), town.now - HISTORY))
    odds = np.repeat([0.8, 0.45], [len(made), len(curious)])
    senders, recipients, since, odds = (column[senders != recipients] for column in (senders, recipients, since, odds))
    sent, subjects = town.after(since), town.subjects(town.tastes[senders])
    ends = town.ids[senders], town.ids[recipients]
    yield MESSAGES, {"sender": ends[0], "recipient": ends[1], "text": town.write(words.MESSAGES, subjects), "at": sent}
    replied = town.chance(odds, len(senders))
    replies = {"text": town.write(words.REPLIES, subjects[replied]), "at": town.after(sent[replied], DAY)}
    yield MESSAGES, {"sender": ends[1][replied], "recipient": ends[0][replied]} | replies


def clubs(town: Town) -> Records:
    shelf = max(town.size // (15 * TASTES), 3)
    places, tastes = np.divmod(np.arange(shelf * TASTES), TASTES)
    subjects = tastes * words.SUBJECTS_EACH + places % words.SUBJECTS_EACH
    titles = fill(words.CLUBS)[(places + tastes) % len(words.CLUBS), subjects]
    branches, towns = np.divmod(places // words.SUBJECTS_EACH, len(words.PLACES))
    names = np.array(words.PLACES, object)[(towns + subjects) % len(words.PLACES)] + " " + titles
    names += np.array([f" {branch + 1}" if branch else "" for branch in branches], object)
    ids = slugs(names)
    yield COMMUNITIES, {"id": ids, "name": names, "description": town.write(words.CLUB_DESCRIPTIONS, subjects)}
    people = np.concatenate([[0], town.people(3)])
    members, joined = distinct(people, town.choose(people, shelf))
    yield MEMBERSHIPS, {"user": town.ids[members], "community": ids[joined], "at": town.times(len(members))}


def questions(town: Town) -> Records:
    """A few people of each taste know far more than the rest: they answer more, and are accepted more."""
    askers = town.people(0.8)
    ids, subjects = numbered("question", len(askers)), town.subjects(town.tastes[askers])
    asked, texts = town.times(len(askers)), town.write(words.QUESTIONS, subjects)
    yield QUESTIONS, {"id": ids, "author": town.ids[askers], "topics": topics(subjects), "text": texts, "at": asked}

    skill = town.rng.normal(0, 1, town.honest)
    about = np.repeat(np.arange(len(askers)), town.rng.poisson(2.2, len(askers)))
    about, authors = distinct(
        about, draw_in_groups(town.tastes, np.exp(1.6 * skill), town.tastes[askers[about]], town.rng)
    )
    about, authors = (column[authors != askers[about]] for column in (about, authors))
    merit = skill[authors] + town.rng.normal(0, 0.7, len(about))
    best = np.full(len(askers), -np.inf)
    np.maximum.at(best, about, merit)
    yield (
        ANSWERS,
        {
            "id": numbered("answer", len(about)),
            "question": ids[about],
            "author": town.ids[authors],
            "accepted": (merit == best[about]) & town.chance(0.8, len(about)),
            "score": np.floor(2 * merit + 1),
            "text": town.write(words.ANSWERS, subjects[about]),
            "at": town.after(asked[about], 2 * DAY),
        },
    )
