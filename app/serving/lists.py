"""A page of a list: candidates, scores, rules, and what fills it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import Register
from app.data.world import World
from app.models.base import NOTHING, BatchRecommender, Recommender, Scored, Seeker, WideRecommender
from app.models.items.diversity import diversify
from app.serving import rules
from app.serving.sets import absent
from app.serving.state import State

RANKED_RESULTS = 1000
"""Past this many results, a list goes on in the order of the numbers."""
DIVERSIFIED_FROM = 40
SCORED_BEYOND = 200
"""How many more popular candidates than the page needs are scored, when the model's own run out."""
Source = Callable[[], Scored] | Scored
"""A model's scoring, which is put off until it is needed, or what is popular."""


class Catalogue(NamedTuple):
    task: str
    register: Callable[[World], Register]
    allowed: Callable[[World, int, Array, float], rules.Mask]


ITEMS = Catalogue("items", lambda world: world.items, rules.allowed_items)
PEOPLE = Catalogue("friends", lambda world: world.users, rules.allowed_people)
COMMUNITIES = Catalogue("communities", lambda world: world.communities, rules.allowed_communities)


class Place(NamedTuple):
    """How far a reader has come: the ranked results shown, and the last number of the fixed order after them."""

    shown: Array = NOTHING.ids
    last: int = NOBODY


class Page(NamedTuple):
    results: Scored
    next: Place | None


@dataclass(slots=True)
class Wish:
    """What a request asks for."""

    catalogue: Catalogue
    seeker: Seeker
    count: int
    now: float
    place: Place = field(default_factory=Place)
    excluded: Array = field(default_factory=lambda: NOTHING.ids)
    filters: list[Callable[[Array], rules.Mask]] = field(default_factory=list)
    diversity: float = 0.0

    def admitted(self, world: World, scored: Scored) -> Scored:
        for keeps in self.filters:  # They are cheap, and may leave little for the rules.
            scored = scored.where(keeps(scored.ids))
        ids = scored.ids
        allowed = self.catalogue.allowed(world, self.seeker.user, ids, self.now)
        for barred in (self.place.shown, self.excluded, self.seeker.liked):
            if len(barred):
                allowed &= absent(ids, barred)
        return scored.where(allowed)

    @property
    def depth(self) -> int:
        """How many results a page is chosen from. One more than it holds tells whether there is a next."""
        return max(3 * self.count, DIVERSIFIED_FROM) if self.diversity else self.count + 1

    def varied(self, world: World, best: Scored) -> Scored:
        return (
            diversify(world, best.where(slice(self.depth)), self.diversity, self.count + 1) if self.diversity else best
        )


def known_page(state: State, wish: Wish) -> Page | None:
    """The page from a list that `auto` has scored already, if there is one that is long enough.

    It is quick enough for the event loop, unless the wish is for diversity.
    """
    if len(wish.seeker.liked) or len(wish.place.shown) + wish.count >= RANKED_RESULTS:
        return None
    known = state.known[wish.catalogue.task].of(wish.seeker.user)
    if known is None or len((found := wish.admitted(state.world, known)).ids) < wish.depth:
        return None
    return _page(wish.varied(state.world, found), wish)


def recommended_page(state: State, wish: Wish, model: Recommender | None, auto: bool) -> Page:
    """The model's best, then what is popular, until the page is full or the catalogue is used up."""
    ranked = min(wish.count, RANKED_RESULTS - len(wish.place.shown))
    found = NOTHING
    if ranked:
        found = wish.varied(state.world, _best_of(_sources(state, wish, model, auto), state.world, wish))
    if ranked == wish.count or (ranked and len(found.ids) <= ranked):
        return _page(found, wish)
    return _continue_in_order(state.world, wish, found.where(slice(ranked)))


def scored_page(world: World, wish: Wish, scored: Scored) -> Page:
    """A page of these results alone, with nothing to fill it."""
    left = RANKED_RESULTS - len(wish.place.shown)
    return _page(wish.admitted(world, scored).best(min(wish.count + 1, left)), wish)


def _page(found: Scored, wish: Wish) -> Page:
    results = found.where(slice(wish.count))
    more = len(found.ids) > wish.count
    return Page(results, Place(np.concatenate([wish.place.shown, results.ids])) if more else None)


def _sources(state: State, wish: Wish, model: Recommender | None, auto: bool) -> Iterator[Source]:
    """Ever wider sets of candidates."""
    world, task = state.world, wish.catalogue.task
    pools = state.popularity[task].pools(len(wish.catalogue.register(world)))
    if wish.filters and isinstance(model, WideRecommender):  # A filter seldom leaves enough of a model's own.
        pool = next(pools)
        own, popular = model.recommend_with(world, wish.seeker, _worth_scoring(world, wish, pool))
        yield from (lambda: own, lambda: popular, pool)
    elif model and auto and not len(wish.seeker.liked):
        yield partial(state.known[task].score, world, cast(BatchRecommender, model), wish.seeker.user)
    elif model:
        yield partial(model.recommend, world, wish.seeker)
    for pool in pools:
        if model and (auto or wish.filters):
            yield partial(_score_best, world, wish, model, pool)
        yield pool


def _score_best(world: World, wish: Wish, model: Recommender, pool: Scored) -> Scored:
    among = _worth_scoring(world, wish, pool)
    return model.recommend(world, wish.seeker, among) if len(among) else NOTHING


def _worth_scoring(world: World, wish: Wish, pool: Scored) -> Array:
    return wish.admitted(world, pool).best(wish.count + SCORED_BEYOND).ids


def _best_of(sources: Iterable[Source], world: World, wish: Wish) -> Scored:
    """Each source's results come after those of the one before, and never with a higher score."""
    found = NOTHING
    for source in sources:
        modelled = not isinstance(source, Scored)
        if modelled and len(found.ids) >= wish.count and not wish.diversity:
            continue  # The page is full, and anything will tell whether there is a next.
        scored = wish.admitted(world, source if isinstance(source, Scored) else source())
        more = scored.where(absent(scored.ids, found.ids)).best(wish.depth - len(found.ids))
        if len(found.ids):
            ceiling = found.scores[-1] if modelled else min(found.scores[-1], 0)
            more = _joined(found, Scored(more.ids, np.minimum(more.scores, ceiling)))
        found = more
        if len(found.ids) == wish.depth:
            break
    return found


def _continue_in_order(world: World, wish: Wish, ranked: Scored) -> Page:
    numbers = np.arange(wish.place.last + 1, len(wish.catalogue.register(world)), dtype=np.int32)
    rest = Scored(numbers, np.full(len(numbers), ranked.scores.min(initial=0)))
    rest = wish.admitted(world, rest.where(absent(numbers, ranked.ids)))
    count = wish.count - len(ranked.ids)
    results = _joined(ranked, rest.where(slice(count)))
    if len(rest.ids) <= count:
        return Page(results, None)
    return Page(results, Place(np.concatenate([wish.place.shown, ranked.ids]), int(results.ids[-1])))


def _joined(first: Scored, second: Scored) -> Scored:
    return Scored(np.concatenate([first.ids, second.ids]), np.concatenate([first.scores, second.scores]))
