"""The generated world's last week of posts and likes, which fill the feed."""

import numpy as np

from app.data.fields import DAY
from app.data.kinds import EVENTS, ITEMS
from app.synthetic import words
from app.synthetic.growth import Network, Numbers, draw_in_groups
from app.synthetic.simulation import Records, Simulation, categories, distinct, numbered, repeated
from app.synthetic.social import Clubs

DAYS = 7
HOURS_TO_A_LIKE = 5  # the median


def recent_posts(sim: Simulation, network: Network, clubs: Clubs) -> Records:
    """Posts for friends, which are unlisted, and fewer in clubs, which anybody may be shown."""
    authors = sim.people(1)
    friendships = network.friendships[:, :2]
    befriended = np.flatnonzero(np.isin(authors, friendships))
    liked = _liked(sim, befriended, 2)
    friends = _draw(sim, friendships.ravel(), friendships[:, ::-1].ravel(), authors[liked])
    personal = {"listed": np.zeros(len(authors), bool)}
    yield from _posts(sim, "update", authors, sim.subjects(sim.topics[authors]), personal, friends, liked)

    memberships = np.flatnonzero(sim.chance(0.04, len(clubs.members)))
    authors, joined = clubs.members[memberships], clubs.joined[memberships]
    liked = _liked(sim, np.arange(len(authors)), 4)
    members = _draw(sim, clubs.joined, clubs.members, joined[liked])
    in_club = {"community": clubs.ids[joined]}
    yield from _posts(sim, "club-post", authors, clubs.subjects[joined], in_club, members, liked)


def _liked(sim: Simulation, posts: Numbers, each: float) -> Numbers:
    """Each post once for every like that it gets: about `each` times, and a few posts far more often."""
    return np.repeat(posts, sim.rng.poisson(each * sim.rng.lognormal(-0.4, 0.9, len(posts))))


def _draw(sim: Simulation, groups: Numbers, people: Numbers, wanted: Numbers) -> Numbers:
    """One of the people in each wanted group, and the busy ones more often."""
    return people[draw_in_groups(groups, sim.activity[people], wanted, sim.rng)]


def _posts(
    sim: Simulation, prefix: str, authors: Numbers, subjects: Numbers, fields: dict, likers: Numbers, liked: Numbers
) -> Records:
    ids, posted = numbered(prefix, len(authors)), sim.times(len(authors), DAYS)
    items = {"id": ids, "title": sim.texts(words.POSTS, subjects), "categories": categories(subjects)}
    yield ITEMS, items | fields | {"type": repeated("post", len(ids)), "author": sim.ids[authors], "at": posted}

    likers, liked = distinct(likers, liked)
    at = np.ceil(posted[liked] + DAY / 24 * sim.rng.lognormal(np.log(HOURS_TO_A_LIKE), 1.3, len(liked)))
    kept = (at <= sim.now) & (likers != authors[liked])
    likes = {"user": sim.ids[likers[kept]], "item": ids[liked[kept]], "kind": repeated("like", kept.sum())}
    yield EVENTS, likes | {"at": at[kept]}
