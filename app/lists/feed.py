"""A page of the feed: the network's recent posts get their share of it, and discovery gets the rest."""

import math
from collections.abc import Iterator

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.sets import distinct
from app.data.world import World
from app.lists.building import WouldBlock
from app.lists.candidates import narrowed_to_seen
from app.lists.pipeline import make_page
from app.lists.request import RANKED_RESULTS, ListRequest, Page, Quota
from app.models.base import RecQuery, Scored
from app.models.feed.candidates import FROM_OTHER_SOURCES, Context
from app.models.feed.index import feed_index
from app.models.feed.model import FeedRanker
from app.models.feed.reader import current_reader
from app.models.feed.timelines import DEPTH

DEFAULT_CAPS = (("author", 2),)
USUAL_PAGE = 20
"""The usual candidates serve a page of up to this size. A larger one gets more in proportion."""
WIDENING = 8
SPARE = 6  # candidates beyond a page, for those that the rules and caps drop


def context_for(world: World, query: RecQuery, now: float) -> Context:
    return Context(world, feed_index(world, now), current_reader(world, query), now)


class Feed:
    """One request's feed. Making it gathers and scores the usual candidates.

    Posts that arrive after the first page wait for the next first page. The cursor's `last` is the highest number that
    an item had then.
    """

    def __init__(self, context: Context, request: ListRequest, ranker: FeedRanker) -> None:
        self._context, self._request, self._ranker = context, request, ranker
        world, cursor = context.world, request.cursor
        self._last = len(world.items) - 1 if cursor.last == NOBODY else cursor.last
        skipped = [cursor.shown, request.excluded, np.arange(self._last + 1, len(world.items), dtype=np.int32)]
        if request.query.seen == "exclude":
            skipped.append(context.reader.consumed)
        self._skipped = np.concatenate(skipped)
        self._eligible = narrowed_to_seen(world, request.query).eligible
        self._width = math.ceil(request.count / USUAL_PAGE)
        self._usual = self._scored(self._usual_candidates())

    def page(self, following: float, blocking: bool = True) -> Page:
        """Unless `blocking`, raises WouldBlock if the page needs a pass over all items."""
        context, request, rest = self._context, self._request, self._usual
        in_network = context.in_network(rest.ids)
        # With nothing to discover, as where all posts are unlisted, the rest of a page would go to old posts.
        if not in_network.all():
            reserved = in_network & self._ranker.are_recent(context, rest.ids)
            quota, rest = Quota(rest.where(reserved), following), rest.where(~reserved)
            request.arrangement = request.arrangement._replace(quota=quota)
        page = make_page(context.world, request, self._tiers(rest, blocking))
        return page._replace(next=page.next and page.next._replace(last=self._last))

    def _usual_candidates(self) -> Array:
        """With those that a boost favours."""
        context, eligible, skipped = self._context, self._eligible, self._skipped
        posts = context.candidates(eligible, skipped, self._width)
        for boost in self._request.boosts:
            favoured = boost.matches if boost.log_factor > 0 else ~boost.matches
            favoured = favoured if eligible is None else favoured[: len(eligible)] & eligible[: len(favoured)]
            reached = (
                context.candidates(favoured, skipped),
                context.newest_of_all(favoured, skipped, FROM_OTHER_SOURCES),
            )
            posts = distinct(posts, *reached)
        return posts

    def _tiers(self, usual: Scored, blocking: bool) -> Iterator[Scored]:
        """The best of the usual candidates, the others, more from each source, and then the newest of all."""
        context, enough, width = self._context, self._request.count + SPARE, WIDENING * self._width
        yield usual.where(slice(enough))
        yield usual.where(slice(enough, None))
        skipped = np.append(self._skipped, self._usual.ids)
        yield (wider := self._scored(context.candidates(self._eligible, skipped, width)))
        if context.index.listed_posts.size > FROM_OTHER_SOURCES * width:
            if not blocking and len(context.world.items) > DEPTH:
                raise WouldBlock
            yield self._scored(context.newest_of_all(self._eligible, np.append(skipped, wider.ids), 2 * RANKED_RESULTS))

    def _scored(self, posts: Array) -> Scored:
        return self._ranker.score(self._context, posts).best(len(posts))
