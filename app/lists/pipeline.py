"""A page of a list, from top to bottom: candidates and their scores, rules, boosts, arrangement, paging."""

from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from app.data.sets import absent
from app.data.world import World
from app.lists.arrangement import Caps, arrange
from app.lists.candidates import Candidates, gives_log_odds
from app.lists.ranking import Ranker
from app.lists.request import BY_SCORE, RANKED_RESULTS, CursorState, ListRequest, Page
from app.models.base import NOTHING, Recommender, Scored, joined


def recommended_page(world: World, request: ListRequest, model: Recommender | None) -> Page:
    """A page of the model's list, as a server with no cached lists makes it."""
    return make_page(world, request, Candidates(world, request, model), fatigue=gives_log_odds(model), complete=True)


def scored_page(world: World, request: ListRequest, scored: Scored) -> Page:
    """A page of these results alone, with nothing to fill it."""
    return make_page(world, request, [scored.best(len(scored.ids))], fatigue=False)


def make_page(
    world: World, request: ListRequest, tiers: Iterable[Scored], *, fatigue: bool = True, complete: bool = False
) -> Page:
    """The next page of a list whose candidates come in `tiers`, each best first and read only if it is needed.

    Boosts and `fatigue` need scores that are log-odds. A `complete` list goes on past its ranked results, in the order
    of the numbers, until it has held everything that is eligible.
    """
    cursor, ranker = request.cursor, Ranker(world, request, fatigue)
    count = min(request.count, RANKED_RESULTS - len(cursor.shown))
    pinned = NOTHING.ids
    if not count:
        ranked, more = NOTHING, True
    elif request.arrangement is BY_SCORE:
        ranked, more = _first(ranker.rank(tiers), count)
    else:
        ranked, more, pinned = arrange(world, request, tiers, count, ranker)
    shown = np.concatenate([cursor.shown, ranked.ids]) if len(cursor.shown) else ranked.ids

    results, last = ranked, cursor.last
    if len(shown) == RANKED_RESULTS and not complete:
        more = False
    elif len(shown) == RANKED_RESULTS and more and count < request.count:
        results, last, more = _continue_in_order(world, request, ranked, ranker)

    scores = results.scores.astype(np.float32, copy=False)
    if request.arrangement is not BY_SCORE or len(cursor.shown) or results is not ranked:
        scores = np.minimum.accumulate(np.minimum(scores, cursor.ceiling))
    following = CursorState(shown, last, scores.item(-1), cursor.started or request.now) if more else None
    return Page(Scored(results.ids, scores), following, pinned)


def _continue_in_order(world: World, request: ListRequest, ranked: Scored, ranker: Ranker) -> tuple[Scored, int, bool]:
    """The page with unranked results after `ranked`, the last number among those, and whether any are left.

    The cursor cannot name what a cap would pass over, so the page ends at the first result that does not fit.
    """
    rest = np.arange(request.cursor.last + 1, len(request.result_type.table(world)), dtype=np.int32)
    rest = rest[ranker.allows(rest) & absent(rest, ranked.ids)]
    page = np.concatenate([ranked.ids, rest[: request.count - len(ranked.ids)]])
    taken = np.array(list(takewhile(Caps(world, request).admit, page.tolist()))[len(ranked.ids) :], np.int32)
    results = joined(ranked, Scored(taken, np.full(len(taken), np.inf)))  # Each gets the score before it.
    return results, int(taken[-1]) if len(taken) else request.cursor.last, len(rest) > len(taken)


def _first(batches: Iterable[Scored], count: int) -> tuple[Scored, bool]:
    """The first `count` results, and whether there are more."""
    found = NOTHING
    for batch in batches:
        found = joined(found, batch.where(slice(count + 1))) if len(found.ids) else batch
        if len(found.ids) > count:
            return found.where(slice(count)), True
    return found, False
