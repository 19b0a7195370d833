"""A page of a list, from top to bottom: candidates and their scores, rules, boosts, arrangement, paging."""

from collections.abc import Iterable

import numpy as np

from app.data.sets import absent
from app.data.world import World
from app.lists.arrangement import Caps, arrange
from app.lists.candidates import Candidates, gives_log_odds
from app.lists.filters.fields import Schema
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
    caps = Caps(Schema(world, request.result_type.table(world)), request.arrangement.caps)
    if not count:
        ranked, more = NOTHING, True
    elif request.arrangement == BY_SCORE:
        ranked, more = _first(ranker.rank(tiers), count)
    else:
        ranked, more = arrange(world, request, tiers, count, caps, ranker)

    results, last, shown = ranked, cursor.last, np.concatenate([cursor.shown, ranked.ids])
    if more and len(shown) == RANKED_RESULTS and not complete:
        more = False
    elif more and len(shown) == RANKED_RESULTS and len(ranked.ids) < request.count:
        rest = np.arange(last + 1, len(request.result_type.table(world)), dtype=np.int32)
        rest = rest[ranker.allows(rest) & absent(rest, ranked.ids)]
        taken = caps.leading(rest[: request.count - len(ranked.ids)])
        results, more = joined(ranked, Scored(taken, np.full(len(taken), np.inf, np.float32))), len(rest) > len(taken)
        last = int(taken[-1]) if len(taken) else last

    scores = np.minimum.accumulate(np.minimum(results.scores, cursor.ceiling, dtype=np.float32))
    following = CursorState(shown, last, scores.item(-1), cursor.started or request.now) if more else None
    return Page(Scored(results.ids, scores), following)


def _first(batches: Iterable[Scored], count: int) -> tuple[Scored, bool]:
    """The first `count` results, and whether there are more."""
    found = NOTHING
    for batch in batches:
        found = joined(found, batch.where(slice(count + 1))) if len(found.ids) else batch
        if len(found.ids) > count:
            return found.where(slice(count)), True
    return found, False
