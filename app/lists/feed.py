"""A page of the feed: the network's recent posts get their share of it, and discovery gets the rest."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.lists.building import WouldBlock
from app.lists.candidates import narrowed_to_seen
from app.lists.pipeline import make_page
from app.lists.request import RANKED_RESULTS, ListRequest, Page, Quota
from app.models.base import RecQuery
from app.models.feed.candidates import FROM_OTHER_SOURCES, Context
from app.models.feed.index import feed_index
from app.models.feed.model import FeedRanker
from app.models.feed.reader import current_reader
from app.models.feed.timelines import DEPTH

DEFAULT_CAPS = (("author", 2),)
USUAL_PAGE = 20
"""The usual candidates serve a page of up to this size. A larger one gets more in proportion."""
WIDENING = 8


def context_for(world: World, query: RecQuery, now: float) -> Context:
    return Context(world, feed_index(world, now), current_reader(world, query), now)


def feed_page(
    context: Context, request: ListRequest, ranker: FeedRanker, following: float, *, blocking: bool = True
) -> Page:
    """Unless `blocking`, raises WouldBlock if the page needs a pass over all items.

    Posts that arrive after the first page wait for the next first page. The cursor's `last` is the highest number that
    an item had then.
    """
    world, cursor = context.world, request.cursor
    last = len(world.items) - 1 if cursor.last == NOBODY else cursor.last
    skipped = [cursor.shown, request.excluded, np.arange(last + 1, len(world.items), dtype=np.int32)]
    if request.query.seen == "exclude":
        skipped.append(context.reader.consumed)
    tiers = _candidate_tiers(context, request, np.concatenate(skipped), blocking)
    scored = (ranker.score(context, posts).best(len(posts)) for posts in tiers)

    first = next(scored)
    in_network = context.in_network(first.ids)
    # With nothing to discover, as where all posts are unlisted, the rest of a page would go to old posts.
    if not in_network.all():
        reserved = in_network & ranker.are_recent(context, first.ids)
        quota, first = Quota(first.where(reserved), following), first.where(~reserved)
        request = replace(request, arrangement=request.arrangement._replace(quota=quota))
    page = make_page(world, request, chain([first], scored))
    return Page(page.results, page.next and page.next._replace(last=last))


def _candidate_tiers(context: Context, request: ListRequest, skipped: Array, blocking: bool) -> Iterator[Array]:
    """The usual candidates and those that a boost favours, then more from each source, then the newest of all."""
    eligible, width = narrowed_to_seen(context.world, request.query).eligible, math.ceil(request.count / USUAL_PAGE)
    posts = context.candidates(eligible, skipped, width)
    for boost in request.boosts:
        favoured = boost.matches if boost.log_factor > 0 else ~boost.matches
        favoured = favoured if eligible is None else favoured[: len(eligible)] & eligible[: len(favoured)]
        reached = context.candidates(favoured, skipped), context.newest_of_all(favoured, skipped, FROM_OTHER_SOURCES)
        posts = np.unique(np.concatenate([posts, *reached]))
    yield posts
    skipped = np.append(skipped, posts)
    yield (posts := context.candidates(eligible, skipped, WIDENING * width))
    if context.index.listed_posts.size > FROM_OTHER_SOURCES * WIDENING * width:
        if not blocking and len(context.world.items) > DEPTH:
            raise WouldBlock
        yield context.newest_of_all(eligible, np.append(skipped, posts), 2 * RANKED_RESULTS)
